package lookup

import (
	"iter"
	"math/bits"
	"sync/atomic"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// A table finds a site's scenarios by launch. Readers take no lock; the one writer
// holds the site's. A sync.Map would box each dataset and hash all of it, which
// costs several times the whole of Choose.
type table struct {
	slots []atomic.Pointer[scenario] // open addressing, at most half full
	count int
}

func newTable(scenarios int) *table {
	return &table{slots: make([]atomic.Pointer[scenario], max(16, 4<<bits.Len(uint(scenarios))))}
}

// find takes the parts of a launchKey, which as a whole is too large for registers.
func (t *table) find(dataset tune.Dataset, detail uint64) *scenario {
	mask := uint64(len(t.slots) - 1)
	for i := dataset.Hash() + detail>>32; ; i++ {
		if sc := t.slots[i&mask].Load(); sc == nil || sc.key.dataset == dataset && sc.key.detail == detail {
			return sc
		}
	}
}

// put adds a scenario or replaces that of its key. It returns the table to use
// from now on, which is a new one if this is full.
func (t *table) put(sc *scenario) *table {
	if 2*t.count >= len(t.slots)-1 {
		larger := newTable(t.count)
		for old := range t.scenarios() {
			larger.put(old)
		}
		t = larger
	}
	mask := uint64(len(t.slots) - 1)
	for i := sc.key.dataset.Hash() + sc.key.detail>>32; ; i++ {
		old := t.slots[i&mask].Load()
		if old == nil {
			t.count++
		}
		if old == nil || old.key == sc.key {
			t.slots[i&mask].Store(sc)
			return t
		}
	}
}

func (t *table) scenarios() iter.Seq[*scenario] {
	return func(yield func(*scenario) bool) {
		for i := range t.slots {
			if sc := t.slots[i].Load(); sc != nil && !yield(sc) {
				return
			}
		}
	}
}
