package cpp

import (
	"maps"
	"slices"
	"strings"
)

// noteDefinition follows a #define, or with a nil macro an #undef.
func (p *preprocessor) noteDefinition(f *file, name Token, m *macro) {
	r := p.reading
	if r == nil {
		return
	}
	if p.nesting > 0 {
		p.doubt(name.Pos, "a macro is defined among the arguments of another")
	}
	if m != nil && slices.ContainsFunc(m.body, func(t Token) bool { return t.Is("__VA_OPT__") }) {
		p.doubt(name.Pos, "only some drivers know __VA_OPT__")
	}
	if m != nil && p.altersDriver(name.Text, m) {
		p.doubt(name.Pos, "it redefines %.40s, which the driver's own macros may use", name.Text)
	}
	switch {
	case !p.upToDriver(name.Text):
	case !f.prelude:
		r.settled[name.Text] = true
		maps.DeleteFunc(r.answers, func(question string, _ bool) bool {
			return strings.HasPrefix(question, valuePrefix) && !isOwnGuard(name.Text)
		})
	case m == nil:
	// The driver's own options and headers come after the program's options.
	case r.Function(name.Text):
		if r.ask(name.Text) {
			delete(p.macros, name.Text)
		} else {
			r.settled[name.Text] = true
		}
	default:
		m.overridable = true
		if m.function {
			p.doubt(name.Pos, "an option defines %.40s, which the driver may define again", name.Text)
		}
	}
}

// altersDriver reports whether a definition could put the program's code into
// what the driver's macros expand to.
func (p *preprocessor) altersDriver(name string, m *macro) bool {
	r := p.reading
	if hasAnyPrefix(name, "_cl_", "__builtin", "__pocl", "__clc") {
		return true
	}
	compilersOwn := len(name) > 4 && strings.HasPrefix(name, "__") && strings.HasSuffix(name, "__") && name == strings.ToUpper(name)
	if !compilersOwn && !strings.HasPrefix(name, "as_") && !r.Type(name) && !IsStandardConstant(name) {
		return false
	}
	return slices.ContainsFunc(m.body, func(t Token) bool {
		_, isParam := m.params[t.Text]
		return t.Is("##") || t.Is("{") || t.Is("}") || t.Kind == Ident && !isParam &&
			!r.Type(t.Text) && !IsStandardConstant(t.Text) && !strings.HasPrefix(t.Text, "as_") && !t.Is("unsigned") && !t.Is("signed")
	})
}
