package table

import (
	"bytes"
	"sync"
)

const (
	// A table below smallestRecalled has so few blocks that a run of sorted keys reads each once.
	smallestRecalled = 256 << 10
	// maxRecalled bounds the bytes that one table remembers: some 10,000 histories.
	maxRecalled = 2 << 20
	// recalledOverhead is about what a map spends on an entry.
	recalledOverhead = 64
)

// recalled is the answers that [Table.Recall] has given. A table never changes,
// so they never go stale.
type recalled struct {
	mu     sync.Mutex
	values map[string][]byte
	size   int
}

// Recall is Get for keys that are asked for again and again. A host writes to the
// same few scenarios for as long as it runs, and in a large table each lies in
// a block of its own, which every write would otherwise read and unpack anew.
func (t *Table) Recall(key []byte) ([]byte, error) {
	if t.size < smallestRecalled {
		return t.Get(key)
	}
	t.recalled.mu.Lock()
	value, known := t.recalled.values[string(key)]
	t.recalled.mu.Unlock()
	if known {
		return value, nil
	}
	value, err := t.Get(key)
	if err == nil {
		t.recalled.add(key, value)
	}
	return value, err
}

// add makes room by forgetting at random. Dropping the oldest would never hit on
// a cycle of keys that is a little too long.
func (r *recalled) add(key, value []byte) {
	size := recalledOverhead + len(key) + len(value)
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, known := r.values[string(key)]; known || size > maxRecalled/16 {
		return
	}
	if r.values == nil {
		r.values = map[string][]byte{}
	}
	for old, oldValue := range r.values {
		if r.size+size <= maxRecalled {
			break
		}
		delete(r.values, old)
		r.size -= recalledOverhead + len(old) + len(oldValue)
	}
	r.values[string(key)] = bytes.Clone(value) // which would keep its whole block alive
	r.size += size
}
