package syntax

import "strings"

// node completes an expression that lowering has made, at the last token read.
func (p *parser) node(e *Expr) *Expr {
	e.First, e.Token = p.last, p.last
	return p.seal(e)
}

func (p *parser) literal(value int64) *Expr {
	return p.node(&Expr{Op: IntLit, Type: IntType, Int: value})
}

func (p *parser) addressOf(x *Expr) *Expr {
	return p.node(&Expr{Op: AddressOf, X: x, Type: PointerTo(x.Type)})
}

func (p *parser) dereference(x *Expr) *Expr {
	return p.node(&Expr{Op: Deref, X: x, Type: pointee(x.Type)})
}

// throughReference returns what x refers to if it is a reference, and else x.
func (p *parser) throughReference(x *Expr) *Expr {
	if x.Type.reference {
		return p.dereference(x)
	}
	return x
}

func (p *parser) variableUse(v *Var) *Expr {
	return p.throughReference(p.node(&Expr{Op: VarRef, Name: v.Name, Var: v, Type: v.Type}))
}

// lower gives an operator of the source its meaning in CUDA.
func (p *parser) lower(e *Expr) *Expr {
	switch e.Op {
	case Neg, Not, Complement, Deref, Step, Binary, Assign, Index:
		if called := p.overloadedOperator(e); called != nil && p.tokens[e.Token].Is("->") {
			return p.dereference(called)
		} else if called != nil {
			return called
		}
	default:
		return e
	}
	switch e.Op {
	case Assign:
		e.Y = p.converted(e.Y, e.Type)
	case Index:
		e.Y = p.converted(e.Y, LongType)
	case Binary:
		if e.X.Type.Kind == Struct || e.Y.Type.Kind == Struct {
			e.X, e.Y = p.converted(e.X, FloatType), p.converted(e.Y, FloatType)
			e.Type = binaryResult(e.Binary, e.X.Type, e.Y.Type)
		}
	}
	return e
}

// cudaPrimary reads an expression that begins with a word, or a lambda.
func (p *parser) cudaPrimary() *Expr {
	switch class, _ := p.classify(p.tok); {
	case p.tok.Is("["):
		return p.lambda()
	case p.accept("this"):
		return p.addressOf(p.object())
	case p.accept("static_cast") || p.accept("reinterpret_cast") || p.accept("const_cast"):
		p.expect("<")
		t := p.typeName()
		p.closeAngle()
		defer p.setInAngles(false)()
		return p.castTo(t, p.parenthesized())
	case class != noWord:
		return p.constructed(p.specifiers().typ)
	}
	meaning, name := p.qualifiedName()
	switch {
	case meaning.typedef != nil:
		return p.constructed(meaning.typedef)
	case meaning.overloads != nil && (p.tok.Is("(") || p.tok.Is("<")), meaning == symbol{} && p.beginsArguments(name):
		return p.callFunction(meaning.overloads, name)
	}
	return p.valueOf(meaning, name)
}

// beginsArguments reports whether an undeclared name is being called, perhaps
// with a type as its template argument.
func (p *parser) beginsArguments(name string) bool {
	return p.tok.Is("(") || p.tok.Is("<") && workItemFunctions[name] == "" && p.beginsTypeOperand(p.ahead())
}

func (p *parser) valueOf(meaning symbol, name string) *Expr {
	if meaning == (symbol{}) {
		if e := p.builtinVariable(name); e != nil {
			return e
		}
		meaning.constant = cudaConstant(name)
	}
	switch {
	case meaning.variable != nil:
		return p.variableUse(meaning.variable)
	case meaning.field:
		return p.throughReference(p.field(p.after(Member, p.object()), name))
	case meaning.constant != nil:
		c := meaning.constant
		return p.node(&Expr{Op: c.Op, Name: name, Type: c.Type, Int: c.Int, Float: c.Float})
	}
	if p.function != nil {
		p.note("line %d: %.40s is not declared, and counts as data", p.tok.Line, name)
	}
	return p.node(&Expr{Op: Undeclared, Name: name, Type: UnknownType})
}

// cudaMember reads what follows "." or "->".
func (p *parser) cudaMember(x *Expr) *Expr {
	e := p.after(Member, x)
	p.accept("template")
	name := p.name()
	var meaning symbol
	if x.Type.Kind == Struct {
		meaning = x.Type.Structure.class.scope.member(name)
	}
	switch {
	case meaning.overloads != nil || x.Type.Kind == Unknown && p.tok.Is("("):
		var explicit []symbol
		if p.tok.Is("<") {
			explicit = p.templateArguments()
		}
		p.expect("(")
		return p.callMethod(x, name, explicit)
	case meaning.variable != nil || meaning.constant != nil:
		return p.valueOf(meaning, name)
	case x.Op == Compose && x.Name != "" && len(name) == 1 && strings.Contains("xyz", name): // threadIdx.x
		return x.Args[name[0]-'x']
	}
	return p.throughReference(p.field(e, name))
}
