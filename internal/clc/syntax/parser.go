package syntax

import "github.com/tunedb/tunedb/internal/clc/cpp"

// Limits, each far above real use. They bound the recursion of all that walks a tree.
const (
	maxNesting   = 256  // of statements, parentheses, declarators and types
	maxHeight    = 4096 // of an expression; a sum is as high as it is long
	maxErrors    = 64
	maxOverloads = 256
)

// A unit is what all parsers of one source share.
type unit struct {
	program *Program
	tokens  []cpp.Token
	file    *scope
	globals int

	cuda       bool
	work       int         // see [parser.spend]
	wanted     []*Function // called, and their bodies not yet parsed
	namespaces []*scope
	skipped    error // the first declaration of a kernel that could not be parsed
}

// A parser is a position in a source. A copy of one reads on without moving the original.
type parser struct {
	*unit
	tok     cpp.Token // tokens[at]
	at      int
	last    int // the token before it, pragmas aside
	nesting int

	scope    *scope
	function *Function // whose body is being parsed
	swtch    *Stmt     // the innermost switch
	inAngles bool      // ">" ends the template argument at hand
}

func newParser(out *cpp.Output) *parser {
	p := &parser{unit: &unit{program: &Program{Output: out}, tokens: out.Tokens, file: &scope{}}}
	p.scope = p.file
	p.seek(0)
	return p
}

// Parse preprocesses and parses OpenCL C. It fails only where preprocessing
// does. A declaration that it cannot parse is skipped, and listed in Errors.
func Parse(source string, c cpp.Config) (*Program, error) {
	out, err := cpp.Preprocess(source, c)
	if err != nil {
		return nil, err
	}
	p := newParser(out)
	for p.tok.Kind != cpp.EOF && len(p.program.Errors) < maxErrors {
		start := p.at
		if err := p.external(); err != nil {
			p.program.Errors = append(p.program.Errors, err)
			if p.skipDeclaration(start); p.function != nil {
				p.function.Broken, p.function.Last = err, p.last
			}
			p.scope, p.function, p.swtch, p.nesting = p.file, nil, nil, 0
		}
	}
	return p.program, nil
}

func (p *parser) external() (err error) {
	defer cpp.Catch(&err)
	if p.accept(";") {
		return nil
	}
	if s := p.declaration(); len(s.Vars) > 0 {
		p.program.Globals = append(p.program.Globals, s)
	}
	return nil
}

// skipDeclaration moves past the semicolon or brace that ends what begins at start.
func (p *parser) skipDeclaration(start int) {
	failedAt := p.at
	p.seek(start)
	for depth := 0; p.tok.Kind != cpp.EOF; {
		t := p.next()
		if t.Is("{") {
			depth++
		} else if t.Is("}") {
			depth--
		}
		if depth <= 0 && p.last >= failedAt && (t.Is("}") || t.Is(";")) {
			return
		}
	}
}

// significant returns the first token from i on that is not a pragma.
func (p *parser) significant(i int) int {
	for i = min(i, len(p.tokens)-1); p.tokens[i].Kind == cpp.Pragma; {
		i++
	}
	return i
}

func (p *parser) seek(i int) {
	p.at = p.significant(i)
	p.tok = p.tokens[p.at]
}

func (p *parser) next() cpp.Token {
	t := p.tok
	p.last = p.at
	p.seek(p.at + 1)
	return t
}

// ahead returns the position of the token after the one at hand.
func (p *parser) ahead() int { return p.significant(p.at + 1) }

func (p *parser) peek() cpp.Token { return p.tokens[p.ahead()] }

func (p *parser) accept(text string) bool {
	if p.tok.Text != text {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected(`"` + text + `"`)
	}
}

func (p *parser) name() string {
	if p.tok.Kind != cpp.Ident {
		p.unexpected("a name")
	}
	return p.next().Text
}

func (p *parser) unexpected(wanted string) {
	if p.tok.Kind == cpp.EOF {
		cpp.Fail(p.tok.Pos, "expected %s, but the source ends", wanted)
	}
	cpp.Fail(p.tok.Pos, "expected %s, found %.40q", wanted, p.tok.Text)
}

func (p *parser) enter() {
	p.spend(1)
	if p.nesting++; p.nesting > maxNesting {
		cpp.Fail(p.tok.Pos, "the program nests more than %d deep", maxNesting)
	}
}

func (p *parser) leave() { p.nesting-- }

// skipParentheses moves past the parenthesis at hand and its match.
func (p *parser) skipParentheses() {
	p.expect("(")
	for depth := 1; depth > 0; p.next() {
		switch {
		case p.tok.Kind == cpp.EOF:
			p.unexpected(`")"`)
		case p.tok.Is("("):
			depth++
		case p.tok.Is(")"):
			depth--
		}
	}
}
