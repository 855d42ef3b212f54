package badgerengine

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"

	"github.com/dgraph-io/badger/v4"

	"github.com/tunedb/tunedb/tunedb/internal/badgerfile"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

// A writer sets and deletes keys, in order. It never reads, so its transactions
// conflict with none of the host's.
type writer struct {
	engine *Engine
	txn    *badger.Txn
	split  bool // a transaction that is full is committed, and another follows
}

// update runs work with a writer, and commits unless it fails.
func (e *Engine) update(split bool, work func(*writer) error) error {
	w := &writer{engine: e, txn: e.db.NewTransaction(true), split: split}
	defer func() { w.txn.Discard() }()
	if err := work(w); err != nil {
		return err
	}
	return w.txn.Commit()
}

func (w *writer) do(step func() error) error {
	if err := step(); !w.split || !errors.Is(err, badger.ErrTxnTooBig) {
		return err
	}
	if err := w.txn.Commit(); err != nil {
		return err
	}
	w.txn = w.engine.db.NewTransaction(true)
	return step()
}

// set lets Badger drop the key's earlier versions, however many the host keeps of its own.
func (w *writer) set(key, value []byte, meta byte) error {
	return w.do(func() error { return w.txn.SetEntry(badger.NewEntry(key, value).WithMeta(meta).WithDiscard()) })
}

func (w *writer) delete(key []byte) error { return w.do(func() error { return w.txn.Delete(key) }) }

func (w *writer) setHead(h head) error {
	h.Format = table.Format
	value, err := json.Marshal(h)
	if err != nil {
		return err
	}
	return w.set([]byte(headKey), value, 0)
}

func (w *writer) setPieces(data []byte) (chain, error) {
	size := w.engine.pieceSize
	c := newChain(data, size)
	for i := range int(c.Pieces) {
		if err := w.set(c.key(uint32(i)), data[i*size:min((i+1)*size, len(data))], 0); err != nil {
			return c, err
		}
	}
	return c, nil
}

func (w *writer) deletePieces(c chain) (err error) {
	for i := uint32(0); i < c.Pieces && err == nil; i++ {
		err = w.delete(c.key(i))
	}
	return err
}

// place writes a table's entries over those of a source. If they replace all, it
// deletes the other entries, and every piece but theirs and those that are staged.
func (w *writer) place(over *source, changes *table.Table, replaces bool, staged *chain) error {
	chainedKeys, chains := map[string]bool{}, map[string]bool{}
	if staged != nil {
		chains[string(staged.ID)] = true
	}
	c := changes.Seek(nil)
	for ; c.Valid(); c.Next() {
		id, err := w.placeEntry(over, c.Key(), c.Value())
		if err != nil {
			return err
		}
		if id != nil {
			chainedKeys[string(entryKey(c.Key()))], chains[string(id)] = true, true
		}
	}
	if c.Err() != nil || !replaces {
		return c.Err()
	}
	err := w.deleteUnder(over, entryPrefix, func(key []byte) bool {
		value, _ := changes.Get(key[len(entryPrefix):]) // all of it was read just now
		return value != nil || chainedKeys[string(key)]
	})
	if err != nil {
		return err
	}
	return w.deleteUnder(over, piecePrefix, func(key []byte) bool {
		return len(key) > len(piecePrefix)+chainIDSize && chains[string(key[len(piecePrefix):][:chainIDSize])]
	})
}

// placeEntry writes one entry, and returns the ID of its chain if it needs one.
// The new pieces come first and the old ones go last, so that the entry is whole
// wherever a transaction ends.
func (w *writer) placeEntry(over *source, key, value []byte) (id []byte, err error) {
	storedKey, meta := entryKey(key), byte(0)
	if len(key) > badgerfile.LongKey || len(value) > w.engine.pieceSize {
		c, err := w.setPieces(slices.Concat(binary.AppendUvarint(nil, uint64(len(key))), key, value))
		if err != nil {
			return nil, err
		}
		id, value, meta = c.ID, c.encode(), chained
	}
	var old []byte
	item, err := over.txn.Get(storedKey)
	if err == nil {
		old, _ = item.ValueCopy(nil) // what cannot be read is written over
	}
	if bytes.Equal(old, value) && !isPair(key) {
		return id, nil
	}
	if err := w.set(storedKey, value, meta); err != nil {
		return nil, err
	}
	if c, err := decodeChain(old); err == nil && item.UserMeta() == chained && !bytes.Equal(c.ID, id) {
		return id, w.deletePieces(c)
	}
	return id, nil
}

// deleteUnder deletes a source's keys with a prefix, except those to keep, which may be nil.
func (w *writer) deleteUnder(s *source, prefix string, keep func(key []byte) bool) error {
	for item := range s.items([]byte(prefix), nil) {
		if keep == nil || !keep(item.Key()) {
			if err := w.delete(item.KeyCopy(nil)); err != nil {
				return err
			}
		}
	}
	return nil
}
