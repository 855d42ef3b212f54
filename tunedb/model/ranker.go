package model

import (
	"math"
	"slices"

	"github.com/tunedb/tunedb/internal/sizenet"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// MaxRank is the most factors that [Ranker.Factors] gives.
const MaxRank = sizenet.NumFactors

// costBeyond is charged for each octave by which a group is larger than any
// that was timed, so that a tie goes to a size that is known.
const costBeyond = 0.02

// maxEntries bounds what a predictor remembers to about a megabyte.
const maxEntries = 4096

// usualGrids stand in for a grid that is not known.
var usualGrids = [3]tune.Size{{1 << 21}, {2048, 1024}, {128, 128, 128}}

// A Ranker scores one list of sizes on any grid.
type Ranker struct {
	predictor *Predictor
	sizes     []*entry
	hasDriver bool
}

// An entry is all that can be worked out of a size without the grid.
type entry struct {
	driver bool // the rest then depends on the grid, and is not set
	cost   float32
	shape  sizenet.Shape
	means  sizenet.Clusters
	group  sizenet.Group
}

// Over prepares to score sizes, which may be odd ones and the driver's choice.
func (p *Predictor) Over(sizes []tune.Size) *Ranker {
	r := &Ranker{predictor: p, sizes: make([]*entry, len(sizes))}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.entries) > maxEntries {
		clear(p.entries)
	}
	for i, size := range sizes {
		e := p.entries[size]
		if e == nil {
			e = &entry{driver: size.IsZero()}
			if p.entries[size] = e; !e.driver {
				p.describe(e, size, false)
			}
		}
		r.sizes[i], r.hasDriver = e, r.hasDriver || e.driver
	}
	return r
}

func (p *Predictor) describe(e *entry, size tune.Size, driver bool) {
	e.cost, e.shape, e.group = costBeyond*sizenet.Beyond(size), p.shape(size, driver), sizenet.GroupOf(size)
	if p.correction != nil {
		var room [sizenet.MaxTerms]sizenet.Term
		e.means = p.correction.Means(sizenet.Terms(room[:0], size, driver))
	}
}

// A question is a ranker's sizes on one grid.
type question struct {
	launch  sizenet.Launch
	padded  bool // whether the grid is known, and so what padding it wastes
	weights sizenet.Weights
	driver  entry

	keep   float32 // of the built-in model, beside a correction
	shares sizenet.Clusters
}

func (r *Ranker) ask(q *question, grid tune.Size) {
	p := r.predictor
	if q.padded = !grid.IsZero(); !q.padded {
		grid = usualGrids[p.dims-1]
	}
	inputs := sizenet.GridInputs(grid, p.limits.Units)
	q.launch, q.weights = sizenet.LaunchOf(grid, p.limits.Units), p.weigh(inputs)
	if p.correction != nil {
		var row [sizenet.MaxInputs]float32
		copy(row[:], p.row)
		copy(row[:], inputs[:])
		q.shares, q.keep = p.correction.Shares(row[:]), 1-p.correction.Fade
	}
	if r.hasDriver {
		p.describe(&q.driver, sizenet.DriverSize(grid, p.limits.MaxItems), true)
	}
}

// resolve returns the entry that stands for e on this grid, and sets its waste.
func (q *question) resolve(e *entry, waste *sizenet.Waste) *entry {
	if e.driver {
		e = &q.driver
	}
	if q.padded {
		q.launch.Waste(&e.group, waste)
	}
	return e
}

// score writes each size's log time, up to a constant, and returns the least.
func (r *Ranker) score(q *question, out []float32) (least float32) {
	least = math.MaxFloat32
	corrected := r.predictor.correction != nil
	var waste sizenet.Waste
	for i := range r.sizes {
		e := q.resolve(r.sizes[i], &waste)
		score := e.cost + q.weights.Dot(&e.shape, &waste)
		if corrected {
			score = q.keep*score + q.shares.Dot(&e.means)
		}
		if out[i] = score; score < least {
			least = score
		}
	}
	return least
}

// Mean writes to out the expected log of each size's time over the time of the
// size that is expected to be best. The zero grid stands for a usual one. Mean
// does not allocate.
func (r *Ranker) Mean(grid tune.Size, out []float32) {
	var q question
	r.ask(&q, grid)
	least := r.score(&q, out)
	for i := range r.sizes {
		out[i] -= least
	}
}

// Factors writes a matrix F such that F'F is about the covariance of Mean's
// error: row k, for k below rank, is out[k*len(sizes):]. The size that is
// expected to be best has no error, since the others are relative to it. Factors
// needs room for MaxRank rows, and does not allocate.
func (r *Ranker) Factors(grid tune.Size, out []float32) (rank int) {
	n := len(r.sizes)
	var q question
	r.ask(&q, grid)
	factors := r.predictor.errors(q.weights)
	if n == 0 || factors == nil {
		return 0
	}
	best := max(slices.Index(out[:n], r.score(&q, out)), 0)
	var waste sizenet.Waste
	for i := range r.sizes {
		e := q.resolve(r.sizes[i], &waste)
		for k := range factors {
			out[k*n+i] = factors[k].Dot(&e.shape, &waste)
		}
	}
	for row := range slices.Chunk(out[:len(factors)*n], n) {
		origin := row[best]
		for i := range row {
			row[i] = (row[i] - origin) * r.predictor.doubt
		}
	}
	return len(factors)
}
