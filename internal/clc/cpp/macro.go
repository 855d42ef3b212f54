package cpp

import (
	"slices"
	"strconv"
	"strings"
)

type macro struct {
	function bool
	variadic bool           // the last parameter takes the remaining arguments
	params   map[string]int // positions by name
	body     []Token
	busy     bool // it is being expanded
	// overridable is set where an option defines a name that the driver may define again.
	overridable bool
}

// An expansion is tokens that wait to be read again.
type expansion struct {
	tokens []Token
	macro  *macro // busy until the tokens are used up; may be nil
	fence  bool   // reading stops at its end
}

func (p *preprocessor) define(at Pos, line []Token) *macro {
	if len(line) == 0 || line[0].Kind != Ident {
		Fail(at, "#define names no macro")
	}
	m := &macro{body: line[1:]}
	if len(m.body) > 0 && m.body[0].Is("(") && !m.body[0].space {
		end := slices.IndexFunc(m.body, func(t Token) bool { return t.Is(")") })
		if end < 0 {
			Fail(at, "the parameters of macro %.40s are not closed", line[0].Text)
		}
		m.function, m.params = true, map[string]int{}
		for i, t := range m.body[:end] {
			m.variadic = t.Is("...")
			name := t.Text
			if m.variadic && m.body[i-1].Kind != Ident {
				name = "__VA_ARGS__"
			} else if t.Kind != Ident {
				continue
			}
			if _, twice := m.params[name]; twice {
				Fail(at, "macro %.40s has two parameters of one name", line[0].Text)
			}
			m.params[name] = len(m.params)
		}
		m.body = m.body[end+1:]
	}
	p.macros[line[0].Text] = m
	return m
}

// raw returns the next token without expanding it.
func (p *preprocessor) raw() Token {
	for len(p.expansions) > 0 {
		e := p.expansions[len(p.expansions)-1]
		if len(e.tokens) > 0 {
			t := e.tokens[0]
			e.tokens = e.tokens[1:]
			if m := p.macroOf(t); m != nil && m.busy {
				t.mark = painted
			}
			return t
		}
		if e.fence {
			return Token{}
		}
		if e.macro != nil {
			e.macro.busy = false
		}
		p.expansions = p.expansions[:len(p.expansions)-1]
	}
	return p.fromFile()
}

func (p *preprocessor) macroOf(t Token) *macro {
	if t.Kind != Ident || t.mark == painted {
		return nil
	}
	return p.macros[t.Text]
}

// expanded returns the next token that is not a macro.
func (p *preprocessor) expanded() Token {
	for {
		t := p.raw()
		m := p.macroOf(t)
		if m == nil || m.overridable && p.testing {
			return p.dynamic(t)
		}
		if p.testing {
			p.noteTested(t.Text)
		}
		var args [][]Token
		if m.function {
			boundaries := p.boundaries
			open := p.raw()
			if open.Is("(") && p.boundaries != boundaries || open.Kind == Ident && p.mayVanish(open.Text) || t.mark == varying {
				p.doubt(t.Pos, "drivers may differ on whether macro %.40s is called", t.Text)
			}
			if !open.Is("(") {
				if open.Kind != EOF {
					p.expansions = append(p.expansions, &expansion{tokens: []Token{open}})
				}
				return t
			}
			args = p.arguments(t, m)
		}
		tokens := p.substitute(t, m, args)
		if m.overridable || t.mark == varying {
			if len(tokens) == 0 && p.nesting > 0 {
				p.doubt(t.Pos, "an option defines %.40s, which the driver may define again", t.Text)
			}
			for i := range tokens {
				tokens[i].mark = max(tokens[i].mark, varying)
			}
		}
		m.busy = true
		p.expansions = append(p.expansions, &expansion{tokens: tokens, macro: m})
	}
}

// dynamic expands the macros whose value depends on where they are used.
func (p *preprocessor) dynamic(t Token) Token {
	if t.Kind != Ident {
		return t
	}
	switch t.mark = max(t.mark, exposed); t.Text {
	case "__LINE__":
		t.Kind, t.Text, t.mark = Number, strconv.Itoa(int(t.FileLine)), varying
	case "__COUNTER__":
		t.Kind, t.Text, t.mark = Number, strconv.Itoa(p.counter), varying
		p.counter++
	case "__FILE__":
		t.Kind, t.Text, t.mark = String, strconv.Quote(p.Files[t.File]), varying
	}
	return t
}

