package sample

import (
	"math"
	"strings"

	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/internal/clc/syntax"
)

// An operand is an evaluated argument.
type operand struct {
	value
	typ *syntax.Type
}

func (m *machine) call(e *syntax.Expr) value {
	args := make([]operand, max(len(e.Args), 4)) // built-in functions that lack arguments get zeros
	var from taint
	for i := range args {
		if args[i].typ = syntax.IntType; i < len(e.Args) {
			args[i] = operand{m.eval(e.Args[i]), e.Args[i].Type}
			from |= args[i].taint
		}
	}
	if e.Func != nil && e.Func.Body != nil {
		return m.callHelper(e, args)
	}
	switch family := syntax.FamilyOf(e.Name); family {
	case syntax.WorkItem:
		return m.workItem(e.Name, args[0].at(0))
	case syntax.Barrier:
		m.count(barriers, 1)
	case syntax.Collective:
		if strings.HasPrefix(e.Name, "work_group_") || e.Name == "wait_group_events" {
			m.count(barriers, 1)
		}
	case syntax.Convert:
		return m.convert(args[0].value, args[0].typ, e.Type)
	case syntax.Reinterpret:
		if args[0].typ.Scalar().Kind == e.Type.Scalar().Kind {
			return m.convert(args[0].value, args[0].typ, e.Type)
		}
	case syntax.Simple, syntax.Transcendental:
		return m.mathCall(e, args, from, family)
	case syntax.ImageQuery:
		return value{bits: extent, taint: fromGridSize}
	case syntax.Inert:
	case syntax.NotBuiltin:
		m.noteAt(e.Token, "function "+e.Name[:min(len(e.Name), 64)]+" is not defined, and was not followed")
	default:
		return m.memoryCall(e, family, args)
	}
	return m.noise(from)
}

func (m *machine) callHelper(e *syntax.Expr, args []operand) value {
	for f := m.frame; f != nil; f = f.caller {
		if m.steps++; f.function == e.Func {
			m.noteAt(e.Token, "recursion was not followed")
			return m.noise(0)
		}
	}
	f, watching, entered := &frame{function: e.Func, caller: m.frame, slots: make([]*object, e.Func.Slots)}, m.watching, m.flow
	m.steps += len(f.slots)
	m.frame, m.watching = f, nil
	for i, param := range e.Func.Params[:min(len(e.Func.Params), len(args))] {
		m.initialize(m.newVariable(param), args[i].value, args[i].typ)
	}
	m.statement(e.Func.Body)
	m.frame, m.watching, m.flow = f.caller, watching, entered
	return f.result
}

// mathCall computes the functions that can take part in an index.
func (m *machine) mathCall(e *syntax.Expr, args []operand, from taint, family syntax.Family) value {
	name, t := strings.TrimPrefix(strings.TrimPrefix(e.Name, "native_"), "half_"), e.Type
	x, y, z := args[0], args[1], args[2]
	switch name {
	case "mul24":
		return m.binary(cpp.Mul, x.value, y.value, x.typ, y.typ)
	case "divide":
		return m.binary(cpp.Div, x.value, y.value, x.typ, y.typ)
	case "mad24", "mad", "fma":
		return m.binary(cpp.Add, m.binary(cpp.Mul, x.value, y.value, x.typ, y.typ), z.value, syntax.Common(x.typ, y.typ), z.typ)
	case "select":
		return m.selected(t, z.value, m.convert(y.value, y.typ, t), x.value)
	case "any", "all":
		return m.signs(x, name == "any")
	case "clamp":
		return m.componentwise("min", t, operand{m.componentwise("max", t, x, y), t}, z)
	case "dot", "length", "distance", "normalize", "fast_length", "fast_distance", "fast_normalize":
		m.countArithmetic(cpp.Mul, x.typ, x.value, y.value)
		m.countArithmetic(cpp.Add, x.typ, x.value, y.value)
	}
	if family == syntax.Transcendental && from&(fromID|fromData) != 0 {
		m.count(transcendentals, float64(t.Width()))
	}
	if family == syntax.Transcendental || name == "dot" {
		v := m.compute(name, t, x, y)
		if name != "sqrt" { // the size of an angle or a phase says nothing of the result's
			v.args = 0
		}
		return v
	}
	return m.componentwise(name, t, x, y)
}

