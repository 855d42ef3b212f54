package sample

import (
	"math"

	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/internal/clc/syntax"
)

// binary computes and counts x op y.
func (m *machine) binary(op cpp.Op, x, y value, xType, yType *syntax.Type) value {
	switch {
	case xType.Indirect() && yType.Indirect():
		v := m.integerOp(op, x, y, syntax.LongType)
		if op == cpp.Sub {
			v = m.each(v, func(bytes int64) int64 { return bytes / max(xType.Elem.Size(), 1) })
		}
		return v
	case op.IsTest() && (x.object != nil || y.object != nil) && (xType.Indirect() || yType.Indirect()):
		return value{bits: truthBits(op != cpp.Eq)} // a buffer is not null
	case xType.Indirect() && op == cpp.Sub:
		return m.advance(x, y, -xType.Elem.Size())
	case xType.Indirect():
		return m.advance(x, y, xType.Elem.Size())
	case yType.Indirect():
		return m.advance(y, x, yType.Elem.Size())
	}
	t := syntax.Common(xType, yType)
	if op == cpp.Shl || op == cpp.Shr {
		t = syntax.Common(xType, syntax.IntType)
	}
	x, y = m.convert(x, xType, t), m.convert(y, yType, t)
	m.countArithmetic(op, t, x, y)
	scalar := m.integerOp
	if t.Scalar().Kind == syntax.Float {
		scalar = m.floatOp
	}
	if t.Kind != syntax.Vector {
		return scalar(op, x, y, t)
	}
	return m.vector(t, func(i int64) value {
		v := scalar(op, x.part(i), y.part(i), t.Elem)
		if op.IsTest() { // a vector's truth is -1
			v = m.each(v, func(bits int64) int64 { return -bits })
		}
		return v
	})
}

// advance moves a pointer by index elements.
func (m *machine) advance(pointer, index value, size int64) value {
	if m.probing {
		m.roles.observe(cpp.Add, pointer, index)
	}
	m.count(operations, 1)
	return m.pair(pointer, index.part(0), func(p, i int64) int64 { return p + i*size })
}

// countArithmetic counts an operation. Those on indexes stay out of the
// features, since their number depends on spelling; those that are the same in
// all work-items do too, since compilers hoist them or work them out.
func (m *machine) countArithmetic(op cpp.Op, t *syntax.Type, x, y value) {
	n, from := float64(t.Width()), x.taint|y.taint
	m.count(operations, n)
	if from&(fromID|fromData) == 0 {
		return
	}
	isFloat := t.Scalar().Kind == syntax.Float
	if isFloat || from&(fromData|scrambled) != 0 || op == cpp.Xor {
		m.count(arithmetic, n)
	}
	if isFloat && t.Scalar().Size() == 8 {
		m.count(doubleOps, n)
	}
	if known := y.taint == 0 && y.args == 0; !known && !isFloat && (op == cpp.Div || op == cpp.Rem) {
		if operands := [...]value{x, y}; operands != m.divided {
			m.count(integerDivisions, n)
			m.divided = operands
		}
	} else if !known && op == cpp.Div {
		m.count(floatDivisions, n)
	}
}

func (m *machine) integerOp(op cpp.Op, x, y value, t *syntax.Type) value {
	if m.probing {
		m.roles.observe(op, x, y)
	}
	from := x.taint | y.taint
	if op.IsTest() && m.watching != nil && from&fromData == 0 {
		m.measure(m.watching, op, x, y)
		m.noteExit(op, x, y)
	}
	var f func(x, y int64) int64
	overflowed := false
	switch op {
	case cpp.Add:
		f = func(x, y int64) int64 { return t.Wrap(x + y) }
	case cpp.Mul:
		f = func(x, y int64) int64 {
			overflowed = overflowed || overflows(x, y)
			return t.Wrap(x * y)
		}
	case cpp.Div, cpp.Rem, cpp.Shr, cpp.And:
		if from&fromData != 0 { // noise is too small to survive these
			return m.noise(from)
		}
		if op != cpp.And && x.is(fromGlobalID) {
			x.taint |= divided
		}
		fallthrough
	default:
		f = func(x, y int64) int64 { return t.Wrap(op.Apply(x, y, t.Unsigned)) }
	}
	v := m.pair(x, y, f)
	if overflowed && v.is(fromID) {
		v.taint |= scrambled
	}
	if op.IsTest() || t == syntax.LongType && y.object != nil {
		v.object = nil
	}
	return v
}

// overflows reports whether a product is too large to be an index. A small
// negative number that was made unsigned is still small.
func overflows(x, y int64) bool {
	magnitude := func(bits int64) float64 {
		if bits>>32 == 0 {
			bits = int64(int32(bits))
		}
		return math.Abs(float64(bits))
	}
	return magnitude(x)*magnitude(y) > 1<<33
}

// floatOp computes with floats, since coordinates may be floats. What they are
// compared with is beyond guessing, so a comparison counts as data.
func (m *machine) floatOp(op cpp.Op, x, y value, _ *syntax.Type) value {
	if m.probing {
		m.roles.observeStep(op, x, y)
	}
	from := x.taint | y.taint
	switch {
	case op.IsTest():
		return m.each(m.noise(from), func(bits int64) int64 { return bits & 1 })
	case from&fromData != 0:
		return value{taint: from}
	}
	return m.pair(x, y, func(x, y int64) int64 {
		switch a, b := asFloat(x), asFloat(y); op {
		case cpp.Add:
			return floatBits(a + b)
		case cpp.Sub:
			return floatBits(a - b)
		case cpp.Mul:
			return floatBits(a * b)
		default:
			return floatBits(a / b)
		}
	})
}
