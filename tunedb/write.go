package tunedb

import (
	"fmt"
	"iter"

	"github.com/tunedb/tunedb/tunedb/internal/engine"
	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Append stores timings and failures that this machine has newly seen; each
// call adds to those before. It sets Origin and Updated, and leaves out results
// with an empty dataset. It stores all or, with an error, nothing. What it
// stored survives a kill, and it never waits for the lock. While the spool is
// long, it pauses for 50 ms to let the folding catch up.
func (db *DB) Append(results []tune.Result) error {
	if len(results) == 0 {
		return nil
	}
	return db.write(func(b *batch) (err error) {
		b.updated = engine.Stamp()
		b.origin, err = db.engine.Origin(true)
		for i := 0; i < len(results) && err == nil; i++ {
			err = b.addResult(&results[i])
		}
		return err
	}, db.engine.Add)
}

// Origin returns the name under which [DB.Append] counts this machine's timings.
// It is empty while the database has none, because nothing was ever written to it.
func (db *DB) Origin() string {
	origin, _ := db.engine.Origin(false)
	return origin
}

// Import stores results from elsewhere under an origin, which should be a hash
// of where they came from. It stores all or nothing, in bounded memory, and
// reports whether that changed the database: the same import again does not.
//
// If one scenario and configuration come more than once, their samples add up,
// the lowest reported time counts, and a success outweighs any failure but
// [tune.Wrong]. Winners without a time replace those of an earlier import.
func (db *DB) Import(origin string, results iter.Seq2[tune.Result, error]) (added bool, err error) {
	if origin == "" || len(origin) > entry.MaxOriginSize {
		return false, fmt.Errorf("an origin has 1 to %d bytes, not %d", entry.MaxOriginSize, len(origin))
	}
	err = db.write(func(b *batch) error {
		b.origin = origin
		for result, err := range results {
			if err == nil {
				b.revision = revisionOf(b.stored, &result)
				err = b.addResult(&result)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}, func(entries *stack.Sorter) (err error) {
		added, err = db.engine.Join(entries)
		return err
	})
	return added, err
}
