package layer

import (
	"fmt"
	"time"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/opencl/profile"
)

// Profiling is the task of "tunedb profile": it adds a record of each launch,
// transfer and build to a profile.
type Profiling struct {
	profile *profile.Profile
	tuner   *lookup.Tuner
	start   time.Duration
	kernels map[*site]*profile.Kernel
	clocks  map[*process]map[int]*profile.Clock // by queue

	untimed, unfinished, cutShort int
}

// NewProfiling returns the task, whose times count from now. The tuner gives
// the advice, and may be nil.
func NewProfiling(p *profile.Profile, tuner *lookup.Tuner) *Profiling {
	return &Profiling{
		profile: p, tuner: tuner, start: hostTime(),
		kernels: map[*site]*profile.Kernel{}, clocks: map[*process]map[int]*profile.Clock{},
	}
}

func (*Profiling) kind() uint64 { return taskProfile }

func (*Profiling) end(*server) {}

func (*Profiling) building(*process, build) {}

func (*Profiling) built(*process, *program, string) {}

func (t *Profiling) addSite(_ *process, s *site) {
	if s != nil && t.kernels[s] == nil {
		t.kernels[s] = profile.NewKernel(t.tuner, s.device, s.kernel)
	}
}

func (t *Profiling) handle(p *process, m *message) []uint64 {
	switch m.kind {
	case sayCommand:
		t.addCommand(p, m)
	case sayGoodbye:
		t.unfinished += m.number()
		delete(t.clocks, p)
	case sayBuild:
		r := profile.Record{Kind: profile.Build, Process: p.pid, Name: m.text(), Start: t.since(m), End: t.since(m), Failed: m.flag()}
		r.Queued = r.Start
		t.profile.Add(r)
	}
	return nil
}

// since reads a time of the host's.
func (t *Profiling) since(m *message) time.Duration { return time.Duration(m.number()) - t.start }

func (t *Profiling) addCommand(p *process, m *message) {
	r := profile.Record{Kind: profile.Transfer, Process: p.pid, Name: m.text()}
	s, _ := numbered(p.sites, m.word())
	deviceNumber := m.word()
	device, _ := numbered(p.catalog.devices, deviceNumber)
	r.Device, r.Queue = device.Name, m.number()
	enqueued, times := t.since(m), opencl.Times{Queued: m.word(), Started: m.word(), Ended: m.word()}
	r.Failed, r.Bytes, r.LocalMemBytes = m.flag(), int64(m.number()), int64(m.number())
	r.Global, r.Local = m.size(), m.size()
	if s != nil {
		r.PrivateMemBytes = s.privateMemBytes
		t.kernels[s].DescribeWithArgs(&r, m.arguments())
	}
	if !t.clockOf(p, r.Queue).Place(&r, enqueued, times) && !r.Failed {
		t.untimed++
	}
	t.profile.Add(r)
}

// clockOf keeps queues apart, because two devices may have one description.
func (t *Profiling) clockOf(p *process, queue int) *profile.Clock {
	if t.clocks[p] == nil {
		t.clocks[p] = map[int]*profile.Clock{}
	}
	if t.clocks[p][queue] == nil {
		t.clocks[p][queue] = &profile.Clock{}
	}
	return t.clocks[p][queue]
}

func (t *Profiling) leave(p *process) {
	if t.clocks[p] != nil {
		t.cutShort++
	}
	delete(t.clocks, p)
}

// Notes says what the profile lacks, once the program has ended.
func (t *Profiling) Notes() []string {
	var notes []string
	add := func(count int, text string) {
		if count > 0 {
			notes = append(notes, fmt.Sprintf("%s: %d.", text, count))
		}
	}
	add(t.untimed, "Commands for which the driver gave no times, shown with no duration")
	add(t.unfinished, "Commands left out because they had not ended when their process did")
	add(t.cutShort, "Processes that ended without clean-up, whose commands since their last wait may be missing")
	return notes
}
