package syntax

import (
	"cmp"
	"slices"

	"github.com/tunedb/tunedb/internal/clc/cpp"
)

// constructorName is the name under which a class holds its constructors.
const constructorName = "(constructor)"

// A functionSource is what is kept of a function until its body is wanted.
type functionSource struct {
	scope    *scope
	body     int    // where it begins, with a constructor's initializers; 0 if there is none
	params   []*Var // without the object
	defaults []int  // see [declarator]
	owner    *Type  // of a method that is not static, or of a constructor
	object   *Var   // the object's address, or in a constructor the object
	onHost   bool   // it has no qualifier for the device, which some compilers assume
	absent   bool   // it is deleted or left to the compiler
	wanted   bool
	parsed   bool
}

// overloads are the functions of one name in one scope.
type overloads struct {
	functions []*Function
	templates []*template
}

func (s *scope) overloadsOf(name string) *overloads {
	if s.names[name].overloads == nil {
		s.declare(name, symbol{overloads: &overloads{}})
	}
	return s.names[name].overloads
}

func (f *Function) isConstructor() bool { return f.Name == constructorName }

// cudaFunction reads what follows a function's parameters, and steps over its body.
func (p *parser) cudaFunction(d declarator) *Function {
	src := &functionSource{scope: p.scope, params: d.typ.Params, defaults: make([]int, len(d.typ.Params)), onHost: d.storage&(isKernel|isDevice|isConstexpr) == 0}
	copy(src.defaults, d.defaults)
	f := &Function{
		Span: Span{d.params.First, d.params.Last}, Name: cmp.Or(d.name, constructorName), Result: d.typ.Elem, Params: d.typ.Params,
		Kernel: d.storage&isKernel != 0, MaxItems: d.maxItems, source: src,
	}
	declaredIn := p.scope
	if declaredIn.binds {
		declaredIn = declaredIn.outer
	}
	switch {
	case f.isConstructor() && f.Result.Kind != Struct:
		p.unexpected("a name")
	case f.isConstructor():
		f.Result = f.Result.decayed()
		src.owner, src.scope = f.Result, p.insideOf(f.Result.Structure.class.scope)
	case declaredIn.class != nil && d.storage&(isStatic|isFriend) == 0:
		src.owner = declaredIn.class.typ
	}
	for _, param := range f.Params {
		if f.Kernel && param.Type.Kind == Pointer {
			buffer := *param.Type
			buffer.Elem, param.Type = buffer.Elem.with(qualifiers{space: Global}), &buffer
		}
	}
	p.functionTail(f)
	if p.tok.Is("{") || p.tok.Is(":") {
		src.body = p.at
		p.skipBody()
		f.Last = p.last
	}
	return f
}

// functionTail reads the qualifiers and the result's type after the parameters.
func (p *parser) functionTail(f *Function) {
	for {
		switch p.qualifiers(&qualifiers{}, &attributes{}); {
		case p.accept("noexcept") || p.accept("throw"):
			if p.tok.Is("(") {
				p.skipGroup()
			}
		case p.accept("override") || p.accept("final") || p.accept("&") || p.accept("&&"):
		case p.accept("->"):
			p.openScope()
			for _, param := range f.Params {
				p.declare(param.Name, symbol{variable: param})
			}
			f.Result = p.typeName()
			p.closeScope()
		case p.accept("="): // default, delete or 0
			p.next()
			f.source.absent = true
		default:
			return
		}
	}
}

func (p *parser) skipBody() {
	for more := p.accept(":"); more; more = p.accept(",") {
		for !p.tok.Is("(") && !p.tok.Is("{") {
			p.skipGroup()
		}
		p.skipGroup()
	}
	p.skipGroup()
}

// skipDefault steps over a default value, and returns where it begins, or 0.
func (p *parser) skipDefault() (at int) {
	if !p.accept("=") {
		return 0
	}
	for at = p.at; !p.tok.Is(",") && !p.tok.Is(")") && !p.tok.Is(";"); {
		if p.tok.Is("<") && p.tokens[p.last].Kind == cpp.Ident {
			_ = p.try(func() { p.skipAngles() }) // else it is a comparison
			if !p.tok.Is("<") {
				continue
			}
		}
		p.skipGroup()
	}
	return at
}

