package tunedb

import (
	"bytes"
	"iter"
	"slices"

	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Pair is a device and a kernel that have results or pins. It is keyed by
// [tune.Device.ID] and [tune.Kernel.ID], so calls that take one need only those
// two fields.
type Pair struct {
	Device tune.Device `json:"device"`
	Kernel tune.Kernel `json:"kernel"` // without its source; see [DB.Kernel]
	// Datasets is exact below 64, and from there on an estimate, good to about 13%.
	Datasets int `json:"datasets"`
	// Version changes when the pair's results or pins do, and when they are moved
	// between files. It means nothing to another database.
	Version uint64 `json:"-"`
	// Updated is the time of the latest timing in Unix nanoseconds, or zero if
	// all were imported.
	Updated int64 `json:"updated,omitempty"`
}

func (p *Pair) part() []byte { return entry.PairPart(p.Device, p.Kernel) }

func (p *Pair) result(d tune.Dataset, measurements []tune.Measurement) tune.Result {
	return tune.Result{Scenario: tune.Scenario{Device: p.Device, Kernel: p.Kernel, Dataset: d}, Measurements: measurements}
}

// Pairs returns the pairs of the kernels with a name, or all if that is empty,
// in a stable order. Its cost does not depend on kernels of other names.
func (db *DB) Pairs(kernelName string) ([]Pair, error) {
	r, err := db.read()
	if err != nil {
		return nil, err
	}
	defer r.close()
	var prefix []byte
	if kernelName != "" {
		prefix = entry.NamePart(kernelName)
	}
	var pairs []Pair
	for _, p := range r.pairs(prefix) {
		pairs = append(pairs, p)
	}
	return pairs, nil
}

// Kernel returns a kernel's descriptor, with its source where that is known.
func (db *DB) Kernel(id tune.ID) (k tune.Kernel, found bool, err error) {
	r, err := db.read()
	if err != nil {
		return k, false, err
	}
	defer r.close()
	k, found = r.kernel(id)
	return k, found, nil
}

// Get returns the measurements of one scenario: one for each configuration,
// timer and origin. [tune.Rank] combines them.
func (db *DB) Get(p Pair, d tune.Dataset) ([]tune.Measurement, error) {
	r, err := db.read()
	if err != nil {
		return nil, err
	}
	defer r.close()
	return r.measurements(entry.KindHistory.Key(p.part(), entry.DatasetPart(d))), nil
}

// Near returns the result of d if there is one, and up to n on each side of it,
// in the order of [DB.Results].
func (db *DB) Near(p Pair, d tune.Dataset, n int) ([]tune.Result, error) {
	r, err := db.read()
	if err != nil {
		return nil, err
	}
	defer r.close()
	pair, dataset := p.part(), entry.DatasetPart(d)
	var results []tune.Result
	for key := entry.KindHistory.Key(pair, dataset); len(results) < n; {
		key = r.layers.Before(key)
		if !bytes.HasPrefix(key, entry.KindHistory.Key(pair)) {
			break
		}
		if place, err := entry.ParsePlace(key); r.ok(err) {
			key = place.Scenario
			if measurements := r.measurements(key); len(measurements) > 0 {
				results = append(results, p.result(place.Dataset, measurements))
			}
		}
	}
	slices.Reverse(results)
	limit := len(results) + n
	for found, measurements := range r.results(pair, dataset) {
		if found == d {
			limit++
		}
		if len(results) < limit {
			results = append(results, p.result(found, measurements))
		}
		if len(results) >= limit {
			break
		}
	}
	return results, nil
}

// Results yields the results of a pair, ordered by their datasets' tags,
// dimensions, items and extents.
func (db *DB) Results(p Pair) iter.Seq2[tune.Result, error] {
	return db.results(func(r reader, yield func(tune.Result, error) bool) {
		for d, measurements := range r.results(p.part(), nil) {
			if !yield(p.result(d, measurements), nil) {
				return
			}
		}
	})
}

// All yields every result, with its kernel's source where that is known. The
// order depends on nothing but the content, and starts with the kernel's name.
func (db *DB) All() iter.Seq2[tune.Result, error] {
	return db.results(func(r reader, yield func(tune.Result, error) bool) {
		for part, p := range r.pairs(nil) {
			p.Kernel = r.withSource(p.Kernel)
			for d, measurements := range r.results(part, nil) {
				if !yield(p.result(d, measurements), nil) {
					return
				}
			}
		}
	})
}

// results returns a sequence that takes a view each time that it is ranged over.
func (db *DB) results(walk func(reader, func(tune.Result, error) bool)) iter.Seq2[tune.Result, error] {
	return func(yield func(tune.Result, error) bool) {
		r, err := db.read()
		if err != nil {
			yield(tune.Result{}, err)
			return
		}
		defer r.close()
		walk(r, yield)
	}
}
