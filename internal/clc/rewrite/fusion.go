package rewrite

import (
	"fmt"
	"slices"

	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/internal/clc/syntax"
)

// A fusion writes the body for all copies at once, after Magni et al. What is
// the same for all, loops included, runs once. A statement that depends on the
// id is repeated, and so is a whole region whose control flow does.
//
// Nearly every kernel lies inside a test of its bounds, which would make all of
// it one such region. So while nothing is stored yet, the copies only compare
// their guards: if they agree they go on together, and if not they start again apart.
type fusion struct {
	*emitter
	variance
	givesUp bool // some guard may send the copies apart
	stored  bool // memory may have been written by this point
	labels  int
}

// A place says where the jumps in a statement lead.
type place struct {
	// last says that the function ends after the statement, and lastInLoop that the round of its loop does.
	last, lastInLoop bool
	loop             *syntax.Stmt // the innermost that runs once for all copies
	// toReturn is the enclosing statement that a return skips the rest of the block of; likewise toContinue.
	toReturn, toContinue *syntax.Stmt
}

// planFusion finds what varies, by writing the body until that finds nothing
// new. It returns nil for a body whose jumps it does not follow.
func (e *emitter) planFusion() *fusion {
	body := e.entry.Body
	irregular := anyIn(body, func(x *syntax.Expr) bool { return x.Op == syntax.Statements })
	e.varAt = map[int]*syntax.Var{}
	syntax.Visitor{
		Stmt: func(s *syntax.Stmt) {
			declaresType := s.Kind == syntax.Declare && len(s.Vars) > 0 && e.mentions(span(s.First, s.Vars[0].Token), "{")
			irregular = irregular || declaresType || s.Kind == syntax.Label || s.Kind == syntax.Return && s.X != nil
			for _, v := range s.Vars {
				e.varAt[v.Token] = v
			}
		},
		Expr: func(x *syntax.Expr) {
			if x.Op == syntax.VarRef {
				e.varAt[x.Token] = x.Var
			}
		},
	}.WalkStmt(body)
	if irregular || e.rewrite.Copies() == 1 {
		return nil
	}
	f := &fusion{emitter: e, variance: e.firstVariance()}
	kept := e.writer
	defer func() { e.writer = kept }()
	for known := -1; known != f.count(); {
		known, e.writer = f.count(), &writer{}
		f.write()
	}
	return f
}

func (f *fusion) eachCopy(write func()) {
	for f.copy = 0; f.copy < f.rewrite.Copies(); f.copy++ {
		write()
	}
	f.copy = 0
}

// eachParam calls write for each parameter of the function, of which each copy has its own if it varies.
func (f *fusion) eachParam(write func(i int, param *syntax.Var)) (count int) {
	for i, param := range f.entry.Params {
		f.eachCopy(func() {
			if f.copy == 0 || f.varying[param] {
				f.comma(count)
				write(i, param)
				count++
			}
		})
	}
	return count
}

func (f *fusion) write() {
	f.givesUp, f.stored, f.labels = false, false, 0
	f.copied, f.jumps, f.held = map[*syntax.Var]bool{}, map[int]string{}, map[int]*heldElement{}
	f.code("%s bool %s(", inlined, f.functionName("all"))
	f.placeParams(f.eachParam(func(i int, param *syntax.Var) {
		f.copied[param] = f.varying[param]
		f.param(i, f.ofCopy(param.Name), f.rewrite.Restrict && f.varying[param])
	}))
	f.code(") {")
	f.contents(f.entry.Body, f.entry.Body.First, place{last: true})
	f.code("return true; }")
	f.copied, f.jumps = nil, nil
}

func (f *fusion) callAll() {
	tested := f.givesUp || f.rewrite.Tail
	if tested {
		f.code("if (")
	}
	if f.rewrite.Tail {
		f.copy = f.rewrite.Copies() - 1 // whose ids are the largest
		f.code("%s &&", f.inside(f.id))
		f.copy = 0
	}
	f.code("%s(", f.functionName("all"))
	f.placeArgs(f.eachParam(func(_ int, param *syntax.Var) { f.code("%s", param.Name) }), f.id)
	if f.code(")"); tested {
		f.code(") return")
	}
	f.code(";")
}

// block writes a statement in braces. Its pragmas and attributes start at from, as for all that follows.
func (f *fusion) block(s *syntax.Stmt, from int, at place) {
	f.code("{")
	f.contents(s, from, at)
	f.code("}")
}

