package syntax

import "github.com/tunedb/tunedb/internal/clc/cpp"

// inner returns the scope that "name::" leads into, or nil.
func (s symbol) inner() *scope {
	if s.typedef != nil && s.typedef.Kind == Struct {
		return s.typedef.Structure.class.scope
	}
	return s.members
}

// qualifiedName reads a name such as ::a::b<int>::c, and returns its meaning and
// its last part. The template arguments of a function are left unread.
func (p *parser) qualifiedName() (meaning symbol, name string) {
	meaning, name, _ = p.nameAndHome()
	return meaning, name
}

// nameAndHome also returns the scope that qualifies the name, if one does.
func (p *parser) nameAndHome() (meaning symbol, name string, home *scope) {
	if p.accept("::") {
		home = p.file
	}
	for {
		p.accept("template")
		if name = p.name(); name == "operator" {
			name += p.operatorSpelling()
		}
		if home == nil {
			meaning = p.scope.find(name)
		} else {
			meaning = home.member(name)
		}
		if meaning == (symbol{}) && (home == nil || home == p.file || home == p.file.names["std"].members) {
			meaning.typedef = cudaType(name)
		}
		if meaning.template != nil && p.tok.Is("<") {
			meaning = p.instantiate(meaning.template, p.templateArguments())
		}
		if !p.accept("::") {
			return meaning, name, home
		}
		if home = meaning.inner(); home == nil {
			cpp.Fail(p.tok.Pos, "%.40s is not a known namespace or class", name)
		}
	}
}

// operatorSpelling reads what follows "operator". It returns an operator's first
// token, and nothing for a conversion, whose type it leaves unread.
func (p *parser) operatorSpelling() string {
	if p.tok.Kind != cpp.Punct {
		return ""
	}
	text := p.tok.Text
	p.skipGroup()
	return text
}

func (p *parser) cudaNamedType() *Type {
	if p.tok.Kind != cpp.Ident && !p.tok.Is("::") {
		return nil
	}
	trial := *p
	if meaning, _ := trial.qualifiedName(); meaning.typedef != nil {
		*p = trial
		return meaning.typedef
	}
	return nil
}

// declaredName reads the name in a declarator. For a conversion operator it
// returns the step that sets the result's type.
func (p *parser) declaredName(d *declarator) (steps []func(*Type) *Type) {
	d.token = p.at
	if p.tok.Is("operator") || p.peek().Is("::") || p.peek().Is("<") && p.scope.find(p.tok.Text).template != nil {
		_, d.name, d.home = p.nameAndHome()
	} else {
		d.name = p.name()
	}
	if d.home != nil {
		p.scope = p.insideOf(d.home)
	}
	if p.tok.Is("<") {
		d.arguments = p.at
		p.skipAngles()
	}
	if d.name != "operator" {
		return nil
	}
	result := p.specifiers().typ
	for p.accept("*") {
		result = PointerTo(result)
	}
	return append(steps, func(*Type) *Type { return result })
}

// insideOf returns the scope for a member that is defined outside its class or namespace.
func (p *parser) insideOf(home *scope) *scope {
	inside := &scope{outer: home}
	if p.scope.binds {
		inside.importAll(p.scope)
	}
	return inside
}

// beginsConversion reports whether the type at that position is applied to
// values, as in float(x) and Pair{1, 2}.
func (p *parser) beginsConversion(at int) bool {
	trial := p.from(at, p.scope)
	if trial.namedType() == nil {
		if class, _ := p.classify(trial.next()); class != arithmeticWord {
			return false
		}
	}
	if !trial.accept("(") {
		return trial.tok.Is("{")
	}
	return !trial.beginsPointer(trial.next()) || !trial.tok.Is(")")
}

// beginsParameters tells "int f(int n)" from "int x(n)" at the parenthesis.
func (p *parser) beginsParameters() bool {
	next := p.peek()
	if p.function == nil && next.Kind == cpp.Ident {
		meaning := p.scope.find(next.Text)
		return meaning.variable == nil && meaning.constant == nil && meaning.overloads == nil
	}
	return next.Is(")") || next.Is("...") || p.beginsTypeOperand(p.ahead())
}
