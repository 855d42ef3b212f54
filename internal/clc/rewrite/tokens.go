package rewrite

import (
	"fmt"
	"slices"

	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/internal/clc/syntax"
)

func span(first, last int) syntax.Span { return syntax.Span{First: first, Last: last} }

// nesting returns 1 for a token that opens a bracket, and -1 for one that closes it.
func nesting(t cpp.Token) int {
	switch {
	case t.Is("(") || t.Is("[") || t.Is("{"):
		return 1
	case t.Is(")") || t.Is("]") || t.Is("}"):
		return -1
	}
	return 0
}

// matching returns the partner of the bracket at i.
func (k *Kernel) matching(i int) int {
	step := nesting(k.tokens[i])
	for depth := step; depth != 0 && i > 0 && i < len(k.tokens)-1; depth += nesting(k.tokens[i]) {
		i += step
	}
	return i
}

// next returns the first token from i on that has the given text.
func (k *Kernel) next(i int, text string) int {
	for i < len(k.tokens)-1 && !k.tokens[i].Is(text) {
		i++
	}
	return i
}

// splitAtCommas returns the parts of a span between the commas that no bracket encloses.
func (k *Kernel) splitAtCommas(s syntax.Span) []syntax.Span {
	var parts []syntax.Span
	for i, depth := s.First, 0; i <= s.Last; i++ {
		if depth += nesting(k.tokens[i]); depth == 0 && k.tokens[i].Is(",") {
			parts, s.First = append(parts, span(s.First, i-1)), i+1
		}
	}
	return append(parts, s)
}

// A signature locates the parts of a function's definition.
type signature struct {
	name   int
	list   syntax.Span   // the parentheses
	params []syntax.Span // one for each parameter
}

func (k *Kernel) signatureOf(f *syntax.Function) (signature, error) {
	unusual := fmt.Errorf("the parameters of %s are written in an unusual way", f.Name)
	i := slices.IndexFunc(f.ParamLists, func(s syntax.Span) bool { return s.First > f.First && s.Last < f.Body.First })
	if i < 0 || !k.tokens[f.ParamLists[i].First-1].Is(f.Name) {
		return signature{}, unusual
	}
	s := signature{name: f.ParamLists[i].First - 1, list: f.ParamLists[i]}
	if len(f.Params) > 0 {
		s.params = k.splitAtCommas(span(s.list.First+1, s.list.Last-1))
	}
	if len(s.params) != len(f.Params) || k.mentions(span(s.list.Last, f.Body.First), ";") ||
		slices.ContainsFunc(f.Params, func(param *syntax.Var) bool { return param.Name == "" }) {
		return signature{}, unusual
	}
	return s, nil
}