// contents writes the statements of a block, or a single statement as if it were a block.
func (f *fusion) contents(s *syntax.Stmt, from int, at place) {
	list := []*syntax.Stmt{s}
	if s.Kind == syntax.Block {
		list, from = s.List, s.First+1
	}
	first := f.afterScopedPragmas(from)
	f.emit(span(from, first-1))
	from = first
	for i, child := range list {
		here := at
		if at.last {
			here.toReturn = child
		}
		if at.lastInLoop {
			here.toContinue = child
		}
		if f.restApart[child] {
			f.region(list[i:], from, here, true)
			return
		}
		here.last, here.lastInLoop = at.last && i == len(list)-1, at.lastInLoop && i == len(list)-1
		f.statement(child, from, here)
		from = child.Last + 1
	}
}

func (f *fusion) statement(s *syntax.Stmt, from int, at place) {
	switch s.Kind {
	case syntax.Block:
		f.block(s, from, at)
	case syntax.If:
		f.branch(s, from, at)
	case syntax.Loop, syntax.DoLoop:
		f.loop(s, from, at)
	case syntax.Declare:
		f.declaration(s, from)
	case syntax.Eval:
		f.evaluation(s.X)
	default:
		if f.differs(s) {
			f.region([]*syntax.Stmt{s}, from, at, false)
			return
		}
		for _, jump := range escapes(s) {
			if jump.Kind == syntax.Return {
				f.jumps[jump.First] = "return true"
			}
		}
		f.emit(span(from, s.Last))
	}
}

// region writes statements once for each copy. If they are the rest of their
// block, a jump to the end of that block moves on to the next copy. Any other
// jump out of them would take the other copies along, so it widens the region
// for the next pass.
func (f *fusion) region(list []*syntax.Stmt, from int, at place, isRest bool) {
	var toNextCopy []int
	for _, s := range list {
		f.markAssigned(s)
		for _, jump := range escapes(s) {
			switch {
			case isRest && (jump.Kind == syntax.Return && at.last || jump.Kind == syntax.Continue && at.lastInLoop):
				toNextCopy = append(toNextCopy, jump.First)
			case jump.Kind == syntax.Return:
				f.restApart[at.toReturn] = true
			case jump.Kind == syntax.Continue:
				f.restApart[at.toContinue] = true
			default:
				f.apart[at.loop] = true
			}
		}
	}
	braces := len(list) > 1 || !slices.Contains([]syntax.StmtKind{syntax.If, syntax.Loop, syntax.Switch}, list[0].Kind)
	f.eachCopy(func() {
		f.labels++
		label := fmt.Sprintf("%snext%d", prefix, f.labels)
		for _, jump := range toNextCopy {
			f.jumps[jump] = "goto " + label
		}
		if braces {
			f.code("{")
		}
		if f.emit(span(from, list[len(list)-1].Last)); braces {
			f.code("}")
		}
		if len(toNextCopy) > 0 {
			f.code("%s:;", label)
		}
	})
}

func (f *fusion) branch(s *syntax.Stmt, from int, at place) {
	condition := evaluating(s.X)
	switch {
	case !f.differs(condition):
		f.code("if (")
		f.emit(s.X.Span)
		f.code(")")
	case f.isGuard(s, at):
		f.markAssigned(condition)
		f.givesUp = true
		f.labels++
		guard := fmt.Sprintf("%sguard%d", prefix, f.labels)
		f.eachCopy(func() {
			if f.copy == 0 {
				f.code("const bool %s = (", guard)
				f.emit(s.X.Span)
				f.code(");")
				return
			}
			f.code("if (%s != (bool)(", guard)
			f.emit(s.X.Span)
			f.code(")) return false;")
		})
		f.code("if (%s)", guard)
	default:
		f.region([]*syntax.Stmt{s}, from, at, false)
		return
	}
	before := f.stored
	f.block(s.Body, f.matching(f.next(s.First, "("))+1, at)
	if s.Else != nil {
		before, f.stored = f.stored, before
		f.code("else")
		f.block(s.Else, f.next(s.Body.Last, "else")+1, at)
		f.stored = f.stored || before
	}
}

// isGuard reports whether the copies may start again if they disagree on a
// condition, are likely to agree, and gain by staying together.
func (f *fusion) isGuard(s *syntax.Stmt, at place) bool {
	condition := evaluating(s.X)
	return !f.stored && at.loop == nil && !f.effects.statement(condition) && !f.followsData(condition) &&
		(at.last || holds(s, syntax.Return, syntax.Loop, syntax.DoLoop))
}