// signs reports whether all parts of x are negative, or whether one is enough, any.
func (m *machine) signs(x operand, oneIsEnough bool) value {
	op, v := cpp.AndAnd, value{bits: 1}
	if oneIsEnough {
		op, v = cpp.OrOr, value{}
	}
	for i := range x.typ.Width() {
		v = m.pair(v, x.part(i), func(before, part int64) int64 { return op.Apply(before, truthBits(part < 0), false) })
	}
	return v
}

// componentwise counts and computes a function that costs one operation.
func (m *machine) componentwise(name string, t *syntax.Type, x, y operand) value {
	if m.probing && (name == "min" || name == "max") {
		m.roles.observe(cpp.Lt, x.value, y.value)
	}
	m.countArithmetic(cpp.Add, t, x.value, y.value)
	return m.compute(name, t, x, y)
}

func (m *machine) compute(name string, t *syntax.Type, x, y operand) value {
	a, b := m.convert(x.value, x.typ, t), m.convert(y.value, y.typ, t)
	from := a.taint | b.taint
	f := integerFunction(name, t.Scalar())
	if t.Scalar().Kind == syntax.Float {
		if f = floatFunction(name); f == nil && from&fromID == 0 {
			f = func(x, _ int64) int64 { return x } // any constant will do
		}
		if from&fromData != 0 {
			f = nil
		}
	}
	if f == nil {
		return m.noise(from)
	}
	isLimit := strings.HasSuffix(name, "min") || strings.HasSuffix(name, "max")
	return m.vector(t, func(i int64) value {
		x, y := a.part(i), b.part(i)
		v := m.pair(x, y, f)
		if isLimit && v.lanes == nil {
			return beyondEdge(v, x, y)
		}
		return v
	})
}

// beyondEdge undoes a clamp to the grid's edge that has caught every lane. The
// samples lie near one corner, which a rotation takes outside; most of the grid
// stays inside.
func beyondEdge(clamped, x, y value) value {
	if x.lanes == nil {
		x, y = y, x
	}
	if x.lanes != nil && x.is(fromGlobalID) && y.lanes == nil && (y.bits == 0 || y.args != 0) {
		clamped.lanes = x.lanes
	}
	return clamped
}

func integerFunction(name string, t *syntax.Type) func(x, y int64) int64 {
	switch name {
	case "min", "max":
		return func(x, y int64) int64 {
			if (cpp.Lt.Apply(x, y, t.Unsigned) != 0) == (name == "min") {
				return x
			}
			return y
		}
	case "abs", "abs_diff":
		return func(x, y int64) int64 { return max(x-y, y-x) }
	case "add_sat":
		return func(x, y int64) int64 { return x + y }
	case "sub_sat":
		return func(x, y int64) int64 { return x - y }
	case "hadd", "rhadd":
		return func(x, y int64) int64 { return (x + y) >> 1 }
	}
	return nil
}

func floatFunction(name string) func(x, y int64) int64 {
	var one func(float64) float64
	two := func(x, _ float64) float64 { return one(x) }
	switch name {
	case "min", "fmin":
		two = math.Min
	case "max", "fmax":
		two = math.Max
	case "fmod":
		two = math.Mod
	case "floor":
		one = math.Floor
	case "ceil":
		one = math.Ceil
	case "round", "rint":
		one = math.Round
	case "trunc":
		one = math.Trunc
	case "sin":
		one = math.Sin
	case "cos":
		one = math.Cos
	case "sqrt":
		one = math.Sqrt
	case "fabs":
		one = math.Abs
	default:
		return nil
	}
	return func(x, y int64) int64 { return floatBits(two(asFloat(x), asFloat(y))) }
}
