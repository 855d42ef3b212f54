package syntax

import (
	"slices"

	"github.com/tunedb/tunedb/internal/clc/cpp"
)

// A declarator is a name, which may be absent, with its whole type.
type declarator struct {
	attributes
	name   string
	token  int
	typ    *Type
	params Span // the parentheses, for a function

	// In CUDA:
	home      *scope // that qualifies the name, as in Vector::length
	defaults  []int  // for each parameter, where its default value begins, or 0
	arguments int    // where the "<" of an explicit specialization stands, or 0
}

func (p *parser) declarator(base *Type) declarator {
	var d declarator
	d.typ = base
	for _, derive := range p.derivations(&d) {
		d.typ = derive(d.typ)
	}
	depth := 0
	for t := d.typ; t != nil; t = t.Elem {
		if depth++; depth > maxNesting {
			cpp.Fail(p.tok.Pos, "a type nests more than %d deep", maxNesting)
		}
	}
	return d
}

// derivations reads a declarator, and returns the steps from its base type to
// its whole type.
func (p *parser) derivations(d *declarator) (steps []func(*Type) *Type) {
	p.enter()
	defer p.leave()
	for p.beginsPointer(p.tok) {
		var q qualifiers
		derive := referenceTo
		if p.next().Is("*") {
			derive = PointerTo
		}
		p.qualifiers(&q, &d.attributes)
		steps = append(steps, func(t *Type) *Type { return derive(t).with(q) })
	}
	var inner []func(*Type) *Type
	if p.tok.Kind == cpp.Ident {
		if class, _ := p.classify(p.tok); class == noWord && p.cuda {
			steps = append(steps, p.declaredName(d)...)
		} else if class == noWord {
			d.token, d.name = p.at, p.tok.Text
			p.next()
		}
	} else if next := p.peek(); p.tok.Is("(") && (p.beginsPointer(next) || next.Is("(") || next.Kind == cpp.Ident && !p.beginsType(p.ahead())) {
		p.next()
		inner = p.derivations(d)
		p.expect(")")
	}
	prefixes := len(steps)
	for p.tok.Is("[") || p.tok.Is("(") && (!p.cuda || p.beginsParameters()) {
		steps = append(steps, p.suffix(d))
	}
	slices.Reverse(steps[prefixes:])
	p.attributes(&d.attributes)
	return append(steps, inner...)
}

func (p *parser) beginsPointer(t cpp.Token) bool {
	return t.Is("*") || p.cuda && (t.Is("&") || t.Is("&&"))
}

func (p *parser) suffix(d *declarator) func(*Type) *Type {
	first := p.at
	if p.accept("[") {
		p.qualifiers(&qualifiers{}, &attributes{})
		var n int64
		if !p.tok.Is("]") {
			n = p.constant()
		}
		p.expect("]")
		return func(t *Type) *Type { return arrayOf(t, n) }
	}
	p.expect("(")
	var params []*Var
	if p.tok.Is("void") && p.peek().Is(")") {
		p.next()
	}
	for more := !p.tok.Is(")"); more && !p.accept("..."); more = p.accept(",") {
		param := p.declarator(p.specifiers().typ)
		params = append(params, &Var{Name: param.name, Type: parameterType(param.typ), Token: param.token, Slot: len(params)})
		if p.cuda {
			d.defaults = append(d.defaults, p.skipDefault())
		}
	}
	p.expect(")")
	d.params = Span{first, p.last}
	return func(t *Type) *Type { return &Type{Kind: Func, Elem: t, Params: params} }
}

func parameterType(t *Type) *Type {
	if t.Kind == Array {
		return t.decayed()
	}
	return t
}

// declaration reads variables, typedefs, prototypes, or a function with its body.
func (p *parser) declaration() *Stmt {
	if p.cuda {
		return p.cudaDeclaration()
	}
	s := &Stmt{Kind: Declare, Span: Span{First: p.at}}
	if p.accept("_Static_assert") {
		p.skipParentheses()
	}
	spec := p.specifiers()
	for more := !p.tok.Is(";"); more; more = p.accept(",") {
		d := p.declarator(spec.typ)
		switch {
		case d.name == "":
			p.unexpected("a name")
		case spec.typedef:
			p.typedef(d, spec)
		case d.typ.Kind == Func:
			f := p.declareFunction(d, spec)
			if p.function == nil && (p.tok.Is("{") || p.beginsType(p.at)) {
				p.define(f, d, s.First)
				return s
			}
		default:
			s.Vars = append(s.Vars, p.variable(d))
		}
	}
	p.expect(";")
	s.Last = p.last
	return s
}

