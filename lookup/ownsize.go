package lookup

import (
	"math"
	"slices"

	"github.com/tunedb/tunedb/lookup/internal/learn"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A hostSize is the work-group size that a host would have used, if it said.
type hostSize struct {
	size  tune.Size
	given bool
}

// hostSizeOf returns the launch's own size, unless that may not be launched.
func (t *target) hostSizeOf(launch *tune.Launch) hostSize {
	own := launch.Own
	if !launch.HasOwn || slices.Min(own[:]) < 0 || slices.Max(own[:]) > tune.MaxLocalExtent ||
		slices.ContainsFunc(t.given, func(c *candidate) bool { return !c.onlySize }) {
		return hostSize{}
	}
	own = inDims(own, launch.Dataset.Dims())
	if own.IsZero() && (t.localBytes != nil || !t.kernel.RequiredSize.IsZero()) || t.limits.Check(own, launch.Dataset.Extents()) != nil {
		return hostSize{}
	}
	return hostSize{own, true}
}

// addTo returns the candidates with the host's own size among them.
func (h hostSize) addTo(m *spaceMaker, candidates []*candidate, dims int) []*candidate {
	if !h.given || slices.ContainsFunc(candidates, func(c *candidate) bool { return shapeOf(c.local) == shapeOf(h.size) }) {
		return candidates
	}
	return append(slices.Clip(candidates), m.sizeCandidate(h.size, dims))
}

// slotIn returns the slot of the host's own size, or learn.None.
func (h hostSize) slotIn(sp *space) int {
	if slot, found := sp.bySize[shapeOf(h.size)]; found && h.given {
		return slot
	}
	return learn.None
}

// preferHostSize makes the host's own size the first answer, unless the guess is
// expected to gain more than that expectation may be off. Its author or its
// driver chose it, and may know what the source does not show.
func (p *planner) preferHostSize(sc *scenario) {
	l, own := &sc.learner, sc.hostSize.slotIn(sc.space)
	if own == learn.None || own == l.Guess || sc.guessSource == Measured || l.Marks[own] > learn.Dismissed {
		return
	}
	gain := learn.Warp(l.Prior[own]) - learn.Warp(l.Prior[l.Guess])
	if gain > doubtBetween(p.spreadOf(sc), len(l.Prior), own, l.Guess) {
		return
	}
	l.Prior[own], l.Guess = min(l.Prior[own], l.Prior[l.Guess]), own
}

// doubtBetween returns the standard deviation of the expected difference between two candidates.
func doubtBetween(spread *learn.Spread, candidates, a, b int) float32 {
	variance := 2 * spread.Own * spread.Own
	for factor := range slices.Chunk(spread.Factors, candidates) {
		variance += float64(factor[a]-factor[b]) * float64(factor[a]-factor[b])
	}
	return float32(math.Sqrt(variance))
}
