package cpp

import (
	"fmt"
	"strings"
)

// A condition is an open #if.
type condition struct {
	at     Pos
	active bool // the present branch is compiled
	done   bool // no later branch may be
}

func (f *file) active() bool {
	return len(f.conditions) == 0 || f.conditions[len(f.conditions)-1].active
}

// conditional obeys #if and its kin, and reports whether name is one of them.
func (p *preprocessor) conditional(f *file, name Token, rest []Token) bool {
	switch name.Text {
	case "if", "ifdef", "ifndef":
		if p.reading != nil && f.active() && p.asksDriver(rest) && p.passOverInert(f) {
			return true
		}
		f.conditions = append(f.conditions, condition{at: name.Pos, done: !f.active()})
	case "elif", "elifdef", "elifndef", "else", "endif":
		if len(f.conditions) == 0 {
			Fail(name.Pos, "#%s has no #if", name.Text)
		}
	default:
		return false
	}
	c := &f.conditions[len(f.conditions)-1]
	switch {
	case name.Text == "endif":
		f.conditions = f.conditions[:len(f.conditions)-1]
	case c.done:
		c.active = false
	case name.Text == "else":
		c.active = true
	case len(rest) == 0:
		Fail(name.Pos, "#%s has no condition", name.Text)
	case p.reading != nil && name.Text == "ifndef" && f.beginsOwnGuard(rest[0].Text):
		c.active = p.macros[rest[0].Text] == nil
	case p.reading != nil && strings.HasPrefix(name.Text, "elif") && name.Text != "elif" && !p.reading.ask(knowsElifdef):
	case strings.HasSuffix(name.Text, "def"):
		c.active = p.defined(rest[0].Text) != strings.HasSuffix(name.Text, "ndef")
	default:
		p.testing = true
		tokens := p.drain(rest, p.inCondition)
		p.testing = false
		c.active = p.holds(name.Pos, tokens)
	}
	c.done = c.done || c.active
	return true
}

func (p *preprocessor) asksDriver(condition []Token) bool {
	for _, t := range condition {
		if t.Kind == Ident && p.upToDriver(t.Text) {
			return true
		}
	}
	return false
}

func (p *preprocessor) defined(name string) bool {
	p.noteTested(name)
	if p.upToDriver(name) {
		return name == alwaysDefined || p.reading.ask(name)
	}
	return p.macros[name] != nil
}

// alwaysDefined is the macro by which a header that is shared with a host tells the two apart.
const alwaysDefined = "__OPENCL_VERSION__"

func (p *preprocessor) noteTested(name string) {
	if IsDriverName(name) {
		addOnce(&p.Tested, name)
	}
}

// inCondition is [preprocessor.expanded] with the operator "defined". It leaves
// a name only where the driver decides its value.
func (p *preprocessor) inCondition() Token {
	t := p.expanded()
	if t.Kind != Ident {
		return t
	}
	truth := t.Text == "true"
	if p.noteTested(t.Text); t.Text == "defined" {
		name := p.raw()
		if name.Is("(") {
			name = p.raw()
			p.raw()
		}
		if p.reading != nil && p.varies(name) {
			p.doubt(t.Pos, "%.40s is expanded before it is tested", name.Text)
		}
		truth = p.defined(name.Text)
	} else if p.upToDriver(t.Text) {
		if defined, known := p.reading.answers[t.Text]; defined || !known || t.Is("true") {
			return t
		}
	}
	t.Kind, t.Text = Number, "0"
	if truth {
		t.Text = "1"
	}
	return t
}

// holds evaluates an expanded condition.
func (p *preprocessor) holds(at Pos, tokens []Token) bool {
	e := evaluator{p: p, at: at, tokens: tokens}
	value := e.ternary()
	if p.reading == nil {
		return value.bits != 0
	}
	if len(e.tokens) > 0 {
		p.doubt(at, "the condition goes on past its end")
	}
	if !value.unknown && !e.opaque {
		return value.bits != 0
	}
	question := valuePrefix
	for _, t := range tokens {
		if question += t.Text + " "; t.mark == varying {
			return p.reading.ask(fmt.Sprint(valuePrefix, "number ", p.reading.asked))
		}
	}
	return p.reading.ask(question)
}
