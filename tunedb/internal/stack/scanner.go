package stack

import (
	"bytes"
	"cmp"
	"container/heap"
)

// A Scanner walks the combined entries of a stack in order. It steps over
// damage, and Err reports the first.
type Scanner struct {
	stack      Stack
	prefix     []byte
	heads      heads
	spent      []head // the cursors that gave the current entry
	key, value []byte
	err        error
}

// Scan returns a scanner before the first key that starts with prefix.
func (s Stack) Scan(prefix []byte) *Scanner { return s.ScanFrom(prefix, prefix) }

// ScanFrom is like Scan, and leaves out the keys below start.
func (s Stack) ScanFrom(prefix, start []byte) *Scanner {
	scan := &Scanner{stack: s, prefix: prefix, heads: make(heads, 0, len(s))}
	for i := range s {
		scan.push(head{cursor: s[i].From(prefix, start), layer: i})
	}
	return scan
}

func (s *Scanner) push(h head) {
	s.err = cmp.Or(s.err, h.cursor.Err())
	if h.cursor.Valid() && bytes.HasPrefix(h.cursor.Key(), s.prefix) {
		h.key = h.cursor.Key()
		s.heads = append(s.heads, h)
		heap.Fix(&s.heads, len(s.heads)-1)
	}
}

// Next moves to the next entry, and reports whether there is one.
func (s *Scanner) Next() bool {
	for _, h := range s.spent {
		h.cursor.Next()
		s.push(h)
	}
	if s.spent = s.spent[:0]; len(s.heads) == 0 {
		return false
	}
	var sum combiner
	for s.key = s.heads[0].key; len(s.heads) > 0 && bytes.Equal(s.heads[0].key, s.key); heap.Pop(&s.heads) {
		h := s.heads[0]
		sum.add(&s.stack[h.layer], s.key, h.cursor.Value())
		s.spent = append(s.spent, h)
	}
	s.value = sum.result(s.key)
	s.err = cmp.Or(s.err, sum.err)
	return true
}

// Key returns the current key, which stays valid.
func (s *Scanner) Key() []byte { return s.key }

// Value returns the current value, which stays valid.
func (s *Scanner) Value() []byte { return s.value }

// Version is a number that changes whenever the current key is written.
func (s *Scanner) Version() (version uint64) {
	for _, h := range s.spent {
		version += h.cursor.Version()
	}
	return version
}

// Err returns the first damage that the scanner stepped over.
func (s *Scanner) Err() error { return s.err }

// A head is where one layer's cursor stands.
type head struct {
	cursor Cursor
	key    []byte
	layer  int
}

// heads is a heap, by key and then by layer. Push and Pop pass no element,
// which spares an allocation for each entry.
type heads []head

func (h *heads) Len() int      { return len(*h) }
func (h *heads) Swap(i, j int) { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *heads) Push(any)      {}

func (h *heads) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}

func (h *heads) Less(i, j int) bool {
	a, b := &(*h)[i], &(*h)[j]
	return cmp.Or(bytes.Compare(a.key, b.key), a.layer-b.layer) < 0
}
