package syntax

import (
	"slices"

	"github.com/tunedb/tunedb/internal/clc/cpp"
)

// A call is what decides among overloads.
type call struct {
	args     []*Expr
	explicit []symbol // the template arguments; nil if there are no angle brackets
	exact    bool     // a built-in function of the name takes whatever would need converting
}

// How well an argument suits a parameter.
const (
	unsuitable = iota
	convertible
	sameKind
	identical
)

// alike reports whether two types differ in no more than their qualifiers.
func alike(a, b *Type) bool {
	if a.Indirect() && b.Indirect() {
		return alike(a.Elem, b.Elem)
	}
	return a.Kind == b.Kind && a.Name == b.Name && a.Structure == b.Structure
}

func suitability(param, arg *Type) int {
	if param.reference {
		param = param.Elem
	}
	arithmetic := func(t *Type) bool { return t.Kind == Int || t.Kind == Float }
	switch {
	case alike(param, arg):
		return identical
	case param.Kind == arg.Kind && (arithmetic(param) || param.Kind == Struct && slices.Contains(arg.Structure.class.scope.imports, param.Structure.class.scope)):
		return sameKind
	case param.Kind == Unknown, arg.Kind == Unknown, arithmetic(param) && arithmetic(arg), param.Indirect() && (arg.Indirect() || arg.Kind == Int),
		arithmetic(arg) && constructors(param) != nil, arithmetic(param) && conversions(arg) != nil:
		return convertible
	}
	return unsuitable
}

// pickOverload returns the function that suits a call best, or nil. It only
// approximates the rules of C++, so those that suit as well become its Overloads.
func (p *parser) pickOverload(sets []*overloads, c call) *Function {
	// Between equals, C++ prefers a plain function, and then a specialization.
	const general, specialized, plain = 0, 1, 2
	var best []*Function
	highest := 0
	consider := func(f *Function, rank int) {
		if f == nil || f.source.onHost && (c.exact || f.source.body == 0) || len(c.args) > len(f.source.params) || slices.Contains(f.source.defaults[len(c.args):], 0) {
			return
		}
		score := 1
		for i, arg := range c.args {
			suits := suitability(f.source.params[i].Type, arg.Type)
			if suits == unsuitable || c.exact && suits != identical {
				return
			}
			score += suits
		}
		for _, better := range []bool{f.source.body != 0, !f.source.onHost, rank == plain, rank == specialized} {
			if score *= 2; better {
				score++
			}
		}
		if score > highest {
			best, highest = nil, score
		}
		if score == highest && !slices.Contains(best, f) {
			best = append(best, f)
		}
	}
	for _, set := range sets {
		if set == nil {
			continue
		}
		p.spend(len(set.functions))
		for _, f := range set.functions {
			if c.explicit == nil {
				consider(f, plain)
			}
		}
		for _, t := range set.templates {
			if len(t.params) == 0 {
				consider(p.functionFor(t, c), specialized)
			} else {
				consider(p.functionFor(t, c), general)
			}
		}
	}
	if len(best) == 0 {
		return nil
	}
	for _, rival := range best[1:] {
		if p.want(rival); !slices.Contains(best[0].Overloads, rival) {
			best[0].Overloads = append(best[0].Overloads, rival)
		}
	}
	return best[0]
}

// withAssociated adds the functions of that name that were declared beside the arguments' classes.
func withAssociated(set *overloads, name string, args []*Expr) []*overloads {
	sets := []*overloads{set}
	for _, arg := range args {
		if arg.Type.Kind == Struct {
			sets = append(sets, arg.Type.Structure.class.scope.outer.find(name).overloads)
		}
	}
	return sets
}

// callOf returns the call of f. For a method, a nil object is the present one.
func (p *parser) callOf(f *Function, object *Expr, args []*Expr) *Expr {
	src := f.source
	p.want(f)
	e := &Expr{Op: Call, Func: f, Name: f.Name, Type: f.Result.decayed()}
	if src.owner != nil && !f.isConstructor() {
		if object == nil {
			object = p.object()
		}
		e.Args = append(e.Args, p.addressOf(object))
	}
	for i, param := range src.params {
		if i < len(args) {
			e.Args = append(e.Args, p.converted(args[i], param.Type))
		} else {
			e.Args = append(e.Args, p.converted(p.from(src.defaults[i], src.scope).assignment(), param.Type))
		}
	}
	return p.throughReference(p.node(e))
}

