package lookup

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// maxSpaces bounds the spaces that a site keeps for datasets yet to come.
const maxSpaces = 64

// A spaceKey tells apart the spaces of one site.
type spaceKey struct {
	predictorKey
	set  string
	own  hostSize
	grid tune.Size // one that has the same sizes as the dataset's
}

// A spaceMaker makes the spaces of one target.
type spaceMaker struct {
	*target
	// Work-group sizes by dimensions and shape. Spaces share them, and so how they have fared.
	sizes [3]map[uint64]*candidate
}

func newSpaceMaker(t *target) spaceMaker {
	return spaceMaker{t, [...]map[uint64]*candidate{{}, {}, {}}}
}

// spaceFor returns the candidates for a scenario: the host's, those that are stored,
// or the legal work-group sizes.
func (m *spaceMaker) spaceFor(sc *scenario, exact []*evidence) *space {
	k := sc.knowledge
	key := spaceKey{predictorKey: predictorKey{sc.analysis, sc.dataset.Dims()}, set: sizesSet, own: sc.hostSize}
	if key.dims == 0 {
		key.dims = m.guessDims(exact)
	}
	if m.given != nil {
		return k.space(key, func() *space { return m.givenSpace(k, key) })
	}
	if m.stored {
		key.set = m.storedSet(sc, exact)
	}
	if key.set != sizesSet {
		build := func() *space { return m.newSpace(k, storedCandidates(sc, key.set), key) }
		if len(sc.fetched) > 0 {
			return build()
		}
		return k.space(key, build)
	}
	key.grid = m.standInGrid(sc, key.dims)
	shared := k.space(key, func() *space { return m.sizeSpace(k, key, k.favourites) })
	var more []tune.Size
	for _, e := range exact {
		for i := range e.standings {
			standing := &e.standings[i]
			if _, found := shared.find(standing.Config, standing.Group); !found && standing.Failure == "" &&
				!standing.Group.IsZero() && m.limits.Check(standing.Group, sc.dataset.Extents()) == nil {
				more = append(more, standing.Group)
			}
		}
	}
	if len(more) == 0 {
		return shared
	}
	return m.sizeSpace(k, key, append(more, k.favourites...))
}

func (k *knowledge) space(key spaceKey, build func() *space) *space {
	if k.spaces[key] == nil {
		if len(k.spaces) >= maxSpaces {
			clear(k.spaces)
		}
		k.spaces[key] = build()
	}
	return k.spaces[key]
}

// guessDims returns the dimensions of the launches on a dataset with no extents.
func (t *target) guessDims(exact []*evidence) int {
	dims := t.kernel.RequiredSize.Dims()
	for _, c := range t.given {
		dims = max(dims, c.local.Dims())
	}
	for _, e := range exact {
		for i := range e.standings {
			dims = max(dims, e.standings[i].Group.Dims())
		}
	}
	return min(cmp.Or(dims, t.analysis.Dims, 1), len(tune.Size{}))
}

// givenSpace holds the host's candidates. If a grid can make them all illegal,
// it adds the first with its size left to the driver, unless the kernel's results
// may depend on the size: a launch that the driver refuses is better than a wrong one.
func (m *spaceMaker) givenSpace(k *knowledge, key spaceKey) *space {
	given, dims := key.own.addTo(m, m.given, key.dims), key.dims
	first := m.given[slices.IndexFunc(m.given, func(c *candidate) bool { return m.check(c, tune.Size{}) == nil })]
	if !m.kernel.RequiredSize.IsZero() || m.analysis.UsesGroupShape || m.limits.CUDA ||
		slices.ContainsFunc(given, func(c *candidate) bool { return m.check(c, tune.Size{1, 1, 1}) == nil }) {
		return m.newSpace(k, given, key)
	}
	var zeros []tune.Param
	for name, zero := range tune.Local(make([]int, max(dims, first.local.Dims()))...).All() {
		zeros = append(zeros, tune.Param{Name: name, Value: zero})
	}
	last := newCandidate(first.config.With(zeros...), first.index)
	if last.onlySize {
		last.index = -1
	}
	sp := m.newSpace(k, append(slices.Clip(given), last), key)
	sp.lastResort = len(given)
	return sp
}