// addFunction declares a function, or completes its prototype.
func (p *parser) addFunction(f *Function, d declarator, in *scope) {
	switch {
	case f.isConstructor():
		in = f.Result.Structure.class.scope
	case d.home != nil:
		in = d.home
	case d.storage&isFriend != 0:
		in = in.outer
	}
	if known := in.names[f.Name].overloads; known != nil {
		for _, g := range known.functions {
			if g.source.body == 0 && slices.EqualFunc(g.source.params, f.source.params, func(a, b *Var) bool { return alike(a.Type, b.Type) }) {
				g.Span, g.Params, g.MaxItems = f.Span, f.Params, max(g.MaxItems, f.MaxItems)
				g.source.scope, g.source.body, g.source.params = f.source.scope, f.source.body, f.source.params
				return
			}
		}
	}
	if f.source.absent || in == nil {
		return
	}
	set := in.overloadsOf(f.Name)
	if len(set.functions) == maxOverloads {
		cpp.Fail(p.tok.Pos, "%.40s has more than %d overloads", f.Name, maxOverloads)
	}
	if set.functions = append(set.functions, f); f.Kernel {
		p.program.Functions = append(p.program.Functions, f)
	}
}

// want has a function's body parsed: at once if it decides the result's type,
// and else later, so that a long chain of calls does not nest.
func (p *parser) want(f *Function) {
	if hasAuto(f.Result) {
		p.parseBody(f)
	} else if !f.source.wanted {
		f.source.wanted, p.wanted = true, append(p.wanted, f)
	}
}

func (p *parser) parseBody(f *Function) {
	src := f.source
	if src.parsed || src.body == 0 && !f.isConstructor() {
		return
	}
	src.parsed = true
	if f.Broken = p.try(func() { p.from(src.body, &scope{outer: src.scope}).body(f) }); f.Broken != nil && !f.Kernel {
		p.note("function %.40s was not followed: %v", f.Name, f.Broken)
	}
	if !f.Kernel && f.Body != nil {
		p.program.Functions = append(p.program.Functions, f)
	}
}

func (p *parser) body(f *Function) {
	src := f.source
	if p.function, p.swtch, f.Params = f, nil, src.params; src.owner != nil && !f.isConstructor() {
		src.object = &Var{Name: "this", Type: referenceTo(src.owner), Token: p.at}
		f.Params = append([]*Var{src.object}, src.params...)
	}
	for f.Slots = 0; f.Slots < len(f.Params); f.Slots++ {
		param := f.Params[f.Slots]
		param.Slot = f.Slots
		p.declare(param.Name, symbol{variable: param})
	}
	if f.isConstructor() {
		f.Body = p.constructorBody(f)
	} else {
		f.Body = p.block()
	}
	if findGlobalIDs(f); hasAuto(f.Result) {
		f.Result = VoidType
	}
}

// returned reads the operand of "return", which may be absent.
func (p *parser) returned() *Expr {
	f := p.function
	switch {
	case f.isConstructor():
		return p.object()
	case p.tok.Is(";"):
		return nil
	case p.tok.Is("{"):
		return p.constructed(f.Result)
	}
	value := p.expression()
	if hasAuto(f.Result) {
		f.Result = deduceAuto(f.Result, value.Type)
	}
	return p.converted(value, f.Result)
}

// statementOrNote reads a statement. One that cannot be parsed becomes a use of
// something undeclared, which analysis passes over and never vouches for.
func (p *parser) statementOrNote() (s *Stmt) {
	first, swtch := p.at, p.swtch
	cases := 0
	if swtch != nil {
		cases = len(swtch.List)
	}
	err := p.try(func() { s = p.statement() })
	if err == nil {
		return s
	}
	if p.tok.Kind == cpp.EOF {
		p.unexpected(`"}"`)
	}
	if swtch != nil {
		swtch.List = swtch.List[:cases]
	}
	p.note("a statement was not followed: %v", err)
	p.skipConstruct()
	return &Stmt{Kind: Eval, Span: Span{first, p.last}, X: p.node(&Expr{Op: Undeclared, Name: "(statement)", Type: UnknownType})}
}

// constantIf reads "if constexpr", whose other branch need not make sense.
func (p *parser) constantIf(s *Stmt) {
	condition := p.parenthesized()
	value, known := p.constantValue(condition)
	branch := func(taken bool) *Stmt {
		if taken || !known {
			return p.statement()
		}
		if p.tok.Is("{") {
			p.skipGroup()
		} else if p.try(func() { p.statement() }) != nil {
			p.skipConstruct()
		}
		return &Stmt{Span: Span{p.last, p.last}}
	}
	if s.Kind, s.X, s.Body = If, condition, branch(value != 0); p.accept("else") {
		s.Else = branch(value == 0)
	}
}
