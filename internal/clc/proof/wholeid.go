package proof

import (
	"slices"

	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/internal/clc/syntax"
)

// A part is a value that depends on the work-group size, and from which a kernel
// may build one that does not. The zero part is any other value.
type part struct {
	kind partKind
	dim  dimension
}

// A dimension is a number, or a parameter that never changes.
type dimension struct {
	number int64
	param  *syntax.Var
}

type partKind uint8

const (
	groupID partKind = iota + 1
	localSize
	localID
	groupCount
	groupStart // groupID * localSize
)

var partOfCall = map[string]partKind{
	"get_group_id": groupID, "get_local_size": localSize, "get_enqueued_local_size": localSize,
	"get_local_id": localID, "get_num_groups": groupCount,
}

// minIDBytes is the narrowest integer that holds every id.
const minIDBytes = 4

func holdsID(t *syntax.Type) bool {
	return t.Kind == syntax.Int && t.Size() >= minIDBytes && !t.Volatile
}

// An idFinder finds where one function uses parts only to build the global id,
// group * size + local, or the global size, groups * size.
type idFinder struct {
	// definitions holds the value of each local variable that is given one in a
	// single place, and nil for those that may change.
	definitions map[*syntax.Var]*syntax.Expr
	params      []*syntax.Var
	parts       map[*syntax.Expr]part
	accounted   map[int]bool // tokens that stand for a part, and whose use is harmless
	first       int          // the token of the first whole value, or zero
	regroups    bool         // the parts of a sum may lie apart, as in offset + start + id
}

// wholeIDs returns the tokens of the calls whose results f uses only in whole
// values, and notes any other use of a variable that holds such a result.
func (e *examiner) wholeIDs(f *syntax.Function) map[int]bool {
	asks := false
	for _, t := range e.Tokens[f.First:f.Last] {
		if t.Varies() { // it may be a dimension or a type
			return nil
		}
		asks = asks || t.Kind == cpp.Ident && partOfCall[t.Text] != 0
	}
	if !asks {
		return nil
	}
	finder := &idFinder{definitions: definitionsIn(f), params: f.Params, parts: map[*syntax.Expr]part{}, accounted: map[int]bool{}, regroups: true}
	holders := finder.accountForVariables(f)
	syntax.Visitor{Expr: func(x *syntax.Expr) {
		// The parser may pick the wrong overload, and take a float for an integer.
		finder.regroups = finder.regroups && (x.Func == nil || len(x.Func.Overloads) == 0 && !isBuiltinFunction(x.Name))
	}}.WalkStmt(f.Body)
	syntax.Visitor{Expr: finder.accountForWhole}.WalkStmt(f.Body)
	if finder.first > 0 {
		e.note(finder.first, Verdict{Freedom: Free, Uniform: true, Reason: "it uses its group only to work out its global id or size"})
	}
	// Going by the tokens also finds the uses that the tree lacks.
	for i := f.First; i <= f.Last; i++ {
		t, before := e.Tokens[i], e.neighbour(i, -1)
		if call := holders[t.Text]; call != "" && t.Kind == cpp.Ident && !finder.accounted[i] && !before.Is(".") && !before.Is("->") {
			e.note(i, Verdict{Reason: "it uses " + t.Text + ", which comes from " + call})
		}
	}
	return finder.accounted
}

func definitionsIn(f *syntax.Function) map[*syntax.Var]*syntax.Expr {
	definitions := map[*syntax.Var]*syntax.Expr{}
	define := func(v *syntax.Var, value *syntax.Expr) {
		if _, again := definitions[v]; again || v.Global || v.Slot < len(f.Params) || !holdsID(v.Type) {
			value = nil
		}
		definitions[v] = value
	}
	statements := map[*syntax.Expr]bool{}
	syntax.Visitor{
		Stmt: func(s *syntax.Stmt) {
			statements[s.X] = s.Kind == syntax.Eval
			for _, v := range s.Vars {
				if v.Init != nil {
					define(v, v.Init)
				}
			}
		},
		Expr: func(x *syntax.Expr) {
			switch {
			case x.Op == syntax.Statements: // the value of its last statement is used
				syntax.Visitor{Expr: func(inner *syntax.Expr) {
					if inner.Op == syntax.Assign && inner.X.Op == syntax.VarRef {
						definitions[inner.X.Var] = nil
					}
				}}.WalkStmt(x.Body)
			case x.Op != syntax.Assign && x.Op != syntax.Step && x.Op != syntax.AddressOf || x.X.Op != syntax.VarRef:
			case x.Op == syntax.Assign && x.Binary == 0 && statements[x]:
				define(x.X.Var, x.Y)
			default:
				define(x.X.Var, nil)
			}
		},
	}.WalkStmt(f.Body)
	return definitions
}

