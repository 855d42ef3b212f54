package lookup

import (
	"cmp"
	"math"
	"slices"

	"github.com/tunedb/tunedb/lookup/internal/learn"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// What a site keeps in memory.
const (
	maxCells      = 2048
	maxCellsBytes = 24 << 20
	learnArms     = 32 // candidates whose timings a cell keeps
	searchArms    = 1024
	armBytes      = 200
)

func (s *Site) cellOf(launch tune.Launch) *cell {
	if c := s.table.Load().find(launch.Dataset, s.detailOf(&launch)); c != nil {
		return c
	}
	return s.meet(&launch)
}

// meet makes the cell for a kind of launch that the site sees for the first time.
func (s *Site) meet(launch *tune.Launch) *cell {
	key, seen := launchKey{launch.Dataset, s.detailOf(launch)}, scenario{s.scenarioOf(launch), s.analysisOf(launch), s.hostSizeOf(launch)}
	fetched := s.knowledge.Load().fetch(s, seen.dataset)
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.table.Load().find(key.dataset, key.detail); c != nil {
		return c
	}
	s.usage.datasets++
	if key.detail != 0 {
		s.detailed.Store(true)
	}
	c := s.newCell(key, seen, fetched)
	c.firstArgs = slices.Clone(launch.Args)
	s.insert(c)
	if c.recordable && c.own == nil && c.pinned == learn.None && (s.mode != Frozen || s.misses) && s.usage.datasets <= maxCells {
		s.tuner.journal.add(note{cell: c, kind: missNote})
	}
	return c
}

func (s *Site) newCell(key launchKey, seen scenario, fetched []*evidence) *cell {
	k, dataset := s.knowledge.Load(), seen.dataset
	c := &cell{
		key: key, scenario: seen, site: s, recordable: !dataset.Empty() && dataset.Validate() == nil,
		position: positionOf(dataset), knowledge: k, fetched: fetched, pinned: learn.None, answered: learn.None,
	}
	exact := k.exact(c)
	c.space = s.spaceFor(c, exact)
	c.grid = c.space.gridOf(dataset)
	c.own = c.space.pick(exact, s.timer)
	c.admitted.Store(len(exact) > 0 && exact[0].dataset == dataset)
	c.learner = learn.New(len(c.space.candidates), s.armsFor(c))
	s.reserve(c)
	s.markIllegal(c)
	s.load(c)
	s.believe(c)
	s.update(c)
	return c
}

func (s *Site) armsFor(c *cell) int {
	switch {
	case s.mode == Search:
		return searchArms
	case s.mode == Frozen && c.own == nil:
		return 0
	}
	return learnArms
}

// reserve allocates what later work on the cell needs.
func (s *Site) reserve(c *cell) {
	candidates := len(c.space.candidates)
	if len(s.scratch) < candidates {
		s.scratch = make([]float32, candidates)
	}
	if s.mode != Frozen {
		s.workspace.Reserve(&c.learner)
		s.recent.reserve(c)
	}
	if need := maxFactors * candidates; cap(s.spread.Factors) < need && (s.mode != Frozen || c.own != nil || c.hostSize.given) {
		s.spread.Factors = make([]float32, 0, need)
	}
}

func (s *Site) markIllegal(c *cell) {
	copy(c.learner.Marks, c.space.marks)
	grid := c.dataset.Extents()
	for slot, candidate := range c.space.candidates {
		// Legality depends on the extents only where a size must divide the grid, and in CUDA.
		if c.recordable && (s.limits.CUDA || !s.limits.Ragged && grid.RoundUp(candidate.local) != grid || candidate.local.Dims() > c.space.dims) && s.check(candidate, grid) != nil {
			c.learner.Marks[slot] = learn.Illegal
		}
		if s.allows != nil && candidate.index >= 0 && !s.allows(c.key.dataset, candidate.index) {
			c.learner.Marks[slot] = learn.Illegal
		}
	}
	if last := c.space.lastResort; last != learn.None {
		c.learner.Mark(last, learn.LastResort)
	}
}

// borrows reports whether the cell's stored timings can order its candidates, but
// not be compared with the host's.
func (s *Site) borrows(c *cell) bool {
	return c.own != nil && (c.space.borrows(c.own, s.timer) || c.own.dataset != c.dataset)
}

// load gives the cell its pin and the stored timings of its own scenario.
func (s *Site) load(c *cell) {
	if c.own != nil {
		c.borrowed = s.borrows(c)
		c.loadStandings()
	}
	c.loadPin()
}

// loadPin makes the pinned configuration the answer, unless that has failed.
func (c *cell) loadPin() {
	if pin := c.knowledge.pin(c.dataset); !pin.IsZero() {
		local, _ := pin.Local()
		if slot, found := c.space.find(pin, local); found && c.learner.Marks[slot] < learn.Failed {
			c.pinned = slot
		}
	}
}

// loadStandings gives the learner the stored timings, and then the stored failures.
func (c *cell) loadStandings() {
	c.learner.LoadNoise(c.own.samples)
	for i := range c.own.standings {
		standing := &c.own.standings[i]
		slot, found := c.space.find(standing.Config, standing.Group)
		stored := learn.Stored{
			Time: standing.Time, Timings: standing.Timings, Stated: standing.Reported,
			Foreign: !standing.Own, Imported: standing.Imported, Scale: float32(math.Log(cmp.Or(standing.Scale, 1))),
		}
		switch {
		case !found:
		case standing.Failure != "" && c.own.set == c.space.set:
			c.learner.LoadFailure(slot, standing.Failure, stored, c.site.mode != Frozen)
		case standing.Failure == "" && standing.Time > 0:
			c.learner.Load(slot, stored)
		}
	}
}

// insert puts a cell in the table. If the site holds too many, it first drops
// the half that was launched least; what they learnt is in the database.
func (s *Site) insert(c *cell) {
	t := s.table.Load()
	candidates := len(c.space.candidates)
	bytes := 5*candidates + armBytes*min(s.armsFor(c), candidates)
	for _, e := range c.fetched {
		bytes += armBytes * len(e.standings)
	}
	if t.count >= min(maxCells, max(maxCellsBytes/bytes, 8)) {
		cells := slices.SortedFunc(t.cells(), func(a, b *cell) int { return cmp.Compare(b.records.Load(), a.records.Load()) })
		t = newTable(len(cells))
		for i, old := range cells {
			if old.retired = i >= len(cells)/2; !old.retired {
				t = t.put(old)
			}
		}
	}
	s.table.Store(t.put(c))
}

// renew brings a cell up to date with the site's knowledge. A cell that is
// learning keeps its state unless someone else has changed its scenario.
func (s *Site) renew(c *cell, modelChanged bool) {
	k := s.knowledge.Load()
	fetched := k.fetch(s, c.dataset)
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.retired {
		return
	}
	loaded, pin := c.own.events(), c.knowledge.pin(c.dataset)
	c.knowledge, c.fetched = k, fetched
	news := int64(c.space.pick(k.exact(c), s.timer).events() - loaded)
	if s.borrows(c) {
		news += int64(loaded) // the host's own timings have replaced the borrowed ones
	}
	if records := c.records.Load(); records > 0 && 0 <= news && news <= records && pin == k.pin(c.dataset) && !modelChanged {
		s.believe(c)
		s.update(c)
		return
	}
	renewed := s.newCell(c.key, c.scenario, fetched)
	renewed.timings = c.timings
	s.carryFailures(c, renewed)
	s.update(renewed)
	c.retired = true
	s.table.Store(s.table.Load().put(renewed))
}
