package sample

import (
	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/internal/clc/syntax"
)

// A frame is one call of a function.
type frame struct {
	function *syntax.Function
	caller   *frame
	slots    []*object
	result   value
	returned *flow

	loop    *loop
	broken  **flow          // where "break" leads
	waiting map[any]*flow   // at labels by name, and at cases by statement
	passed  map[string]bool // labels
}

func (f *frame) wait(m *machine, at any, arriving *flow) {
	if arriving == nil {
		return
	}
	if f.waiting == nil {
		f.waiting = map[any]*flow{}
	}
	f.waiting[at] = m.join(f.waiting[at], arriving)
}

func (m *machine) statement(s *syntax.Stmt) {
	f := m.frame
	if s == nil || m.flow == nil && len(f.waiting) == 0 {
		return
	}
	m.enter(s.First)
	switch s.Kind {
	case syntax.Block:
		for _, child := range s.List {
			m.statement(child)
		}
	case syntax.Label:
		if f.passed == nil {
			f.passed = map[string]bool{}
		}
		f.passed[s.Name] = true
		m.arrive(s.Name, s.Body)
	case syntax.Case:
		m.arrive(s, s.Body)
	default:
		if m.flow != nil {
			m.reached(s)
		}
	}
	m.depth--
}

func (m *machine) arrive(at any, body *syntax.Stmt) {
	m.flow = m.join(m.flow, m.frame.waiting[at])
	delete(m.frame.waiting, at)
	m.statement(body)
}

// reached runs a statement that some lane has come to.
func (m *machine) reached(s *syntax.Stmt) {
	switch f := m.frame; s.Kind {
	case syntax.Eval:
		m.eval(s.X)
	case syntax.Declare:
		for _, v := range s.Vars {
			m.declare(v)
		}
	case syntax.If:
		m.ifStatement(s)
	case syntax.Loop, syntax.DoLoop:
		m.runLoop(s)
	case syntax.Switch:
		m.switchStatement(s)
	case syntax.Goto:
		if f.passed[s.Name] && f.loop == nil {
			m.noteAt(s.First, "a loop made with goto counts as one trip")
			return
		}
		f.wait(m, s.Name, m.flow)
		m.flow = nil
	case syntax.Break:
		if f.broken != nil {
			*f.broken, m.flow = m.join(*f.broken, m.flow), nil
		}
	case syntax.Continue:
		if f.loop != nil {
			f.loop.continued, m.flow = m.join(f.loop.continued, m.flow), nil
		}
	case syntax.Return:
		m.returnStatement(s)
	case syntax.Asm:
		m.noteAt(s.First, "inline assembly was not followed")
	}
}

func (m *machine) returnStatement(s *syntax.Stmt) {
	f := m.frame
	if s.X != nil {
		v := m.convert(m.eval(s.X), s.X.Type, f.function.Result)
		if f.returned != nil {
			// Where unknown data chose between two returns, the result is unknown too.
			unsure := f.returned.lanes & m.active()
			if v = m.blend(m.active(), v, f.result); unsure != 0 && !m.probing {
				v.taint |= f.result.taint | fromData
			}
			v.args |= f.result.args
			v.taint |= f.result.taint & (fromID | alongAny)
		}
		f.result = v
	}
	f.returned, m.flow = m.join(f.returned, m.flow), nil
}

func (m *machine) ifStatement(s *syntax.Stmt) {
	var condition value
	chance := evenChance
	if l := m.frame.loop; l != nil && (breaks(s.Body) || breaks(s.Else)) && m.frame.broken == &l.left {
		condition, chance = m.exitCondition(l, s.X, breaks(s.Body)), leaveChance
		if !breaks(s.Body) {
			chance = 1 - leaveChance
		}
	} else {
		condition = m.truth(s.X)
	}
	plain := m.plainStatement(s.Body) && m.plainStatement(s.Else)
	m.branch(condition, chance, plain, func() { m.statement(s.Body) }, func() { m.statement(s.Else) })
}

// breaks reports whether s ends with "break".
func breaks(s *syntax.Stmt) bool {
	for s != nil && s.Kind == syntax.Block && len(s.List) > 0 {
		s = s.List[len(s.List)-1]
	}
	return s != nil && s.Kind == syntax.Break
}

func (m *machine) switchStatement(s *syntax.Stmt) {
	f, subject := m.frame, m.eval(s.X)
	if subject.is(fromData) && subject.is(alongAny) {
		m.count(dataBranches, 1)
	}
	var otherwise *syntax.Stmt
	left := len(s.List)
	for _, c := range s.List {
		if c.X == nil {
			otherwise = c
			continue
		}
		var chosen *flow
		chosen, m.flow = m.split(m.integerOp(cpp.Eq, subject, m.eval(c.X), syntax.LongType), 1/float64(left))
		f.wait(m, c, chosen)
		left--
	}
	after, outer := m.flow, f.broken
	if otherwise != nil {
		f.wait(m, otherwise, after)
		after = nil
	}
	m.flow, f.broken = nil, &after
	m.statement(s.Body)
	m.flow, f.broken = m.join(m.flow, after), outer
}
