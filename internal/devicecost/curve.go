package devicecost

import (
	"math"
	"slices"
	"sort"
)

const (
	// Trusted is the number of timings that are believed whatever they say. Fewer
	// may all be cold: a first launch compiles, and new memory takes page faults.
	Trusted = 3
	// coldLimit is the multiple of the prediction beyond which fewer are not believed.
	coldLimit = 2
	// maxPoints is far more than a smooth curve needs.
	maxPoints = 256
)

// A Basis says what an estimate rests on.
type Basis uint8

// The bases, from the weakest.
const (
	Predicted Basis = iota // the line alone
	Similar                // timings of other amounts, or too few of this one
	Measured
)

// A Curve is a predicted line, corrected by timings.
type Curve struct {
	Line
	points []point // by amount
}

type point struct {
	amount, time float64
	trusted      bool
	corrected    Line
}

// Predict returns the line's time for an amount.
func (l Line) Predict(amount float64) float64 { return l.Fixed + l.Each*amount }

func (c *Curve) find(amount float64) (int, bool) {
	i := sort.Search(len(c.points), func(i int) bool { return c.points[i].amount >= amount })
	return i, i < len(c.points) && c.points[i].amount == amount
}

// Set gives the typical time of an amount, and the number of timings behind it.
func (c *Curve) Set(amount, time float64, timings int) {
	p := point{amount: amount, time: time, trusted: timings >= Trusted}
	if !p.trusted {
		p.time = min(time, coldLimit*c.Predict(amount))
	}
	i, found := c.find(amount)
	if found && c.points[i].time == p.time && c.points[i].trusted == p.trusted {
		return
	}
	p.corrected = c.through(amount, p.time)
	switch {
	case !found && len(c.points) < maxPoints:
		c.points = slices.Insert(c.points, i, p)
	case i == len(c.points):
		c.points[i-1] = p
	case !found || p.trusted || !c.points[i].trusted:
		c.points[i] = p
	}
}

// At returns the time of an amount. Between two timed amounts it is on the line
// that joins them; beyond the last, the prediction goes on from there.
func (c *Curve) At(amount float64) (float64, Basis) {
	i, found := c.find(amount)
	switch {
	case found && c.points[i].trusted:
		return c.points[i].time, Measured
	case found:
		return c.points[i].time, Similar
	case len(c.points) == 0:
		return c.Predict(amount), Predicted
	case i == 0:
		first := &c.points[0]
		return min(first.corrected.Predict(amount), first.time), Similar
	case i == len(c.points):
		last := &c.points[i-1]
		return last.time + last.corrected.Each*(amount-last.amount), Similar
	}
	below, above := &c.points[i-1], &c.points[i]
	return below.time + (above.time-below.time)*(amount-below.amount)/(above.amount-below.amount), Similar
}

// through returns the line as one timing corrects it: each part as far as it makes up
// the prediction. So a tiny launch says nothing of a device's rate, nor a huge one of its latency.
func (l Line) through(amount, time float64) Line {
	predicted := l.Predict(amount)
	fixedScale := math.Pow(time/predicted, l.Fixed/predicted)
	return Line{l.Fixed * fixedScale, l.Each * time / predicted / fixedScale}
}
