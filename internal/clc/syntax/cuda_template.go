package syntax

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/internal/clc/cpp"
)

// A template is the tokens of a declaration, and the parameters that they use.
type template struct {
	scope  *scope
	params []templateParam
	start  int // of the declaration, after the parameters
	name   int // the position of the declared name
	// pattern holds where each argument of a specialization begins.
	pattern []int
	// functionParams holds where each parameter of a function begins, and then where the last ends.
	functionParams []int

	specializations []*template // of a class
	members         []*template // of a class, defined outside it
	instances       map[string]symbol
}

type templateParam struct {
	name         string
	isType       bool
	defaultValue int // its position, or 0
}

// templateDeclaration reads what follows "template", and steps over the declaration.
func (p *parser) templateDeclaration() {
	if !p.tok.Is("<") { // an explicit instantiation
		p.skipConstruct()
		return
	}
	t := &template{scope: p.scope, instances: map[string]symbol{}}
	starts := p.skipAngles()
	for i, start := range starts {
		t.params = append(t.params, p.from(start, p.scope).templateParam(slices.Concat(starts, []int{p.last + 1})[i+1]-1))
	}
	t.start = p.at
	head := p.from(p.at, p.scope)
	p.skipConstruct()
	head.addTemplate(t)
}

// templateParam reads the parameter that ends before that position.
func (p *parser) templateParam(end int) (param templateParam) {
	first := p.at
	isWord := p.tok.Is("typename") || p.tok.Is("class")
	for p.at < end && !p.tok.Is("=") {
		if param.name = ""; p.tok.Kind == cpp.Ident && p.at > first {
			param.name = p.tok.Text
		}
		if p.tok.Is("...") {
			p.unexpected("a parameter that is no pack")
		} else if p.tok.Is("<") {
			p.skipAngles()
		} else {
			p.skipGroup()
		}
	}
	if param.isType = isWord && p.at-first <= 2; p.accept("=") {
		param.defaultValue = p.at
	}
	return param
}

// addTemplate finds the name that a template declares, and files it there.
func (p *parser) addTemplate(t *template) {
	if p.tok.Is("struct") || p.tok.Is("class") || p.tok.Is("union") || p.tok.Is("using") {
		for p.next(); p.tok.Is("__attribute__"); p.skipGroup() {
			p.next()
		}
		t.name = p.at
		p.addTypeTemplate(t, p.name())
		return
	}
	var name string
	var owner *template
	in := p.scope
	for name == "" || !p.tok.Is("(") {
		switch word := p.tok.Text; {
		case word == "=":
			p.declare(name, symbol{template: t})
			return
		case word == ";" || word == "{":
			p.unexpected("a template")
		case word == "__attribute__" || word == "decltype":
			p.next()
			p.skipGroup()
		case word == "<":
			if t.pattern = p.skipAngles(); p.tok.Is("::") && p.scope.find(name).template != nil {
				owner = p.scope.find(name).template
			}
		case p.tok.Kind == cpp.Ident:
			if word == "friend" && in.outer != nil {
				in = in.outer
			}
			if !p.tokens[p.last].Is("::") {
				owner = nil
			}
			t.name, t.pattern = p.at, nil
			if name = p.name(); name == "operator" {
				name += p.operatorSpelling()
			}
		default:
			p.skipGroup()
		}
	}
	if owner != nil {
		owner.members = append(owner.members, t)
		return
	}
	if in.class != nil && in.names[name].typedef == in.class.typ {
		name = constructorName
	}
	t.functionParams = p.parameterStarts()
	if set := in.overloadsOf(name); len(set.templates) < maxOverloads {
		set.templates = append(set.templates, t)
	}
}

func (p *parser) addTypeTemplate(t *template, name string) {
	known := p.scope.names[name].template
	switch {
	case known == nil:
		p.declare(name, symbol{template: t})
	case p.tok.Is("<"):
		if t.pattern = p.skipAngles(); len(known.specializations) < maxOverloads {
			known.specializations = append(known.specializations, t)
		}
	case !p.tok.Is(";"): // the definition, after a declaration that may have given defaults
		for i := range min(len(t.params), len(known.params)) {
			t.params[i].defaultValue = max(t.params[i].defaultValue, known.params[i].defaultValue)
		}
		known.params, known.start, known.name = t.params, t.start, t.name
	}
}

