package badgerengine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/dgraph-io/badger/v4"

	"github.com/tunedb/tunedb/tunedb/internal/engine"
	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

// Check verifies the checksums of all of Badger's tables, the host's keys
// included, and then every entry.
func (e *Engine) Check(ctx context.Context) (found []engine.Damage, err error) {
	err = e.read(func(s *source) error {
		if found, _ = engine.Damages(e.verifyTables()); len(found) > 0 {
			return nil
		}
		if _, _, err := e.layers(s); err != nil {
			found, err = engine.Damages([]error{err})
			return err
		}
		return s.eachInvalid(ctx, func(_ *badger.Item, damage engine.Damage) error {
			found = append(found, damage)
			return nil
		})
	})
	return found, err
}

// verifyTables drops Badger's own error, which is a panic that names no file.
func (e *Engine) verifyTables() []error {
	if contain(e.db.VerifyChecksum) != nil {
		return []error{&table.DamageError{File: e.name, Err: errTable}}
	}
	return nil
}

var errTable = errors.New("a block in one of its .sst files has the wrong checksum, and a host's Badger has no second copy; " +
	"export what can be read, or restore a backup into a new one")

// eachInvalid visits the entries that tunedb would not have written.
func (s *source) eachInvalid(ctx context.Context, visit func(*badger.Item, engine.Damage) error) error {
	for item := range s.items([]byte(entryPrefix), nil) {
		key, value, fault := s.unpack(item)
		if fault == nil {
			fault = entry.Validate(key, value)
		}
		err := ctx.Err()
		if fault != nil && err == nil {
			err = visit(item, engine.Damage{File: s.name, Problem: fmt.Sprintf("%s: %v", nameOf(item), fault)})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func nameOf(item *badger.Item) string { return entry.Name(item.Key()[len(entryPrefix):]) }

// Repair moves the entries that are invalid under another prefix. It cannot mend
// Badger's own files.
func (e *Engine) Repair(ctx context.Context) (found []engine.Damage, err error) {
	e.shared.writing.Lock()
	defer e.shared.writing.Unlock()
	err = e.read(func(s *source) error {
		if fault := cmp.Or(e.verifyTables()...); fault != nil {
			return fault
		}
		return e.update(true, func(w *writer) error {
			h, _ := s.head() // if it is damaged, so are the layers
			if _, _, err := e.layers(s); err != nil {
				if found, err = engine.Damages([]error{err}); err != nil {
					return err
				}
				h, found[0].Lost = head{}, "the rest of a large write that was interrupted, if there was one"
			}
			err := s.eachInvalid(ctx, func(item *badger.Item, damage engine.Damage) error {
				damage.Lost, damage.Kept = nameOf(item), "under the prefix "+damagedPrefix
				found = append(found, damage)
				value, _ := item.ValueCopy(nil) // what there is of it
				if err := w.set(append([]byte(damagedPrefix), item.Key()[len(entryPrefix):]...), value, item.UserMeta()); err != nil {
					return err
				}
				return w.delete(item.KeyCopy(nil))
			})
			if err != nil || len(found) == 0 {
				return err
			}
			return w.setHead(h)
		})
	})
	e.shared.noteChanged(nil, true)
	return found, err
}

// Usage counts tunedb's keys and values, before Badger compresses them.
func (e *Engine) Usage() (u engine.Usage) {
	u.Engine = "badger"
	_ = e.read(func(s *source) error { // a closed engine uses nothing
		for item := range s.items([]byte(prefix), nil) {
			u.Badger.Bytes += item.EstimatedSize()
		}
		u.Badger.Files = len(e.db.Tables())
		return nil
	})
	return u
}
