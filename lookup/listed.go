package lookup

import (
	"math"

	"github.com/tunedb/tunedb/lookup/internal/learn"
)

// isListed reports whether the evidence is an entry of a table that names winners and gives no times.
func (e *evidence) isListed() bool {
	return len(e.standings) > 0 && e.standings[0].Time == 0 && e.standings[0].Failure == ""
}

// nearestListed returns the entry that a table's own tool would use for the scenario,
// in place of the given one. vLLM goes by the plain difference of sizes, and takes the smaller in a tie.
func nearestListed(sc *scenario, nearest *evidence) *evidence {
	like, least := nearest, math.MaxInt
	for _, stored := range [][]*evidence{sc.fetched, sc.knowledge.evidence} {
		for _, e := range stored {
			if e.from != like.from || e.set != like.set || !e.isListed() || e.position.kind != sc.position.kind || e.dataset.Types() != like.dataset.Types() {
				continue
			}
			if slot, found := sc.space.find(e.standings[0].Config, e.standings[0].Group); !found || sc.learner.Marks[slot] >= learn.Failed {
				continue
			}
			difference := 0
			for axis, extent := range e.dataset.Extents() {
				difference += max(extent-sc.dataset.Extents()[axis], sc.dataset.Extents()[axis]-extent)
			}
			if difference < least || difference == least && e.dataset.Compare(nearest.dataset) < 0 {
				nearest, least = e, difference
			}
		}
	}
	return nearest
}
