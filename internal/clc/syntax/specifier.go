package syntax

import (
	"strings"

	"github.com/tunedb/tunedb/internal/clc/cpp"
)

// specifiers are the words that begin a declaration.
type specifiers struct {
	attributes
	typ     *Type
	typedef bool
	kernel  bool
}

type attributes struct {
	requiredSize [3]int
	aligned      int64
	packed       bool
	vector       int64

	maxItems int     // from __launch_bounds__
	storage  storage // in CUDA
}

// A word is the class of a keyword that may begin a declaration.
type word uint8

const (
	noWord word = iota
	ignoredWord
	qualifierWord
	attributeWord
	arithmeticWord
	otherWord
)

// classify returns the class of a keyword, and its spelling without underscores.
func (p *parser) classify(t cpp.Token) (word, string) {
	if t.Kind != cpp.Ident {
		return noWord, ""
	}
	if p.cuda {
		return classifyCUDA(t.Text), strings.Trim(t.Text, "_")
	}
	bare := t.Text
	if len(bare) > 2 && bare[0] == '_' && bare[1] == '_' {
		bare = strings.TrimSuffix(bare[2:], "__")
	}
	switch bare {
	case "static", "extern", "inline", "register", "auto", "restrict", "private", "read_only", "write_only", "read_write", "_Noreturn":
		return ignoredWord, bare
	case "generic", "extension", "forceinline":
		if bare != t.Text {
			return ignoredWord, bare
		}
	case "const", "volatile", "global", "constant", "local":
		return qualifierWord, bare
	case "attribute":
		if bare != t.Text {
			return attributeWord, bare
		}
	case "signed", "unsigned", "char", "short", "int", "long":
		return arithmeticWord, bare
	case "typedef", "kernel", "struct", "union", "enum", "typeof":
		return otherWord, bare
	}
	return noWord, ""
}

// namedType reads the name of a type, if one is at hand.
func (p *parser) namedType() *Type {
	if p.cuda {
		return p.cudaNamedType()
	}
	if p.tok.Kind != cpp.Ident {
		return nil
	}
	s := p.scope.find(p.tok.Text)
	if s == (symbol{}) {
		s.typedef = builtinType(p.tok.Text)
	}
	if s.typedef != nil {
		p.next()
	}
	return s.typedef
}

// beginsType reports whether a declaration may begin at that position.
func (p *parser) beginsType(at int) bool {
	class, _ := p.classify(p.tokens[at])
	trial := *p
	trial.seek(at)
	return class != noWord || trial.namedType() != nil
}

// beginsTypeOperand reports whether a type and no expression begins at that
// position. In C++, float(x) is an expression.
func (p *parser) beginsTypeOperand(at int) bool {
	return p.beginsType(at) && (!p.cuda || !p.beginsConversion(at))
}

func (p *parser) specifiers() specifiers {
	p.enter()
	defer p.leave()
	var (
		s        specifiers
		q        qualifiers
		size     int64 // of an integer type spelled in keywords
		unsigned bool
	)
	for {
		p.qualifiers(&q, &s.attributes)
		class, bare := p.classify(p.tok)
		if class == noWord {
			if s.typ != nil || size != 0 && !p.tok.Is("double") {
				break
			}
			if s.typ = p.namedType(); s.typ == nil {
				if next := p.peek(); p.tok.Kind != cpp.Ident || p.cuda && p.tok.Is("operator") || next.Kind != cpp.Ident && !p.beginsPointer(next) {
					break
				}
				s.typ = &Type{Kind: Unknown, Name: p.next().Text, size: 4} // from a missing header, or a vendor's own
			}
			continue
		}
		p.next()
		switch bare {
		case "typedef":
			s.typedef = true
		case "kernel":
			s.kernel = true
		case "struct", "union", "class":
			s.typ = p.structure(bare)
		case "auto":
			s.typ = autoType
		case "decltype":
			s.typ = unqualified(p.typeOperand())
		case "enum":
			s.typ = p.enumeration()
		case "typeof":
			s.typ = p.typeOperand()
		case "char":
			size = 1
		case "short":
			size = 2
		case "long":
			size = 8
		default:
			if unsigned = unsigned || bare == "unsigned"; size == 0 {
				size = 4
			}
		}
	}
	switch {
	case s.typ == nil && size != 0:
		s.typ = integer(size, unsigned)
	case s.typ == nil:
		s.typ = IntType // as in "const n = 4;"
	}
	s.typ = s.typ.with(q)
	return s
}

// qualifiers reads any qualifiers, attributes and words without meaning here.
func (p *parser) qualifiers(q *qualifiers, a *attributes) {
	for {
		switch class, bare := p.classify(p.tok); {
		case class == attributeWord:
			p.attributes(a)
			continue
		case class != ignoredWord && class != qualifierWord:
			return
		case bare == "const":
			q.konst = true
		case bare == "volatile":
			q.volatile = true
		case bare == "global":
			q.space = Global
		case bare == "constant":
			q.space = Constant
		case bare == "local":
			q.space = Local
		case p.cuda:
			a.storage |= storageWords[bare]
		}
		p.next()
	}
}

func (p *parser) attributes(a *attributes) {
	for class, _ := p.classify(p.tok); class == attributeWord; class, _ = p.classify(p.tok) {
		p.next()
		p.expect("(")
		p.expect("(")
		for !p.accept(")") {
			if !p.accept(",") {
				p.attribute(a)
			}
		}
		p.expect(")")
	}
}

func (p *parser) attribute(a *attributes) {
	name := strings.Trim(p.name(), "_")
	if a.packed = a.packed || name == "packed"; p.cuda {
		a.storage |= storageWords[name]
	}
	if !p.tok.Is("(") {
		return
	}
	if name != "reqd_work_group_size" && name != "aligned" && name != "ext_vector_type" && name != "launch_bounds" {
		p.skipParentheses()
		return
	}
	p.expect("(")
	var values [3]int
	for i := 0; i == 0 || i < len(values) && p.accept(","); i++ {
		values[i] = int(min(max(p.constant(), 0), 1<<30))
	}
	p.expect(")")
	switch name {
	case "aligned":
		a.aligned = int64(values[0])
	case "launch_bounds":
		a.maxItems = values[0]
	case "ext_vector_type":
		a.vector = int64(min(values[0], 16))
	default:
		a.requiredSize = values
	}
}

// typeOperand reads the operand of sizeof or typeof.
func (p *parser) typeOperand() *Type {
	if p.tok.Is("(") && p.beginsTypeOperand(p.ahead()) {
		p.next()
		t := p.typeName()
		p.expect(")")
		return t
	}
	return p.unary().Type
}

func (p *parser) typeName() *Type { return p.declarator(p.specifiers().typ).typ }

func (p *parser) enumeration() *Type {
	p.attributes(&attributes{})
	scopes := []*scope{p.scope}
	if p.cuda {
		scopes = p.enumerationHead()
	} else if p.tok.Kind == cpp.Ident {
		p.next()
	}
	p.openScope() // in which each enumerator sees those before it
	defer p.closeScope()
	if p.accept("{") {
		for value := int64(0); !p.accept("}"); value++ {
			name := p.name()
			if p.accept("=") {
				value = p.constant()
			}
			for _, s := range append(scopes, p.scope) {
				s.declare(name, symbol{constant: &Expr{Op: IntLit, Type: IntType, Int: value}})
			}
			if !p.tok.Is("}") {
				p.expect(",")
			}
		}
	}
	return IntType
}
