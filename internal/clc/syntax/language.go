package syntax

import (
	"maps"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// LanguageOf returns the kernel's language. Where k names none, a source that
// declares a kernel __global__ is CUDA. One that chooses between the two with
// macros, and so gives an OpenCL driver a kernel, is OpenCL C.
func LanguageOf(k tune.Kernel) tune.Language {
	const keyword = "__global__"
	if k.Language != "" {
		return k.Language
	}
	text := allText(k)
	if !strings.Contains(text, keyword) {
		return tune.OpenCL
	}
	has := func(tokens []cpp.Token, words ...string) bool {
		return slices.ContainsFunc(tokens, func(t cpp.Token) bool { return slices.ContainsFunc(words, t.Is) })
	}
	if out, err := cpp.Preprocess(k.Source, configOf(k, nil)); err == nil && !has(out.Tokens, keyword) && has(out.Tokens, "kernel", "__kernel") {
		return tune.OpenCL
	}
	if has(slices.Collect(cpp.Words(text)), keyword) {
		return tune.CUDA
	}
	return tune.OpenCL
}

func allText(k tune.Kernel) string {
	return strings.Join(slices.AppendSeq([]string{k.Source, k.Options}, maps.Values(k.Headers)), "\n")
}
