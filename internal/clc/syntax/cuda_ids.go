package syntax

import "github.com/tunedb/tunedb/internal/clc/cpp"

// An idFinder spells blockIdx * blockDim + threadIdx and gridDim * blockDim as
// the global id and size of OpenCL C, also where their parts were put in variables.
type idFinder struct {
	changed map[*Var]bool // assigned after their declaration, or reachable through an address
}

func findGlobalIDs(f *Function) {
	ids := idFinder{changed: map[*Var]bool{}}
	Visitor{Expr: func(e *Expr) {
		if e.Op == Assign || e.Op == Step || e.Op == AddressOf {
			ids.changed[e.X.Var] = true
		}
	}}.WalkStmt(f.Body)
	Visitor{Expr: func(e *Expr) { ids.replace(e) }}.WalkStmt(f.Body)

	// A variable that only held such a part no longer asks for it. A product may
	// be all that uses its factors, which takes a second pass.
	for range 2 {
		used := map[*Var]bool{}
		Visitor{Expr: func(e *Expr) { used[e.Var] = true }}.WalkStmt(f.Body)
		Visitor{Stmt: func(s *Stmt) {
			for _, v := range s.Vars {
				if v.Init != nil && !used[v] && ids.isPart(v.Init) {
					v.Init = nil
				}
			}
		}}.WalkStmt(f.Body)
	}
}

func (ids idFinder) replace(e *Expr) {
	if e.Op != Binary || e.Type.Kind != Int {
		return
	}
	whole := func(a, b *Expr) *Expr {
		for axis := range int64(3) {
			name := "get_global_size"
			if e.Binary == cpp.Add && (ids.isID(a, b, axis) || ids.isID(b, a, axis)) {
				name = "get_global_id"
			} else if e.Binary != cpp.Mul || !ids.isProduct(a, b, "get_num_groups", axis) {
				continue
			}
			dimension := &Expr{Op: IntLit, Span: e.Span, Token: e.Token, Type: IntType, Int: axis}
			return &Expr{Op: Call, Span: e.Span, Token: e.Token, Type: Common(a.Type, b.Type), Name: name, Args: []*Expr{dimension}}
		}
		return nil
	}
	if call := whole(e.X, e.Y); call != nil {
		*e = *call
	} else if left := e.X; left.Op == Binary && left.Binary == e.Binary { // as in first + blockIdx.x * blockDim.x + threadIdx.x
		if call := whole(left.Y, e.Y); call != nil {
			e.X, e.Y = left.X, call
		}
	}
}

func (ids idFinder) isID(first, thread *Expr, axis int64) bool {
	first = ids.origin(first)
	return first.Op == Binary && first.Binary == cpp.Mul && ids.isProduct(first.X, first.Y, "get_group_id", axis) && ids.is(thread, "get_local_id", axis)
}

// isProduct reports whether one factor is blockDim, and the other the named function.
func (ids idFinder) isProduct(a, b *Expr, name string, axis int64) bool {
	return ids.is(a, name, axis) && ids.is(b, "get_local_size", axis) || ids.is(b, name, axis) && ids.is(a, "get_local_size", axis)
}

func (ids idFinder) is(e *Expr, name string, axis int64) bool {
	e = ids.origin(e)
	return isWorkItem(e) && e.Name == name && e.Args[0].Int == axis
}

func (ids idFinder) isPart(e *Expr) bool {
	e = ids.origin(e)
	return isWorkItem(e) || e.Op == Binary && isWorkItem(ids.origin(e.X)) && isWorkItem(ids.origin(e.Y))
}

func isWorkItem(e *Expr) bool {
	return e.Op == Call && e.Func == nil && FamilyOf(e.Name) == WorkItem && len(e.Args) == 1 && e.Args[0].Op == IntLit
}

// origin looks through the casts and the unchanging variables that keep an id's value.
func (ids idFinder) origin(e *Expr) *Expr {
	for range maxNesting { // a variable may be defined by itself
		switch {
		case e.Type.Kind != Int || e.Type.Size() < 4:
			return e
		case e.Op == Cast:
			e = e.X
		case e.Op == VarRef && e.Var.Init != nil && !ids.changed[e.Var] && !e.Var.Global:
			e = e.Var.Init
		default:
			return e
		}
	}
	return e
}
