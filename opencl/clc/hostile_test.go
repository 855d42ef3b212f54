package clc

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tunedb/tunedb/internal/clc/instrument"
	"github.com/tunedb/tunedb/internal/clc/proof"
	"github.com/tunedb/tunedb/internal/clc/syntax"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// survive gives a source to all that reads one. Analyze hides a panic from its
// host, and says so in a note.
func survive(t *testing.T, source string) (followed bool) {
	k := tune.Kernel{Source: source, Headers: map[string]string{"self.h": "#include \"self.h\"\n#include \"self.h\""}}
	defer func() {
		if r := recover(); r != nil {
			t.Fatalf("%v:\n%s", r, source)
		}
	}()
	signatures, _ := Signatures(k)
	for _, s := range signatures[:min(len(signatures), 8)] {
		k.Name = s.Name
		a := Analyze(k)
		if len(a.Notes) > 0 && strings.HasPrefix(a.Notes[0], internalError) {
			t.Fatalf("%s:\n%s", a.Notes[0], source)
		}
		if v := proof.Of(k); strings.HasPrefix(v.Reason, proof.Defect) {
			t.Fatalf("%s:\n%s", v, source)
		}
		for name, x := range a.Features {
			if !(x > 0) || math.IsInf(x, 0) {
				t.Fatalf("%s = %v:\n%s", name, x, source)
			}
		}
		followed = followed || a.Features != nil
	}
	if program, err := syntax.ParseKernel(k, nil); err == nil {
		if kernel, err := program.Entry(k.Name); err == nil {
			_, _ = instrument.Rewrite(program, kernel)
		}
	}
	return followed
}

func seeds(tb testing.TB) (sources []string) {
	for _, pattern := range []string{"testdata/spellings/*.cl", "testdata/twins/*.cu", "../../tools/internal/inspect/testdata/*.cl"} {
		files, _ := filepath.Glob(pattern)
		for _, file := range files {
			source, err := os.ReadFile(file)
			if err != nil {
				tb.Fatal(err)
			}
			sources = append(sources, string(source))
		}
	}
	return sources
}

func FuzzAnalyze(f *testing.F) {
	for _, source := range seeds(f) {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) { survive(t, source) })
}

// Most changes put a word of the same class in another's place, so that the
// source still parses and the ill-typed result reaches the later stages.
func TestMutatedSourcesNeverPanic(t *testing.T) {
	word := regexp.MustCompile(`[A-Za-z_]\w*|\d+|[-+*/%<>=!&|^]+|\s+|.`)
	class := func(w string) int {
		return slices.IndexFunc([]string{"0123456789", "-+*/%<>=!&|^", " \n(){}[],;#."}, func(set string) bool { return strings.Contains(set, w[:1]) })
	}
	odd := word.FindAllString("0 1 2147483647 9223372036854775807 65536 void float3 vload3 atomic_add any select read_imagef async_work_group_copy sizeof", -1)
	random, sources, followed := rand.New(rand.NewPCG(1, 2)), seeds(t), 0
	const rounds = 1000
	for range rounds {
		words := word.FindAllString(sources[random.IntN(len(sources))], -1)
		pool := slices.Concat(words, odd)
		for changes := 1 + random.IntN(12); changes > 0; {
			at, other := random.IntN(len(words)), pool[random.IntN(len(pool))]
			if class(words[at]) == class(other) && class(other) != 2 || random.IntN(300) == 0 {
				words[at] = other
				changes--
			}
		}
		if survive(t, strings.Join(words, "")) {
			followed++
		}
	}
	if followed < rounds/10 {
		t.Errorf("only %d of %d mutants were followed", followed, rounds)
	}
}

func TestLimits(t *testing.T) {
	chain := func(format string) (text string) {
		for i := 1; i <= 60; i++ {
			text += fmt.Sprintf(format, i, i-1)
		}
		return text
	}
	in := func(body string) string { return kernelWith(body).Source }
	for name, c := range map[string]struct{ source, note string }{
		"macros that double":     {"#define A0 1+\n" + chain("#define A%d A%d A%[2]d\n") + in("s = A60 1;"), "more than 2000000 tokens"},
		"empty macros":           {"#define A0\n" + chain("#define A%d A%d A%[2]d\n") + in("A60"), "more than 2000000 tokens"},
		"pasting that doubles":   {"#define A0(x) x\n" + chain("#define A%d(x) A%d(x##x)\n") + in("A60(a);"), "MiB of text"},
		"nested arguments":       {"#define F(x) x\n" + in(strings.Repeat("F(", 300)+"1"+strings.Repeat(")", 300)), "nest more than"},
		"a header in itself":     {"#include \"self.h\"\n" + in(""), "includes nest"},
		"parentheses in #if":     {"#if " + strings.Repeat("(", 1e5) + "\n#endif\n" + in(""), "nest more than"},
		"parentheses":            {in("s = " + strings.Repeat("(", 1e5)), "nests more than"},
		"blocks":                 {in(strings.Repeat("{", 1e5)), "nests more than"},
		"a long sum":             {in("s = s" + strings.Repeat("+s", 1e5) + ";"), "nests more than"},
		"pointers":               {in("int " + strings.Repeat("*", 1e5) + "p;"), "nests more than"},
		"helpers that double":    {"void f0() {}\n" + chain("void f%d() { f%d(); f%[2]d(); }\n") + in("f60();"), "steps"},
		"nested loops":           {in(strings.Repeat("for (int i = 0; i < 99; i++) ", 40) + "out[x] += 1;"), "steps"},
		"structures that double": {"struct s0 { int a; };" + chain("struct s%d { struct s%d a, b; };") + in("struct s60 v = {1}; out[x] = sizeof v;"), ""},
		"recursion":              {"int f(int i) { return f(i + 1); }" + in("out[x] = f(0);"), "recursion"},
		"a constant of itself":   {"constant int c = c + c;" + in("out[x] = c; int t[c];"), "expected a constant"},
		"an endless loop":        {in("for (;;) out[x] += 1;"), ""},
		"a long table":           {"constant int t[] = {" + strings.Repeat("1,", 1e5) + "};" + in("out[x] = t[x];"), ""},
		"a long chain of tests":  {in(strings.Repeat("if (n == 1) out[x] = 1; else ", 500) + "out[x] = 2;"), ""},
		"too large":              {strings.Repeat(" ", 17<<20), "larger than 16 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			a := Analyze(tune.Kernel{Name: "k", Source: c.source, Headers: map[string]string{"self.h": `#include "self.h"`}})
			if notes := strings.Join(a.Notes, "\n"); !strings.Contains(notes, c.note) || c.note == "" && (notes != "" || a.Features == nil) {
				t.Errorf("notes %.300q, want %q", notes, c.note)
			}
		})
	}
}