// callFunction reads the rest of a call, from the end of the name.
func (p *parser) callFunction(set *overloads, name string) *Expr {
	token := p.last
	var c call
	if p.tok.Is("<") {
		c.explicit = p.templateArguments()
	}
	p.expect("(")
	c.args = p.arguments()
	_, c.exact = cudaBuiltin(name)
	sets := withAssociated(set, name, c.args)
	f := p.pickOverload(sets, c)
	if f == nil && c.exact && slices.ContainsFunc(c.args, func(arg *Expr) bool { return arg.Type.Kind == Struct }) {
		c.exact = false
		f = p.pickOverload(sets, c)
	}
	if f != nil {
		return p.callOf(f, nil, c.args)
	}
	e := p.callBuiltin(name, c.args)
	e.Token = token
	return e
}

// callMethod reads the arguments of a method, from after the parenthesis.
func (p *parser) callMethod(object *Expr, name string, explicit []symbol) *Expr {
	c := call{args: p.arguments(), explicit: explicit}
	if object.Type.Kind != Struct {
		return p.node(&Expr{Op: Call, Name: "." + name, Args: append(c.args, object), Type: UnknownType})
	}
	f := p.pickOverload([]*overloads{object.Type.Structure.class.scope.member(name).overloads}, c)
	if f == nil {
		cpp.Fail(p.tok.Pos, "%.40s has no method %.40q for these arguments", object.Type, name)
	}
	return p.callOf(f, object, c.args)
}

// overloadedOperator returns the call that an operator stands for, or nil.
func (p *parser) overloadedOperator(e *Expr) *Expr {
	operands := []*Expr{e.X}
	if e.Y != nil {
		operands = append(operands, e.Y)
	} else if e.Postfix {
		operands = append(operands, p.literal(0))
	}
	if !slices.ContainsFunc(operands, func(x *Expr) bool { return x.Type.Kind == Struct || x.Type.Kind == Vector }) {
		return nil
	}
	name := "operator" + p.tokens[e.Token].Text
	if e.X.Type.Kind == Struct {
		if f := p.pickOverload([]*overloads{e.X.Type.Structure.class.scope.member(name).overloads}, call{args: operands[1:]}); f != nil {
			return p.callOf(f, e.X, operands[1:])
		}
	}
	sets := withAssociated(p.file.member(name).overloads, name, operands)
	for s := p.scope; s != p.file; s = s.outer {
		if s.class == nil {
			sets = append(sets, s.member(name).overloads)
		}
	}
	if f := p.pickOverload(sets, call{args: operands}); f != nil && f.source.owner == nil {
		return p.callOf(f, nil, operands)
	}
	return nil
}

// conversions returns the conversion operators of a type, or nil.
func conversions(t *Type) *overloads {
	if t.Kind != Struct {
		return nil
	}
	return t.Structure.class.scope.member("operator").overloads
}

// converted returns x as a parameter or a variable of type t takes it.
func (p *parser) converted(x *Expr, t *Type) *Expr {
	p.enter()
	defer p.leave()
	switch {
	case t.reference:
		if suitability(t.Elem, x.Type) != identical && (t.Elem.Kind == Int || t.Elem.Kind == Float) {
			return p.addressOf(p.castTo(t.Elem, x))
		}
		return p.addressOf(p.converted(x, t.Elem))
	case t.Kind == Struct && x.Type.Kind != Struct:
		if made := p.construct(t, []*Expr{x}); made != nil {
			return made
		}
	case t.Kind != Struct && conversions(x.Type) != nil:
		if f := p.pickOverload([]*overloads{conversions(x.Type)}, call{}); f != nil {
			return p.callOf(f, x, nil)
		}
	}
	return x
}

// castTo returns x cast to t in any of the ways that C++ has.
func (p *parser) castTo(t *Type, x *Expr) *Expr {
	if t.reference {
		return p.throughReference(p.node(&Expr{Op: Cast, X: p.addressOf(x), Type: t}))
	}
	if x = p.converted(x, t); t.Kind == Struct {
		return x
	}
	return p.node(&Expr{Op: Cast, X: x, Type: t.decayed()})
}