func (f *fusion) loop(s *syntax.Stmt, from int, at place) {
	if f.apart[s] || s.X != nil && f.differs(evaluating(s.X)) {
		f.region([]*syntax.Stmt{s}, from, at, false)
		return
	}
	f.stored = f.stored || f.effects.statement(s)
	inner := place{lastInLoop: true, loop: s, toReturn: at.toReturn}
	if s.Init != nil {
		f.code("{")
		defer f.code("}")
		f.statement(s.Init, s.Init.First, place{})
	}
	store := f.holdSums(s)
	defer store()
	if f.emit(span(from, s.First-1)); s.Kind == syntax.DoLoop {
		f.code("do")
		f.block(s.Body, s.First+1, inner)
		f.emit(span(s.Body.Last+1, s.Last))
		return
	}
	if f.unrolled[s.First] {
		f.pragma(fmt.Sprint("unroll ", f.rewrite.Unroll))
	}
	if f.code("for (;"); s.X != nil {
		f.emit(s.X.Span)
	}
	f.code(";")
	written := 0
	for _, step := range operands(s.Post) {
		f.repeated(evaluating(step), func() {
			f.comma(written)
			f.emit(step.Span)
			written++
		})
	}
	f.code(")")
	f.block(s.Body, f.matching(f.next(s.First, "("))+1, inner)
}

// operands returns the expressions that commas join.
func operands(x *syntax.Expr) []*syntax.Expr {
	switch {
	case x == nil:
		return nil
	case x.Op == syntax.Comma:
		return append(operands(x.X), operands(x.Y)...)
	}
	return []*syntax.Expr{x}
}

// repeated calls write once, or for each copy if a statement without jumps differs between them.
func (f *fusion) repeated(s *syntax.Stmt, write func()) {
	if !f.differs(s) {
		write()
		return
	}
	f.markAssigned(s)
	f.eachCopy(write)
}

func (f *fusion) evaluation(whole *syntax.Expr) {
	for _, x := range operands(whole) {
		if f.isLoadAndStore(x) {
			f.loadThenStore(x)
			continue
		}
		f.repeated(evaluating(x), func() {
			f.emit(x.Span)
			f.code(";")
		})
	}
}

func (f *fusion) isLoadAndStore(x *syntax.Expr) bool {
	if x.Op != syntax.Assign || x.X.Op != syntax.Index && x.X.Op != syntax.Deref || variableOf(x.X) != nil || f.held[x.X.First] != nil {
		return false
	}
	t, isCompound := x.X.Type, !f.tokens[x.Token].Is("=")
	return t.Space == syntax.Global && isPlain(t) && t.Scalar().Name != "half" && f.isPure(x.X) && f.isPure(x.Y) &&
		(isCompound || anyIn(evaluating(x.Y), loads))
}

// loadThenStore computes all copies' values before it stores the first, so that
// their loads are under way together. A compound assignment stays one, since
// compilers fuse a multiplication and an addition only within an expression.
func (f *fusion) loadThenStore(x *syntax.Expr) {
	f.stored = true
	operator := f.tokens[x.Token]
	value := func() string { return f.ofCopy(prefix + "value") }
	f.code("{")
	f.eachCopy(func() {
		if f.code("%s %s", x.X.Type.Name, value()); !operator.Is("=") {
			f.code("=")
			f.emit(x.X.Span)
			f.code("; %s", value())
		}
		f.token(operator)
		f.emit(x.Y.Span)
		f.code(";")
	})
	f.eachCopy(func() {
		f.emit(x.X.Span)
		f.code("= %s;", value())
	})
	f.code("}")
}

// declaration declares each variable by itself where it can, so that one that varies leaves the others alone.
func (f *fusion) declaration(s *syntax.Stmt, from int) {
	write := func(vars []*syntax.Var, spans ...syntax.Span) {
		part := &syntax.Stmt{Kind: syntax.Declare, Vars: vars}
		for _, v := range vars {
			f.copied[v] = f.differs(part)
		}
		f.repeated(part, func() {
			for _, s := range spans {
				f.emit(s)
			}
			f.code(";")
		})
	}
	if len(s.Vars) < 2 || f.mentions(span(s.First, s.Vars[0].Token), "(") {
		write(s.Vars, span(from, s.Last-1))
		return
	}
	first := s.First + slices.IndexFunc(f.tokens[s.First:], func(t cpp.Token) bool { return t.Is("*") || t.Is(s.Vars[0].Name) })
	declarators := f.splitAtCommas(span(first, s.Last-1))
	if len(declarators) != len(s.Vars) || first != s.Vars[0].Token && !f.tokens[first].Is("*") {
		write(s.Vars, span(from, s.Last-1))
		return
	}
	for i, declarator := range declarators {
		write(s.Vars[i:i+1], span(from, first-1), declarator)
	}
}
