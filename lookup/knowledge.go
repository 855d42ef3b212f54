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

// reload takes up what has changed in the database, if anything has.
func (s *Site) reload() error {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	old := s.knowledge.Load()
	pairs, err := s.tuner.families.pairs(s)
	if err != nil && old != nil {
		return err
	}
	k := &knowledge{
		relatives: s.relativesAmong(pairs), sizes: s.tuner.sizesModel(), spaces: map[spaceKey]*space{}, predictors: map[predictorKey]*model.Predictor{},
		byDataset: map[tune.Dataset][]*evidence{}, pins: map[tune.Dataset]tune.Config{},
	}
	s.loadSelector(k, old)
	modelChanged := old == nil || old.sizes != k.sizes || old.selector != k.selector
	if !modelChanged && slices.EqualFunc(old.relatives, k.relatives, func(a, b relative) bool {
		return a.Device == b.Device && a.Kernel.Digest == b.Kernel.Digest && a.Version == b.Version
	}) {
		return nil
	}
	k.origin = s.tuner.db.Origin()
	err = errors.Join(err, k.load(s.tuner.db))
	if !modelChanged {
		s.mu.Lock()
		k.predictors = old.predictors
		s.mu.Unlock()
	}
	s.knowledge.Store(k)
	s.mu.Lock()
	cells := slices.Collect(s.table.Load().cells())
	s.mu.Unlock()
	for _, c := range cells {
		s.renew(c, modelChanged)
	}
	return err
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

// exact returns the evidence of the cell's very scenario, or else that of the most
// measured one that stands for it.
func (k *knowledge) exact(c *cell) []*evidence {
	var exact []*evidence
	var standIn *evidence
	stored := slices.Concat(c.fetched, k.byDataset[c.dataset.WithArgs(nil)])
	for _, e := range stored {
		if e.from.same && e.dataset == c.dataset {
			exact = append(exact, e)
		} else if e.from.same && standsFor(e.dataset, c.dataset) && e.events() > standIn.events() {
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

func (k *knowledge) predictor(s *Site, key predictorKey) *model.Predictor {
	if k.predictors[key] == nil {
		if len(k.predictors) >= maxAnalyses {
			clear(k.predictors)
		}
		k.predictors[key] = k.sizes.For(s.device, key.analysis.Features, key.dims)
	}
	return k.predictors[key]
}
