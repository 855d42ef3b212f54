package cpp

import (
	"iter"
	"strings"

	"github.com/tunedb/tunedb/internal/utf8text"
)

// A lexer splits one file into tokens.
type lexer struct {
	separators bool // numbers may be written as 1'000

	text    string // without line splices
	at      int
	line    int32
	splices []int // offsets in text where a line was joined to the next
	first   bool

	beganLine         bool // the latest token did
	oddSpace          bool // a control character was taken for white space
	commentSpansLines bool // in the line of the latest token that did not begin one
}

func newLexer(text string) *lexer {
	text = utf8text.Decode(text)
	if strings.Contains(text, "\r") {
		text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	}
	l := &lexer{text: text, line: 1, first: true}
	if !strings.Contains(text, `\`) {
		return l
	}
	var joined strings.Builder
	for line := range strings.Lines(text) {
		// Compilers allow blanks between the backslash and the line's end.
		if head, ok := strings.CutSuffix(strings.TrimRight(line, " \t\v\f\n"), `\`); ok {
			joined.WriteString(head)
			l.splices = append(l.splices, joined.Len())
		} else {
			joined.WriteString(line)
		}
	}
	l.text = joined.String()
	return l
}

func (l *lexer) next() Token {
	if l.beganLine {
		l.commentSpansLines = false
	}
	space := l.skipSpace()
	l.beganLine = l.first
	for len(l.splices) > 0 && l.splices[0] <= l.at {
		l.splices = l.splices[1:]
		l.line++
	}
	t := Token{Pos: Pos{Line: l.line, FileLine: l.line}, space: space, first: l.first}
	if l.at == len(l.text) {
		t.first = true
		return t
	}
	rest := l.text[l.at:]
	var n int
	t.Kind, n = scan(rest)
	t.Text = rest[:n]
	for l.separators && t.Kind == Number && n+1 < len(rest) && rest[n] == '\'' && isWord(rest[n+1]) {
		_, more := scan(rest[n+1:])
		n += 1 + more
	}
	if n > len(t.Text) {
		t.Text = strings.ReplaceAll(rest[:n], "'", "")
	}
	l.at += n
	l.first = false
	return t
}

func (l *lexer) skipSpace() (skipped bool) {
	start := l.at
	for l.at < len(l.text) {
		switch rest := l.text[l.at:]; {
		case rest[0] == '\n':
			l.line++
			l.first = true
			l.at++
		case rest[0] <= ' ':
			l.oddSpace = l.oddSpace || rest[0] != ' ' && !strings.Contains("\t\v\f\x00", rest[:1])
			l.at++
		case strings.HasPrefix(rest, "//"):
			comment, _, _ := strings.Cut(rest, "\n")
			l.at += len(comment)
		case strings.HasPrefix(rest, "/*"):
			comment, after, _ := strings.Cut(rest[2:], "*/")
			lines := strings.Count(comment, "\n")
			l.line += int32(lines)
			l.commentSpansLines = l.commentSpansLines || lines > 0 && !l.first
			l.at = len(l.text) - len(after)
		default:
			return l.at > start
		}
	}
	return l.at > start
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWord(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$' || c >= 0x80
}

// scan returns the kind and length of the token that begins text.
func scan(text string) (Kind, int) {
	c, n := text[0], 1
	switch {
	case isDigit(c) || c == '.' && len(text) > 1 && isDigit(text[1]):
		for n < len(text) && (isWord(text[n]) || text[n] == '.' ||
			(text[n] == '+' || text[n] == '-') && strings.IndexByte("eEpP", text[n-1]) >= 0) {
			n++
		}
		return Number, n
	case isWord(c):
		for n < len(text) && isWord(text[n]) {
			n++
		}
		return Ident, n
	case c == '"' || c == '\'':
		// An unclosed quote, as in prose under "#if 0", takes the rest of its line.
		for ; n < len(text) && text[n] != '\n'; n++ {
			switch {
			case text[n] == '\\' && n+1 < len(text):
				n++
			case text[n] == c && c == '"':
				return String, n + 1
			case text[n] == c:
				return Char, n + 1
			}
		}
		return Punct, n
	}
	switch text[:min(3, len(text))] {
	case "<<=", ">>=", "...":
		return Punct, 3
	}
	switch text[:min(2, len(text))] {
	case "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "##",
		"+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=":
		return Punct, 2
	}
	return Punct, 1
}

// Spell joins tokens as they were written, with single spaces.
func Spell(tokens []Token) string {
	var text strings.Builder
	for i, t := range tokens {
		if i > 0 && t.space {
			text.WriteByte(' ')
		}
		text.WriteString(t.Text)
	}
	return text.String()
}

// Words returns the tokens of text as it stands, directives included.
func Words(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		l := newLexer(text)
		for t := l.next(); t.Kind != EOF && yield(t); {
			t = l.next()
		}
	}
}
