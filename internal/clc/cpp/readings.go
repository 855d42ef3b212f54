package cpp

import (
	"fmt"
	"iter"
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
