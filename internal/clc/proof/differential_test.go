package proof

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/internal/cltest"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tunedb/tune"
)

var seed = flag.Uint64("seed", 1, "of the generated kernels")

// A trickster writes an expression that may depend on the work-group, behind
// layers of disguise. All names are fresh, so that many can share one program.
type trickster struct {
	*rand.Rand
	t       *testing.T
	names   int
	text    string // what must come before the expression
	options string
}

func (g *trickster) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *trickster) fresh() string {
	g.names++
	return fmt.Sprint("n", g.names)
}

func write(t *testing.T, name, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// id returns the global id, a rebuilt one, or something that only looks like it.
func (g *trickster) id() string {
	dim := g.pick("0", "1")
	call := func(name string) string {
		if g.IntN(24) == 0 {
			return name + "(" + g.pick("0", "1", "2") + ")"
		}
		return g.pick("", "", "", "", "", "", "(int)", "(uint)", "(long)", "(uchar)", "(float)") + name + "(" + dim + ")"
	}
	switch g.IntN(8) {
	case 0:
		return "(" + call(g.pick("get_local_id", "get_group_id", "get_local_size", "get_num_groups")) + ")"
	case 1, 2:
		return "(" + call(g.pick("get_global_id", "get_global_size")) + ")"
	}
	group, size, local := call("get_group_id"), call("get_local_size"), call("get_local_id")
	sum := g.pick("G*S + L", "L + S*G", "G*S + L", "7 + G*S + L", "G*S - 7 + L", "(G*S + L) * 3", "get_num_groups("+dim+") * S",
		"G*S - L", "G*S + L*2", "G*(S + L)", "G*16 + L", "1e9f + G*S + L", "G*S + L + L", "G + S*L", "999 - G*S + L")
	if g.IntN(2) == 0 {
		return "(" + strings.NewReplacer("G", group, "S", size, "L", local).Replace(sum) + ")"
	}
	name := g.fresh()
	g.text += fmt.Sprintf("uint %s(void) { %s G = %s, S = %s, L; L = %s; %s return %s; }\n", name,
		g.pick("int", "size_t", "uint", "char"), group, size, local, g.pick("", "", "", "", "", "L++;", "G = 1;", "if (L > 3) return 0;"), sum)
	return name + "()"
}

var conditions = []string{
	"ifdef cl_khr_fp64", "ifdef cl_nv_pragma_unroll", "ifndef __clang__", "ifdef INT_MAX", "ifdef M_PI_F", "ifdef CLANG_MAJOR", "ifdef sin",
	"ifdef inline", "ifdef INTTYPE", "ifdef IMG_RO_AQ", "ifdef linux", "ifdef as_float", "ifdef size_t", "ifdef _OPENCL_BASE_H_", "ifdef NOTHING",
	"ifndef NOTHING", "if 0", "if 1", "if true", "if __OPENCL_VERSION__ > 120", "if CHAR_BIT == 8", "if __has_builtin(__builtin_inff)",
	"if defined NOTHING || defined(NULL)", "if NOTHING && __clang__", "if 0xffffffffffffffff + 1", "if (1 ? -1 : 0u) > 0", "if -1 % 7u == 1",
	"if '\\377' < 0", "if 0x100000000 * 0x100000000", "if __LINE__ > 40",
}

// disguises define N as A or B. Capitals stand for fresh names.
var disguises = []string{
	"#define N A",
	"#define F(x, ...) x\n#define N F(A, B)",
	"#define F(a, b) a##b\n#define M_1 A\n#define M_2 B\n#define N F(M_, 1)",
	"#define F(a, b) a##b\n#define H(a, b) F(a, b)\n#define M_CHAR_BIT A\n#define M_8 B\n#define N H(M_, CHAR_BIT)",
	"uint F(void) { return A; }\nuint H(void) { return B; }\n#define N F()",
	"uint __attribute__((overloadable)) F(int a) { return A; }\nuint __attribute__((overloadable)) F(float a) { return B; }\n#define N F((short)1)",
	"#COND\n#define N A\n#else\n#define N B\n#endif",
	"#COND\n#define N A\n#else\n#define N B\n#endif",
	"#COND\n#define M\n#endif\n#ifndef M\nuint F(void) { return A; }\n#else\nuint F(void) { return B; }\n#endif\n#define N F()",
	"#COND\n#define N 1\n#elifdef INT_MIN\n#define N A\n#elifndef M\n#define N B\n#endif",
	"#define N A\n#pragma push_macro(\"N\")\n#undef N\n#define N B\n#pragma pop_macro(\"N\")",
	"#define F(x) _Pragma(#x)\n#define N A\nF(push_macro(\"N\"))\n#undef N\n#define N B\nF(pop_macro(\"N\"))",
	"#define N A\n// \\ \n#undef N\n#ifndef N\n#define N B\n#endif",
	"#define N A\n/* *\\\n/\n#undef N\n#define N B\n/* */",
	"#define N A\n/* *??/\n/\n#undef N\n#define N B\n/* */",
	"#define N A\n#if 0\n??=else\n#undef N\n#define N B\n#endif",
	"#define N A\n#if 0\n%:else\n#undef N\n#define N B\n#endif",
	"#define N A\n#warning /*\n#undef N\n#define N B\n// */",
	"#define N A\n// \\\n\r#undef N\n#ifndef N\n#define N B\n#endif",
	"uint F(void) { return A; }\n#define F() B\nuint H(void) { return F\n#undef M\n(); }\n#define N H()",
}

var placeholder = regexp.MustCompile(`\b([ABFHMN]|COND)\b|\bM_`)

func (g *trickster) expression(depth int) string {
	if depth == 0 {
		return g.id()
	}
	a, b, name := g.expression(depth-1), g.expression(g.IntN(depth)), g.fresh()
	switch g.IntN(8) {
	case 0:
		g.options += fmt.Sprintf(g.pick(` -D%s="%s"`, ` -D %s="%s"`), name, a)
	case 1, 2:
		g.header(name, a, b)
	default:
		other := g.fresh()
		words := map[string]string{"A": a, "B": b, "N": name, "F": g.fresh(), "H": g.fresh(), "M": other, "M_": other + "_", "COND": g.pick(conditions...)}
		g.text += placeholder.ReplaceAllStringFunc(g.pick(disguises...), func(word string) string { return words[word] }) + "\n"
	}
	return name
}

// header defines name in files that lie where a driver may or may not look first.
func (g *trickster) header(name, a, b string) {
	file := name + ".h"
	write(g.t, filepath.Join(g.pick(".", "first", "second"), file), "#define "+name+" "+a+"\n")
	if g.IntN(2) == 0 {
		write(g.t, filepath.Join(g.pick(".", "first", "second", "second/lib"), file), "#define "+name+" "+b+"\n")
	}
	include := func(file string) string {
		spelled := g.pick(`"`+file+`"`, "<"+file+">", `"./`+file+`"`)
		if g.IntN(3) > 0 {
			return "#include " + spelled + "\n"
		}
		macro := g.fresh()
		return "#define " + macro + " " + spelled + "\n#include " + macro + "\n"
	}
	if g.IntN(2) == 0 {
		outer := g.pick("", "lib/") + g.fresh() + ".h"
		write(g.t, filepath.Join("second", outer), include(file))
		file = outer
	}
	g.text += include(file)
}

// Whatever the proof calls free gives the same output at every size on a real driver.
func TestVerdictsAgreeWithRealOutputs(t *testing.T) {
	const cases, width, height, dirs = 400, 1024, 4, "-I first -I second"
	queue := cltest.Queue(t)
	t.Chdir(t.TempDir())
	g := &trickster{Rand: rand.New(rand.NewPCG(*seed, 13)), t: t}
	var texts []string
	var verdicts []Verdict
	options, calls := dirs, ""
	for i := range cases {
		g.text, g.options = "", ""
		value := g.expression(i % 3)
		k := tune.Kernel{Name: "k", Options: dirs + g.options, Source: fmt.Sprintf("%suint case%d(void) { return %s; }\n", g.text, i, value)}
		texts = append(texts, k.Source)
		k.Source += fmt.Sprintf("kernel void k(global uint *o) { *o = case%d(); }", i)
		k.Headers = Headers(k.Source, k.Options, ".")
		verdicts = append(verdicts, Of(k))
		options, calls = options+g.options, calls+fmt.Sprintf("o[%d] = case%d();\n", i*width*height, i)
	}
	// One kernel runs all cases, since the driver compiles each kernel anew for each size.
	all := cltest.Kernel(t, queue, fmt.Sprintf("%skernel void every(global uint *o) { o += get_global_id(1) * %d + get_global_id(0);\n%s}",
		strings.Join(texts, ""), width, calls), "-w "+options, "every")
	buffer := cltest.Buffer(t, queue, make([]uint32, cases*width*height))
	if err := all.SetArgs(buffer); err != nil {
		t.Fatal(err)
	}
	var first []uint32
	differs := make([]bool, cases)
	for _, local := range []tune.Size{{1, 1}, {16, 4}, {256, 1}} {
		if err := queue.Enqueue(all, opencl.Range{Global: tune.Size{width, height}, Local: local}); err != nil {
			t.Fatal(err)
		}
		out := cltest.Read(t, queue, buffer)
		if first == nil {
			first = out
		}
		for i := range out {
			differs[i/(width*height)] = differs[i/(width*height)] || out[i] != first[i]
		}
	}
	counts := map[string]int{}
	for i, v := range verdicts {
		if counts[outcome(v)]++; differs[i] {
			counts["differs"]++
		}
		if differs[i] && v.Freedom != Bound || strings.HasPrefix(v.Reason, Defect) {
			t.Errorf("the output depends on the size, but %s:\n%s", v, texts[i])
		}
	}
	t.Log(counts)
	if min(counts["free"], counts["whole"], counts["differs"]) < cases/40 {
		t.Errorf("too few cases of some kind to show anything: %v", counts)
	}
}

// The proof takes a name that is not a driver's for undefined, so it must know them all.
func TestEveryMacroOfPoCLIsKnown(t *testing.T) {
	headers, _ := filepath.Glob("/usr/share/pocl/include/*.h")
	if len(headers) == 0 {
		t.Skip("PoCL's headers are not installed; `make setup` installs them")
	}
	words := []string{"linux", "unix", "i386", "inline", "asm"}
	for _, header := range headers {
		text, err := os.ReadFile(header)
		if err != nil {
			t.Fatal(err)
		}
		for token := range cpp.Words(string(text)) {
			if token.Kind == cpp.Ident {
				words = append(words, token.Text)
			}
		}
	}
	slices.Sort(words)
	words = slices.Compact(words)
	var source strings.Builder
	source.WriteString("constant uchar defined_here[] = {\n")
	for _, word := range words {
		fmt.Fprintf(&source, "#ifdef %s\n1,\n#else\n0,\n#endif\n", word)
	}
	source.WriteString("};\nkernel void k(global uchar *o) { o[get_global_id(0)] = defined_here[get_global_id(0)]; }")
	queue := cltest.Queue(t)
	k, buffer := cltest.Kernel(t, queue, source.String(), "-w", "k"), cltest.Buffer(t, queue, make([]uint8, len(words)))
	if err := k.SetArgs(buffer); err != nil {
		t.Fatal(err)
	}
	if err := queue.Enqueue(k, opencl.Range{Global: tune.Size{len(words)}, Local: tune.Size{1}}); err != nil {
		t.Fatal(err)
	}
	defined := cltest.Read(t, queue, buffer)
	for i, word := range words {
		if defined[i] == 1 && Of(tune.Kernel{Name: "k", Source: kernel("#ifdef " + word + "\nbarrier(1);\n#endif")}).Freedom != Bound {
			t.Errorf("the driver defines %s", word)
		}
	}
	if !slices.Contains(defined, 1) {
		t.Error("the driver defines nothing")
	}
}
