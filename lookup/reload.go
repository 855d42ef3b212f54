package lookup

import (
	"errors"
	"slices"

	"github.com/tunedb/tunedb/tunedb/model"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// reload takes up what has changed in the database, if anything has.
func (s *Site) reload() error {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	if s.asleep.Load() {
		return nil
	}
	return s.load(s.knowledge.Load())
}

// load reads what is stored for the site, unless that is as in old, which may be nil.
// The caller holds s.reloading.
func (s *Site) load(old *knowledge) error {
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
	scenarios := slices.Collect(s.table.Load().scenarios())
	s.mu.Unlock()
	for _, sc := range scenarios {
		s.refresh(sc, modelChanged)
	}
	return err
}

// refresh brings a scenario up to date with the site's knowledge. A scenario that is
// learning keeps its state unless someone else has changed its scenario.
func (s *Site) refresh(sc *scenario, modelChanged bool) {
	k := s.knowledge.Load()
	fetched := k.fetch(s, sc.dataset)
	s.mu.Lock()
	defer s.mu.Unlock()
	if sc.retired {
		return
	}
	loaded, pin := sc.stored.events(), sc.knowledge.pin(sc.dataset)
	sc.knowledge, sc.fetched = k, fetched
	news := int64(sc.space.pick(k.exact(sc), s.timer).events() - loaded)
	if sc.borrows() {
		news += int64(loaded) // the host's own timings have replaced the borrowed ones
	}
	if records := sc.records.Load(); records > 0 && 0 <= news && news <= records && pin == k.pin(sc.dataset) && !modelChanged {
		sc.priorStale = true
		s.update(sc)
		return
	}
	replacement := s.newScenario(sc.key, sc.launchKind, fetched)
	replacement.timings, replacement.busy = sc.timings, sc.busy
	s.carryFailures(sc, replacement)
	s.update(replacement)
	sc.retired = true
	s.table.Store(s.table.Load().put(replacement))
}
