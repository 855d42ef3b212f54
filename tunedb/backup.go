package tunedb

import (
	"context"
	"io"

	"github.com/tunedb/tunedb/tunedb/internal/engine"
	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/store"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

// Backup writes all of the database as one file, as it is at one moment and
// without stopping its writers. It refuses a damaged database.
func (db *DB) Backup(ctx context.Context, out io.Writer) error {
	v, err := db.engine.Refresh()
	if err != nil {
		return err
	}
	defer v.Release()
	if len(v.Faults) > 0 {
		return engine.RunRepair(v.Faults[0])
	}
	if err = v.Layers.Write(ctx, out, entry.Portable); table.DamageOf(err) != nil {
		return engine.RunRepair(err)
	}
	return err
}

// RestoreOptions are the settings of [DB.Restore].
type RestoreOptions struct {
	// Replace drops all that the database holds. It needs the lock.
	Replace bool
}

// Restore merges a backup or a bundle into the database, so that nothing newer
// is lost and nothing is counted twice. A damaged file changes nothing.
func (db *DB) Restore(ctx context.Context, path string, o RestoreOptions) error {
	if db.unwritable != nil {
		return db.unwritable
	}
	file, err := store.OpenFile(path)
	if err != nil {
		return err
	}
	defer file.Release()
	entries := db.engine.NewSorter(entry.Join)
	defer entries.Close()
	err = file.Verify(func(key, value []byte) error {
		if entry.Portable(key) {
			entries.Add(key, value)
		}
		return entry.Validate(key, value)
	})
	if err != nil {
		return err
	}
	if !o.Replace {
		return db.join(entries)
	}
	return db.replace(ctx, entries)
}
