package tunedb

import (
	"github.com/cespare/xxhash/v2"

	"github.com/tunedb/tunedb/tunedb/internal/entry"
)

// Changes is what was written to a database over some time.
type Changes struct {
	// Pairs are those whose results or pins may have changed, as they are now.
	Pairs []Pair
	// Everything says that anything may have changed, so that Pairs is not
	// complete: a pair was removed, a model was written, or it is not known.
	Everything bool
}

// Changes returns what the handle's reads see differently since its last call,
// for the kernels with a wanted name. Its cost follows what has changed, and not
// what is stored. It serves one caller, which for a tuner's database is the tuner.
func (db *DB) Changes(wanted func(kernelName string) bool) (Changes, error) {
	keys, all := db.engine.ChangedPairs()
	r, err := db.read()
	if err != nil {
		return Changes{}, err
	}
	defer r.close()
	var models uint64
	for scan := range r.scan(entry.KindModelVersion.Key()) {
		models += xxhash.Sum64(scan.Value())
	}
	changes := Changes{Everything: db.models.Swap(models) != models || all}
	for _, key := range keys {
		if changes.Everything || !wanted(entry.KernelName(key)) {
			continue
		}
		changes.Everything = true // unless the pair is still there
		for _, p := range r.pairs(key[1:]) {
			changes.Pairs, changes.Everything = append(changes.Pairs, p), false
		}
	}
	return changes, nil
}
