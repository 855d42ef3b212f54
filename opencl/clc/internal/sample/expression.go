package sample

import (
	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/internal/clc/syntax"
)

func (m *machine) eval(e *syntax.Expr) (v value) {
	m.enter(e.Token)
	switch e.Op {
	case syntax.IntLit:
		v.bits = e.Int
	case syntax.FloatLit:
		v.bits = floatBits(e.Float)
	case syntax.Undeclared:
		v = m.noise(0)
	case syntax.VarRef, syntax.Deref, syntax.Index, syntax.Member, syntax.Swizzle:
		v = m.load(m.locate(e))
	case syntax.AddressOf:
		v = m.locate(e.X).address
	case syntax.Neg, syntax.Not, syntax.Complement:
		v = m.unary(e)
	case syntax.Step, syntax.Assign:
		v = m.assign(e)
	case syntax.Binary:
		if e.Binary >= cpp.AndAnd && e.Type.Kind != syntax.Vector {
			v = m.logical(e)
		} else {
			v = m.binary(e.Binary, m.eval(e.X), m.eval(e.Y), e.X.Type, e.Y.Type)
		}
	case syntax.Comma:
		m.eval(e.X)
		v = m.eval(e.Y)
	case syntax.Choice:
		v = m.choice(e)
	case syntax.Cast:
		v = m.convert(m.eval(e.X), e.X.Type, e.Type)
	case syntax.Call:
		v = m.call(e)
	case syntax.Compose:
		v = m.compose(e)
	case syntax.Statements:
		for i, s := range e.Body.List {
			if i == len(e.Body.List)-1 && s.Kind == syntax.Eval {
				v = m.eval(s.X)
			} else {
				m.statement(s)
			}
		}
	}
	m.depth--
	return v
}

// truth evaluates a condition.
func (m *machine) truth(e *syntax.Expr) value {
	v := m.eval(e)
	if e.Type.Kind == syntax.Float {
		return m.binary(cpp.Ne, v, value{}, e.Type, e.Type)
	}
	return v
}

func (m *machine) unary(e *syntax.Expr) value {
	x, t := m.eval(e.X), e.X.Type
	switch {
	case e.Op == syntax.Not && t.Kind == syntax.Int:
		return m.each(x, func(bits int64) int64 { return truthBits(bits == 0) })
	case e.Op == syntax.Not:
		return m.binary(cpp.Eq, x, value{}, t, t)
	case e.Op == syntax.Complement:
		return m.binary(cpp.Sub, value{bits: -1}, x, syntax.IntType, t)
	case t.Scalar().Kind == syntax.Float && x.is(fromData):
		return x // a change of sign costs no operation
	}
	return m.binary(cpp.Sub, value{}, x, t, t)
}

func (m *machine) assign(e *syntax.Expr) value {
	y, yType := value{bits: 1}, syntax.IntType
	if e.Op == syntax.Assign {
		y, yType = m.eval(e.Y), e.Y.Type
	}
	target := m.locate(e.X)
	var old value
	if e.Binary != 0 {
		old = m.load(target)
		y, yType = m.binary(e.Binary, old, y, e.Type, yType), syntax.Common(e.Type, yType)
	}
	y = m.convert(y, yType, e.Type)
	if m.store(target, y); e.Postfix {
		return old
	}
	return y
}

// logical evaluates && and ||. A side that decides alone, and does not come
// from data, decides for certain.
func (m *machine) logical(e *syntax.Expr) value {
	deciding := laneSet(0)
	if e.Binary == cpp.OrOr {
		deciding = m.all
	}
	decides := func(v value) bool { return !v.is(fromData) && !m.probing && m.trueLanes(v) == deciding }
	answer := func(v value) value { return value{bits: truthBits(deciding != 0), taint: v.taint, args: v.args} }
	x := m.truth(e.X)
	if decides(x) {
		return answer(x)
	}
	y := value{bits: truthBits(deciding == 0)}
	if m.plainExpression(e.Y) || x.lanes == nil && !x.is(fromData) {
		y = m.truth(e.Y)
	} else {
		right, skip := func() { y = m.truth(e.Y) }, func() {}
		if deciding != 0 {
			right, skip = skip, right
		}
		m.branch(x, evenChance, false, right, skip)
	}
	if decides(y) {
		return answer(y)
	}
	v := m.pair(x, y, func(a, b int64) int64 {
		return e.Binary.Apply(a|truthBits(x.object != nil), b|truthBits(y.object != nil), false)
	})
	v.object = nil
	return v
}

func (m *machine) choice(e *syntax.Expr) value {
	condition := m.truth(e.X)
	var yes, no value
	arm := func(v *value, x *syntax.Expr) func() {
		return func() {
			if m.flow != nil {
				*v = m.convert(m.eval(x), x.Type, e.Type)
			}
		}
	}
	if e.X.Type.Kind == syntax.Vector {
		arm(&yes, e.Y)()
		arm(&no, e.Z)()
	} else {
		m.branch(condition, evenChance, m.plainExpression(e.Y) && m.plainExpression(e.Z), arm(&yes, e.Y), arm(&no, e.Z))
	}
	return m.selected(e.Type, condition, yes, no)
}

// selected returns yes where the condition holds, and no elsewhere.
func (m *machine) selected(t *syntax.Type, condition, yes, no value) value {
	return m.vector(t, func(i int64) value {
		c, a, b := condition.part(i), yes.part(i), no.part(i)
		v := m.blend(m.trueLanes(c), a, b)
		if m.probing { // both might be chosen
			v.args, v.taint = a.args|b.args, a.taint|b.taint
		}
		if c.is(fromData) {
			v.taint |= c.taint | a.taint | b.taint
		}
		return v
	})
}

// compose evaluates a vector literal or a list in braces.
func (m *machine) compose(e *syntax.Expr) value {
	if t := e.Type; t.Kind == syntax.Struct || t.Kind == syntax.Array {
		o := &object{typ: t, born: m.active(), entries: map[int64]value{}}
		for i, arg := range e.Args {
			m.storePrivate(place{value{object: o, bits: e.Offsets[i]}, arg.Type, nil}, m.eval(arg))
		}
		return value{object: o}
	}
	var parts []value
	for _, arg := range e.Args {
		v := m.convert(m.eval(arg), arg.Type, syntax.VectorOf(e.Type.Scalar(), arg.Type.Width()))
		for i := range arg.Type.Width() {
			parts = append(parts, v.part(i))
		}
	}
	if len(parts) == 0 {
		return value{}
	}
	return m.vector(e.Type, value{parts: &parts}.part)
}
