package syntax

import (
	"slices"

	"github.com/tunedb/tunedb/internal/clc/cpp"
)

// storage is a set of the words that say where a function or variable lives.
type storage uint8

const (
	isKernel storage = 1 << iota
	isDevice
	isShared
	isConstant
	isConstexpr
	isStatic
	isFriend
)

var storageWords = map[string]storage{
	"global": isKernel, "device": isDevice, "shared": isShared, "constant": isConstant,
	"constexpr": isConstexpr, "static": isStatic, "friend": isFriend,
}

// autoType stands where a type is still to be deduced.
var autoType = &Type{Kind: Unknown, Name: "auto", size: 4}

func classifyCUDA(text string) word {
	switch text {
	case "static", "extern", "inline", "register", "constexpr", "friend", "typename", "mutable", "explicit", "virtual", "__restrict",
		"__restrict__", "__inline", "__inline__", "__forceinline", "__forceinline__", "__noinline__", "__host__", "__managed__", "__grid_constant__":
		return ignoredWord
	case "const", "volatile", "__volatile__":
		return qualifierWord
	case "__attribute__":
		return attributeWord
	case "signed", "unsigned", "char", "short", "int", "long":
		return arithmeticWord
	case "typedef", "struct", "class", "union", "enum", "auto", "decltype", "__typeof__":
		return otherWord
	}
	return noWord
}

// declarations reads those of a file, a namespace or a class, up to its closing
// brace. One that cannot be parsed is host code as a rule, and is passed over.
func (p *parser) declarations() {
	for p.tok.Kind != cpp.EOF && !p.tok.Is("}") {
		start := p.at
		err := p.try(func() {
			if s := p.cudaDeclaration(); len(s.Vars) > 0 {
				p.program.Globals = append(p.program.Globals, s)
			}
		})
		if err == nil {
			continue
		}
		if p.try(p.skipConstruct) != nil {
			p.spend(0)
			p.seek(len(p.tokens))
		}
		if p.skipped == nil && p.declaresKernel(start, p.at) {
			p.skipped = err
		}
	}
}

func (p *parser) declaresKernel(first, end int) bool {
	for i := first + 2; i < end; i++ {
		if p.tokens[i].Is("global") && p.tokens[i-1].Is("(") && p.tokens[i-2].Is("(") {
			return true
		}
	}
	return false
}

func (p *parser) cudaDeclaration() *Stmt {
	p.enter()
	defer p.leave()
	s := &Stmt{Kind: Declare, Span: Span{p.at, p.at}}
	if p.skipHints(); p.keywordDeclaration() {
		return s
	}
	in := p.scope
	defer func() { p.scope = in }() // a qualified name changes it
	spec := p.specifiers()
	if p.tok.Is(";") && in.class != nil && spec.typ.Kind == Struct && spec.typ.Structure.class.unnamed {
		in.class.addUnnamed(spec.typ)
	}
	for more := !p.tok.Is(";"); more; more = p.accept(",") {
		d := p.declaratorWith(spec)
		switch {
		case d.typ.Kind == Func && !spec.typedef:
			f := p.cudaFunction(d)
			if p.addFunction(f, d, in); f.source.body != 0 {
				return s
			}
		case d.name == "":
			p.unexpected("a name")
		case spec.typedef:
			p.typedef(d, spec)
		case in.class != nil && d.storage&isStatic == 0:
			p.addField(d)
		default:
			s.Vars = append(s.Vars, p.cudaVariable(d))
		}
	}
	p.expect(";")
	s.Last = p.last
	return s
}

// declaratorWith reads a declarator, and gives it the attributes that came before.
func (p *parser) declaratorWith(spec specifiers) declarator {
	d := p.declarator(spec.typ)
	d.storage, d.maxItems, d.aligned = d.storage|spec.storage, max(d.maxItems, spec.maxItems), max(d.aligned, spec.aligned)
	return d
}

// keywordDeclaration reads a declaration that does not begin with a type.
func (p *parser) keywordDeclaration() bool {
	if p.tok.Is("inline") && p.peek().Is("namespace") {
		p.next()
	}
	switch {
	case p.accept(";"):
	case p.tok.Is("static_assert"):
		p.skipConstruct()
	case p.tok.Is("extern") && p.peek().Kind == cpp.String:
		if p.seek(p.ahead() + 1); !p.accept("{") {
			return p.keywordDeclaration()
		}
		p.declarations()
		p.expect("}")
	case p.accept("namespace"):
		p.namespace()
	case p.accept("using"):
		p.using()
	case p.accept("template"):
		p.templateDeclaration()
	case p.scope.class != nil && p.peek().Is(":") && slices.Contains([]string{"public", "protected", "private"}, p.tok.Text):
		p.seek(p.ahead() + 1)
	default:
		return false
	}
	return true
}

