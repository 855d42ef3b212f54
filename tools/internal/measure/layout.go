package measure

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/tunedb/tunedb/internal/clc/syntax"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// maxFields bounds the numbers in one struct. A larger one is treated as plain bytes.
const maxFields = 1 << 16

// A field is one number in a struct, a vector or a NumPy record.
type field struct {
	number
	offset    int
	path      []string // the names of the members that lead to it
	spare     bool     // the fourth lane of a vector of three
	boolean   bool
	bigEndian bool
}

// structFields returns the fields of each struct parameter whose members the source shows.
func structFields(k tune.Kernel) map[string][]field {
	layouts := map[string][]field{}
	program, err := syntax.ParseKernel(k, nil)
	if err != nil { // the driver may still compile it
		return layouts
	}
	for _, f := range program.Functions {
		if !f.Kernel || f.Name != k.Name {
			continue
		}
		for _, param := range f.Params {
			t := param.Type
			for t.Indirect() {
				t = t.Elem
			}
			if fields := []field(nil); t.Kind == syntax.Struct && appendFields(&fields, t, 0, nil) {
				layouts[param.Name] = fields
			}
		}
	}
	return layouts
}

// appendFields lists a type's numbers in order, and reports whether it knows them all.
func appendFields(fields *[]field, t *syntax.Type, offset int, path []string) bool {
	switch t.Kind {
	case syntax.Struct:
		for _, member := range t.Structure.Fields {
			if !appendFields(fields, member.Type, offset+int(member.Offset), append(slices.Clip(path), member.Name)) {
				return false
			}
		}
		return len(t.Structure.Fields) > 0
	case syntax.Array, syntax.Vector:
		for i := range t.Size() / max(t.Elem.Size(), 1) {
			if i == maxFields || !appendFields(fields, t.Elem, offset+int(i*t.Elem.Size()), path) {
				return false
			}
			if i == t.Len {
				(*fields)[len(*fields)-1].spare = true
			}
		}
		return true
	case syntax.Int, syntax.Float:
		f := field{number: number{signed, int(t.Size())}, offset: offset, path: path, boolean: t.Name == "bool"}
		if t.Kind == syntax.Float {
			f.kind = floating
		} else if t.Unsigned {
			f.kind = unsigned
		}
		// Where members overlap, as in a union, the first one counts.
		if n := len(*fields); n == 0 || offset >= (*fields)[n-1].offset+(*fields)[n-1].bytes {
			*fields = append(*fields, f)
		}
		return len(*fields) <= maxFields
	}
	return false
}

// withFields returns a struct element that knows its fields. Its number becomes
// that of its least precise floating-point field, which sets the tolerance.
func (e element) withFields(fields []field) element {
	if n := len(fields); n == 0 || fields[n-1].offset+fields[n-1].bytes > e.size {
		return e
	}
	e.fields, e.number = fields, fields[0].number
	for _, f := range fields {
		if f.kind == floating && (e.kind != floating || f.bytes < e.bytes) {
			e.number = f.number
		}
	}
	return e
}

// layout returns the fields of any element. Those of an unknown struct are a guess.
func (e element) layout() []field {
	if e.fields != nil {
		return e.fields
	}
	lanes := make([]field, e.size/e.bytes)
	for i := range lanes {
		lanes[i] = field{number: e.number, offset: i * e.bytes, spare: i >= e.lanes}
	}
	return lanes
}

func withoutSpare(fields []field) []field {
	return slices.DeleteFunc(slices.Clone(fields), func(f field) bool { return f.spare })
}

// numberAt returns the type of the number that starts at an offset in a buffer.
func (e *element) numberAt(offset int) number {
	if e.fields == nil {
		return e.number
	}
	i, _ := slices.BinarySearchFunc(e.fields, offset%e.size, func(f field, offset int) int { return cmp.Compare(f.offset, offset) })
	return e.fields[i].number
}

// valueAt returns the number that starts at an offset in a buffer.
func (e *element) valueAt(data []byte, offset int) float64 {
	return e.numberAt(offset).value(data[offset:])
}

// fill gives each number in data a random value of its own type.
func (e *element) fill(data []byte, source *rand.Rand, floatLimit, intLimit int) {
	limit := func(n number) int {
		if n.kind == floating {
			return floatLimit
		}
		return intLimit
	}
	if e.fields == nil {
		e.randomize(data, source, limit(e.number))
		return
	}
	for ; len(data) >= e.size; data = data[e.size:] {
		for _, f := range e.fields {
			if f.boolean {
				data[f.offset] = byte(source.IntN(2))
			} else {
				f.randomize(data[f.offset:f.offset+f.bytes], source, limit(f.number))
			}
		}
	}
}
