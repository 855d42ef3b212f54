package proof

import (
	"slices"
	"strings"

	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/internal/clc/syntax"
)

// A finding is the verdict on the text of one function, and what it calls.
type finding struct {
	Verdict
	calls []string // functions of the program
}

// An examiner reads one function.
type examiner struct {
	*reading
	found      finding
	variables  map[*syntax.Var]bool // those of the program that were checked
	structures map[*syntax.Structure]bool
}

func (r *reading) examine(f *syntax.Function) *finding {
	if found := r.findings[f]; found != nil {
		return found
	}
	e := &examiner{reading: r, found: finding{Verdict: free}, variables: map[*syntax.Var]bool{}, structures: map[*syntax.Structure]bool{}}
	if f.RequiredSize != [3]int{} {
		e.note(f.First, Verdict{Reason: "it requires a size with reqd_work_group_size"})
	}
	if f.Broken != nil {
		e.found.Verdict = e.found.and(r.notParsed(f.Broken))
	}
	var whole map[int]bool
	if r.exactTypes && f.Broken == nil {
		whole = e.wholeIDs(f)
	}
	e.checkTokens(f, whole)
	for _, param := range f.Params {
		e.checkType(param.Token, param.Type)
	}
	e.visitor().WalkStmt(f.Body)
	r.findings[f] = &e.found
	return &e.found
}

// note adds the verdict on the token at i.
func (e *examiner) note(i int, v Verdict) {
	if v != free {
		e.found.Verdict = e.found.and(e.placed(e.Tokens[i].Pos, v))
	}
}

var (
	usesLocal    = Verdict{Reason: "it uses local memory", UsesLocal: true}
	usesVolatile = Verdict{Freedom: FreeIfNull, Reason: "it has a volatile or atomic variable", Synchronizes: true}
)

// checkTokens checks the keywords and calls of f, except the calls at the indexes in whole.
func (e *examiner) checkTokens(f *syntax.Function, whole map[int]bool) {
	attributes := map[int]bool{}
	// The function's own name is no call. It is the last word before the parameters.
	declared := -1
	for _, list := range f.ParamLists {
		if f.First < list.First && list.First < f.Last && declared < 0 {
			declared = list.First - 1
		}
	}
	for i := f.First; i <= f.Last; i++ {
		switch t := e.Tokens[i]; {
		case t.Kind != cpp.Ident, whole[i], attributes[i], i == declared && t.Text == f.Name:
		case isAttribute(t):
			e.eachAttribute(i, func(name int) {
				attributes[name] = true
				if word := e.Tokens[name].Text; bare(word) == "reqd_work_group_size" {
					e.note(name, Verdict{Reason: "it requires a size with reqd_work_group_size"})
				} else if !isHarmlessAttribute(word) {
					e.note(name, unsure("the effect of the attribute "+word+" is not known"))
				}
			})
		case isLocalSpace(t.Text):
			e.note(i, usesLocal)
		case bare(t.Text) == "volatile":
			e.note(i, usesVolatile)
		case bare(t.Text) == "asm":
			e.note(i, unsure("it has inline assembly"))
		case t.Text == "extern" && i > declared:
			e.note(i, unsure("it declares something that is defined elsewhere"))
		case isKeyword(t.Text), syntax.IsBuiltinType(t.Text):
		case e.neighbour(i, 1).Is("("):
			e.checkCall(i, t.Text)
		}
	}
}

func (e *examiner) checkCall(i int, name string) {
	// A program may overload a built-in function, and then either may be meant.
	v, builtin := ofBuiltin(name)
	e.note(i, v)
	switch {
	case e.byName[name] == nil && !builtin:
		e.note(i, unsure("it calls "+name+", which is not known"))
	case e.byName[name] != nil && strings.HasPrefix(name, "__") && slices.ContainsFunc(e.byName[name], e.mayBeOverload):
		e.note(i, unsure("it calls "+name+", which may be the driver's own"))
	case e.byName[name] != nil:
		e.found.calls = append(e.found.calls, name)
	}
}

// mayBeOverload reports whether f has an attribute, by which it may share its name with a function of the driver's.
func (r *reading) mayBeOverload(f *syntax.Function) bool {
	return f.Body == nil || len(f.ParamLists) > 1 || slices.ContainsFunc(r.Tokens[f.First:f.Body.First], func(t cpp.Token) bool {
		return bare(t.Text) == "overloadable"
	})
}

func (e *examiner) visitor() syntax.Visitor {
	return syntax.Visitor{Expr: e.checkExpr, Stmt: func(s *syntax.Stmt) {
		for _, v := range s.Vars {
			e.checkType(v.Token, v.Type)
		}
	}}
}

func (e *examiner) checkExpr(x *syntax.Expr) {
	if x.Type != syntax.UnknownType { // the parser does not know the result of every built-in function
		e.checkType(x.Token, x.Type)
	}
	switch x.Op {
	case syntax.Undeclared:
		if x.Name == "memory_scope_work_group" || x.Name == "memory_scope_sub_group" {
			e.note(x.Token, Verdict{Reason: "it uses " + x.Name, Synchronizes: true})
		} else if x.Name != "" && !isHarmlessConstant(x.Name) {
			e.note(x.Token, unsure("it uses "+x.Name+", which is not known"))
		}
	case syntax.Call:
		if x.Func == nil {
			break
		}
		for _, f := range append([]*syntax.Function{x.Func}, x.Func.Overloads...) {
			if f.Body == nil && f.Broken == nil {
				e.note(x.Token, unsure("it calls "+x.Name+", which is defined elsewhere"))
			}
		}
	case syntax.Cast:
		if from := x.X.Type; from.Indirect() && from.Elem.Space == syntax.Private && x.Type.Kind == syntax.Int && x.Type.Size() > 1 {
			e.note(x.Token, unsure("it takes a private address as a number"))
		}
	case syntax.VarRef:
		if x.Var.Global && !e.variables[x.Var] {
			e.variables[x.Var] = true
			e.checkGlobal(x.Token, x.Var)
		}
	}
}

func (e *examiner) checkGlobal(i int, v *syntax.Var) {
	// PoCL keeps the ids in such variables, as in _local_id_x.
	if strings.HasPrefix(v.Name, "_") {
		e.note(i, unsure("it uses "+v.Name+", which may be the driver's own"))
	}
	e.visitor().WalkExpr(v.Init)
}

// checkType finds what a typedef or a structure hides from the tokens.
func (e *examiner) checkType(i int, t *syntax.Type) {
	for ; t != nil; t = t.Elem {
		if t.Space == syntax.Local {
			e.note(i, usesLocal)
		}
		if t.Volatile || t.Atomic {
			e.note(i, usesVolatile)
		}
		switch {
		case t.Kind == syntax.Unknown && t != syntax.UnknownType, t.Kind == syntax.Opaque && !hasAnyPrefix(t.Name, "image", "sampler"):
			e.note(i, unsure("it uses the type "+t.Name+", which is not known"))
		case t.Kind == syntax.Func:
			e.note(i, unsure("it has a pointer to a function"))
		case t.Kind == syntax.Struct && !e.structures[t.Structure]:
			e.structures[t.Structure] = true
			for _, field := range t.Structure.Fields {
				e.checkType(i, field.Type)
			}
		}
	}
}