func (p *parser) typedef(d declarator, spec specifiers) {
	if n := max(d.vector, spec.vector); n > 0 && (d.typ.Kind == Int || d.typ.Kind == Float) {
		d.typ = VectorOf(d.typ, n)
	}
	if r := d.typ.Structure; r != nil && (r.Name == "struct" || r.Name == "union") {
		r.Name += " " + d.name
	}
	p.declare(d.name, symbol{typedef: d.typ})
}

func (p *parser) newVariable(d declarator) *Var {
	v := &Var{Name: d.name, Type: d.typ, Token: d.token, Global: p.function == nil}
	count := &p.globals
	if !v.Global {
		count = &p.function.Slots
	}
	v.Slot = *count
	*count++
	p.declare(d.name, symbol{variable: v})
	return v
}

func (p *parser) variable(d declarator) *Var {
	v := p.newVariable(d)
	if p.accept("=") {
		v.initialize(p.initializer(v.Type))
	}
	return v
}

// initialize sets the first value, from which an array may take its length.
func (v *Var) initialize(value *Expr) {
	if v.Init = value; v.Type.Kind == Array && v.Type.Len == 0 && value.Type.Kind == Array {
		v.Type = arrayOf(v.Type.Elem, value.Type.Len)
	}
}

// declareFunction returns the function that d declares, perhaps not for the first time.
func (p *parser) declareFunction(d declarator, spec specifiers) *Function {
	var f *Function
	known := p.file.find(d.name).function.overloads()
	for _, g := range known {
		if slices.EqualFunc(g.Params, d.typ.Params, func(a, b *Var) bool { return sameType(a.Type, b.Type) }) ||
			len(known) == 1 && g.Body == nil && len(g.Params) == 0 {
			f = g
		}
	}
	if f == nil {
		if len(known) == maxOverloads {
			cpp.Fail(p.tok.Pos, "%.40s has more than %d overloads", d.name, maxOverloads)
		}
		f = &Function{Name: d.name, Result: d.typ.Elem, Params: d.typ.Params}
		if len(known) > 0 {
			all := append(slices.Clip(known), f)
			for _, g := range all {
				g.Overloads = all
			}
		}
		p.file.declare(d.name, symbol{function: f})
	}
	if d.params != (Span{}) {
		f.ParamLists = append(f.ParamLists, d.params)
	}
	f.Kernel = f.Kernel || spec.kernel
	for _, size := range [][3]int{spec.requiredSize, d.requiredSize} {
		if size != [3]int{} {
			f.RequiredSize = size
		}
	}
	return f
}

func (f *Function) overloads() []*Function {
	switch {
	case f == nil:
		return nil
	case f.Overloads == nil:
		return []*Function{f}
	}
	return f.Overloads
}

func sameType(a, b *Type) bool {
	if a.Indirect() && b.Indirect() {
		return a.Elem.Space == b.Elem.Space && sameType(a.Elem, b.Elem)
	}
	return a.Kind == b.Kind && a.Name == b.Name && a.Structure == b.Structure
}

func (p *parser) define(f *Function, d declarator, first int) {
	if f.Last != 0 {
		cpp.Fail(p.tok.Pos, "%.40s is defined twice", f.Name)
	}
	f.Span, f.Params, f.Slots = Span{first, p.at}, d.typ.Params, len(d.typ.Params)
	p.program.Functions = append(p.program.Functions, f)
	p.function = f
	p.openScope()
	for _, param := range f.Params {
		p.declare(param.Name, symbol{variable: param})
	}
	for !p.tok.Is("{") { // the old style: int f(a, b) float a, b; { ... }
		base := p.specifiers().typ
		for more := true; more; more = p.accept(",") {
			old := p.declarator(base)
			if v := p.scope.find(old.name).variable; v != nil && !v.Global {
				v.Type = parameterType(old.typ)
			}
		}
		p.expect(";")
	}
	f.Body = p.block()
	f.Last = p.last
	p.closeScope()
	p.function = nil
}
