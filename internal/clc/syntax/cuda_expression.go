package syntax

import (
	"strings"

	"github.com/tunedb/tunedb/internal/clc/cpp"
)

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
		return p.withGlobalIDs(e)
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
		meaning = x.Type.Record.class.scope.member(name)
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

// withGlobalIDs spells blockDim * gridDim and blockIdx * blockDim + threadIdx as
// OpenCL C does, where they are the same for every size of block.
func (p *parser) withGlobalIDs(e *Expr) *Expr {
	replace := func(name string, axis int64) *Expr {
		call := p.workItem(name, axis)
		call.Type = e.Type
		return call
	}
	if e.Type.Kind != Int {
		return e
	}
	if axis, ok := productOf(e, "get_num_groups"); ok {
		return replace("get_global_size", axis)
	}
	if e.Binary != cpp.Add {
		return e
	}
	if axis, ok := globalID(e.X, e.Y); ok {
		return replace("get_global_id", axis)
	}
	if left := e.X; left.Op == Binary && left.Binary == cpp.Add { // as in first + blockIdx.x * blockDim.x + threadIdx.x
		if axis, ok := globalID(left.Y, e.Y); ok {
			e.X, e.Y = left.X, replace("get_global_id", axis)
		}
	}
	return e
}

// globalID reports whether a + b is a global id.
func globalID(a, b *Expr) (axis int64, ok bool) {
	for _, pair := range [][2]*Expr{{a, b}, {b, a}} {
		if axis, ok = productOf(pair[0], "get_group_id"); ok && isWorkItem(pair[1], "get_local_id", axis) {
			return axis, true
		}
	}
	return 0, false
}

// productOf reports whether e is blockDim times the named function, along one axis.
func productOf(e *Expr, name string) (axis int64, ok bool) {
	if e = withoutWidening(e); e.Op != Binary || e.Binary != cpp.Mul {
		return 0, false
	}
	for axis := range int64(3) {
		if isWorkItem(e.X, name, axis) && isWorkItem(e.Y, "get_local_size", axis) || isWorkItem(e.Y, name, axis) && isWorkItem(e.X, "get_local_size", axis) {
			return axis, true
		}
	}
	return 0, false
}

func isWorkItem(e *Expr, name string, axis int64) bool {
	e = withoutWidening(e)
	return e.Op == Call && e.Func == nil && e.Name == name && len(e.Args) == 1 && e.Args[0].Op == IntLit && e.Args[0].Int == axis
}

// withoutWidening looks through casts that keep an id's value.
func withoutWidening(e *Expr) *Expr {
	for e.Op == Cast && e.Type.Kind == Int && e.Type.Size() >= 4 {
		e = e.X
	}
	return e
}
