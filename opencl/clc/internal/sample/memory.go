package sample

import (
	"github.com/tunedb/tunedb/internal/clc/syntax"
)

// An object is a variable, a buffer or an image.
type object struct {
	typ   *syntax.Type
	space syntax.Space // Private if its contents are followed
	param int          // its position among the kernel's parameters, plus one
	born  laneSet      // the lanes that declared it
	// writes counts the stores to a buffer. Reading an address again is free
	// until it changes.
	writes  int
	buffers map[int64]*object // that the addresses stored in it point to

	// A private scalar or vector has a value. An array or a structure has entries,
	// by offset, and its value stands for the entries that are absent.
	value   value
	entries map[int64]value
}

// A place is something that can be read or assigned.
type place struct {
	address value
	typ     *syntax.Type
	lanes   []uint8 // the components of typ that a swizzle picks
}

func isAggregate(t *syntax.Type) bool { return t.Kind == syntax.Array || t.Kind == syntax.Struct }

func (m *machine) newObject(t *syntax.Type) *object {
	o := &object{typ: t, born: m.active()}
	if isAggregate(t) {
		o.entries = map[int64]value{}
	}
	return o
}

func (m *machine) newVariable(v *syntax.Var) *object {
	o := m.newObject(v.Type)
	if v.Global {
		m.globals[v] = o
	} else {
		m.frame.slots[v.Slot] = o
	}
	return o
}

// bind gives a parameter of the kernel its value.
func (m *machine) bind(param *syntax.Var) {
	o := m.newVariable(param)
	o.param = param.Slot + 1
	switch t := param.Type; t.Kind {
	case syntax.Pointer:
		o.value.object = &object{typ: t.Elem, space: max(t.Elem.Space, syntax.Global), param: o.param}
		if t.Elem.Space == syntax.Local {
			m.localArguments++
		}
	case syntax.Opaque:
		o.value.object = &object{typ: t, space: syntax.Global}
	case syntax.Struct: // see loadPrivate
		m.bindBuffers(o, t, 0)
	case syntax.Int, syntax.Float:
		o.value = m.scalarArgument(param)
	default:
		o.value = m.assumed(o, 0, t)
	}
}

// assumed returns the value of an argument, or of a part of one.
func (m *machine) assumed(o *object, offset int64, t *syntax.Type) value {
	if t.Scalar().Kind == syntax.Float {
		return value{bits: floatBits(assumedFloat), taint: fromFloatArgument}
	}
	return m.vector(t, func(i int64) value { return m.argument(argumentKey{o.param, offset + i*t.Scalar().Size()}) })
}

func (m *machine) declare(v *syntax.Var) *object {
	if v.Type.Space == syntax.Local || v.Type.Space == syntax.Global {
		o := m.globals[v]
		if o == nil {
			o = &object{typ: v.Type, space: v.Type.Space}
			if m.globals[v] = o; o.space == syntax.Local {
				m.localBytes += v.Type.Size()
				if v.Type.Kind == syntax.Array && v.Type.Len == 0 { // CUDA's "extern __shared__", which the launch sizes
					m.localArguments++
				}
			}
		}
		return o
	}
	o := m.newVariable(v)
	if v.Init != nil {
		m.initialize(o, m.eval(v.Init), v.Init.Type)
	} else if v.Global && v.Type.Space == syntax.Constant {
		m.bindConstant(o, v)
	}
	if t := v.Type; t.Kind == syntax.Array && t.Len > 4 && !t.Const && t.Space == syntax.Private { // shorter ones stand for vectors
		if m.privateArrays == nil {
			m.privateArrays = map[*syntax.Var]bool{}
		}
		m.privateArrays[v] = true
	}
	return o
}

// initialize sets all lanes, so that neighbours can be compared even where only
// one of them is active.
func (m *machine) initialize(o *object, v value, from *syntax.Type) {
	if isAggregate(o.typ) {
		m.copyAggregate(place{address: value{object: o}, typ: o.typ}, v)
	} else {
		o.value = m.convert(v, from, o.typ)
	}
}

func (m *machine) variable(v *syntax.Var) *object {
	var o *object
	if v.Global || v.Type.Space == syntax.Local || v.Type.Space == syntax.Global {
		o = m.globals[v]
	} else if v.Slot < len(m.frame.slots) {
		o = m.frame.slots[v.Slot]
	} else {
		return m.newObject(v.Type)
	}
	if o == nil { // a global on its first use, or a declaration that was jumped over
		o = m.declare(v)
	}
	return o
}

// locate evaluates where e lies. What has no address gets a temporary one.
func (m *machine) locate(e *syntax.Expr) (p place) {
	m.enter(e.Token)
	switch p.typ = e.Type; e.Op {
	case syntax.VarRef:
		p.address.object = m.variable(e.Var)
	case syntax.Deref:
		p.address = m.eval(e.X)
	case syntax.Index:
		if e.X.Type.Kind == syntax.Vector {
			p = m.locate(e.X).pick([]uint8{uint8(m.eval(e.Y).at(0))})
		} else {
			p.address = m.advance(m.eval(e.X), m.eval(e.Y), e.Type.Size())
		}
	case syntax.Member:
		p.address = m.each(m.locate(e.X).address, func(offset int64) int64 { return offset + e.Int })
	case syntax.Swizzle:
		p = m.locate(e.X).pick(e.Lanes)
	default:
		o := m.newObject(e.Type)
		m.initialize(o, m.eval(e), e.Type)
		p.address.object = o
	}
	m.depth--
	return p
}

func (p place) pick(lanes []uint8) place {
	outer := p.lanes
	if p.lanes = lanes; outer != nil {
		p.lanes = make([]uint8, len(lanes))
		for i, lane := range lanes {
			p.lanes[i] = outer[int(lane)%len(outer)]
		}
	}
	return p
}

func (m *machine) load(p place) value {
	var v value
	switch o := p.address.object; {
	case p.typ.Kind == syntax.Array:
		return p.address
	case o == nil:
		return m.noise(p.address.taint)
	case o.space == syntax.Private:
		v = m.loadPrivate(p)
	case p.typ.Kind == syntax.Pointer:
		v = m.loadPointer(p)
	case o.param > 0 && o.space != syntax.Local && o.writes == 0 && m.loops == 0 && p.address.taint == 0 &&
		p.typ.Scalar().Kind == syntax.Int && p.typ.Scalar().Size() >= 4:
		m.access(p.address, p.typ.Size(), false)
		v = m.assumed(o, p.address.bits, p.typ) // sizes are often passed in a buffer
	default:
		v = m.noise(m.access(p.address, p.typ.Size(), false))
	}
	if p.lanes == nil {
		return v
	}
	picked := &syntax.Type{Kind: syntax.Vector, Len: int64(len(p.lanes))}
	return m.vector(picked, func(i int64) value { return v.part(int64(p.lanes[i])) })
}

func (m *machine) store(p place, v value) {
	switch o := p.address.object; {
	case o == nil:
	case o.space != syntax.Private:
		m.access(p.address, p.typ.Size(), true)
	case p.lanes == nil:
		m.storePrivate(p, v)
	default:
		old := m.loadPrivate(p)
		m.storePrivate(p, m.vector(p.typ, func(i int64) value {
			for j, lane := range p.lanes {
				if int64(lane) == i {
					return v.part(int64(j))
				}
			}
			return old.part(i)
		}))
	}
}
