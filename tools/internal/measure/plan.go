package measure

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Plan is a launch's arguments, parsed against the kernel's parameters. It needs no driver.
type Plan struct {
	launch Launch
	args   []argument
	// pools are the buffers that arguments are parts of.
	pools  []argument
	global []*Expr
}

// NewPlan parses a launch's arguments.
func NewPlan(l Launch, params []clc.Param) (*Plan, error) {
	plan := &Plan{launch: l}
	var names []string
	var errs []error
	var fields map[string][]field
	for _, param := range params {
		if e, known := elementOf(param.Type, param.ElemBytes); known && e.opaque && fields == nil {
			fields = structFields(l.Kernel)
		}
		text := strings.TrimSpace(l.Args[param.Name])
		if IsImage(param) {
			text = withDefaultImage(text, param, l)
		}
		arg, err := parseArgument(param, fields[param.Name], text)
		plan.args, names, errs = append(plan.args, arg), append(names, param.Name), append(errs, arg.blame(err))
	}
	for _, name := range slices.Sorted(maps.Keys(l.Args)) {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("kernel %s has no argument %q, only %s", l.Kernel.Name, name, strings.Join(names, ", "))
		}
	}
	for _, text := range l.Global {
		extent, err := ParseExpr(text)
		plan.global, errs = append(plan.global, extent), append(errs, err)
	}
	if len(plan.global) > len(tune.Size{}) {
		errs = append(errs, errors.New("a global size has at most three extents"))
	}
	if err := errors.Join(errs...); err != nil {
		return plan, err
	}
	return plan, plan.resolveSharing()
}

// UsesLocal reports whether an argument depends on the work-group size, which
// the driver therefore cannot be left to choose.
func (p *Plan) UsesLocal() bool {
	return slices.ContainsFunc(p.global, (*Expr).usesLocal) ||
		slices.ContainsFunc(p.args, func(a argument) bool { return a.expr != nil && a.expr.usesLocal() })
}

// Numbers returns the arguments as [tune.Launch.Args] holds them. One that varies
// with the configuration is not known.
func (p *Plan) Numbers(arguments []clc.Argument) []float64 {
	numbers := slices.Repeat([]float64{math.NaN()}, min(len(arguments), len(p.args)))
	scalars := p.Scalars()
	for i := range numbers {
		if value, known := scalars[p.args[i].Name]; known {
			numbers[i] = arguments[i].Number(value)
		}
	}
	return numbers
}

// LocalBytes returns the size of the __local arguments in a configuration.
func (p *Plan) LocalBytes(c tune.Config) (int64, error) {
	var total int64
	for _, a := range p.args {
		if a.form == formLocal {
			count, err := a.count(p.launch.Grid, VarsOf(p.launch.Grid, c))
			if err != nil {
				return math.MaxInt32, a.blame(err)
			}
			total += int64(count * a.element.size)
		}
	}
	return total, nil
}

// Range returns the global and local size of a configuration.
func (p *Plan) Range(c tune.Config) (r opencl.Range, err error) {
	r.Global, r.Offset = p.launch.Grid, p.launch.Offset
	if len(p.global) > 0 {
		r.Global = tune.Size{}
	}
	for i, extent := range p.global {
		if r.Global[i], err = extent.Count(VarsOf(p.launch.Grid, c)); err != nil {
			return r, fmt.Errorf("global size: %w", err)
		}
	}
	// Kernels that take their size as block_size_x and the like expect a grid that is rounded up.
	if r.Local, _ = c.Local(); p.launch.Kernel.Padded || !c.HasLocal() {
		r.Global = r.Global.RoundUp(r.Local)
	}
	return r, nil
}
