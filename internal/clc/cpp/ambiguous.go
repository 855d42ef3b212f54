package cpp

import "strings"

// checkText doubts what compilers treat differently before they form tokens.
func (p *preprocessor) checkText(text string, at Pos) {
	for _, odd := range [...]struct{ text, reason string }{
		{"??/", "it holds a trigraph"},
		{"\x00", "it holds a zero byte, where some drivers stop reading"},
		{"\\\n\r", "a line is continued with an unusual line ending"},
		{" \n\r", "a line has an unusual ending"},
		{"\t\n\r", "a line has an unusual ending"},
	} {
		if before, _, found := strings.Cut(strings.TrimRight(text, "\x00"), odd.text); found {
			if at.FileLine = int32(strings.Count(before, "\n")) + 1; at.File == 0 {
				at.Line = at.FileLine
			}
			p.doubt(at, "%s", odd.reason)
		}
	}
}

// checkSpelling doubts a token that a driver may form in another way. It sees
// skipped text too, where such a token may be the directive that ends the skipping.
func (p *preprocessor) checkSpelling(f *file, previous, t Token) {
	if f.oddSpace {
		p.doubt(t.Pos, "it holds a control character")
	}
	// Expansion can carry these into a directive, where only some compilers obey _Pragma.
	if strings.Contains(t.Text, "pop_macro") {
		p.doubt(t.Pos, "it uses pop_macro")
	}
	switch t.Kind {
	case Ident, Number:
		for i := range len(t.Text) {
			if t.Text[i] >= 0x80 || t.Text[i] == '$' {
				p.doubt(t.Pos, "drivers differ on the characters of %.40q", t.Text)
			}
		}
	case Char, String:
		prefixed := !t.space && previous.Kind == Ident && strings.Contains(" L u U u8 ", " "+previous.Text+" ")
		if prefixed || strings.Contains(t.Text, "\n") || t.Kind == Char && strings.Contains(t.Text, "??") {
			p.doubt(t.Pos, "drivers differ on the literal %.40q", t.Text)
		}
	case Punct:
		if t.Text == `\` || strings.Contains(t.Text, "\n") {
			p.doubt(t.Pos, "it holds a stray backslash")
		}
		if t.space || previous.Kind != Punct {
			return
		}
		switch previous.Text[len(previous.Text)-1:] + t.Text[:1] {
		case "??":
			p.doubt(t.Pos, "it holds a trigraph")
		case "%:", "<%", "%>", "<:", ":>":
			p.doubt(t.Pos, "it holds a digraph")
		}
	}
}

// checkComments doubts a directive in which "/*" may not begin a comment, as in
// the free text of a #warning or the name of a file.
func (p *preprocessor) checkComments(f *file, line []Token) {
	if len(line) == 0 || !f.commentSpansLines {
		return
	}
	switch line[0].Text {
	case "define", "undef", "ifdef", "ifndef", "else", "endif":
	default:
		p.doubt(line[0].Pos, "a comment runs on past the line of #%.40s", line[0].Text)
	}
}
