package lookup

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// evidence is the ranked timings of one scenario, for one parameter set and timer.
type evidence struct {
	from      *relative
	dataset   tune.Dataset
	position  position
	set       string
	timer     tune.Timer
	standings []tune.Standing // never empty
	samples   []time.Duration // of the configuration that was timed most, which show the noise

	// Its profile in the space that asked last.
	space    *space
	residual []float32 // what it adds to the space's prediction; empty if they share no candidate
	timed    []bool
}

// evidenceOf ranks stored results, which may repeat a dataset. A dataset's
// evidence comes with the most measurements first.
func evidenceOf(origin string, from *relative, results []tune.Result) []*evidence {
	results = slices.DeleteFunc(results, func(r tune.Result) bool { return holdsRewrites(r.Dataset) })
	slices.SortStableFunc(results, func(a, b tune.Result) int { return a.Dataset.Compare(b.Dataset) })
	var all []*evidence
	for len(results) > 0 {
		dataset, measurements := results[0].Dataset, slices.Clip(results[0].Measurements)
		for results = results[1:]; len(results) > 0 && results[0].Dataset == dataset; results = results[1:] {
			measurements = append(measurements, results[0].Measurements...)
		}
		first := len(all)
		for _, set := range tune.BySet(measurements) {
			for _, timer := range []tune.Timer{tune.Event, tune.Wall} {
				if !slices.ContainsFunc(set, func(m tune.Measurement) bool { return m.Timer == timer }) {
					continue
				}
				standings := tune.RankFor(origin, slices.DeleteFunc(slices.Clone(set), func(m tune.Measurement) bool {
					return m.Timer != timer && m.Failure == ""
				}))
				if len(standings) > 0 {
					all = append(all, &evidence{
						from: from, dataset: dataset, position: positionOf(dataset),
						set: setOf(set[0].Config), timer: timer, standings: standings, samples: mostSamples(origin, set, timer),
					})
				}
			}
		}
		slices.SortStableFunc(all[first:], func(a, b *evidence) int { return cmp.Compare(len(b.standings), len(a.standings)) })
	}
	return all
}

// holdsRewrites reports whether a dataset is one under which "tunedb optimize" keeps
// rewrites of the kernel. Their timings say nothing of the kernel as the host has it.
func holdsRewrites(dataset tune.Dataset) bool {
	return strings.HasPrefix(dataset.Tag(), "rewrite ") || strings.HasPrefix(dataset.Tag(), "rewrite-trials ")
}

// mostSamples returns the longest series of timings that a host has taken, and of
// equally long ones the origin's own.
func mostSamples(origin string, set []tune.Measurement, timer tune.Timer) (samples []time.Duration) {
	for i := range set {
		m := &set[i]
		if m.Timer == timer && m.Updated != 0 && (len(m.Samples) > len(samples) || len(m.Samples) == len(samples) && m.Origin == origin) {
			samples = m.Samples
		}
	}
	return samples
}

// events counts the timings and failures, which tells whether there are new ones.
func (e *evidence) events() int {
	if e == nil {
		return 0
	}
	events := 0
	for i := range e.standings {
		events += max(e.standings[i].Timings, 1)
	}
	return events
}

// compares reports whether the evidence prefers one configuration to another.
// One that a host happened to run does not; a file's winner does.
func (e *evidence) compares() bool {
	first := &e.standings[0]
	return len(e.standings) > 1 || first.Reported || first.Time == 0
}

// A position is where a dataset lies among others: the logarithms of its extents.
type position struct {
	logs [3]float32
	// kind is the dataset without its size, types and features.
	kind tune.Dataset
	args map[string]float64
}

func positionOf(dataset tune.Dataset) (p position) {
	var zeros [3]int
	p.kind = tune.Grid(zeros[:dataset.Dims()]...).WithTag(dataset.Tag())
	p.args = dataset.Args()
	for axis, extent := range dataset.Extents() {
		if extent > 1 {
			p.logs[axis] = float32(math.Log2(float64(extent)))
		}
	}
	return p
}

// distanceTo says how unlike a scenario the evidence's is, in the units of relatives.go.
func (e *evidence) distanceTo(sc *scenario) float32 {
	// Each doubling of an extent, and of the items, takes about 30% off the weight.
	// Another tag, or timings that compare nothing, leave a twentieth.
	const perDoubling, perDoublingOfItems, otherKind, uncompared = 0.35, 0.35, 3, 3
	const perDoublingOfArgs = 0.5
	distance, items := e.from.distance, float32(0)
	for axis := range e.position.logs {
		step := e.position.logs[axis] - sc.position.logs[axis]
		distance += perDoubling * abs(step)
		items += step
	}
	distance += perDoublingOfItems*abs(items) + perDoublingOfArgs*argsDistance(e.position.args, sc.position.args)
	if e.position.kind != sc.position.kind {
		distance += otherKind
	}
	if !e.compares() {
		distance += uncompared
	}
	return distance
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

// profileIn works out the evidence's residual in a space, and reports whether
// they share a timed candidate.
func (e *evidence) profileIn(sp *space) bool {
	if e.space != sp {
		e.space = sp
		e.fillProfile(sp)
	}
	return len(e.residual) > 0
}

func (e *evidence) fillProfile(sp *space) {
	// A candidate that was not timed is taken to be at least this much slower
	// than the best that was.
	const untimedMargin, unrankedMargin = 0.02, 0.1
	if e.set != sp.set && sp.bySize == nil {
		e.residual = e.residual[:0]
		return
	}
	n := len(sp.candidates)
	e.residual, e.timed = slices.Grow(e.residual[:0], n)[:n], slices.Grow(e.timed[:0], n)[:n]
	clear(e.timed)
	sp.predict(sp.gridOf(e.dataset), e.residual)
	var fastest, offset float32
	count, ran := 0, 0
	for ; ran < len(e.standings) && e.standings[ran].Failure == ""; ran++ {
		standing := &e.standings[ran]
		slot, found := sp.find(standing.Config, standing.Group)
		if !found || e.timed[slot] || standing.Time == 0 && count > 0 && fastest > 0 {
			continue
		}
		level := levelOf(standing)
		if count == 0 {
			fastest = level
		}
		e.residual[slot], e.timed[slot] = level-fastest-e.residual[slot], true
		offset += e.residual[slot]
		count++
	}
	if count == 0 {
		e.residual = e.residual[:0]
		return
	}
	offset /= float32(count)
	least := float32(untimedMargin)
	if sp.ranker == nil {
		// With no model, it is taken to be as slow as most of those that were timed.
		least = max(levelOf(&e.standings[(ran-1)*9/10])-fastest, unrankedMargin)
	}
	for slot, predicted := range e.residual {
		if !e.timed[slot] {
			e.residual[slot] = max(predicted+offset, least) - predicted
		}
	}
}

func levelOf(standing *tune.Standing) float32 {
	return float32(math.Log(float64(max(standing.Time, 1))))
}
