package lookup

import (
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/lookup/internal/learn"
	"github.com/tunedb/tunedb/tunedb/model"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A candidate is a configuration that a site may answer with.
type candidate struct {
	config   tune.Config
	local    tune.Size
	index    int  // among the host's candidates, or -1
	sized    bool // it holds a work-group size, if only the driver's
	onlySize bool // and nothing else
	foreign  bool // under another tuner's names, whose hosts round the grid up
	outcomes
}

func newCandidate(config tune.Config, index int) *candidate {
	c := &candidate{config: config, index: index}
	c.local, c.sized = config.Local()
	c.onlySize, c.foreign = config.IsLocal(), c.sized && !config.HasLocal()
	return c
}

// A space is the candidates for some datasets, each in a slot, with what is
// needed to rank them. Datasets that can share a space do.
type space struct {
	candidates []*candidate
	set        string // the names of their parameters
	dims       int
	marks      []learn.Mark // Illegal for those that no dataset allows
	lastResort int          // the slot that leaves the size to the driver when none is legal, or learn.None

	// A space of work-group sizes alone has bySize, and any other byConfig.
	bySize   map[uint64]int
	byConfig map[tune.Config]int

	ranker *model.Ranker // nil if the model knows nothing of these candidates
	bias   []float32     // favours the host's first candidate, where there is more to it than a size
	coords []float32     // for learn.Spread
	axes   int
}

// sizesSet stands for the parameters of a work-group size in any dimensions.
const sizesSet = "local size"

func setOf(config tune.Config) string {
	if config.IsLocal() {
		return sizesSet
	}
	return joinedNames(config)
}

func joinedNames(config tune.Config) string { return strings.Join(config.Names(), ",") }

// newSpace indexes candidates, and gives them a ranker if the model can rank them.
func (m *spaceMaker) newSpace(k *knowledge, candidates []*candidate, key spaceKey) *space {
	dims := key.dims
	sp := &space{candidates: candidates, set: sizesSet, dims: dims, lastResort: learn.None, marks: make([]learn.Mark, len(candidates))}
	sizes, ownSizes := make([]tune.Size, len(candidates)), true
	for slot, c := range candidates {
		sizes[slot] = inDims(c.local, dims)
		ownSizes = ownSizes && c.sized && !c.foreign
		if sp.set == sizesSet && !c.onlySize {
			sp.set = setOf(c.config)
		}
		if m.check(c, tune.Size{}) != nil {
			sp.marks[slot] = learn.Illegal
		}
	}
	if sp.set == sizesSet {
		sp.bySize = make(map[uint64]int, len(candidates))
		for slot, size := range slices.Backward(sizes) {
			sp.bySize[shapeOf(size)] = slot
		}
		sp.coords, sp.axes = sizeCoords(sizes, dims)
	} else {
		sp.byConfig = make(map[tune.Config]int, len(candidates))
		for slot, c := range slices.Backward(candidates) {
			sp.byConfig[c.config] = slot
		}
		sp.coords, sp.axes, sp.bias = paramCoords(candidates)
		m.markOversized(k, sp)
	}
	// Other parameters change what a size means, unless the source shows it.
	if sp.set == sizesSet || ownSizes && len(m.analysis.Features) > 0 {
		sp.ranker = k.predictor(m.device, key.predictorKey).Over(sizes)
	}
	sp.takeOutcomes(k)
	return sp
}

// find returns the slot of a configuration. In a space of sizes, any
// configuration stands for its work-group size.
func (sp *space) find(config tune.Config, group tune.Size) (slot int, found bool) {
	if sp.bySize == nil {
		slot, found = sp.byConfig[config]
	} else if !group.IsZero() || config.IsLocal() {
		slot, found = sp.bySize[shapeOf(group)]
	}
	return slot, found
}

// shapeOf packs a size into one word, in which 64 and 64x1 are the same.
func shapeOf(size tune.Size) uint64 {
	if size.IsZero() {
		return 0
	}
	const width = 21 // holds tune.MaxLocalExtent
	pack := func(extent int) uint64 { return uint64(min(max(extent, 1), 1<<width-1)) }
	return pack(size[0]) | pack(size[1])<<width | pack(size[2])<<(2*width)
}

// pick returns the evidence for one scenario that the space can use most
// directly, or nil. The evidence comes with the most measurements first.
func (sp *space) pick(exact []*evidence, timer tune.Timer) *evidence {
	var picked *evidence
	best := 0
	for _, e := range exact {
		fit := 1
		if e.set == sp.set {
			fit += 2
		}
		if e.timer == timer {
			fit++
		}
		if fit > best && slices.ContainsFunc(e.standings, func(standing tune.Standing) bool {
			_, found := sp.find(standing.Config, standing.Group)
			return found
		}) {
			picked, best = e, fit
		}
	}
	return picked
}

// borrows reports whether the evidence can order the candidates, but not be
// compared with a host's timings.
func (sp *space) borrows(e *evidence, timer tune.Timer) bool {
	return e.timer != timer || e.set != sp.set
}

// gridOf returns the grid for which the model ranks sizes.
func (sp *space) gridOf(dataset tune.Dataset) tune.Size {
	if dataset.Dims() == sp.dims && !dataset.Empty() {
		return dataset.Extents()
	}
	return [...]tune.Size{{1 << 22}, {2048, 2048}, {256, 256, 64}}[sp.dims-1]
}

// predict writes what is expected of each candidate before any timing.
func (sp *space) predict(grid tune.Size, out []float32) {
	if sp.ranker != nil {
		sp.ranker.Mean(grid, out)
	} else {
		clear(out)
	}
	for slot, bias := range sp.bias {
		out[slot] += bias
	}
}

// sizeCoords places sizes by the logarithms of their extents and of their items.
func sizeCoords(sizes []tune.Size, dims int) (coords []float32, axes int) {
	const span = 8 // the doublings from 1 to 256
	axes = dims + 1
	coords = make([]float32, len(sizes)*axes)
	for slot, size := range sizes {
		place := coords[slot*axes : (slot+1)*axes]
		for axis, extent := range size[:dims] {
			place[axis] = -1 // the driver's choice is like no size
			if extent > 0 {
				place[axis] = roughLog2(extent) / span
			}
			place[dims] += place[axis]
		}
	}
	return coords, axes
}

// roughLog2 is exact at the powers of two, and a straight line between them.
func roughLog2(n int) float32 {
	whole := bits.Len(uint(n)) - 1
	return float32(whole-1) + float32(n)/float32(int(1)<<whole)
}

// paramCoords places configurations by the parameters in which they differ:
// positive numbers by their logarithm, other numbers as they are, and the rest
// in the order of their first use. The bias counts the parameters other than the
// size in which each differs from the first.
func paramCoords(candidates []*candidate) (coords []float32, axes int, bias []float32) {
	const biasPerParam = 0.004 // enough to break a tie, and less than any gain worth having
	columns := map[string][]tune.Value{}
	var names []string
	for slot, c := range candidates {
		for name, value := range c.config.All() {
			if columns[name] == nil {
				columns[name], names = make([]tune.Value, len(candidates)), append(names, name)
			}
			columns[name][slot] = value
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return !slices.ContainsFunc(columns[name], func(v tune.Value) bool { return v != columns[name][0] })
	})
	coords, bias = make([]float32, len(candidates)*len(names)), make([]float32, len(candidates))
	for axis, name := range names {
		places := placeValues(columns[name])
		for slot, value := range columns[name] {
			coords[slot*len(names)+axis] = places[value]
			if value != columns[name][0] && !strings.HasPrefix(name, "local_") {
				bias[slot] += biasPerParam
			}
		}
	}
	return coords, len(names), bias
}

// placeValues gives each distinct value a place from 0 to 1.
func placeValues(values []tune.Value) map[tune.Value]float32 {
	places := map[tune.Value]float32{}
	var distinct []tune.Value
	var numbers []float64
	for _, value := range values {
		if _, seen := places[value]; !seen {
			places[value], distinct = 0, append(distinct, value)
			if x, isNumber := value.Float(); isNumber {
				numbers = append(numbers, x)
			}
		}
	}
	if len(numbers) < len(distinct) {
		const span = 0.5 // their order means little, so none is far from another
		for i, value := range distinct {
			places[value] = span * float32(i) / float32(len(distinct))
		}
		return places
	}
	if slices.Min(numbers) > 0 {
		for i, x := range numbers {
			numbers[i] = math.Log(x)
		}
	}
	low, high := slices.Min(numbers)/2, slices.Max(numbers)/2 // halved, so that the span is finite
	for i, value := range distinct {
		places[value] = float32((numbers[i]/2 - low) / max(high-low, math.SmallestNonzeroFloat64))
	}
	return places
}
