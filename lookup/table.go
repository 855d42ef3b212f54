package lookup

import (
	"iter"
	"math/bits"
	"sync/atomic"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// A table finds a site's cells by launch. Readers take no lock; the one writer
// holds the site's. A sync.Map would box each dataset and hash all of it, which
// costs several times the whole of Choose.
type table struct {
	slots []atomic.Pointer[cell] // open addressing, at most half full
	count int
}

func newTable(cells int) *table {
	return &table{slots: make([]atomic.Pointer[cell], max(16, 4<<bits.Len(uint(cells))))}
}

// find takes the parts of a launchKey, which as a whole is too large for registers.
func (t *table) find(dataset tune.Dataset, detail uint64) *cell {
	mask := uint64(len(t.slots) - 1)
	for i := dataset.Hash() + detail>>32; ; i++ {
		if c := t.slots[i&mask].Load(); c == nil || c.key.dataset == dataset && c.key.detail == detail {
			return c
		}
	}
}

// put adds a cell or replaces that of its key. It returns the table to use
// from now on, which is a new one if this is full.
func (t *table) put(c *cell) *table {
	if 2*t.count >= len(t.slots)-1 {
		larger := newTable(t.count)
		for old := range t.cells() {
			larger.put(old)
		}
		t = larger
	}
	mask := uint64(len(t.slots) - 1)
	for i := c.key.dataset.Hash() + c.key.detail>>32; ; i++ {
		old := t.slots[i&mask].Load()
		if old == nil {
			t.count++
		}
		if old == nil || old.key == c.key {
			t.slots[i&mask].Store(c)
			return t
		}
	}
}

func (t *table) cells() iter.Seq[*cell] {
	return func(yield func(*cell) bool) {
		for i := range t.slots {
			if c := t.slots[i].Load(); c != nil && !yield(c) {
				return
			}
		}
	}
}
