package syntax

import "github.com/tunedb/tunedb/internal/clc/cpp"

// A class is what C++ adds to a structure.
type class struct {
	typ      *Type
	scope    *scope
	unnamed  bool
	members  []declarator
	bases    []*Type
	defaults []memberDefault
	implicit *Function // the constructor that only applies the defaults

	// Of an instance of a template:
	template  *template
	arguments []symbol
}

type memberDefault struct {
	name string
	at   int // of the "=" or the brace
}

func newClass(keyword, name string, in *scope) *Type {
	t := &Type{Kind: Struct, Structure: &Structure{Name: keyword + " " + name}}
	c := &class{typ: t, scope: &scope{outer: in}, unnamed: name == ""}
	if t.Structure.class, c.scope.class = c, c; c.unnamed {
		t.Structure.Name = keyword
	}
	c.scope.declare(name, symbol{typedef: t})
	return t
}

// class reads what follows "struct", "class" or "union".
func (p *parser) class(keyword string, a attributes) *Type {
	var name string
	if p.tok.Kind == cpp.Ident {
		name = p.name()
	}
	defines := p.tok.Is("{") || p.tok.Is(":") || p.tok.Is("final")
	t := p.scope.names[name].typedef
	if !defines {
		t = p.scope.find(name).typedef
	}
	if name == "" || t == nil || t.Kind != Struct || defines && t.Structure.byName != nil {
		t = newClass(keyword, name, p.scope)
		p.declare(name, symbol{typedef: t})
	}
	if defines {
		p.classBody(t, keyword, a)
	}
	return t
}

// classBody reads the bases and the members.
func (p *parser) classBody(t *Type, keyword string, a attributes) {
	c := t.Structure.class
	p.accept("final")
	for more := p.accept(":"); more; more = p.accept(",") {
		for p.accept("public") || p.accept("protected") || p.accept("private") || p.accept("virtual") {
			continue
		}
		if base := p.specifiers().typ; base.Kind == Struct && base.Structure.align > 0 {
			c.bases = append(c.bases, base)
			c.addUnnamed(base)
		} else {
			p.unexpected("a known base class")
		}
	}
	p.expect("{")
	t.Structure.byName = map[string]int{}
	inside := p.from(p.at, c.scope)
	inside.function = nil
	inside.declarations()
	p.seek(inside.at)
	p.expect("}")
	p.attributes(&a)
	p.layOut(t.Structure, c.members, a, keyword == "union")
}

// addUnnamed adds a base class or an unnamed structure, whose members are the class's own.
func (c *class) addUnnamed(t *Type) {
	c.members = append(c.members, declarator{typ: t})
	c.scope.importAll(t.Structure.class.scope)
}

func (p *parser) addField(d declarator) {
	inner := d.typ
	for inner.Kind == Array {
		inner = inner.Elem
	}
	if inner.Kind == Struct && inner.Structure.align == 0 {
		cpp.Fail(p.tok.Pos, "member %.40q has an incomplete type", d.name)
	}
	c := p.scope.class
	if c == nil {
		p.unexpected("a member's name")
	}
	if p.accept(":") {
		p.constant()
	}
	if p.tok.Is("=") || p.tok.Is("{") {
		c.defaults = append(c.defaults, memberDefault{d.name, p.at})
		if p.skipDefault() == 0 {
			p.skipGroup()
		}
	}
	c.members = append(c.members, d)
	p.declare(d.name, symbol{field: true})
}

// object returns the object whose method is being parsed.
func (p *parser) object() *Expr {
	if p.function == nil || p.function.source.object == nil {
		cpp.Fail(p.tok.Pos, "a member is used without an object")
	}
	return p.variableUse(p.function.source.object)
}

// constructorBody reads the initializers and the body, and ends it with "return".
func (p *parser) constructorBody(f *Function) *Stmt {
	c, here := f.Result.Structure.class, Span{p.at, p.at}
	f.source.object = p.newVariable(declarator{typ: f.Result, token: p.at})
	body := &Stmt{Kind: Block, Span: here, List: []*Stmt{{Kind: Declare, Span: here, Vars: []*Var{f.source.object}}}}
	set := func(from *parser, target *Expr) {
		var value *Expr
		if from.accept("=") && !from.tok.Is("{") {
			value = from.converted(from.assignment(), target.Type)
		} else {
			value = from.constructed(target.Type)
		}
		body.List = append(body.List, &Stmt{Kind: Eval, Span: here, X: p.node(&Expr{Op: Assign, X: target, Y: value, Type: unqualified(target.Type)})})
	}
	for _, member := range c.defaults {
		set(p.from(member.at, c.scope), p.field(p.after(Member, p.object()), member.name))
	}
	if f.source.body != 0 {
		for more := p.accept(":"); more; more = p.accept(",") {
			if c.scope.member(p.tok.Text).field {
				set(p, p.field(p.after(Member, p.object()), p.name()))
			} else { // a base class, or another constructor
				set(p, p.node(&Expr{Op: Member, X: p.object(), Type: p.specifiers().typ}))
			}
		}
		body.List = append(body.List, p.block())
	}
	body.List = append(body.List, &Stmt{Kind: Return, Span: here, X: p.object()})
	return body
}

