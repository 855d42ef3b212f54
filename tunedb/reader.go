package tunedb

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
	"github.com/tunedb/tunedb/tunedb/internal/table"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A reader decodes one view of the database. It reports damage and goes around it.
type reader struct {
	layers stack.Stack
	close  func()
	faults []error     // of the view
	report func(error) // is told of damage
}

// read returns a reader of the database and its bases. It must be closed.
func (db *DB) read() (reader, error) {
	v, err := db.engine.View()
	if err != nil {
		return reader{}, err
	}
	r := db.readerOf(v.Layers)
	r.close, r.faults = v.Release, v.Faults
	if len(db.bases.layers) > 0 {
		r.layers = slices.Concat(v.Layers, db.bases.layers)
	}
	return r, nil
}

// readerOf returns a reader of some layers, which warns of damage.
func (db *DB) readerOf(layers stack.Stack) reader {
	return reader{layers: layers, report: db.log.WarnOfDamage}
}

// ok reports an error, and returns whether there was none.
func (r reader) ok(err error) bool {
	if err != nil {
		r.report(err)
	}
	return err == nil
}

func (r reader) get(key []byte) []byte {
	value, err := r.layers.Get(key)
	r.ok(err)
	return value
}

// recall is get for a key that every write asks for.
func (r reader) recall(key []byte) []byte {
	value, err := r.layers.Recall(key)
	r.ok(err)
	return value
}

func (r reader) register(key []byte) entry.Register { return r.decodeRegister(r.get(key)) }

func (r reader) decodeRegister(value []byte) entry.Register {
	register, err := entry.DecodeRegister(value)
	if !r.ok(err) {
		return entry.Register{}
	}
	return register
}

// scan yields the scanner at each entry under a prefix.
func (r reader) scan(prefix []byte) iter.Seq[*stack.Scanner] {
	return func(yield func(*stack.Scanner) bool) {
		scan := r.layers.Scan(prefix)
		for scan.Next() {
			if !yield(scan) {
				break
			}
		}
		r.ok(scan.Err())
	}
}

// measurements returns all that is known of the scenario with the given key. A
// file that has lost some of it is left out whole: the rest might lack the
// winner and crown another.
func (r reader) measurements(scenario []byte) []tune.Measurement {
	for layers := r.layers; ; {
		var measurements []tune.Measurement
		scan := layers.Scan(scenario)
		for scan.Next() {
			var err error
			if measurements, err = appendHistory(measurements, scan, len(scenario)); !r.ok(err) {
				return nil
			}
		}
		if r.ok(scan.Err()) {
			return measurements
		}
		damage := table.DamageOf(scan.Err())
		layers = slices.DeleteFunc(slices.Clone(layers), func(layer stack.Layer) bool { return layer.Name() == damage.File })
	}
}

// appendHistory decodes the scanner's entry, whose key has a scenario of the given size.
func appendHistory(to []tune.Measurement, scan *stack.Scanner, scenarioSize int) ([]tune.Measurement, error) {
	config, timer, keyErr := entry.ParseConfigKey(scan.Key()[scenarioSize:])
	history, err := entry.DecodeHistory(scan.Value())
	if keyErr != nil || err != nil {
		return nil, fmt.Errorf("a stored measurement is damaged: %w", errors.Join(keyErr, err))
	}
	return history.AppendMeasurements(to, config, timer), nil
}

// results yields the scenarios of a pair from a key on, in order.
func (r reader) results(pair, start []byte) iter.Seq2[tune.Dataset, []tune.Measurement] {
	return func(yield func(tune.Dataset, []tune.Measurement) bool) {
		scan := r.layers.ScanFrom(entry.KindHistory.Key(pair), entry.KindHistory.Key(pair, start))
		for more := scan.Next(); more; {
			place, err := entry.ParsePlace(scan.Key())
			if !r.ok(err) {
				more = scan.Next()
				continue
			}
			var measurements []tune.Measurement
			for ; more && bytes.HasPrefix(scan.Key(), place.Scenario); more = scan.Next() {
				if err == nil {
					measurements, err = appendHistory(measurements, scan, len(place.Scenario))
				}
			}
			if err != nil || scan.Err() != nil {
				measurements = r.measurements(place.Scenario)
			}
			if len(measurements) > 0 && !yield(place.Dataset, measurements) {
				return
			}
		}
		r.ok(scan.Err())
	}
}

// pairs yields the pairs whose part of a key starts with prefix, and that part.
func (r reader) pairs(prefix []byte) iter.Seq2[[]byte, Pair] {
	return func(yield func([]byte, Pair) bool) {
		for scan := range r.scan(entry.KindPair.Key(prefix)) {
			p, err := decodePair(scan.Value(), scan.Version())
			if r.ok(err) && !yield(scan.Key()[1:], p) {
				return
			}
		}
	}
}

func decodePair(value []byte, version uint64) (Pair, error) {
	stored, err := entry.DecodePair(value)
	p := Pair{Datasets: stored.Datasets.Count(), Version: version, Updated: stored.Description.Rank}
	if err == nil {
		p.Device, p.Kernel, err = entry.DecodeDescription(stored.Description.Data)
	}
	return p, err
}

func (r reader) kernel(id tune.ID) (tune.Kernel, bool) {
	value := r.get(entry.KernelKey(id))
	if value == nil {
		return tune.Kernel{}, false
	}
	k, err := entry.DecodeKernel(value)
	return k, r.ok(err)
}

// withSource returns a kernel with its source, where that is known.
func (r reader) withSource(k tune.Kernel) tune.Kernel {
	if k.Digest.IsZero() {
		return k
	}
	if whole, found := r.kernel(k.Digest); found {
		return withSourceOf(k, whole)
	}
	return k
}

// withSourceOf keeps k's limits, which belong to its device.
func withSourceOf(k, whole tune.Kernel) tune.Kernel {
	k.Source, k.Headers, k.Options, k.Digest = whole.Source, whole.Headers, whole.Options, whole.Digest
	return k
}
