package sample

import (
	"cmp"
	"slices"

	"github.com/tunedb/tunedb/internal/clc/syntax"
)

// A flow is the chance of each lane reaching a place in the kernel. It is
// never changed, and nil where no lane can.
type flow struct {
	chance [maxLanes]float64
	lanes  laneSet // whose chance is not zero
	share  float64 // the mean chance
}

// The chances that are assumed where data decides.
const (
	evenChance  = 0.5
	leaveChance = 1.0 / 16 // of leaving a loop, on each trip
)

func (m *machine) newFlow(chance func(lane int) float64) *flow {
	f := new(flow)
	for lane := range m.size {
		if c := chance(lane); c > 1e-9 {
			f.chance[lane] = c
			f.lanes |= 1 << lane
			f.share += c
		}
	}
	if f.lanes == 0 {
		return nil
	}
	f.share /= float64(m.size)
	return f
}

func (m *machine) everyone() *flow { return m.newFlow(func(int) float64 { return 1 }) }

func (m *machine) join(a, b *flow) *flow {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return m.newFlow(func(lane int) float64 { return a.chance[lane] + b.chance[lane] })
}

// weight is how often the average work-item comes this way.
func (m *machine) weight() float64 {
	if m.flow == nil {
		return 0
	}
	return m.flow.share
}

func (m *machine) active() laneSet {
	if m.flow == nil {
		return 0
	}
	return m.flow.lanes
}

// split divides the present flow by a condition. Where data decides, every lane
// goes both ways, and the condition holds with the given chance.
func (m *machine) split(condition value, chance float64) (yes, no *flow) {
	f := m.flow
	if f == nil {
		return nil, nil
	}
	holds := m.trueLanes(condition) & f.lanes
	switch agreed := holds == 0 || holds == f.lanes; {
	case m.probing:
		if !condition.is(fromID | fromData) {
			m.roles.tested |= condition.args
		}
		return f, f
	case condition.is(fromData) || m.lenient && agreed && condition.is(fromID) && m.watching == nil:
		return m.newFlow(func(lane int) float64 { return f.chance[lane] * chance }),
			m.newFlow(func(lane int) float64 { return f.chance[lane] * (1 - chance) })
	case holds == 0:
		return nil, f
	case agreed:
		return f, nil
	}
	m.countDivergence(holds)
	return m.newFlow(func(lane int) float64 { return f.chance[lane] * float64(holds>>lane&1) }),
		m.newFlow(func(lane int) float64 { return f.chance[lane] * float64(^holds>>lane&1) })
}

// countDivergence counts the neighbours that a branch parts.
func (m *machine) countDivergence(holds laneSet) {
	for d := range m.dims {
		for lane := 0; lane < m.size; lane += m.cluster {
			if next := lane + 1 + d; holds.has(lane) != holds.has(next) {
				m.counts[divergeX+counter(d)] += min(m.flow.chance[lane], m.flow.chance[next]) * float64(m.cluster) / float64(m.size)
			}
		}
	}
}

// branch runs the two arms of a condition. Where they only compute, a compiler
// selects without branching, whether the source says "if", "?:" or "max"; so
// does this.
func (m *machine) branch(condition value, chance float64, plain bool, yes, no func()) {
	if plain && !m.probing {
		only, control, holds := m.only, m.control, m.trueLanes(condition)
		unknown := condition.is(fromData)
		if unknown {
			m.control |= condition.taint
		}
		if m.only = only & holds; m.only != 0 || unknown {
			yes()
		}
		if m.only = only &^ holds; m.only != 0 || unknown {
			no()
		}
		m.only, m.control = only, control
		return
	}
	if condition.is(fromData) && condition.is(alongAny) && chance == evenChance { // a loop's exit counts with its loop
		m.count(dataBranches, 1)
	}
	whenYes, whenNo := m.split(condition, chance)
	before := m.trips
	m.flow = whenYes
	yes()
	between := m.trips
	m.flow, whenYes = whenNo, m.flow
	no()
	if m.probing && pure(condition) && (between > before) != (m.trips > between) {
		m.roles.switches |= condition.args
	}
	m.flow = m.join(whenYes, m.flow)
}

// plainStatement reports whether s only computes with private variables: it
// has no jumps, loops, helpers or memory.
func (a *analysis) plainStatement(s *syntax.Stmt) bool {
	if s == nil {
		return true
	}
	plain, known := a.plain[s]
	if !known {
		plain = s.Kind <= syntax.If && a.plainExpression(s.X) && a.plainStatement(s.Body) && a.plainStatement(s.Else) &&
			!slices.ContainsFunc(s.List, func(child *syntax.Stmt) bool { return !a.plainStatement(child) }) &&
			!slices.ContainsFunc(s.Vars, func(v *syntax.Var) bool { return !a.plainExpression(v.Init) })
		a.plain[s] = plain
	}
	return plain
}

// plainExpression is [analysis.plainStatement] for an expression.
func (a *analysis) plainExpression(e *syntax.Expr) bool {
	if e == nil || e.Op <= syntax.VarRef {
		return e == nil || e.Type.Space == syntax.Private || e.Op != syntax.VarRef || e.Var.Global
	}
	plain, known := a.plain[e]
	if !known {
		plain = e.Type.Space == syntax.Private && a.plainStatement(e.Body) &&
			a.plainExpression(e.X) && a.plainExpression(e.Y) && a.plainExpression(e.Z) &&
			!slices.ContainsFunc(e.Args, func(arg *syntax.Expr) bool { return !a.plainExpression(arg) })
		if e.Op == syntax.Call {
			family := syntax.FamilyOf(e.Name)
			plain = plain && e.Func == nil && (family == syntax.Simple || family == syntax.Convert || family == syntax.WorkItem)
		}
		a.plain[e] = plain
	}
	return plain
}
