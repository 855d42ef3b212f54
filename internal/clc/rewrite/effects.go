package rewrite

import "github.com/tunedb/tunedb/internal/clc/syntax"

// effects knows, for each helper, whether it may store through a pointer.
type effects map[*syntax.Function]bool

// stores reports whether one node, apart from its operands, may store through a pointer or into an image.
func (known effects) stores(e *syntax.Expr) bool {
	switch {
	case e.Op == syntax.Assign || e.Op == syntax.Step:
		return variableOf(e.X) == nil
	case e.Op != syntax.Call:
		return false
	case e.Func != nil && e.Func.Body != nil && known.function(e.Func):
		return true
	case e.Func != nil && syntax.FamilyOf(e.Name) == syntax.NotBuiltin:
		return false
	}
	switch syntax.FamilyOf(e.Name) {
	case syntax.WorkItem, syntax.VectorLoad, syntax.ImageRead, syntax.ImageQuery, syntax.Convert, syntax.Reinterpret:
		return false
	case syntax.Simple, syntax.Transcendental: // sincos, fract and their kin return a second result through a pointer
		return len(e.Args) > 0 && e.Args[len(e.Args)-1].Type.Indirect()
	}
	return true
}

func (known effects) function(f *syntax.Function) bool {
	if stores, seen := known[f]; seen {
		return stores
	}
	known[f] = true // for a function that calls itself, or an overload of itself
	stores := known.statement(f.Body)
	for _, g := range f.Overloads {
		stores = stores || known.statement(g.Body)
	}
	known[f] = stores
	return stores
}

func (known effects) statement(s *syntax.Stmt) bool { return anyIn(s, known.stores) }

// anyIn reports whether some expression in a statement passes a test.
func anyIn(s *syntax.Stmt, test func(*syntax.Expr) bool) (found bool) {
	syntax.Visitor{Expr: func(e *syntax.Expr) { found = found || test(e) }}.WalkStmt(s)
	return found
}

// evaluating returns a statement that evaluates e, for functions that take statements.
func evaluating(e *syntax.Expr) *syntax.Stmt { return &syntax.Stmt{Kind: syntax.Eval, X: e} }

// variableOf returns the variable that an assignment's target is, or is a part
// of. It returns nil for a target that is reached through a pointer.
func variableOf(target *syntax.Expr) *syntax.Var {
	switch target.Op {
	case syntax.VarRef:
		return target.Var
	case syntax.Member, syntax.Swizzle:
		return variableOf(target.X)
	case syntax.Index:
		if kind := target.X.Type.Kind; kind == syntax.Array || kind == syntax.Vector {
			return variableOf(target.X)
		}
	}
	return nil
}

// assigned returns the variables that a statement declares or assigns to.
func assigned(s *syntax.Stmt) (vars []*syntax.Var) {
	syntax.Visitor{
		Stmt: func(s *syntax.Stmt) { vars = append(vars, s.Vars...) },
		Expr: func(e *syntax.Expr) {
			if e.Op != syntax.Assign && e.Op != syntax.Step {
				return
			}
			if v := variableOf(e.X); v != nil {
				vars = append(vars, v)
			}
		},
	}.WalkStmt(s)
	return vars
}

// escapes returns the jumps in s whose targets lie outside it.
func escapes(s *syntax.Stmt) []*syntax.Stmt {
	var jumps []*syntax.Stmt
	var walk func(s *syntax.Stmt, inLoop, inSwitch bool)
	walk = func(s *syntax.Stmt, inLoop, inSwitch bool) {
		if s == nil {
			return
		}
		switch s.Kind {
		case syntax.Loop, syntax.DoLoop:
			inLoop = true
		case syntax.Switch:
			inSwitch = true
		case syntax.Block:
			for _, child := range s.List {
				walk(child, inLoop, inSwitch)
			}
		}
		if s.Kind == syntax.Return || s.Kind == syntax.Continue && !inLoop || s.Kind == syntax.Break && !inLoop && !inSwitch {
			jumps = append(jumps, s)
		}
		walk(s.Body, inLoop, inSwitch)
		walk(s.Else, inLoop, inSwitch)
	}
	walk(s, false, false)
	return jumps
}