// parameterStarts steps over a function's parameters. See [template.functionParams].
func (p *parser) parameterStarts() []int {
	p.expect("(")
	starts := []int{p.at}
	for !p.accept(")") {
		switch {
		case p.accept(","):
			starts = append(starts, p.at)
		case p.tok.Is("<"):
			p.skipAngles()
		case p.skipDefault() == 0:
			p.skipGroup()
		}
	}
	return append(starts, p.last+1)
}

// templateArguments reads a list in angle brackets.
func (p *parser) templateArguments() []symbol {
	p.enter()
	defer p.leave()
	args := []symbol{}
	p.expect("<")
	for more := !p.tok.Is(">") && !p.tok.Is(">>"); more; more = p.accept(",") {
		args = append(args, p.templateArgument())
	}
	p.closeAngle()
	return args
}

func (p *parser) templateArgument() symbol {
	defer p.setInAngles(true)()
	if p.beginsTypeOperand(p.at) {
		return symbol{typedef: p.typeName()}
	}
	return wholeNumber(p.constant())
}

func wholeNumber(value int64) symbol {
	t := IntType
	if t.Wrap(value) != value {
		t = LongType
	}
	return symbol{constant: &Expr{Op: IntLit, Type: t, Int: value}}
}

// bind completes a template's arguments with its defaults, and returns them with
// the scope in which its parameters stand for them.
func (p *parser) bind(t *template, given []symbol) (*scope, []symbol) {
	if len(given) > len(t.params) {
		cpp.Fail(p.tok.Pos, "a template has too many arguments")
	}
	bound, args := &scope{outer: t.scope, binds: true}, make([]symbol, len(t.params))
	copy(args, given)
	for i, param := range t.params {
		if args[i] == (symbol{}) && param.defaultValue != 0 {
			args[i] = p.from(param.defaultValue, bound).templateArgument()
		}
		if args[i] == (symbol{}) || param.isType != (args[i].typedef != nil) {
			cpp.Fail(p.tok.Pos, "the template parameter %.40s has no suitable argument", param.name)
		}
		bound.declare(param.name, args[i])
	}
	return bound, args
}

// keyOf spells template arguments, so that equal lists give equal text.
func keyOf(args []symbol) string {
	var key strings.Builder
	for _, arg := range args {
		if arg.constant != nil {
			fmt.Fprint(&key, arg.constant.Int)
		}
		for t := arg.typedef; t != nil; t = t.Elem {
			fmt.Fprintf(&key, "%d %s %d %t %p ", t.Kind, t.Name, t.Len, t.reference, t.Structure)
		}
		key.WriteByte(',')
	}
	return key.String()
}

// instantiate returns the class, type or variable that a template gives for its arguments.
func (p *parser) instantiate(t *template, given []symbol) symbol {
	bound, args := p.bind(t, given)
	key := keyOf(args)
	if known, ok := t.instances[key]; ok {
		return known
	}
	name, keyword := p.tokens[t.name].Text, p.tokens[t.start].Text
	inside := p.from(t.start, bound)
	inside.function = nil
	if keyword != "struct" && keyword != "class" && keyword != "union" {
		inside.cudaDeclaration()
		t.instances[key] = bound.names[name]
		return bound.names[name]
	}
	chosen := t
	for _, special := range t.specializations {
		if matched := p.match(special, t, args); matched != nil && (chosen == t || len(special.params) < len(chosen.params)) {
			chosen, bound = special, matched
		}
	}
	typ := newClass(keyword, name, bound)
	c := typ.Structure.class
	c.template, c.arguments = t, args
	c.scope.declare(name, symbol{typedef: typ, template: t})
	t.instances[key] = symbol{typedef: typ}

	var a attributes
	inside.scope = bound
	inside.seek(chosen.start + 1)
	inside.attributes(&a)
	if inside.next(); inside.tok.Is("<") {
		inside.skipAngles()
	}
	if !inside.tok.Is(";") {
		inside.classBody(typ, keyword, a)
	}
	for _, member := range t.members {
		_ = p.try(func() { // one that fails stays undefined, which is noted if it is called
			bound, _ := p.bind(member, args)
			outside := p.from(member.start, bound)
			outside.function = nil
			outside.cudaDeclaration()
		})
	}
	return symbol{typedef: typ}
}

