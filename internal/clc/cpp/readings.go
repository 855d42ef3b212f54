package cpp

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
)

// Builtins tells the preprocessor the names of the language, any of which a
// driver may implement as a macro.
type Builtins struct{ Function, Type func(name string) bool }

// A Doubt is a place that a driver may read in a way that [Readings] does not follow.
type Doubt struct {
	Pos
	Reason string
}

// Readings returns one configuration for each way in which a driver may answer
// the questions that a source asks about the driver's macros. The questions
// become known as the source is read, so the caller must preprocess the same
// source with each configuration before it takes the next. Each driver then
// compiles the tokens of one reading, unless a reading has a [Doubt].
func Readings(c Config, builtins Builtins) iter.Seq[Config] {
	return func(yield func(Config) bool) {
		var script []bool
		for {
			c.reading = &reading{Builtins: builtins, script: script, answers: map[string]bool{}, settled: map[string]bool{}}
			if !yield(c) {
				return
			}
			script = c.reading.script
			for len(script) > 0 && script[len(script)-1] {
				script = script[:len(script)-1]
			}
			if len(script) == 0 {
				return
			}
			script[len(script)-1] = true
		}
	}
}

// A reading is one possible driver.
type reading struct {
	Builtins
	script  []bool // the answers, in the order of the questions; past its end they are false
	asked   int
	work    int
	answers map[string]bool // by the name of a macro, or by valuePrefix and the text of a condition
	settled map[string]bool // the drivers' names that the source has since defined or undefined
}

const (
	valuePrefix = "#if "
	// Compilers before Clang 13 pass over this directive in text that they skip.
	knowsElifdef = "#elifdef"
)

// ask returns this driver's answer, which is the same each time.
func (r *reading) ask(question string) bool {
	answer, known := r.answers[question]
	if !known {
		if r.asked == len(r.script) {
			r.script = append(r.script, false)
		}
		answer = r.script[r.asked]
		r.answers[question] = answer
		r.asked++
	}
	return answer
}

// Work returns how many tokens were read or made, for a configuration of [Readings] that has been used.
func (c Config) Work() int { return c.reading.work }

// upToDriver reports whether the driver decides what a name stands for here.
func (p *preprocessor) upToDriver(name string) bool {
	r := p.reading
	return r != nil && !r.settled[name] && (IsDriverName(name) || r.Function(name) || r.Type(name))
}

// varies reports whether a driver may have put other text in a token's place.
func (p *preprocessor) varies(t Token) bool {
	return t.mark == varying || t.mark == exposed && p.upToDriver(t.Text) && !p.reading.Type(t.Text)
}

// mayVanish reports whether a driver may define a name as nothing at all.
func (p *preprocessor) mayVanish(name string) bool {
	return p.upToDriver(name) && IsDriverName(name)
}

// doubt keeps the first doubt of a reading.
func (p *preprocessor) doubt(at Pos, format string, args ...any) {
	if p.reading != nil && p.Doubt == nil {
		p.Doubt = &Doubt{at, fmt.Sprintf(format, args...)}
	}
}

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

// notePragma doubts every pragma that is not known to leave the meaning of the text alone.
func (p *preprocessor) notePragma(pragma Token) {
	if p.reading == nil {
		return
	}
	var words []string
	for t := range Words(pragma.Text) {
		words = append(words, t.Text)
	}
	text := strings.Join(words, " ") + " "
	if !hasAnyPrefix(text, "unroll ", "nounroll ", "ivdep ", "tunedb ", "message ", "region ", "endregion ", "mark ", "pack ", "warning ",
		"OPENCL EXTENSION cl", "OPENCL EXTENSION all ", "OPENCL FP_CONTRACT ", "STDC ",
		"clang loop ", "clang fp ", "clang diagnostic ", "GCC diagnostic ", "GCC unroll ") ||
		strings.HasSuffix(text, " begin ") {
		p.doubt(pragma.Pos, "the effect of #pragma %.40s is not known", pragma.Text)
	}
}

// passOverInert moves past a whole #if, whose first line has just been read, if
// none of its branches can matter. That spares readings, whose number doubles
// with each question. Such a group only enables extensions, refuses to compile,
// or supplies a standard constant.
func (p *preprocessor) passOverInert(f *file) bool {
	l, t := *f.lexer, f.ahead
	var supplied []string
	tokens := 0
	for depth := 1; depth > 0; {
		if !t.Is("#") {
			return false
		}
		var line []Token
		for t = l.next(); !t.first; t = l.next() {
			line = append(line, t)
		}
		tokens += len(line) + 1
		if p.spend(f.ahead.Pos, len(line)+1); len(line) == 0 {
			continue
		}
		switch line[0].Text {
		case "if", "ifdef", "ifndef":
			depth++
		case "endif":
			depth--
		case "elif", "else", "error", "warning":
		case "pragma":
			if !strings.HasPrefix(Spell(line), "pragma OPENCL EXTENSION cl") || line[len(line)-1].Is("begin") {
				return false
			}
		case "define":
			if len(line) < 3 || !IsStandardConstant(line[1].Text) || p.reading.settled[line[1].Text] ||
				p.macros[line[1].Text] != nil || !line[2].space || !isNumber(line[2:]) {
				return false
			}
			supplied = append(supplied, line[1].Text)
		default:
			return false
		}
		if l.commentSpansLines {
			return false
		}
	}
	for range tokens {
		p.advance(f)
	}
	maps.DeleteFunc(p.reading.answers, func(question string, _ bool) bool {
		return slices.Contains(supplied, question) || len(supplied) > 0 && strings.HasPrefix(question, valuePrefix)
	})
	return true
}

// isNumber reports whether tokens are one number, or arithmetic on numbers in parentheses.
func isNumber(tokens []Token) bool {
	depth := 0
	for i, t := range tokens {
		switch {
		case t.Is("("):
			depth++
		case t.Is(")"):
			depth--
		case t.Kind != Number && BinaryOp(t.Text) == 0:
			return false
		}
		if depth <= 0 && i < len(tokens)-1 {
			return false
		}
	}
	return depth == 0 && (len(tokens) > 1 || tokens[0].Kind == Number)
}

// beginsOwnGuard reports whether "#ifndef name" is followed by its #define, as in an include guard.
func (f *file) beginsOwnGuard(name string) bool {
	l := *f.lexer
	return isOwnGuard(name) && f.ahead.Is("#") && l.next().Is("define") && l.next().Is(name)
}
