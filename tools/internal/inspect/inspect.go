package inspect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tunedb/tunedb/internal/clc/instrument"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Defaults and limits of [Options].
const (
	DefaultLanes      = 32
	DefaultBanks      = 32
	DefaultMaxRecords = 1 << 21 // 32 MiB on the device

	maxLanes      = 1024
	maxMaxRecords = 1 << 26
)

// Options adjust an inspection. What is zero takes its default.
type Options struct {
	Model
	MaxRecords int     // the trace's cap
	NoCopy     bool    // do not measure the device's copy, and give no share of it
	Versus     *Versus // a second launch, which is timed in turn with the first
}

// Versus is a launch to compare with.
type Versus struct {
	Launch measure.Launch
	Local  tune.Size
}

func (o *Options) complete() error {
	o.Lanes, o.Banks = cmp.Or(o.Lanes, DefaultLanes), cmp.Or(o.Banks, DefaultBanks)
	o.MaxRecords = cmp.Or(o.MaxRecords, DefaultMaxRecords)
	switch {
	case min(o.Lanes, o.Banks) < 1 || max(o.Lanes, o.Banks) > maxLanes:
		return fmt.Errorf("lanes and banks must be from 1 to %d, not %d and %d", maxLanes, o.Lanes, o.Banks)
	case o.MaxRecords < 1 || o.MaxRecords > maxMaxRecords:
		return fmt.Errorf("the trace's cap must be from 1 to %d records, not %d", maxMaxRecords, o.MaxRecords)
	}
	return nil
}

// Run inspects one launch with one work-group size, and any that it is to be compared with.
func Run(q *opencl.Queue, l measure.Launch, local tune.Size, o Options) (*Result, error) {
	if err := o.complete(); err != nil {
		return nil, err
	}
	first, err := trace(q, l, local, o)
	if err != nil {
		return nil, err
	}
	defer first.release()
	sides := []side{first}
	if o.Versus != nil {
		second, err := trace(q, o.Versus.Launch, o.Versus.Local, o)
		if err != nil {
			return nil, fmt.Errorf("the launch to compare with: %w", err)
		}
		defer second.release()
		sides, first.result.Compared = append(sides, second), second.result
	}
	return first.result, timeOriginals(slices.DeleteFunc(sides, func(s side) bool { return s.overruns }), !o.NoCopy)
}

// A side is one launch that has been traced, and is yet to be timed.
type side struct {
	*session
	result   *Result
	overruns bool
}

// trace finds all but the timing. The caller releases the session.
func trace(q *opencl.Queue, l measure.Launch, local tune.Size, o Options) (side, error) {
	s, err := newSession(q, l, local)
	if err != nil {
		return side{}, err
	}
	r := &Result{
		Kernel: l.Kernel.Name, Source: l.Kernel.Source, Device: q.Device().Name(), Global: s.launched.Global, Local: s.launched.Local,
		Model: o.Model, Sites: s.program.Sites, Buffers: s.program.Buffers, NotFollowed: s.program.Gaps,
	}
	counted, _, err := s.launch(nil, 0)
	if err == nil {
		err = s.collect(r, int(counted[instrument.LongestWord]), o.MaxRecords)
	}
	if err != nil {
		s.release()
		return side{}, err
	}
	faults := boundsFindings(r, counted, s.program.Layout)
	r.Counts, r.Findings, r.Values = counted.counts(), find(r, faults), valueRanges(r)
	for _, b := range r.Buffers {
		if b.Space == "local" && b.HiddenWrites {
			r.note("not every write to %s is in the trace, so reads of what nothing wrote were not looked for", b.Name)
		}
	}
	if len(faults) > 0 {
		r.note("the kernel was not timed, since it would run out of bounds; loads out of bounds gave zero")
	}
	return side{s, r, len(faults) > 0}, nil
}

func (r *Result) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}
