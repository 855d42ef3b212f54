package instrument

import (
	"fmt"

	"github.com/tunedb/tunedb/internal/clc/syntax"
)

// value instruments an expression whose value is used.
func (r *rewriter) value(e *syntax.Expr) {
	if e == nil {
		return
	}
	switch e.Op {
	case syntax.VarRef, syntax.Deref, syntax.Index, syntax.Member, syntax.Swizzle:
		r.object(e, Load)
	case syntax.AddressOf:
		r.address(e.X)
	case syntax.Step, syntax.Assign:
		r.assignment(e)
	case syntax.Choice:
		r.choice(e)
	case syntax.Call:
		r.call(e)
	case syntax.Statements:
		r.statement(e.Body)
	default:
		r.value(e.X)
		r.value(e.Y)
		for _, arg := range e.Args {
			r.value(arg)
		}
		if e.Op == syntax.Cast {
			r.checkGeneric(e.X, e.Type)
		}
	}
}

// address instruments what finding an object takes, without touching the object.
func (r *rewriter) address(e *syntax.Expr) {
	switch {
	case e.Op == syntax.VarRef:
	case e.Op == syntax.Deref, e.Op == syntax.Index && e.X.Type.Kind != syntax.Vector:
		if !e.X.Type.Indirect() {
			r.gap(e.Token, "an access through a value of unknown type")
		}
		r.value(e.X)
		r.value(e.Y)
	case e.Op == syntax.Member, e.Op == syntax.Swizzle, e.Op == syntax.Index:
		if e.X.Type.Kind == syntax.Unknown && e.X.Type.Space != syntax.Private {
			r.gap(e.Token, "a member of the unknown type %s", e.X.Type)
		}
		r.address(e.X)
		r.value(e.Y)
	default:
		r.value(e)
	}
}

// checkGeneric reports a pointer to shared memory that loses its address space.
func (r *rewriter) checkGeneric(e *syntax.Expr, to *syntax.Type) {
	if e != nil && e.Type.Indirect() && to.Kind == syntax.Pointer && e.Type.Elem.Space != syntax.Private && to.Elem.Space == syntax.Private {
		r.gapIn(r.targets.of(e), e.Token, "accesses through a generic pointer")
	}
}

func (r *rewriter) assignment(e *syntax.Expr) {
	r.value(e.Y)
	r.checkGeneric(e.Y, e.Type)
	if e.Binary != 0 {
		r.object(e.X, Update)
		return
	}
	// Work-items that all store one value do not race, so the value is recorded.
	t := e.Type
	if !r.object(e.X, Store) || e.X.Type.Space != syntax.Local || t.Kind != syntax.Int && t.Name != "float" {
		return
	}
	probe := r.probe(r.addSite(Site{Kind: Stored}, e.Token, e.Span), e.Token)
	if t.Kind == syntax.Float {
		r.wrap(e.Span, "_tdb_float("+probe+", ", ")")
	} else {
		r.wrap(e.Span, "(("+t.Name+")_tdb_whole("+probe+", ", "))")
	}
}

// choice records the condition of ?: only where an arm calls something costly.
// Otherwise compilers select or predicate.
func (r *rewriter) choice(e *syntax.Expr) {
	arms := 0
	for _, arm := range []*syntax.Expr{e.Y, e.Z} {
		costly := false
		syntax.Visitor{Expr: func(x *syntax.Expr) {
			costly = costly || x.Op == syntax.Call && (x.Func != nil || syntax.FamilyOf(x.Name) == syntax.Transcendental)
		}}.WalkExpr(arm)
		if costly {
			arms++
		}
	}
	if arms > 0 && e.X.Type.Kind == syntax.Int {
		r.test(e.X, Site{Kind: Branch, Arms: arms}, e.Token)
	} else {
		r.value(e.X)
	}
	r.value(e.Y)
	r.value(e.Z)
}

func (r *rewriter) call(e *syntax.Expr) {
	for _, arg := range e.Args {
		r.value(arg)
	}
	if e.Func != nil && e.Func.Body != nil {
		r.callHelper(e)
		return
	}
	switch family, n := syntax.FamilyOf(e.Name), len(e.Args); {
	case family == syntax.Barrier && n > 0:
		site := r.addSite(Site{Kind: Barrier}, e.Token, e.Span)
		r.wrap(e.Args[0].Span, fmt.Sprintf("_tdb_barrier(_tdb, %dU, ", site), ")")
	case family == syntax.VectorLoad && n == 2:
		r.vectorAccess(e, Load, e.Args[0], e.Args[1])
	case family == syntax.VectorStore && n == 3:
		r.vectorAccess(e, Store, e.Args[1], e.Args[2])
	case family == syntax.Atomic && n > 0:
		r.atomicAccess(e)
	case family == syntax.AsyncCopy && n > 0:
		r.gapIn(r.targets.of(e.Args[0]), e.Token, "the accesses of %s", e.Name)
	case family == syntax.ImageRead || family == syntax.ImageWrite:
		r.gapIn(0, e.Token, "the accesses of %s", e.Name)
	case family != syntax.Inert:
		for _, arg := range e.Args {
			if arg.Type.Indirect() && arg.Type.Elem.Space != syntax.Private {
				r.gapIn(r.targets.of(arg), e.Token, "the accesses of %s", e.Name)
			}
		}
	}
}

// callHelper passes the recorder and the call's site, which the helper records
// once its arguments have been evaluated.
func (r *rewriter) callHelper(e *syntax.Expr) {
	for i := range min(len(e.Args), len(e.Func.Params)) {
		r.checkGeneric(e.Args[i], e.Func.Params[i].Type)
	}
	site := Site{Kind: Call, Targets: []int{r.numbers[e.Func]}}
	for _, f := range e.Func.Overloads {
		if f != r.function {
			site.Targets = append(site.Targets, r.numbers[f])
		}
	}
	passed := r.probe(r.addSite(site, e.Token, e.Span), e.Token)
	if len(e.Args) > 0 {
		passed = ", " + passed
	}
	r.passed[r.closing(r.find("(", e.Token, 1))] = passed
}
