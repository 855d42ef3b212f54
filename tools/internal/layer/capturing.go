package layer

import (
	"bytes"

	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tools/internal/capture"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Capturing is the task of "tunedb capture". To the layer it is a profile, whose
// timings say which kernels take longest, with a question before each launch.
type Capturing struct {
	recorder *capture.Recorder
	kernels  map[*site]*capture.Kernel // nil for one that is not wanted
}

// NewCapturing returns the task that tells a recorder of every launch.
func NewCapturing(r *capture.Recorder) *Capturing {
	return &Capturing{recorder: r, kernels: map[*site]*capture.Kernel{}}
}

func (*Capturing) kind() uint64                     { return taskProfile }
func (*Capturing) building(*process, build)         {}
func (*Capturing) built(*process, *program, string) {}
func (*Capturing) leave(*process)                   {}
func (*Capturing) begin(*server, []string)          {}
func (*Capturing) end(*server)                      {}

func (t *Capturing) addSite(_ *process, s *site) {
	if _, seen := t.kernels[s]; s != nil && !seen {
		t.kernels[s] = t.recorder.Watch(s.device.Name, s.kernel, s.program.lack)
	}
}

func (t *Capturing) kernelAt(p *process, number uint64) *capture.Kernel {
	s, _ := numbered(p.sites, number)
	return t.kernels[s]
}

func (t *Capturing) handle(p *process, m *message) []uint64 {
	switch m.kind {
	case askRoles:
		if k := t.kernelAt(p, m.word()); k != nil {
			return longReply(notice{}.text(rolesOf(k.Params)))
		}
	case askCapture:
		if k := t.kernelAt(p, m.word()); k != nil {
			return requestReply(t.recorder.Launch(k, readSeen(m)))
		}
	case sayRepeated:
		if k := t.kernelAt(p, m.word()); k != nil {
			k.Repeat()
		}
	case sayCommand:
		c := m.command()
		if k, elapsed := t.kernelAt(p, c.site), c.elapsed(); k != nil && tune.Plausible(elapsed) {
			k.AddTime(c.global, c.local, elapsed)
		}
	}
	return nil
}

// rolesOf tells the layer which arguments are handles. Nothing else can: a number may have the same bytes.
func rolesOf(params []clc.Param) string {
	roles := make([]byte, len(params))
	for i, param := range params {
		switch {
		case param.Pointer && param.Space != clc.Local, !param.Pointer && measure.IsImage(param):
			roles[i] = roleMemory
		case param.Type == "sampler_t":
			roles[i] = roleSampler
		default:
			roles[i] = roleValue
		}
	}
	return string(roles)
}

func readSeen(m *message) *capture.Seen {
	l := &capture.Seen{Grid: m.size(), Own: m.size(), Offset: m.size()}
	for len(m.rest) > 0 {
		var a capture.Argument
		switch m.word() {
		case passedValue:
			a.Value = bytes.Clone(m.take(m.word()))
		case passedNull:
			a.LocalBytes = m.number()
		case passedMemory:
			a.Memory = capture.Memory{
				Handle: m.word(), Space: m.word(), Start: m.number(), Bytes: m.number(),
				Order: uint32(m.word()), Channel: uint32(m.word()), PixelBytes: m.number(), Extents: m.size(),
			}
		case passedSampler:
			a.Sampler = measure.Sampler{Normalized: m.flag(), Addressing: uint32(m.word()), Filter: uint32(m.word())}.String()
		case passedShared:
			a.Lack = "may point to shared virtual memory"
		default:
			a.Lack = "is not set, or is no object that can be read"
		}
		l.Args = append(l.Args, a)
	}
	return l
}

func requestReply(request *capture.Request) []uint64 {
	if request == nil {
		return nil
	}
	n := notice{}.text(request.Done).words(uint64(len(request.Reads)))
	for _, read := range request.Reads {
		n = n.words(uint64(read.Arg), uint64(read.Offset)).text(read.Path)
	}
	return longReply(n)
}
