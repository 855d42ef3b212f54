package lookup

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/model"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// What Prepare loads is bounded, so that it costs the same in any database.
const (
	maxRelatives  = 12  // pairs of a device and a kernel
	maxLoaded     = 256 // datasets in all; the rest are fetched as they are needed
	fetchEachSide = 2
	maxFavourites = 48
)

// knowledge is what the database held for a site at one time. Only its caches
// change, under the site's lock.
type knowledge struct {
	origin    string     // this machine's
	relatives []relative // nearest first
	datasets  int        // stored for this very device and kernel
	evidence  []*evidence
	byDataset map[tune.Dataset][]*evidence // of this very device and kernel, by the dataset without its arguments
	unloaded  [][]relative
	pins      map[tune.Dataset]tune.Config
	// favourites are work-group sizes that have won or were pinned, and failed
	// the configurations that this device is likely to fail again.
	favourites []tune.Size
	failed     map[tune.Config]tune.Failure
	// built holds the configurations that this machine has run, on any dataset.
	built map[tune.Config]bool

	sizes           *model.Sizes
	selector        *model.Selector
	selectorVersion uint64

	predictors map[predictorKey]*model.Predictor
	spaces     map[spaceKey]*space
}

func (k *knowledge) load(db *tunedb.DB) (err error) {
	for _, r := range slices.Backward(k.relatives) {
		if r.pinsApply {
			pins, pinsErr := db.Pins(r.Pair)
			maps.Copy(k.pins, pins)
			err = errors.Join(err, pinsErr)
		}
	}
	budget := maxLoaded
	for _, group := range groupRelatives(k.relatives) {
		datasets := 0
		for _, r := range group {
			datasets += r.Datasets
		}
		if group[0].same {
			k.datasets = datasets
		}
		if datasets > budget {
			k.unloaded = append(k.unloaded, group)
			continue
		}
		budget -= datasets
		var results []tune.Result
		for _, r := range group {
			for result, readErr := range db.Results(r.Pair) {
				if readErr != nil {
					err = errors.Join(err, readErr)
					break
				}
				results = append(results, result)
			}
		}
		k.evidence = append(k.evidence, evidenceOf(k.origin, &group[0], results)...)
	}
	k.index()
	return err
}

func (k *knowledge) index() {
	favour := func(size tune.Size) {
		if !size.IsZero() && !slices.Contains(k.favourites, size) {
			k.favourites = append(k.favourites, size)
		}
	}
	for _, dataset := range slices.SortedFunc(maps.Keys(k.pins), tune.Dataset.Compare) {
		size, _ := k.pins[dataset].Local()
		favour(size)
	}
	for _, e := range k.evidence {
		if e.standings[0].Failure == "" && len(k.favourites) < maxFavourites {
			favour(e.standings[0].Group)
		}
		if !e.from.same {
			continue
		}
		k.byDataset[e.dataset.WithArgs(nil)] = append(k.byDataset[e.dataset.WithArgs(nil)], e)
	}
	k.indexOutcomes()
}

// fetch reads the evidence near a dataset from the relatives that were too large
// to load, nearest first, until one has some. An error is a miss.
func (k *knowledge) fetch(s *Site, dataset tune.Dataset) []*evidence {
	if len(k.unloaded) == 0 || dataset.Empty() || s.tuner.isClosed() {
		return nil
	}
	if k.selects(s, dataset) {
		return k.fetchExact(s, dataset)
	}
	for _, group := range k.unloaded {
		if len(k.evidence) > 0 && k.evidence[0].from.distance < group[0].distance {
			break
		}
		var results []tune.Result
		for _, r := range group {
			near, _ := s.tuner.db.Near(r.Pair, dataset, fetchEachSide)
			results = append(results, near...)
		}
		if fetched := evidenceOf(k.origin, &group[0], results); len(fetched) > 0 {
			return fetched
		}
	}
	return nil
}

// exact returns the evidence of this very scenario, or else that of the most
// measured one that stands for it.
func (k *knowledge) exact(sc *scenario) []*evidence {
	var exact []*evidence
	var standIn *evidence
	stored := slices.Concat(sc.fetched, k.byDataset[sc.dataset.WithArgs(nil)])
	for _, e := range stored {
		if e.from.same && e.dataset == sc.dataset {
			exact = append(exact, e)
		} else if e.from.same && standsFor(e.dataset, sc.dataset) && e.events() > standIn.events() {
			standIn = e
		}
	}
	if exact != nil || standIn == nil {
		return exact
	}
	return slices.DeleteFunc(stored, func(e *evidence) bool { return !e.from.same || e.dataset != standIn.dataset })
}

// pin returns the configuration that is pinned for a dataset or for all.
func (k *knowledge) pin(dataset tune.Dataset) tune.Config {
	return cmp.Or(k.pins[dataset], k.pins[dataset.WithArgs(nil)], k.pins[tune.Dataset{}])
}

type predictorKey struct {
	analysis *clc.Analysis
	dims     int
}

func (k *knowledge) predictor(device tune.Device, key predictorKey) *model.Predictor {
	if k.predictors[key] == nil {
		if len(k.predictors) >= maxAnalyses {
			clear(k.predictors)
		}
		k.predictors[key] = k.sizes.For(device, key.analysis.Features, key.dims)
	}
	return k.predictors[key]
}
