package lookup

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/tunedb/tunedb/lookup/internal/learn"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// What a site keeps in memory. Scenarios beyond these limits come back from the database.
const (
	maxScenarios, leastScenarios = 2048, 8
	maxScenarioBytes             = 24 << 20
	// The candidates whose timings a scenario keeps. A running application seldom tries
	// more than learnArms, and the slowest no longer matter.
	learnArms, searchArms = 32, 1024
	// What an arm or a stored standing takes, and a candidate's prior and mark.
	armBytes, candidateBytes = 240, 5
)

func (s *Site) scenarioFor(launch tune.Launch) *scenario {
	s.noteUse()
	if sc := s.table.Load().find(launch.Dataset, s.detailOf(&launch)); sc != nil {
		return sc
	}
	return s.addScenario(&launch)
}

// addScenario makes the scenario for a kind of launch that the site sees for the first time.
func (s *Site) addScenario(launch *tune.Launch) *scenario {
	key, seen := launchKey{launch.Dataset, s.detailOf(launch)}, launchKind{s.storedDatasetOf(launch), s.analysisOf(launch), s.hostSizeOf(launch)}
	fetched := s.lockAwake(seen.dataset)
	defer s.mu.Unlock()
	if sc := s.table.Load().find(key.dataset, key.detail); sc != nil {
		return sc
	}
	s.usage.datasets++
	if key.detail != 0 {
		s.detailed.Store(true)
	}
	sc := s.newScenario(key, seen, fetched)
	sc.firstArgs = slices.Clone(launch.Args)
	s.insert(sc)
	s.tuner.residents.add(s)
	if sc.recordable && sc.stored == nil && sc.pinned == learn.None && (s.mode != Frozen || s.misses) && s.usage.datasets <= maxScenarios {
		s.tuner.journal.add(note{scenario: sc, kind: missNote})
	}
	return sc
}

func (s *Site) newScenario(key launchKey, seen launchKind, fetched []*evidence) *scenario {
	k, dataset := s.knowledge.Load(), seen.dataset
	sc := &scenario{
		key: key, launchKind: seen, site: s, recordable: !dataset.Empty() && dataset.Validate() == nil,
		position: positionOf(dataset), knowledge: k, fetched: fetched, pinned: learn.None, answered: learn.None, priorStale: true,
	}
	exact := k.exact(sc)
	sc.space = s.spaces.spaceFor(sc, exact)
	sc.grid = sc.space.gridOf(dataset)
	sc.stored = sc.space.pick(exact, s.timer)
	sc.admitted.Store(len(exact) > 0 && exact[0].dataset == dataset)
	sc.learner = learn.New(len(sc.space.candidates), s.armsFor(sc))
	if s.mode != Frozen {
		s.recent.reserve(sc)
	}
	s.markIllegal(sc)
	sc.load()
	s.update(sc)
	return sc
}

func (t *target) armsFor(sc *scenario) int {
	switch {
	case t.mode == Search:
		return searchArms
	case t.mode == Frozen && sc.stored == nil:
		return 0
	}
	return learnArms
}

// insert puts a scenario in the table. If the site holds too many, it first drops
// the half that was launched least; what they learnt is in the database.
func (s *Site) insert(sc *scenario) {
	t := s.table.Load()
	candidates := len(sc.space.candidates)
	bytes := int(unsafe.Sizeof(*sc)) + candidateBytes*candidates + armBytes*min(s.armsFor(sc), candidates)
	for _, e := range sc.fetched {
		bytes += armBytes * len(e.standings)
	}
	if t.count >= min(maxScenarios, max(maxScenarioBytes/bytes, leastScenarios)) {
		scenarios := slices.SortedFunc(t.scenarios(), func(a, b *scenario) int { return cmp.Compare(b.records.Load(), a.records.Load()) })
		t = newTable(len(scenarios))
		for i, old := range scenarios {
			if old.retired = i >= len(scenarios)/2; !old.retired {
				t = t.put(old)
			}
		}
	}
	s.table.Store(t.put(sc))
}
