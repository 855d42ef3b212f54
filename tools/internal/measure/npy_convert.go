package measure

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A move copies a number from an item of a file to an element of a buffer.
type move struct{ from, to field }

// as lays an array out as the kernel's elements. NumPy's defaults (float64,
// int64, records without padding, rows of three) are seldom what a kernel takes.
func (a *array) as(e element) ([]byte, error) {
	unknown := e.opaque && e.fields == nil
	switch {
	case len(a.fields) == 0 || !a.records && (unknown || e.opaque && a.size == 1 && a.rowLength(e) == 0):
		return a.raw(e)
	case !a.records:
		return a.numbersAs(e)
	case unknown && a.size != e.size:
		return nil, fmt.Errorf("its records have %d bytes and the kernel's %d; try a dtype with align=True", a.size, e.size)
	case unknown:
		return a.raw(e)
	case !e.opaque && e.lanes == 1:
		return nil, errors.New("it holds records, and the kernel takes numbers")
	}
	moves, err := pairFields(a.fields, e.layout(), 0)
	if err != nil && a.size == e.size {
		if same := pairByOffset(a.fields, e.layout()); same != nil {
			moves, err = same, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return convert(a.data, a.size, e.size, moves)
}

// raw takes the array as the bytes of the kernel's elements.
func (a *array) raw(e element) ([]byte, error) {
	if len(a.data)%e.size != 0 {
		return nil, fmt.Errorf("its %d bytes are no whole number of the kernel's %d-byte elements", len(a.data), e.size)
	}
	for _, f := range a.fields {
		for offset := f.offset; f.bigEndian && offset < len(a.data); offset += a.size {
			slices.Reverse(a.data[offset : offset+f.bytes])
		}
	}
	return a.data, nil
}

// rowLength returns the numbers in the array's last axes, where those hold just one element, and else zero.
func (a *array) rowLength(e element) int {
	length, all := len(a.fields), e.layout()
	for _, extent := range slices.Backward(append(slices.Clip(a.shape), 1)) {
		if length *= extent; length == len(all) || length == len(withoutSpare(all)) {
			return length
		}
	}
	return 0
}

// numbersAs deals a plain array's numbers out to the fields of the elements.
func (a *array) numbersAs(e element) ([]byte, error) {
	from, fields := a.fields[0], e.layout()
	length := a.rowLength(e)
	if len(fields) == 1 {
		length = 1
	} else if length == 0 {
		var err error
		if length, err = a.runLength(e); err != nil {
			return nil, err
		}
	}
	if length < len(fields) {
		fields = withoutSpare(fields)
	}
	moves := make([]move, len(fields))
	for i, to := range fields {
		if from.offset = i * from.bytes; length*from.bytes == e.size && length > len(fields) { // the rows hold the padding too
			from.offset = to.offset
		}
		moves[i] = move{from, to}
	}
	return convert(a.data, length*from.bytes, e.size, moves)
}

// runLength returns the numbers for each element where the array has no axis
// for them, so that elements follow each other along its rows.
func (a *array) runLength(e element) (int, error) {
	from, fields := a.fields[0], e.layout()
	if slices.ContainsFunc(fields, func(f field) bool { return f.number != fields[0].number }) {
		return 0, errors.New("it holds numbers of one type, and the kernel's struct has several; save records, or a row for each element")
	}
	padded, packed := e.size/fields[0].bytes, len(withoutSpare(fields))
	row := len(a.fields)
	if len(a.shape) > 0 {
		row *= a.shape[len(a.shape)-1]
	}
	switch {
	case len(a.shape) == 2 && a.shape[0] == packed && row != padded:
		return 0, fmt.Errorf("its shape %v has the %d numbers of an element in its first axis; save its transpose, or its ravel() if that is meant", a.shape, packed)
	case row%padded == 0 && (packed == padded || row%packed != 0 || a.isZeroAt(padded-1, padded, from)):
		return padded, nil
	case row%packed == 0 && row%padded != 0:
		return packed, nil
	case row%packed == 0:
		return 0, fmt.Errorf("an element may be %d or %d of its numbers; save it with the shape (n, %[1]d) or (n, %[2]d)", packed, padded)
	}
	return 0, fmt.Errorf("its rows of %d numbers are no whole number of the kernel's elements, which have %d", row, packed)
}

// isZeroAt reports whether one lane of every run of numbers is zero, as padding is.
func (a *array) isZeroAt(lane, run int, f field) bool {
	for offset := lane * f.bytes; offset < len(a.data); offset += run * f.bytes {
		if f.bits(a.data[offset:]) != 0 {
			return false
		}
	}
	return true
}

// members groups fields by their name at a depth.
func members(fields []field, depth int) (names []string, byName map[string][]field) {
	byName = map[string][]field{}
	for _, f := range fields {
		if depth < len(f.path) {
			name := strings.ToLower(f.path[depth])
			if byName[name] == nil {
				names = append(names, name)
			}
			byName[name] = append(byName[name], f)
		}
	}
	return names, byName
}

// pairFields matches a record's fields to the kernel's by name, or else in order.
func pairFields(from, to []field, depth int) (moves []move, err error) {
	fromNames, fromMembers := members(from, depth)
	toNames, toMembers := members(to, depth)
	if len(toNames) > 0 && !slices.ContainsFunc(toNames, func(name string) bool { return fromMembers[name] == nil }) {
		for _, name := range toNames {
			more, err := pairFields(fromMembers[name], toMembers[name], depth+1)
			if err != nil {
				return nil, fmt.Errorf("field %.40q: %w", name, err)
			}
			moves = append(moves, more...)
		}
		return moves, nil
	}
	if len(from) != len(to) {
		to = withoutSpare(to)
	}
	if len(from) != len(to) {
		return nil, fmt.Errorf("its records have %d numbers %.20v, and the kernel's elements %d %.20v", len(from), fromNames, len(to), toNames)
	}
	for i := range to {
		if depth < len(from[i].path) && depth < len(to[i].path) {
			if name := from[i].path[depth]; toMembers[strings.ToLower(name)] != nil && !strings.EqualFold(name, to[i].path[depth]) {
				return nil, fmt.Errorf("its fields %.20v match the kernel's %.20v neither by name nor in order", fromNames, toNames)
			}
		}
		moves = append(moves, move{from[i], to[i]})
	}
	return moves, nil
}

// pairByOffset matches records that have the kernel's very layout, where one side
// names its padding and the other does not. It returns nil for other records.
func pairByOffset(from, to []field) (moves []move) {
	_, named := members(to, 0)
	next := 0
	for _, f := range from {
		for next < len(to) && to[next].offset+to[next].bytes <= f.offset {
			next++
		}
		if next == len(to) || to[next].offset >= f.offset+f.bytes {
			continue
		}
		t := to[next]
		if t.offset != f.offset || t.number != f.number || named[strings.ToLower(f.path[0])] != nil && !strings.EqualFold(f.path[0], t.path[0]) {
			return nil
		}
		moves = append(moves, move{f, t})
	}
	return moves
}

// convert makes an element of each item of data.
func convert(data []byte, itemSize, elementSize int, moves []move) ([]byte, error) {
	if itemSize == elementSize && !slices.ContainsFunc(moves, func(m move) bool {
		return m.from.bigEndian || m.from.number != m.to.number || m.from.offset != m.to.offset
	}) {
		return data, nil
	}
	converted := make([]byte, len(data)/itemSize*elementSize)
	for i := range len(data) / itemSize {
		for _, m := range moves {
			from, to := data[i*itemSize+m.from.offset:][:m.from.bytes], converted[i*elementSize+m.to.offset:]
			if m.from.bigEndian {
				slices.Reverse(from)
			}
			if m.from.number == m.to.number {
				copy(to, from)
			} else if err := m.to.put(to, m.from.exact(from)); err != nil {
				return nil, fmt.Errorf("element %d does not fit the kernel's type: %w", i, err)
			}
		}
	}
	return converted, nil
}

// exact is [number.value] for whole numbers that a float64 would round.
func (n number) exact(data []byte) any {
	if bits := n.bits(data); n.bytes == 8 && (n.kind == signed || n.kind == unsigned && bits < 1<<63) {
		return int(bits)
	}
	return n.value(data)
}
