package sample

import (
	"math"

	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/internal/clc/syntax"
)

// An Argument says how a run saw one parameter. It is zero for one that is not a single number.
type Argument struct {
	Value          float64
	Given, Guessed bool
	Strides        bool // it sets how far apart the accesses of neighbouring work-items are
	Work           bool // it sets how long a loop is, or whether one runs
}

// maxProbed bounds the arguments that get probing runs of their own. Any more
// that take part in a loop's exit are taken to set its length.
const maxProbed = 12

// An exit is one comparison that a probing run made to end a loop.
type exit struct {
	first bool  // it came before the loop's first trip
	room  int64 // how far it was from ending the loop
}

func (m *machine) noteExit(op cpp.Op, x, y value) {
	if !m.probing {
		return
	}
	l, room := m.watching, y.at(0)-x.at(0)
	switch {
	case op == cpp.Eq || op == cpp.Ne:
		room = max(room, -room)
	case (op == cpp.Gt || op == cpp.Ge) != l.inverted:
		room = -room
	}
	m.exits = append(m.exits, exit{l.trip == 0, room})
}

func (r *roles) observeStep(op cpp.Op, x, y value) {
	if op == cpp.Mul && !pure(y) {
		x, y = y, x
	}
	scales := op == cpp.Mul || op == cpp.Div || op == cpp.Rem || op == cpp.Shl || op == cpp.Shr
	if scales && pure(y) && x.is(fromID) && !x.is(fromData) {
		r.steps |= y.args
	}
}

// describeArguments says what the run took each argument to be, and what it bears on.
func (m *machine) describeArguments(probe *machine) []Argument {
	all, probed := make([]Argument, len(m.kernel.Params)), 0
	r := m.roles // further probing runs must not add to it
	for i, param := range m.kernel.Params {
		if param.Type.Kind != syntax.Int && param.Type.Kind != syntax.Float {
			continue
		}
		v, a := m.scalarArgument(param), &all[i]
		if a.Value = float64(v.bits); param.Type.Kind == syntax.Float {
			a.Value = asFloat(v.bits)
		}
		a.Given, a.Guessed = v.args&m.given != 0, v.args&m.given == 0
		a.Strides, a.Work = v.args&r.steps&r.addressed != 0, v.args&r.switches != 0
		if !a.Work && v.args&r.counts != 0 {
			probed++
			a.Work = probed > maxProbed || m.lengthens(probe, v.args, 2*extent) || m.lengthens(probe, v.args, extent/2)
		}
	}
	return all
}

// lengthens reports whether a loop's length changes when one argument does. An
// offset that moves both of its ends does not count. Nor does a loop's first
// index, such as a pivot: its size says little of how much is left to do.
func (a *analysis) lengthens(probe *machine, argument argumentSet, to int64) bool {
	other := a.run(assumptions{probing: true, dims: probe.dims, changed: argument, changedTo: to})
	if len(other.exits) != len(probe.exits) {
		return true
	}
	var atFirst, later int64
	for i, e := range other.exits {
		change := e.room - probe.exits[i].room
		switch {
		case change != 0 && change != extent-to:
			return true
		case e.first:
			atFirst += change
		default:
			later += change
		}
	}
	return math.Abs(float64(later)) > math.Abs(float64(atFirst)) // it is the loop's step
}