func (p *parser) namespace() {
	outer, inline := p.scope, p.tokens[max(p.last-1, 0)].Is("inline")
	if p.peek().Is("=") {
		name := p.name()
		p.next()
		meaning, _ := p.qualifiedName()
		p.declare(name, meaning)
		return
	}
	for more := !inline && !p.tok.Is("{"); more; more = p.accept("::") {
		name := p.name()
		if p.scope.names[name].members == nil {
			p.declare(name, symbol{members: &scope{outer: p.scope}})
			p.namespaces = append(p.namespaces, p.scope.names[name].members)
		}
		p.scope = p.scope.names[name].members
		p.enter()
		defer p.leave()
	}
	if inline {
		p.next()
	}
	p.expect("{")
	p.declarations()
	p.expect("}")
	p.scope = outer
}

func (p *parser) using() {
	switch {
	case p.accept("namespace"):
		if meaning, _ := p.qualifiedName(); meaning.members != nil {
			p.scope.importAll(meaning.members)
		}
	case p.peek().Is("="):
		name := p.name()
		p.next()
		p.declare(name, symbol{typedef: p.typeName()})
	default:
		if meaning, name := p.qualifiedName(); meaning != (symbol{}) {
			p.declare(name, meaning)
		}
	}
	p.expect(";")
}

// enumerationHead reads up to the brace, and returns the scopes that get the enumerators.
func (p *parser) enumerationHead() []*scope {
	scopes := []*scope{{}}
	if !p.accept("class") && !p.accept("struct") {
		scopes = append(scopes, p.scope)
	}
	if p.tok.Kind == cpp.Ident {
		if name := p.name(); p.tok.Is("{") || p.tok.Is(":") {
			p.declare(name, symbol{typedef: IntType, members: scopes[0]})
		}
	}
	if p.accept(":") {
		p.specifiers()
	}
	return scopes
}

func (p *parser) cudaVariable(d declarator) *Var {
	initialized := p.tok.Is("=") || p.tok.Is("(") || p.tok.Is("{")
	var q qualifiers
	switch q.konst = d.storage&isConstexpr != 0; {
	case d.storage&isShared != 0 && !initialized: // with a value, it is a pointer to shared memory
		q.space = Local
	case d.storage&isConstant != 0 && (initialized || d.typ.Kind != Array):
		q.space = Constant
	case d.storage&(isConstant|isDevice) != 0 && !q.konst && !d.typ.Const, p.function == nil && d.typ.Kind == Array && !initialized:
		q.space = Global // a table that the host fills is a buffer
	}
	d.typ = d.typ.with(q)
	v := p.newVariable(d)
	switch {
	case !initialized:
		if v.Type.Kind == Struct && q.space == Private {
			v.Init = p.construct(v.Type, nil)
		}
	case hasAuto(v.Type):
		value := p.deducedValue()
		v.Type = deduceAuto(v.Type, value.Type)
		v.Init = p.converted(value, v.Type)
	case p.accept("=") && !p.tok.Is("{"):
		v.initialize(p.converted(p.assignment(), v.Type))
	default:
		v.initialize(p.constructed(v.Type))
	}
	return v
}

// deducedValue reads the first value of a variable whose type is auto.
func (p *parser) deducedValue() *Expr {
	if p.accept("{") {
		value := p.assignment()
		p.expect("}")
		return value
	}
	p.accept("=")
	return p.assignment()
}

func hasAuto(t *Type) bool {
	for t.Kind == Pointer {
		t = t.Elem
	}
	return t.Kind == Unknown && t.Name == autoType.Name
}

func deduceAuto(declared, value *Type) *Type {
	if declared.reference {
		return referenceTo(value)
	}
	return value.decayed().with(declared.qualifiers())
}

func referenceTo(t *Type) *Type {
	if t.reference {
		return t
	}
	return &Type{Kind: Pointer, Elem: t, size: 8, reference: true}
}

// unqualified is the type as a template or decltype sees it, which has no address space.
func unqualified(t *Type) *Type {
	if t.Kind == Array {
		return arrayOf(unqualified(t.Elem), t.Len)
	}
	return t.decayed()
}

// skipHints moves past attributes such as [[maybe_unused]].
func (p *parser) skipHints() {
	for p.tok.Is("[") && p.peek().Is("[") {
		p.skipGroup()
	}
}

// beginsOtherDeclaration reports whether a statement is a declaration that
// begins with no known type, such as "T *p = q" where T is from a missing header.
func (p *parser) beginsOtherDeclaration() bool {
	t := p.tokens[p.at:min(p.at+4, len(p.tokens))]
	return p.tok.Is("static_assert") || p.tok.Is("using") ||
		len(t) == 4 && t[0].Kind == cpp.Ident && p.beginsPointer(t[1]) && t[2].Kind == cpp.Ident &&
			(t[3].Is("=") || t[3].Is(";")) && p.scope.find(t[0].Text) == symbol{}
}
