package sample

import (
	"math"
	"slices"

	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/internal/clc/syntax"
)

// When loops are cut short. A stencil of 33x33 still runs whole.
const (
	sampledTrips = 32   // of a loop with many more to go
	wholeTrips   = 128  // a loop no longer than this runs whole
	stencilTrips = 33   // as does a nest whose outer loop is no longer than this,
	nestTrips    = 1200 // up to this many trips in all
	sampledNest  = 128  // trips in all, of a nest with a longer outer loop
)

// A loop is one execution of a loop statement.
type loop struct {
	left, continued *flow
	trip            int
	cut             bool

	// The gap between the sides of the exit's comparison shrinks with each
	// trip, which tells how many remain.
	gap, lastGap float64
	firstStep    float64
	gapTrip      int  // the trip on which gap was measured, plus one
	gapClock     int  // and the trace's clock then
	inclusive    bool // the loop goes on when the gap is zero
	inverted     bool // the condition being evaluated is that of a break
	varied       bool // the gap differed between lanes
	firstTaint   taint
	taint        taint
	args         argumentSet
}

// exitCondition evaluates a condition on which the loop goes on or, if
// inverted, ends.
func (m *machine) exitCondition(l *loop, e *syntax.Expr, inverted bool) value {
	outer := m.watching
	m.watching, l.inverted = l, inverted
	for e.Op == syntax.Not && e.X.Type.Kind == syntax.Int {
		l.inverted, e = !l.inverted, e.X
	}
	v := m.truth(e)
	if !v.is(fromData) && e.Op != syntax.Binary && e.Op != syntax.IntLit {
		m.measure(l, cpp.Ne, v, value{}) // as in while (n--)
		m.noteExit(cpp.Ne, v, value{})
	}
	if l.inverted != inverted {
		v = m.each(v, func(bits int64) int64 { return truthBits(bits == 0) })
	}
	m.watching = outer
	if l.trip == 0 {
		l.firstTaint |= v.taint
	}
	l.taint, l.args = l.taint|v.taint, l.args|v.args
	return v
}

// measure takes note of the first comparison of each trip.
func (m *machine) measure(l *loop, op cpp.Op, x, y value) {
	if l.gapTrip != l.trip+1 {
		gap := m.pair(x, y, func(x, y int64) int64 { return x - y })
		l.varied = l.varied || l.trip == 0 && gap.lanes != nil
		l.lastGap, l.gap = l.gap, m.mean(gap)
		if l.gapTrip > 0 && l.firstStep == 0 {
			l.firstStep = math.Abs(l.gap - l.lastGap)
		}
		l.gapTrip, l.gapClock = l.trip+1, m.clock
		l.inclusive = (op == cpp.Le || op == cpp.Ge || op == cpp.Eq) != l.inverted
	}
}

// remaining estimates the trips to come, the one that is beginning included.
func (m *machine) remaining(l *loop) float64 {
	trips := math.Inf(1)
	if closing := l.lastGap - l.gap; l.trip >= 2 && closing != 0 && l.gap/closing >= 0 {
		if trips = math.Ceil(l.gap / closing); l.inclusive {
			trips = math.Floor(l.gap/closing) + 1
		}
		if l.gapClock != m.clock { // the test is a break that came before the last trip's work
			trips--
		}
	}
	if l.taint&fromData != 0 || math.IsInf(trips, 1) {
		trips = min(trips, 1/leaveChance)
	}
	return min(max(trips, 1), 1<<24)
}

