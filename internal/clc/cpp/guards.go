package cpp

import (
	"maps"
	"slices"
	"strings"
)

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
