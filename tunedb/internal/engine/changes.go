package engine

import (
	"sync"

	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

// PairLog collects the keys for [Engine.ChangedPairs]. It costs nothing until
// the first Take.
type PairLog struct {
	mu   sync.Mutex
	keys map[string]bool // nil while all count as changed
}

// Note adds the pairs of a table that came or went.
func (l *PairLog) Note(t *table.Table) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.keys == nil {
		return
	}
	for c := t.Seek(entry.KindPair.Key()); c.Valid() && entry.KindOf(c.Key()) == entry.KindPair; c.Next() {
		l.keys[string(c.Key())] = true
	}
}

// NoteAll says that any pair may have changed.
func (l *PairLog) NoteAll() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.keys = nil
}

// Take returns what was noted since the last call.
func (l *PairLog) Take() (keys [][]byte, all bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for key := range l.keys {
		keys = append(keys, []byte(key))
	}
	all, l.keys = l.keys == nil, map[string]bool{}
	return keys, all
}
