package badgerengine

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/dgraph-io/badger/v4"

	"github.com/tunedb/tunedb/tunedb/internal/badgerfile"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

// A source is the entries in one transaction, as a [stack.Source].
type source struct {
	name string
	txn  *badger.Txn
}

func (s *source) Name() string { return s.name }

func (s *source) damage(err error) error {
	if err == nil {
		return nil
	}
	return &table.DamageError{File: s.name, Err: err}
}

func (s *source) Get(key []byte) (value []byte, err error) {
	err = contain(func() error {
		item, err := s.txn.Get(entryKey(key))
		if err == nil {
			_, value, err = s.unpack(item)
		}
		return err
	})
	if errors.Is(err, badger.ErrKeyNotFound) {
		return nil, nil
	}
	return value, s.damage(err)
}

// Recall is Get, since Badger has a cache of its own.
func (s *source) Recall(key []byte) ([]byte, error) { return s.Get(key) }

// unpack returns the entry that an item stands for.
func (s *source) unpack(item *badger.Item) (key, value []byte, err error) {
	if value, err = item.ValueCopy(nil); err != nil || len(value) == 0 {
		// Badger returns nothing, and no error, for what its value log has lost.
		return nil, nil, cmp.Or(err, errors.New("a value is missing"))
	}
	if item.UserMeta() != chained {
		return item.KeyCopy(nil)[len(entryPrefix):], value, nil
	}
	c, err := decodeChain(value)
	if err == nil {
		value, err = s.pieces(c)
	}
	if err != nil {
		return nil, nil, err
	}
	size, n := binary.Uvarint(value)
	if n <= 0 || size > uint64(len(value)-n) {
		return nil, nil, errors.New("a large value is cut short")
	}
	return value[n:][:size:size], value[n:][size:], nil
}

// pieces returns the data of a chain.
func (s *source) pieces(c chain) (data []byte, err error) {
	err = contain(func() error {
		for i := range c.Pieces {
			item, err := s.txn.Get(c.key(i))
			if errors.Is(err, badger.ErrKeyNotFound) {
				return fmt.Errorf("piece %d of a large value is missing", i)
			} else if err == nil {
				err = item.Value(func(piece []byte) error { data = append(data, piece...); return nil })
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return data, err
}

// items yields Badger's items under a prefix, from a key on.
func (s *source) items(prefix, start []byte) iter.Seq[*badger.Item] {
	return func(yield func(*badger.Item) bool) {
		// A host rewrites the same keys every second. Badger's usual iterator would
		// step through all their old versions, and this one seeks past them.
		it := s.txn.NewIterator(badger.IteratorOptions{Prefix: prefix, AllVersions: true})
		defer it.Close()
		var key []byte
		for it.Seek(start); it.Valid(); {
			if item := it.Item(); !item.IsDeletedOrExpired() && !yield(item) {
				return
			}
			key = it.Item().KeyCopy(key)
			if it.Next(); it.Valid() && bytes.Equal(it.Item().Key(), key) {
				it.Seek(append(key, 0))
			}
		}
	}
}

// clip returns as much of a key as Badger orders it by, after the entries' prefix.
func clip(key []byte) []byte {
	return append([]byte(entryPrefix), key[:min(len(key), badgerfile.LongKey)]...)
}

func isLong(storedKey []byte) bool { return len(storedKey) > len(entryPrefix)+badgerfile.LongKey }

func (s *source) Before(key []byte) (before []byte) {
	// Long keys with the same start are in no order in Badger, so all are read.
	lastBelow := func(start []byte) (last []byte) {
		for c := s.From(start, start); c.Valid() && bytes.Compare(c.Key(), key) < 0; c.Next() {
			last = c.Key()
		}
		return last
	}
	if len(key) > badgerfile.LongKey {
		if before = lastBelow(key[:badgerfile.LongKey]); before != nil {
			return before
		}
	}
	_ = contain(func() error { // like a table, it passes over damage
		it := s.txn.NewIterator(badger.IteratorOptions{Prefix: []byte(entryPrefix), Reverse: true})
		defer it.Close()
		if it.Seek(clip(key)); it.Valid() && bytes.Equal(it.Item().Key(), clip(key)) {
			it.Next()
		}
		if it.Valid() {
			before = it.Item().KeyCopy(nil)[len(entryPrefix):]
		}
		return nil
	})
	if len(before) > badgerfile.LongKey {
		return lastBelow(before[:badgerfile.LongKey])
	}
	return before
}

func (s *source) From(prefix, start []byte) stack.Cursor {
	c := &cursor{source: s, prefix: prefix, start: start, resume: clip(start), ahead: firstReadAhead}
	c.fill()
	return c
}

// A cursor reads ahead, more each time: most scans want one scenario, and some everything.
const (
	firstReadAhead = 32
	mostReadAhead  = 2048
	readAheadBytes = 1 << 20
)

// A cursor holds no iterator of Badger's between calls, so it needs no closing.
type cursor struct {
	source        *source
	prefix, start []byte
	entries       []versioned
	resume        []byte // Badger's key at which to read on; nil at the end
	ahead         int
	err           error
}

type versioned struct {
	key, value []byte
	version    uint64
}

func (c *cursor) Valid() bool     { return len(c.entries) > 0 }
func (c *cursor) Key() []byte     { return c.entries[0].key }
func (c *cursor) Value() []byte   { return c.entries[0].value }
func (c *cursor) Version() uint64 { return c.entries[0].version }
func (c *cursor) Err() error      { return c.err }

func (c *cursor) Next() {
	c.entries = c.entries[1:]
	c.fill()
}

func (c *cursor) fill() {
	for len(c.entries) == 0 && c.resume != nil {
		err := contain(c.readAhead)
		c.err, c.ahead = cmp.Or(c.err, c.source.damage(err)), min(4*c.ahead, mostReadAhead)
	}
}

func (c *cursor) readAhead() (firstErr error) {
	from, size, unordered := c.resume, 0, false
	c.resume = nil
	for item := range c.source.items(clip(c.prefix), from) {
		long := isLong(item.Key())
		if !long && (len(c.entries) >= c.ahead || size >= readAheadBytes) {
			c.resume = item.KeyCopy(nil)
			break
		}
		key, value, err := c.source.unpack(item)
		if firstErr = cmp.Or(firstErr, err); err == nil && bytes.HasPrefix(key, c.prefix) && bytes.Compare(key, c.start) >= 0 {
			c.entries = append(c.entries, versioned{key, value, item.Version()})
			size, unordered = size+len(value), unordered || long
		}
	}
	if unordered {
		slices.SortFunc(c.entries, func(a, b versioned) int { return bytes.Compare(a.key, b.key) })
	}
	return firstErr
}