// match returns the scope of a specialization's parameters if it is the one for
// these arguments of the primary template, or nil.
func (p *parser) match(special, primary *template, args []symbol) (bound *scope) {
	err := p.try(func() {
		deduced := make([]symbol, len(special.params))
		for i, at := range special.pattern[:min(len(special.pattern), len(args))] {
			p.from(at, special.scope).deduce(special, deduced, args[i])
		}
		bound, _ = p.bind(special, deduced)
		if _, spelled := p.bind(primary, p.from(special.name+1, bound).templateArguments()); keyOf(spelled) != keyOf(args) {
			bound = nil
		}
	})
	if err != nil {
		return nil
	}
	return bound
}

// deduce reads a function's parameter, or an argument of a specialization, and
// fills in those of t's parameters that the actual type or value reveals.
func (p *parser) deduce(t *template, deduced []symbol, actual symbol) {
	p.enter()
	indexOf := func() int {
		return slices.IndexFunc(t.params, func(param templateParam) bool { return param.name != "" && p.tok.Is(param.name) })
	}
	set := func(i int, value symbol) {
		if i >= 0 && deduced[i] == (symbol{}) {
			deduced[i] = value
		}
	}
	typ, base, byReference := actual.typedef, -1, false
	var inner []int
	for !slices.Contains([]string{",", ">", ">>", "=", ";"}, p.tok.Text) && (!p.tok.Is(")") || p.peek().Is("[")) && p.tok.Kind != cpp.EOF {
		switch {
		case p.tok.Is("::"): // what precedes it cannot be deduced
			base, inner = -1, nil
		case p.tok.Is("<"):
			inner = p.skipAngles()
			continue
		case p.tok.Is("&") || p.tok.Is("&&"):
			byReference = true
		case p.tok.Is("*") || p.tok.Is("["):
			if typ == nil || !typ.Indirect() {
				p.unexpected("a parameter that is no pointer")
			}
			array := typ
			if typ, byReference = typ.Elem, true; p.tok.Is("[") && array.Kind == Array {
				p.next()
				set(indexOf(), wholeNumber(array.Len))
			}
		case indexOf() >= 0 && base < 0:
			base = indexOf()
		}
		p.spend(1)
		p.next()
	}
	switch {
	case typ == nil:
		set(base, actual)
	case inner != nil && typ.Kind == Struct:
		for i, arg := range typ.Structure.class.arguments[:min(len(inner), len(typ.Structure.class.arguments))] {
			p.from(inner[i], p.scope).deduce(t, deduced, arg)
		}
	case byReference:
		set(base, symbol{typedef: unqualified(typ)})
	default:
		set(base, symbol{typedef: typ.decayed()})
	}
}

// functionFor returns the instance of a function template for a call, or nil if it has none.
func (p *parser) functionFor(t *template, c call) (f *Function) {
	_ = p.try(func() {
		given := make([]symbol, len(t.params))
		if t.pattern != nil {
			if c.explicit != nil && keyOf(c.explicit) != keyOf(p.from(t.name+1, t.scope).templateArguments()) {
				return
			}
		} else if copy(given, c.explicit) < len(c.explicit) {
			return
		}
		for i, arg := range c.args[:min(len(c.args), len(t.functionParams)-1)] {
			p.from(t.functionParams[i], t.scope).deduce(t, given, symbol{typedef: arg.Type})
		}
		f = p.functionInstance(t, given)
	})
	return f
}

func (p *parser) functionInstance(t *template, given []symbol) *Function {
	bound, args := p.bind(t, given)
	key := keyOf(args)
	if t.instances[key].function == nil {
		inside := p.from(t.start, bound)
		inside.function = nil
		d := inside.declaratorWith(inside.specifiers())
		if d.typ.Kind != Func {
			inside.unexpected("a function")
		}
		t.instances[key] = symbol{function: inside.cudaFunction(d)}
	}
	return t.instances[key].function
}
