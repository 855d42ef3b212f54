package rewrite

import (
	"slices"

	"github.com/tunedb/tunedb/internal/clc/syntax"
)

// variance is what is known to differ between the copies of a work-item. It only grows.
type variance struct {
	varying map[*syntax.Var]bool
	// loaded holds those varying variables that depend on memory. A condition on
	// them follows the data, and so often differs between neighbours.
	loaded map[*syntax.Var]bool
	// apart holds the loops that each copy runs for itself, and restApart the
	// statements from which on each runs the rest of their block for itself.
	apart, restApart map[*syntax.Stmt]bool
}

func (v *variance) count() int {
	return len(v.varying) + len(v.loaded) + len(v.apart) + len(v.restApart)
}

// firstVariance marks the variables that can change other than by assignment to
// their name, and the buffers for which each copy gets a restrict pointer.
// Work-items do not talk, so what one writes no other touches; with a pointer for
// each, the compiler knows that too, and keeps their sums in registers.
func (e *emitter) firstVariance() variance {
	v := variance{map[*syntax.Var]bool{}, map[*syntax.Var]bool{}, map[*syntax.Stmt]bool{}, map[*syntax.Stmt]bool{}}
	mayDecay := func(variable *syntax.Var) {
		if holdsArray(variable.Type) && !variable.Type.Const {
			v.varying[variable] = true
		}
	}
	for _, param := range e.entry.Params {
		if mayDecay(param); e.rewrite.Restrict && isBuffer(param) && !e.readOnly[param] && !param.Type.Elem.Const {
			v.varying[param] = true
		}
	}
	syntax.Visitor{
		Stmt: func(s *syntax.Stmt) {
			for _, variable := range s.Vars {
				mayDecay(variable)
			}
		},
		Expr: func(x *syntax.Expr) {
			if x.Op != syntax.AddressOf {
				return
			}
			if variable := variableOf(x.X); variable != nil && !variable.Global {
				v.varying[variable] = true
			}
		},
	}.WalkStmt(e.entry.Body)
	return v
}

func holdsArray(t *syntax.Type) bool {
	return t.Kind == syntax.Array ||
		t.Kind == syntax.Struct && slices.ContainsFunc(t.Structure.Fields, func(field syntax.Field) bool { return holdsArray(field.Type) })
}

// varies reports whether one node, apart from its operands, differs between copies.
func (f *fusion) varies(x *syntax.Expr) bool {
	switch {
	case x.Op == syntax.VarRef:
		return f.varying[x.Var]
	case x.Op == syntax.Compose: // a compound literal is an object, which a pointer may write to
		return x.Offsets != nil && !f.tokens[x.First].Is("{")
	case isQuery(x):
		dim, known := literalDimension(x)
		return (x.Name == "get_global_id" || x.Name == "get_local_id") && (!known || f.rewrite.factor(dim) > 1)
	}
	return x.Op == syntax.Call && slices.Contains(f.remapped, x.Func)
}

// differs reports whether each copy must run a statement for itself.
func (f *fusion) differs(s *syntax.Stmt) bool {
	return anyIn(s, f.varies) || f.effects.statement(s) || slices.ContainsFunc(assigned(s), func(v *syntax.Var) bool { return f.varying[v] })
}

// followsData reports whether a statement uses what each copy loaded from its own place in memory.
func (f *fusion) followsData(s *syntax.Stmt) bool {
	return anyIn(s, func(x *syntax.Expr) bool {
		if x.Op == syntax.VarRef {
			return f.loaded[x.Var]
		}
		return loads(x) && anyIn(evaluating(x), f.varies)
	})
}

// loads reports whether one node may read through a pointer or from an image.
func loads(x *syntax.Expr) bool {
	if x.Op == syntax.Call {
		return slices.ContainsFunc(x.Args, func(arg *syntax.Expr) bool { return arg.Type.Indirect() || arg.Type.Kind == syntax.Opaque }) &&
			syntax.FamilyOf(x.Name) != syntax.ImageQuery
	}
	return (x.Op == syntax.Index || x.Op == syntax.Deref) && variableOf(x) == nil
}

// markAssigned notes that each copy runs a statement for itself.
func (f *fusion) markAssigned(s *syntax.Stmt) {
	followsData := f.followsData(s)
	for _, variable := range assigned(s) {
		if f.varying[variable] = true; followsData {
			f.loaded[variable] = true
		}
	}
	f.stored = f.stored || f.effects.statement(s)
}
