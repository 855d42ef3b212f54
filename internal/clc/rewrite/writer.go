package rewrite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/internal/clc/cpp"
)

// A writer collects tokens, and lays them out so that people can read them.
type writer struct{ written []cpp.Token }

func (w *writer) token(t cpp.Token) { w.written = append(w.written, t) }

func (w *writer) code(format string, args ...any) {
	w.written = slices.AppendSeq(w.written, cpp.Words(fmt.Sprintf(format, args...)))
}

func (w *writer) pragma(text string) { w.token(cpp.Token{Kind: cpp.Pragma, Text: text}) }

// text puts each statement on a line of its own.
func (w *writer) text() string {
	var text strings.Builder
	var open []bool // for each open bracket, whether it is a block
	lineStart, indent := true, 0
	endLine := func() {
		if !lineStart {
			text.WriteByte('\n')
		}
		lineStart = true
	}
	for i, t := range w.written {
		var before, after cpp.Token
		if i > 0 {
			before = w.written[i-1]
		}
		if i+1 < len(w.written) {
			after = w.written[i+1]
		}
		if t.Kind == cpp.Pragma {
			endLine()
			text.WriteString("#pragma " + t.Text + "\n")
			continue
		}
		inBlock := len(open) == 0 || open[len(open)-1]
		closesBlock := t.Is("}") && len(open) > 0 && inBlock
		if nesting(t) < 0 && len(open) > 0 {
			open = open[:len(open)-1]
		}
		if closesBlock {
			indent--
			endLine()
		}
		if lineStart {
			text.WriteString(strings.Repeat("    ", indent))
		} else if w.spaced(i) {
			text.WriteByte(' ')
		}
		text.WriteString(t.Text)
		lineStart = false
		opensBlock := t.Is("{") && inBlock && !before.Is("=")
		if nesting(t) > 0 {
			open = append(open, opensBlock)
		}
		switch {
		case opensBlock:
			indent++
			endLine()
		case closesBlock && len(open) == 0 && !after.Is(";"):
			text.WriteString("\n\n")
			lineStart = true
		case t.Is(";") && inBlock, closesBlock && !after.Is("else") && !after.Is(";"):
			endLine()
		}
	}
	return strings.TrimRight(text.String(), "\n") + "\n"
}

var spacedKeywords = []string{"if", "else", "for", "while", "switch", "return", "case"}

// spaced reports whether a space comes before a token. It leaves one out only
// where the two tokens cannot join into another.
func (w *writer) spaced(i int) bool {
	before, t := w.written[i-1], w.written[i]
	endsOperand := func(t cpp.Token) bool {
		return t.Kind != cpp.Punct && !slices.Contains(spacedKeywords, t.Text) || t.Is(")") || t.Is("]")
	}
	switch {
	case t.Is(",") || t.Is(";") || t.Is(")") || t.Is("]") || before.Is("(") || before.Is("["):
		return false
	case t.Is("(") || t.Is("[") || t.Is(".") || t.Is("->") || t.Is("++") || t.Is("--"):
		if endsOperand(before) {
			return before.Kind == cpp.Number
		}
	case before.Is(".") || before.Is("->"):
		return t.Kind != cpp.Ident
	}
	isPrefix := before.Kind == cpp.Punct && slices.Contains([]string{"!", "~", "-", "*", "&", "++", "--"}, before.Text) && i > 1 && !endsOperand(w.written[i-2])
	return !isPrefix || t.Kind == cpp.Punct && !t.Is("(")
}