func (m *machine) runLoop(s *syntax.Stmt) {
	m.statement(s.Init)
	f, l := m.frame, new(loop)
	outerLoop, outerBroken := f.loop, f.broken
	f.loop, f.broken = l, &l.left
	m.loops++
	entered, tripsBefore := m.weight(), m.trips
	start := m.mark()
	var firstEnd mark
	for done := 0.0; m.flow != nil; l.trip++ {
		if s.X != nil && (s.Kind == syntax.Loop || l.trip > 0) {
			var leaving *flow
			condition := m.exitCondition(l, s.X, false)
			m.watching = l
			m.flow, leaving = m.split(condition, 1-leaveChance)
			m.watching, l.left = nil, m.join(l.left, leaving)
		}
		if m.flow == nil || m.probing && l.trip > 0 {
			break
		}
		done += m.weight()
		if !m.tooLong(l, m.trips-tripsBefore) {
			if m.runTrip(s, l); l.trip == 0 {
				firstEnd = m.mark()
			}
			continue
		}
		skipped, before, lastStart := m.remaining(l)-1, m.variables(), m.mark()
		m.runTrip(s, l)
		m.extrapolate(start, firstEnd, lastStart, 1+skipped*m.weight()/done)
		m.fastForward(before, skipped)
		l.cut = true
		break
	}
	m.loops--
	m.flow = m.join(m.flow, l.left)
	f.loop, f.broken = outerLoop, outerBroken
	m.classify(l, entered)
}

func (m *machine) runTrip(s *syntax.Stmt, l *loop) {
	m.trips++
	m.statement(s.Body)
	m.flow, l.continued = m.join(m.flow, l.continued), nil
	if s.Post != nil && m.flow != nil {
		m.eval(s.Post)
	}
}

// tooLong reports whether the trip that is beginning should be the last. It
// counts trips rather than steps, which would depend on spelling.
func (m *machine) tooLong(l *loop, nested int) bool {
	if l.trip < 2 {
		return false
	}
	total := float64(l.trip) + m.remaining(l)
	return m.steps > hurrySteps || nested >= nestTrips || l.trip >= wholeTrips ||
		l.trip >= sampledTrips-1 && (total > wholeTrips || l.taint&fromData != 0) ||
		nested >= sampledNest && total > stencilTrips
}

// variables returns the values of the present function's variables.
func (m *machine) variables() []value {
	m.steps += len(m.frame.slots)
	values := make([]value, len(m.frame.slots))
	for i, o := range m.frame.slots {
		if o != nil {
			values[i] = o.value
		}
	}
	return values
}

// fastForward moves counters and pointers on as if the last trip had been repeated.
func (m *machine) fastForward(before []value, trips float64) {
	for i, o := range m.frame.slots {
		if o != nil && (o.typ.Kind == syntax.Int || o.typ.Kind == syntax.Pointer) && o.value != before[i] && !o.value.is(fromData) {
			o.value = m.pair(o.value, before[i], func(now, then int64) int64 { return o.typ.Wrap(now + (now-then)*int64(trips)) })
		}
	}
}

// spansGroup reports whether a step is the side or the size of the work-group.
func (m *machine) spansGroup(step float64) bool {
	n := int64(math.Round(step))
	return n > 1 && (slices.Contains(m.local[:], n) || n == m.local[0]*m.local[1]*m.local[2])
}

// classify counts a finished loop by what decided its length.
func (m *machine) classify(l *loop, weight float64) {
	if m.probing {
		m.roles.counts |= l.args
		return
	}
	guessed := l.args &^ m.given
	switch gained := l.taint &^ l.firstTaint; {
	case gained&fromGridSize != 0 && l.taint&fromGlobalID != 0:
		m.gridStride = true
	case l.taint&fromLocalID != 0 && m.spansGroup(l.firstStep):
		m.groupStride = true
	case l.taint&fromData != 0 && l.taint&alongAny != 0:
		m.counts[dataLoops] += weight
	case guessed&(m.small|m.counted) != 0 || l.taint&fromData != 0 || l.cut && (guessed != 0 || l.taint&fromGridSize != 0 && m.given == 0):
		m.counts[argumentLoops] += weight
	}
	if l.varied && l.taint&(fromData|fromGridSize|fromGroupSize) == 0 {
		m.counts[idLoops] += weight
	}
}
