package rewrite

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/internal/clc/syntax"
)

// A kernel whose grid changes becomes three functions. "one" is the original
// body for one original work-item. "all" is the body for all copies at once, and
// gives up, before it has stored anything, where their guards disagree. The
// kernel works out the ids, calls "all", and falls back on calling "one" for each.

const inlined = "static inline __attribute__((always_inline))"

func idName(dim int) string   { return prefix + axes[dim] }
func sizeName(dim int) string { return prefix + "size_" + axes[dim] }

// isQuery reports whether a call asks for an id or a size that a new grid changes.
func isQuery(e *syntax.Expr) bool {
	return e.Op == syntax.Call && syntax.FamilyOf(e.Name) == syntax.WorkItem && e.Name != "get_work_dim" && e.Name != "get_global_offset"
}

// findRemapped lists the helpers that hold queries, and returns why the grid cannot change, if it cannot.
func (k *Kernel) findRemapped() (err error) {
	seen := map[*syntax.Function]bool{}
	var visit func(f *syntax.Function)
	visit = func(f *syntax.Function) {
		if seen[f] || f.Body == nil {
			return
		}
		seen[f] = true
		asks := false
		syntax.Visitor{Expr: func(e *syntax.Expr) {
			if e.Func != nil {
				visit(e.Func)
			}
			if isQuery(e) && (len(e.Args) != 1 || e.Func != nil || !k.isPure(e.Args[0])) {
				err = fmt.Errorf("its call of %s cannot be replaced", e.Name)
			}
			asks = asks || isQuery(e) || slices.Contains(k.remapped, e.Func)
		}}.WalkStmt(f.Body)
		if !asks || f == k.entry {
			return
		}
		k.remapped = append(k.remapped, f)
		if _, unusual := k.signatureOf(f); unusual != nil || f.Overloads != nil || f.Kernel {
			err = fmt.Errorf("it asks for ids in %s, which is no plain function", f.Name)
		}
	}
	for _, f := range k.reachable {
		visit(f)
	}
	syntax.Visitor{Stmt: func(s *syntax.Stmt) {
		if slices.ContainsFunc(s.Vars, func(v *syntax.Var) bool { return v.Type.Space != syntax.Private }) {
			err = errors.New("it declares a variable that only a kernel may declare")
		}
	}}.WalkStmt(k.entry.Body)
	return err
}

// isPure reports whether an expression may be evaluated twice.
func (k *Kernel) isPure(e *syntax.Expr) bool {
	s := evaluating(e)
	return !k.effects.statement(s) && len(assigned(s)) == 0
}

func (e *emitter) remappedKernel() {
	e.calls = map[int]*syntax.Expr{}
	for _, f := range append(slices.Clone(e.remapped), e.entry) {
		syntax.Visitor{Expr: func(x *syntax.Expr) {
			if isQuery(x) || slices.Contains(e.remapped, x.Func) {
				e.calls[x.Token] = x
			}
		}}.WalkStmt(f.Body)
	}
	for _, f := range e.remapped {
		e.helper(f)
	}
	e.restorePragmas(e.entry)
	fusion := e.planFusion()
	if fusion == nil || fusion.givesUp || e.rewrite.Tail {
		e.one()
	}
	if fusion != nil {
		fusion.write()
	}
	e.kernelHead()
	e.code("{")
	e.constants()
	e.firstIDs()
	if fusion != nil {
		fusion.callAll()
	}
	if fusion == nil || fusion.givesUp || e.rewrite.Tail {
		e.callOneForEach(fusion != nil)
	}
	e.code("}")
}

func (e *emitter) functionName(part string) string {
	return prefix + strings.TrimPrefix(e.name, prefix) + "_" + part
}

// coarsened returns the dimensions whose factor is above one.
func (e *emitter) coarsened() []int {
	return slices.DeleteFunc([]int{0, 1, 2}, func(dim int) bool { return e.rewrite.factor(dim) == 1 })
}

// placeNames returns the variables that tell a function where in the original grid it runs.
func (e *emitter) placeNames() []string {
	var names []string
	for _, dim := range e.coarsened() {
		names = append(names, idName(dim))
	}
	if e.conditions.PassesGrid(e.rewrite) {
		for dim := range e.conditions.Largest.Dims() {
			names = append(names, sizeName(dim))
		}
	}
	return names
}

// placeParams writes them as parameters, after as many others.
func (e *emitter) placeParams(others int) {
	for i, name := range e.placeNames() {
		e.comma(others + i)
		e.code("size_t %s", name)
	}
}

// placeArgs writes them as arguments, after as many others.
func (e *emitter) placeArgs(others int, id func(dim int) string) {
	dims := e.coarsened()
	for i, name := range e.placeNames() {
		if i < len(dims) {
			name = id(dims[i])
		}
		e.comma(others + i)
		e.code("%s", name)
	}
}

// helper writes a copy of a helper that is told its place in the grid.
func (e *emitter) helper(f *syntax.Function) {
	s, _ := e.signatureOf(f) // findRemapped has checked it
	e.restorePragmas(f)
	e.emit(span(f.First, s.name-1))
	e.code("%s(", e.functionName("calls_"+f.Name))
	if len(f.Params) > 0 {
		e.emit(span(s.list.First+1, s.list.Last-1))
	}
	e.placeParams(len(f.Params))
	e.emit(span(s.list.Last, f.Last))
}