// constructors returns those of a type, or nil.
func constructors(t *Type) *overloads {
	if t.Kind != Struct {
		return nil
	}
	return t.Structure.class.scope.names[constructorName].overloads
}

// construct returns the call of a constructor that takes these arguments, or nil.
func (p *parser) construct(t *Type, args []*Expr) *Expr {
	if f := p.pickOverload([]*overloads{constructors(t)}, call{args: args}); f != nil {
		return p.callOf(f, nil, args)
	}
	if c := t.Structure.class; len(args) == 0 && len(c.defaults) > 0 {
		if c.implicit == nil {
			c.implicit = &Function{Name: constructorName, Result: c.typ, source: &functionSource{scope: c.scope, owner: c.typ}}
		}
		return p.callOf(c.implicit, nil, nil)
	}
	return nil
}

// constructed reads the values in parentheses or braces from which an object of type t is made.
func (p *parser) constructed(t *Type) *Expr {
	braces := p.tok.Is("{")
	if aggregate := t.Kind == Array || t.Kind == Vector || t.Kind == Struct && constructors(t) == nil; braces && aggregate && !p.peek().Is("}") {
		return p.initializer(t)
	}
	end := "}"
	if !p.accept("{") {
		p.expect("(")
		end = ")"
	}
	args := p.argumentsUntil(end)
	if t.Kind == Struct && (len(args) != 1 || args[0].Type.Structure != t.Structure) {
		if made := p.construct(t, args); made != nil {
			return made
		}
	}
	switch {
	case len(args) == 1 && t.Kind != Vector:
		return p.castTo(t, args[0])
	case len(args) == 0 || t.Kind == Vector:
		return p.node(&Expr{Op: Compose, Type: unqualified(t), Args: args})
	}
	cpp.Fail(p.tok.Pos, "%.40s has no constructor for these %d arguments", t, len(args))
	return nil
}

// lambda reads a lambda expression. It captures by reference every variable that
// its body names, since a copy would give the same addresses.
func (p *parser) lambda() *Expr {
	p.skipGroup()
	t := newClass("struct", "lambda", p.scope)
	c, inside := t.Structure.class, p.from(p.at, t.Structure.class.scope)
	d := declarator{name: "operator(", attributes: attributes{storage: isDevice}, typ: &Type{Kind: Func, Elem: autoType}}
	if inside.qualifiers(&qualifiers{}, &attributes{}); inside.tok.Is("(") {
		d.typ = inside.suffix(&d)(autoType)
	}
	f := inside.cudaFunction(d)
	if f.source.body == 0 {
		inside.unexpected(`"{"`)
	}
	inside.addFunction(f, d, c.scope)
	p.seek(inside.at)
	closure := &Expr{Op: Compose, Type: t}
	for _, word := range p.tokens[f.source.body:f.Last] {
		meaning := p.scope.find(word.Text)
		if c.scope.names[word.Text] != (symbol{}) || !meaning.field && (meaning.variable == nil || meaning.variable.Global) {
			continue
		}
		captured := p.valueOf(meaning, word.Text)
		if value, ok := p.constantValue(captured); ok {
			c.scope.declare(word.Text, symbol{constant: &Expr{Op: IntLit, Type: captured.Type.decayed(), Int: value}})
			continue
		}
		c.scope.declare(word.Text, symbol{field: true})
		c.members = append(c.members, declarator{name: word.Text, typ: referenceTo(captured.Type)})
		closure.Args = append(closure.Args, p.addressOf(captured))
	}
	t.Structure.byName = map[string]int{}
	p.layOut(t.Structure, c.members, attributes{}, false)
	for _, field := range t.Structure.Fields {
		closure.Offsets = append(closure.Offsets, field.Offset)
	}
	return p.node(closure)
}
