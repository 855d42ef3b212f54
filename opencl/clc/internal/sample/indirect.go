package sample

import "github.com/tunedb/tunedb/internal/clc/syntax"

// CUDA's hosts also pass buffers and sizes inside structures, in memory and in
// __constant__ variables.

// maxHeldBuffers bounds the pointers of one structure that are followed.
const maxHeldBuffers = 256

func newBuffer(pointer *syntax.Type) *object {
	return &object{typ: pointer.Elem, space: syntax.Global}
}

// bindBuffers points each pointer in a structure, at that offset of o, to a buffer of its own.
func (m *machine) bindBuffers(o *object, t *syntax.Type, offset int64) {
	for _, field := range t.Structure.Fields {
		if m.steps++; len(o.entries) == maxHeldBuffers || m.steps > maxSteps {
			return
		}
		switch field.Type.Kind {
		case syntax.Pointer:
			o.entries[offset+field.Offset] = value{object: newBuffer(field.Type)}
		case syntax.Struct:
			m.bindBuffers(o, field.Type, offset+field.Offset)
		}
	}
}

// bindConstant treats a __constant__ variable that the host fills as one more argument.
func (m *machine) bindConstant(o *object, v *syntax.Var) {
	switch o.param = len(m.kernel.Params) + 1 + v.Slot; v.Type.Kind {
	case syntax.Pointer:
		o.value.object = newBuffer(v.Type)
	case syntax.Struct:
		m.bindBuffers(o, v.Type, 0)
	default:
		o.value = m.assumed(o, 0, v.Type)
	}
}

// loadPointer reads an address from memory. Each fixed place holds that of one buffer.
func (m *machine) loadPointer(p place) value {
	var v value
	holder, offset := p.address.object, p.address.bits
	if from := m.access(p.address, p.typ.Size(), false); p.address.lanes != nil {
		v, offset = m.noise(from), -1
	}
	if holder.buffers == nil {
		holder.buffers = map[int64]*object{}
	}
	if holder.buffers[offset] == nil {
		holder.buffers[offset] = newBuffer(p.typ)
	}
	v.object = holder.buffers[offset]
	return v
}