func (e *emitter) one() {
	e.code("%s void %s(", inlined, e.functionName("one"))
	for i, param := range e.entry.Params {
		e.comma(i)
		e.param(i, param.Name, false)
	}
	e.placeParams(len(e.entry.Params))
	e.code(")")
	e.emit(e.entry.Body.Span)
}

// firstIDs declares the original ids of the first copy.
func (e *emitter) firstIDs() {
	for _, dim := range e.coarsened() {
		id, offset := fmt.Sprintf("get_global_id(%d)", dim), ""
		if e.conditions.hasOffset() {
			id, offset = fmt.Sprintf("(%s - get_global_offset(%d))", id, dim), fmt.Sprintf("+ get_global_offset(%d)", dim)
		}
		if factor, stride := e.rewrite.factor(dim), e.rewrite.stride(dim); stride == 1 {
			e.code("const size_t %s = %s * %d %s;", idName(dim), id, factor, offset)
		} else {
			e.code("const size_t %s = %s / %d * %d + %[2]s %% %[3]d %[5]s;", idName(dim), id, stride, factor*stride, offset)
		}
	}
}

// id returns the present copy's original id. Copies count along x first.
func (e *emitter) id(dim int) string {
	if e.rewrite.factor(dim) == 1 {
		return fmt.Sprintf("get_global_id(%d)", dim)
	}
	step := e.copy
	for before := range dim {
		step /= e.rewrite.factor(before)
	}
	if step %= e.rewrite.factor(dim); step == 0 {
		return idName(dim)
	}
	return fmt.Sprintf("(%s + %d)", idName(dim), step*e.rewrite.stride(dim))
}

func (e *emitter) size(dim int) string {
	if dim < e.conditions.Largest.Dims() && e.conditions.PassesGrid(e.rewrite) {
		return sizeName(dim)
	}
	return fmt.Sprintf("((size_t)%d)", max(e.conditions.Largest[dim], 1))
}

// fromOrigin returns an id without the launch's offset.
func (e *emitter) fromOrigin(id string, dim int) string {
	if e.conditions.hasOffset() {
		return fmt.Sprintf("(%s - get_global_offset(%d))", id, dim)
	}
	return id
}

// inside returns the test that a work-item lies in the original grid.
func (e *emitter) inside(id func(dim int) string) string {
	var tests []string
	for dim := range e.conditions.Largest.Dims() {
		tests = append(tests, e.fromOrigin(id(dim), dim)+" < "+e.size(dim))
	}
	return strings.Join(tests, " && ")
}

// callOneForEach runs the copies one after another. As a fallback it stays a loop, to keep the kernel small.
func (e *emitter) callOneForEach(isFallback bool) {
	id := func(dim int) string {
		if e.rewrite.factor(dim) == 1 {
			return e.id(dim)
		}
		return fmt.Sprintf("(%s + %[1]s_step * %d)", idName(dim), e.rewrite.stride(dim))
	}
	for _, dim := range slices.Backward(e.coarsened()) {
		if isFallback {
			e.pragma("unroll 1")
		}
		e.code("for (int %s_step = 0; %[1]s_step < %d; %[1]s_step++) {", idName(dim), e.rewrite.factor(dim))
	}
	if e.rewrite.Tail {
		e.code("if (%s)", e.inside(id))
	}
	e.code("%s(", e.functionName("one"))
	for i, param := range e.entry.Params {
		e.comma(i)
		e.code("%s", param.Name)
	}
	e.placeArgs(len(e.entry.Params), id)
	e.code(");%s", strings.Repeat("}", len(e.coarsened())))
}

// call writes a query or a call of a helper that holds one, and returns its last token.
func (e *emitter) call(x *syntax.Expr) int {
	open := e.next(x.Token, "(")
	end := e.matching(open)
	if !isQuery(x) {
		e.code("%s(", e.functionName("calls_"+x.Name))
		e.emit(span(open+1, end-1))
		e.placeArgs(len(x.Args), e.id)
		e.code(")")
		return end
	}
	if dim, known := literalDimension(x); known {
		e.code("%s", e.answer(x.Name, dim))
		return end
	}
	e.code("(")
	for dim := range axes {
		e.code("(uint)(")
		e.emit(span(open+1, end-1))
		e.code(") == %d ? %s :", dim, e.answer(x.Name, dim))
	}
	e.code("%s(%d))", x.Name, len(axes))
	return end
}

func literalDimension(query *syntax.Expr) (dim int, known bool) {
	arg := query.Args[0]
	return int(arg.Int), arg.Op == syntax.IntLit && arg.Int >= 0 && arg.Int < int64(len(axes))
}

// answer replaces a query. The kernel gives the same results in groups of any
// size, so it is told that the whole original grid is one group.
func (e *emitter) answer(query string, dim int) string {
	switch query {
	case "get_global_id":
		return e.id(dim)
	case "get_local_id":
		return e.fromOrigin(e.id(dim), dim)
	case "get_group_id":
		return "((size_t)0)"
	case "get_num_groups":
		return "((size_t)1)"
	}
	return e.size(dim)
}