// standInGrid returns a grid whose sizes serve the scenario and many other datasets,
// or the zero grid if no size can be known to be legal.
func (t *target) standInGrid(sc *scenario, dims int) tune.Size {
	// Extents past ample allow every size. An extent that shares enough factors
	// with round has no need of its other divisors.
	const ample, round, enough = 4096, 4096 * 3 * 5, 64
	const usualMostItems = 256 // a smaller extent bounds the sizes that make sense
	var grid tune.Size
	known := sc.recordable && sc.dataset.Dims() > 0
	for axis, extent := range sc.dataset.Extents() {
		switch {
		case axis >= dims || !known && !t.limits.Ragged:
		case t.limits.Ragged && (!known || extent > usualMostItems):
			grid[axis] = ample
		case t.limits.Ragged:
			grid[axis] = 1 << bits.Len(uint(extent-1))
		case gcd(extent, round) >= enough:
			grid[axis] = gcd(extent, round)
		default:
			grid[axis] = extent
		}
	}
	return grid
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// sizeSpace holds the sizes worth trying on a grid, and more that are stored.
func (m *spaceMaker) sizeSpace(k *knowledge, key spaceKey, more []tune.Size) *space {
	sizes := []tune.Size{{}}
	if !key.grid.IsZero() || !m.kernel.RequiredSize.IsZero() {
		sizes = m.limits.Sizes(key.grid)
	}
	for _, size := range more {
		if size = inDims(size, key.dims); size.Dims() <= key.dims && !slices.Contains(sizes, size) && m.limits.Check(size, tune.Size{}) == nil {
			sizes = append(sizes, size)
		}
	}
	if (m.localBytes != nil || m.limits.CUDA) && sizes[0].IsZero() {
		sizes[0] = inDims(tune.Size{1}, key.dims)
	}
	candidates := make([]*candidate, len(sizes))
	for slot, size := range sizes {
		candidates[slot] = m.sizeCandidate(inDims(size, key.dims), key.dims)
	}
	return m.newSpace(k, key.own.addTo(m, candidates, key.dims), key)
}

func (m *spaceMaker) sizeCandidate(size tune.Size, dims int) *candidate {
	dims = max(dims, size.Dims())
	c := m.sizes[dims-1][shapeOf(size)]
	if c == nil {
		c = newCandidate(tune.Local(size[:dims]...), -1)
		m.sizes[dims-1][shapeOf(size)] = c
	}
	return c
}

// storedSet returns the parameter set that the site answers with: the one that
// was asked for, else the most measured one of the nearest scenario.
func (t *target) storedSet(sc *scenario, exact []*evidence) string {
	wanted := strings.Join(t.params, ",")
	if len(t.params) > 0 && strings.Trim(strings.NewReplacer("local_x", "", "local_y", "", "local_z", "").Replace(wanted), ",") == "" {
		return sizesSet
	}
	set, nearest := sizesSet, float32(0)
	for i, e := range slices.Concat(exact, sc.fetched, sc.knowledge.evidence) {
		distance := e.distanceTo(sc)
		if i < len(exact) {
			distance = -1
		}
		if (wanted == "" || e.set == wanted) && (nearest == 0 || distance+2 < nearest) {
			set, nearest = e.set, distance+2
		}
	}
	return set
}

// storedCandidates returns every stored configuration of one parameter set.
func storedCandidates(sc *scenario, set string) []*candidate {
	var candidates []*candidate
	seen := map[tune.Config]bool{}
	for _, e := range slices.Concat(sc.fetched, sc.knowledge.evidence) {
		for _, standing := range e.standings {
			if e.set != set || seen[standing.Config] || len(candidates) == maxCandidates {
				continue
			}
			seen[standing.Config] = true
			stored := newCandidate(standing.Config, -1)
			if !standing.Group.IsZero() && !standing.Config.HasLocal() {
				stored.local, stored.sized, stored.foreign = standing.Group, true, true
			}
			candidates = append(candidates, stored)
		}
	}
	return candidates
}
