package inspect

import (
	"cmp"
	"fmt"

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
	MaxRecords int  // the trace's cap
	NoCopy     bool // do not measure the device's copy, and give no share of it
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

// Run inspects one launch with one work-group size.
func Run(q *opencl.Queue, l measure.Launch, local tune.Size, o Options) (*Result, error) {
	if err := o.complete(); err != nil {
		return nil, err
	}
	s, err := newSession(q, l, local)
	if err != nil {
		return nil, err
	}
	defer s.release()
	r := &Result{
		Kernel: l.Kernel.Name, Source: l.Kernel.Source, Device: q.Device().Name(), Global: s.launched.Global, Local: s.launched.Local,
		Model: o.Model, Sites: s.program.Sites, Buffers: s.program.Buffers, NotFollowed: s.program.Gaps,
	}

	counted, _, err := s.launch(nil, 0)
	if err != nil {
		return nil, err
	}
	r.Counts = counted.counts()
	faults := boundsFindings(r, counted, s.program.Layout)
	if err := s.record(r, int(counted[instrument.LongestWord]), o.MaxRecords); err != nil {
		return nil, err
	}
	r.Findings, r.Values = find(r, faults), valueRanges(r)

	if len(faults) > 0 {
		r.note("the kernel was not timed, since it would run out of bounds; loads out of bounds gave zero")
		return r, nil
	}
	if r.Timing, err = s.timeOriginal(r.Counts, !o.NoCopy); err != nil {
		return nil, err
	}
	if !r.Timing.SameOutput {
		r.note("the original and the instrumented kernel gave different output, as happens with races, atomics and uninitialised memory")
	}
	return r, nil
}

func (r *Result) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}
