package clc

import (
	"math/bits"

	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/internal/clc/syntax"
)

const (
	// widestBorder is the largest constant that is taken for a lower bound of an id, as in x >= 1.
	widestBorder = 16
	// idPasses bounds how many assignments and calls an id is followed through, against the order of the source.
	idPasses = 4
)

// An idFlow holds, with a bit for each dimension, which global ids the
// variables and functions of a kernel may hold.
type idFlow struct {
	variables map[*syntax.Var]uint8
	results   map[*syntax.Function]uint8
	asked     uint8
	compared  uint8
}

// checksBounds reports whether the kernel compares each global id that it uses
// with an upper bound. It finds a check that is missing, not one that is wrong.
func checksBounds(kernel *syntax.Function) bool {
	flow := idFlow{variables: map[*syntax.Var]uint8{}, results: map[*syntax.Function]uint8{}}
	functions := kernel.Reachable()
	for range idPasses {
		flow.compared = 0
		for _, f := range functions {
			flow.statement(f, f.Body)
		}
	}
	return flow.asked&^flow.compared == 0
}

func (flow *idFlow) statement(f *syntax.Function, body *syntax.Stmt) {
	syntax.Visitor{Stmt: func(s *syntax.Stmt) {
		for _, v := range s.Vars {
			flow.variables[v] |= flow.ids(v.Init)
		}
		if ids := flow.ids(s.X); s.Kind == syntax.Return {
			flow.results[f] |= ids
		}
		flow.ids(s.Post)
	}}.WalkStmt(body)
}

// ids returns the ids that e's value is computed from. What it loads has none.
func (flow *idFlow) ids(e *syntax.Expr) uint8 {
	if e == nil {
		return 0
	}
	compared := flow.compared
	x := flow.ids(e.X)
	if e.Op == syntax.Choice { // a clamp stops no work-item
		flow.compared = compared
	}
	y, z := flow.ids(e.Y), flow.ids(e.Z)
	for i, arg := range e.Args {
		ids := flow.ids(arg)
		if z |= ids; e.Func != nil && i < len(e.Func.Params) {
			flow.variables[e.Func.Params[i]] |= ids
		}
	}
	switch {
	case e.Op == syntax.VarRef:
		return flow.variables[e.Var]
	case e.Op == syntax.Index, e.Op == syntax.Binary && e.X.Type.Indirect():
		return x
	case e.Op == syntax.Assign:
		target := e.X
		for target.X != nil && target.Op != syntax.Index {
			target = target.X
		}
		if target.Var != nil {
			flow.variables[target.Var] |= y
		}
	case e.Op == syntax.Binary && e.Binary >= cpp.Lt && e.Binary <= cpp.Ge:
		flow.compare(x, e.Y)
		flow.compare(y, e.X)
		return 0
	case e.Op == syntax.Call && e.Func != nil:
		return flow.results[e.Func]
	case e.Op == syntax.Call && (e.Name == "get_global_id" || e.Name == "get_group_id") && len(e.Args) == 1:
		axis, _ := e.Args[0].Constant()
		z = 1 << (axis & 3)
		flow.asked |= z
	}
	return x | y | z
}

// compare notes a comparison. One of an index made from several ids bounds none of them.
func (flow *idFlow) compare(ids uint8, bound *syntax.Expr) {
	if limit, constant := bound.Constant(); bits.OnesCount8(ids) == 1 && bound.Type.Kind == syntax.Int && (!constant || limit > widestBorder) {
		flow.compared |= ids
	}
}
