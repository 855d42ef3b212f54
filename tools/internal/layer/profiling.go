package layer

import (
	"fmt"
	"time"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/opencl/profile"
	"github.com/tunedb/tunedb/tunedb/tune"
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

func (*Profiling) begin(*server, []string) {}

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

// A command is the fields of sayCommand, up to its arguments.
type command struct {
	name            string
	site, device    uint64
	queue           int
	enqueued        time.Duration // by the host's clock
	times           opencl.Times
	failed          bool
	bytes, localMem int
	global, local   tune.Size
}

func (m *message) command() command {
	return command{
		m.text(), m.word(), m.word(), m.number(), time.Duration(m.number()), opencl.Times{Queued: m.word(), Started: m.word(), Ended: m.word()},
		m.flag(), m.number(), m.number(), m.size(), m.size(),
	}
}

func (c *command) elapsed() time.Duration { return time.Duration(c.times.Ended - c.times.Started) }

func (t *Profiling) addCommand(p *process, m *message) {
	c := m.command()
	s, _ := numbered(p.sites, c.site)
	device, _ := numbered(p.catalog.devices, c.device)
	r := profile.Record{
		Kind: profile.Transfer, Process: p.pid, Name: c.name, Device: device.Name, Queue: c.queue, Failed: c.failed,
		Bytes: int64(c.bytes), LocalMemBytes: int64(c.localMem), Global: c.global, Local: c.local,
	}
	if s != nil {
		r.PrivateMemBytes = s.privateMemBytes
		t.kernels[s].DescribeWithArgs(&r, m.arguments())
	}
	if !t.clockOf(p, r.Queue).Place(&r, c.enqueued-t.start, c.times) && !r.Failed {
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
