// Package proof decides from a kernel's source whether its results can depend on
// its work-group size.
//
// It allows what it knows to be harmless and is unsure of all else. It reads the
// source once for each way in which a driver may answer the source's questions
// about the driver's macros, and in each reading looks only at the code that the
// kernel can reach. It assumes that the program builds, and that its work-items
// do not race. docs/kernel-analysis.md gives the rules.
package proof

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/internal/clc/syntax"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Limits on the readings of one program. Real programs have fewer than ten.
const (
	maxReadings = 1024
	maxWork     = 2_000_000 // tokens in all readings, which take under a second
)

// A Program holds the verdicts on the kernels of one source. It never changes,
// so it is safe for concurrent use.
type Program struct {
	names    []string
	verdicts map[string]Verdict
	failure  *Verdict // what holds for all kernels, where not every reading was followed
}

// NewProgram decides on all kernels of k's source, and ignores k.Name. It does no
// I/O, so included files must be in k.Headers. It never fails, and its work is bounded.
func NewProgram(k tune.Kernel) (p *Program) {
	p = &Program{verdicts: map[string]Verdict{}}
	// This runs inside the host's process, on any text at all. A defect here must
	// cost the host its tuning, and no more.
	defer func() {
		if r := recover(); r != nil {
			p.fail(k, 0, fmt.Sprint(Defect, r))
		}
	}()
	k.Name = "kernel"
	if k.Source == "" {
		p.fail(k, 0, "there is no source")
	} else if err := k.Validate(); err != nil {
		p.fail(tune.Kernel{}, 0, err.Error())
	} else {
		p.read(k)
	}
	return p
}

// Defect begins the reason of a verdict that a fault in this package cut short.
const Defect = "the proof has a defect; please report it: "

func (p *Program) read(k tune.Kernel) {
	var refusal *cpp.Error
	complete := eachReading(cpp.Config{Options: k.Options, Include: func(name string) (string, bool) {
		text, ok := k.Headers[name]
		return text, ok
	}}, func(c cpp.Config) bool {
		program, err := syntax.Parse(k.Source, c)
		var fault *cpp.Error
		switch {
		case !errors.As(err, &fault):
			p.add(k, newReading(program))
		case fault.Refusal: // a driver that reads the source in this way has no kernels to run
			refusal = fault
		default:
			p.fail(k, fault.Line, "the source was not followed: "+fault.Message)
		}
		return p.failure == nil
	})
	switch {
	case p.failure != nil:
	case !complete:
		p.fail(k, 0, "it has too many conditions on the macros of drivers")
	case refusal != nil && len(p.names) == 0:
		p.fail(k, refusal.Line, "the source was not followed: "+refusal.Message)
	}
}

// eachReading calls read, which must preprocess one source, until it returns
// false or a limit is reached. It reports whether all readings were made.
func eachReading(c cpp.Config, read func(cpp.Config) bool) (complete bool) {
	readings, work := 0, 0
	for reading := range cpp.Readings(c, cpp.Builtins{Function: isBuiltinFunction, Type: syntax.IsBuiltinType}) {
		if readings++; readings > maxReadings || work > maxWork || !read(reading) {
			return false
		}
		work += reading.Work()
	}
	return true
}

func (p *Program) add(k tune.Kernel, r *reading) {
	for _, f := range r.Functions {
		if !r.isKernel(f) {
			continue
		}
		v := r.verdict(f)
		if known, ok := p.verdicts[f.Name]; ok {
			v = known.and(v)
		} else {
			p.names = append(p.names, f.Name)
		}
		p.verdicts[f.Name] = v
	}
	// What was not understood may hide any kernel, or a second text of one.
	if r.whole.Unsure {
		p.fail(k, 0, "")
		p.failure.Reason, p.failure.File, p.failure.Line = r.whole.Reason, r.whole.File, r.whole.Line
	}
}

// fail makes every verdict unsure. What the kernels reach is then not known, so
// a mention of local memory anywhere counts.
func (p *Program) fail(k tune.Kernel, line int, reason string) {
	v := unsure(reason)
	v.Line = line
	for _, text := range slices.AppendSeq([]string{k.Source, k.Options}, maps.Values(k.Headers)) {
		for t := range cpp.Words(text) {
			v.UsesLocal = v.UsesLocal || t.Kind == cpp.Ident && (isLocalSpace(t.Text) || cooperates(t.Text))
		}
	}
	p.failure = &v
}

// Kernels returns the names of the kernels, in the order of the source.
func (p *Program) Kernels() []string { return slices.Clone(p.names) }

// Verdict returns the verdict on a kernel, or on the only one if name is empty.
func (p *Program) Verdict(name string) Verdict {
	if name == "" && len(p.names) == 1 {
		name = p.names[0]
	}
	v, ok := p.verdicts[name]
	switch {
	case p.failure != nil && ok:
		return p.failure.and(v)
	case p.failure != nil:
		return *p.failure
	case !ok:
		return unsure(fmt.Sprintf("the source has no kernel %.200q", name))
	}
	return v
}

type remembered struct {
	kernel  tune.Kernel
	program *Program
}

// latest spares reading a program again for each of its kernels.
var latest atomic.Pointer[remembered]

// Of returns the verdict on the kernel k.Name.
func Of(k tune.Kernel) Verdict {
	r := latest.Load()
	if r == nil || r.kernel.Source != k.Source || r.kernel.Options != k.Options || !maps.Equal(r.kernel.Headers, k.Headers) {
		k.Headers = maps.Clone(k.Headers)
		r = &remembered{k, NewProgram(k)}
		latest.Store(r)
	}
	return r.program.Verdict(k.Name)
}