// accountForVariables accounts for the definitions of the variables that hold a
// part, and returns the call that each comes from, by the variable's name.
func (f *idFinder) accountForVariables(function *syntax.Function) map[string]string {
	holders := map[string]string{}
	holds := func(v *syntax.Var) bool { return f.partOf(f.definitions[v]).kind != 0 }
	declare := func(variables []*syntax.Var) {
		for _, v := range variables {
			if f.accounted[v.Token] = true; holds(v) {
				holders[v.Name] = f.origin(f.definitions[v])
				f.account(f.definitions[v])
			}
		}
	}
	declare(function.Params)
	syntax.Visitor{
		Stmt: func(s *syntax.Stmt) { declare(s.Vars) },
		Expr: func(x *syntax.Expr) {
			if x.Op == syntax.VarRef && !holds(x.Var) {
				f.accounted[x.Token] = true // another variable of the same name
			} else if x.Op == syntax.Assign && x.X.Op == syntax.VarRef {
				f.accounted[x.X.Token] = true
			}
		},
	}.WalkStmt(function.Body)
	return holders
}

// origin returns the name of a call that a part comes from.
func (f *idFinder) origin(x *syntax.Expr) string {
	for x.Op != syntax.Call {
		if x.Op == syntax.VarRef {
			x = f.definitions[x.Var]
		} else {
			x = x.X
		}
	}
	return x.Name
}

func (f *idFinder) account(x *syntax.Expr) {
	syntax.Visitor{Expr: func(inner *syntax.Expr) { f.accounted[inner.Token] = true }}.WalkExpr(x)
}

func (f *idFinder) partOf(x *syntax.Expr) part {
	p, known := f.parts[x]
	if known || x == nil || !holdsID(x.Type) {
		return p
	}
	f.parts[x] = part{} // a variable may be defined by itself
	switch {
	case x.Op == syntax.Call && x.Func == nil && len(x.Args) == 1 && partOfCall[x.Name] != 0:
		if dim, ok := f.dimensionOf(x.Args[0]); ok {
			p = part{partOfCall[x.Name], dim}
		}
	case x.Op == syntax.Cast:
		p = f.partOf(x.X)
	case x.Op == syntax.VarRef:
		p = f.partOf(f.definitions[x.Var])
	case f.isProduct(x, groupID):
		p = part{groupStart, f.partOf(x.X).dim}
	}
	f.parts[x] = p
	return p
}

func (f *idFinder) dimensionOf(x *syntax.Expr) (dim dimension, ok bool) {
	if x.Op == syntax.VarRef {
		value, defined := f.definitions[x.Var]
		if value == nil {
			return dimension{param: x.Var}, !defined && slices.Contains(f.params, x.Var)
		}
		x = value
	}
	// Only a plain number is the same on every device. A constant has a name, and
	// sizeof, unlike parentheses, has tokens on one side only.
	return dimension{number: x.Int}, x.Op == syntax.IntLit && x.Name == "" && x.Token-x.First == x.Last-x.Token && x.Int >= 0 && x.Int < 3
}

// isProduct reports whether x multiplies a part of that kind by the local size of the same dimension.
func (f *idFinder) isProduct(x *syntax.Expr, kind partKind) bool {
	if x.Op != syntax.Binary || x.Binary != cpp.Mul {
		return false
	}
	a, b := f.partOf(x.X), f.partOf(x.Y)
	return a.dim == b.dim && (a.kind == kind && b.kind == localSize || a.kind == localSize && b.kind == kind)
}

// accountForWhole accounts for the parts that add up, in x, to a whole value.
func (f *idFinder) accountForWhole(x *syntax.Expr) {
	whole := func(parts ...*syntax.Expr) {
		for _, p := range parts {
			f.account(p)
		}
		if f.first == 0 {
			f.first = x.Token
		}
	}
	if f.isProduct(x, groupCount) {
		whole(x)
	}
	if x.Op != syntax.Binary || x.Binary != cpp.Add {
		return
	}
	terms := []*syntax.Expr{x.X, x.Y}
	if f.regroups {
		terms = termsOf(x, x.Type, nil)
	}
	for _, start := range terms {
		for _, id := range terms {
			if p := f.partOf(start); p.kind == groupStart && f.partOf(id) == (part{localID, p.dim}) &&
				!f.accounted[start.Token] && !f.accounted[id.Token] {
				whole(start, id)
			}
		}
	}
}

// maxTerms bounds the search for two parts in one sum.
const maxTerms = 16

// termsOf appends what is added up in x. Sums may be regrouped only within
// pointers, or within integers of one type, which wrap alike in any order.
func termsOf(x *syntax.Expr, sum *syntax.Type, terms []*syntax.Expr) []*syntax.Expr {
	alike := sum.Kind == syntax.Pointer && x.Type.Kind == syntax.Pointer || holdsID(sum) && x.Type.Name == sum.Name
	if x.Op != syntax.Binary || x.Binary != cpp.Add && x.Binary != cpp.Sub || !alike || len(terms) >= maxTerms {
		return append(terms, x)
	}
	// The right operand is taken first, so that a long sum ends the search early.
	if x.Binary == cpp.Add {
		terms = termsOf(x.Y, sum, terms)
	} else {
		terms = append(terms, nil) // what is subtracted is no part of a whole
	}
	return termsOf(x.X, sum, terms)
}