// arguments reads up to the closing parenthesis.
func (p *preprocessor) arguments(name Token, m *macro) [][]Token {
	p.enter(name.Pos) // a directive among the arguments may expand macros too
	defer p.leave()
	args := make([][]Token, 1, len(m.params)+1)
	for depth := 0; ; {
		t := p.raw()
		p.spend(name.Pos, 1)
		switch {
		case t.Kind == EOF:
			Fail(name.Pos, "the arguments of macro %.40s are not closed", name.Text)
		case t.Is("("):
			depth++
		case t.Is(")") && depth > 0:
			depth--
		case t.Is(")"):
			if m.variadic && len(args) == len(m.params)-1 {
				args = append(args, nil)
			}
			if len(args) != max(len(m.params), 1) {
				Fail(name.Pos, "macro %.40s takes %d arguments, not %d", name.Text, len(m.params), len(args))
			}
			return args
		case t.Is(",") && depth == 0 && (!m.variadic || len(args) < len(m.params)):
			args = append(args, nil)
			continue
		}
		args[len(args)-1] = append(args[len(args)-1], t)
	}
}

func (p *preprocessor) enter(at Pos) {
	if p.nesting++; p.nesting > maxNesting {
		Fail(at, "macros or conditions nest more than %d deep", maxNesting)
	}
}

func (p *preprocessor) leave() { p.nesting-- }

// expandAll expands tokens as if nothing followed them.
func (p *preprocessor) expandAll(tokens []Token) []Token { return p.drain(tokens, p.expanded) }

// drain collects what next makes of the tokens.
func (p *preprocessor) drain(tokens []Token, next func() Token) []Token {
	if len(tokens) == 0 {
		return nil
	}
	p.enter(tokens[0].Pos)
	defer p.leave()
	p.expansions = append(p.expansions, &expansion{tokens: tokens, fence: true})
	out := make([]Token, 0, len(tokens))
	for t := next(); t.Kind != EOF; t = next() {
		out = append(out, t)
	}
	p.expansions = p.expansions[:len(p.expansions)-1]
	return out
}

// substitute returns the macro's body with its arguments in place.
func (p *preprocessor) substitute(use Token, m *macro, args [][]Token) []Token {
	out := make([]Token, 0, len(m.body))
	expanded := make([][]Token, len(args))
	pasting, leftEmpty := false, true
	for i := 0; i < len(m.body); i++ {
		t := m.body[i]
		t.Pos = use.Pos
		if t.Is("##") {
			pasting = true
			continue
		}
		piece := []Token{t}
		arg, isParam := m.params[t.Text]
		var following Token
		if i+1 < len(m.body) {
			following = m.body[i+1]
		}
		switch quoted, ok := m.params[following.Text]; {
		case t.Is("#") && ok:
			piece[0].Kind = String
			if slices.ContainsFunc(args[quoted], p.varies) {
				piece[0].mark = varying
			}
			piece[0].Text = p.made(use.Pos, `"`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(Spell(args[quoted]))+`"`)
			i++
		case isParam && pasting && m.variadic && arg == len(args)-1 && !leftEmpty && out[len(out)-1].Is(","):
			// ", ## __VA_ARGS__" drops its comma where there are no arguments.
			if piece, pasting = args[arg], false; len(piece) == 0 {
				out = out[:len(out)-1]
				p.doubt(use.Pos, "drivers differ on the comma before ## __VA_ARGS__ in %.40s", use.Text)
			}
		case isParam && (pasting || following.Is("##")):
			piece = args[arg]
		case isParam:
			if expanded[arg] == nil {
				expanded[arg] = p.expandAll(args[arg])
			}
			piece = expanded[arg]
		}
		p.spend(use.Pos, len(piece)+1)
		empty := len(piece) == 0
		if pasting && !leftEmpty && !empty {
			out[len(out)-1] = p.paste(out[len(out)-1], piece[0])
			out = append(out, piece[1:]...)
		} else if out = append(out, piece...); !empty {
			out[len(out)-len(piece)].space = t.space
		}
		pasting, leftEmpty = false, empty && (leftEmpty || !pasting)
	}
	if len(out) > 0 {
		out[0].space = use.space
	}
	return out
}

func (p *preprocessor) paste(left, right Token) Token {
	if p.varies(left) || p.varies(right) {
		p.doubt(left.Pos, "it pastes %.40s and %.40s, and a driver may define one of them", left.Text, right.Text)
	}
	left.Text, left.mark = p.made(left.Pos, left.Text+right.Text), unmarked
	var n int
	if left.Kind, n = scan(left.Text); n != len(left.Text) {
		Fail(left.Pos, "pasting gives %.40q, which is not one token", left.Text)
	}
	return left
}

// made counts text that was not in the source against its limit.
func (p *preprocessor) made(at Pos, text string) string {
	if p.pasted += len(text); p.pasted > maxPasted {
		Fail(at, "# and ## make more than %d MiB of text", maxPasted>>20)
	}
	return text
}
