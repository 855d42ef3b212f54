package rewrite

import (
	"fmt"
	"slices"

	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/internal/clc/syntax"
)

// A sum is an element of a buffer that a loop updates in every round, as in
// "c[i * n + j] += a * b". Given restrict, a compiler keeps one such element in a
// register, but NVIDIA's does not do so for those of several copies, which it cannot
// tell apart. So each copy holds its element in a variable while the loop runs.
type sum struct {
	name     string
	element  *syntax.Expr
	mentions []*syntax.Expr // of the element, in the loop
}

// sumsOf returns the sums of a loop that runs once for all copies. If the loop's
// condition holds at first, each of their elements is sure to be read and written.
func (f *fusion) sumsOf(loop *syntax.Stmt) (sums []*sum) {
	if !f.rewrite.Restrict || loop.Kind != syntax.Loop || loop.X == nil || !f.isPure(loop.X) || len(escapes(loop.Body)) > 0 {
		return nil
	}
	rounds := &syntax.Stmt{Kind: syntax.Loop, X: loop.X, Post: loop.Post, Body: loop.Body}
	statements := []*syntax.Stmt{loop.Body}
	if loop.Body.Kind == syntax.Block {
		statements = loop.Body.List
	}
	for _, s := range statements {
		if s.Kind != syntax.Eval || s.X.Op != syntax.Assign || !f.isFixedElement(s.X.X, rounds) {
			continue
		}
		element := s.X.X
		mentions := elementsOf(element.X.Var, rounds)
		isRead := len(mentions) > 1 || !f.tokens[s.X.Token].Is("=")
		isKnown := f.held[element.First] != nil || slices.ContainsFunc(sums, func(other *sum) bool { return other.element.X.Var == element.X.Var })
		if isRead && !isKnown && !slices.ContainsFunc(mentions, func(other *syntax.Expr) bool { return !f.isSame(other.Y, element.Y) }) {
			f.labels++
			sums = append(sums, &sum{fmt.Sprintf("%ssum%d", prefix, f.labels), element, mentions})
		}
	}
	return sums
}

// isFixedElement reports whether x is the same number or vector in all rounds of a
// loop, in a buffer that the kernel reaches by subscripts alone.
func (f *fusion) isFixedElement(x *syntax.Expr, rounds *syntax.Stmt) bool {
	if x.Op != syntax.Index || x.X.Op != syntax.VarRef || !slices.Contains(f.entry.Params, x.X.Var) || !isBuffer(x.X.Var) ||
		!isPlain(x.Type) || x.Type.Scalar().Name == "half" {
		return false
	}
	uses, exposed := 0, map[*syntax.Var]bool{}
	syntax.Visitor{Expr: func(e *syntax.Expr) {
		if e.Op == syntax.VarRef && e.Var == x.X.Var {
			uses++
		} else if e.Op == syntax.AddressOf {
			syntax.Visitor{Expr: func(inner *syntax.Expr) { exposed[inner.Var] = true }}.WalkStmt(evaluating(e.X))
		}
	}}.WalkStmt(f.entry.Body)
	changing := assigned(rounds)
	mayChange := func(e *syntax.Expr) bool {
		switch e.Op {
		case syntax.IntLit, syntax.Neg, syntax.Binary, syntax.Cast:
			return false
		case syntax.VarRef:
			return e.Var.Type.Kind != syntax.Int || exposed[e.Var] || slices.Contains(changing, e.Var)
		}
		return !isQuery(e)
	}
	return !exposed[x.X.Var] && uses == len(elementsOf(x.X.Var, f.entry.Body)) && !anyIn(evaluating(x.Y), mayChange)
}

// elementsOf returns the subscripts of a buffer in a statement.
func elementsOf(buffer *syntax.Var, s *syntax.Stmt) (elements []*syntax.Expr) {
	syntax.Visitor{Expr: func(e *syntax.Expr) {
		if e.Op == syntax.Index && e.X.Op == syntax.VarRef && e.X.Var == buffer {
			elements = append(elements, e)
		}
	}}.WalkStmt(s)
	return elements
}

// isSame reports whether two expressions have the same tokens, and mean the same variables by them.
func (f *fusion) isSame(a, b *syntax.Expr) bool {
	same := slices.EqualFunc(f.tokens[a.First:a.Last+1], f.tokens[b.First:b.Last+1], func(s, t cpp.Token) bool { return s.Text == t.Text })
	for i := 0; same && a.First+i <= a.Last; i++ {
		same = f.varAt[a.First+i] == f.varAt[b.First+i]
	}
	return same
}

// holdSums writes the loads of a loop's sums, and returns the function that writes
// their stores. Until then, the variables stand for the elements.
func (f *fusion) holdSums(loop *syntax.Stmt) (store func()) {
	sums := f.sumsOf(loop)
	if len(sums) == 0 {
		return func() {}
	}
	f.code("if (")
	f.emit(loop.X.Span)
	f.code(") {")
	for _, s := range sums {
		f.eachCopy(func() {
			f.code("%s %s =", s.element.Type.Name, f.ofCopy(s.name))
			f.emit(s.element.Span)
			f.code(";")
		})
		for _, mention := range s.mentions {
			f.held[mention.First] = &heldElement{s.name, mention.Last}
		}
	}
	return func() {
		for _, s := range sums {
			for _, mention := range s.mentions {
				delete(f.held, mention.First)
			}
			f.eachCopy(func() {
				f.emit(s.element.Span)
				f.code("= %s;", f.ofCopy(s.name))
			})
		}
		f.code("}")
	}
}

// A heldElement is the variable that replaces the tokens of an element, up to its last.
type heldElement struct {
	name string
	last int
}
