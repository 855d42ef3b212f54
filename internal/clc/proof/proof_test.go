package proof

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// outcome names a verdict in one word.
func outcome(v Verdict) string {
	return [...]string{"free", "whole", "null", "unsure", "bound"}[v.severity()]
}

// kernel returns a source with a kernel k, from "what comes before @ its body".
func kernel(text string) string {
	before, body, found := strings.Cut(text, "@")
	if !found {
		before, body = "", text
	}
	return before + "\nkernel void k(global uint *o, int n) { size_t x = get_global_id(0);\n" + body + "\n}\n"
}

func expect(t *testing.T, want string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if v := Of(tune.Kernel{Name: "k", Source: kernel(text)}); outcome(v) != want || strings.HasPrefix(v.Reason, Defect) {
			t.Errorf("%s, not %s: %s\n%s", outcome(v), want, v, text)
		}
	}
}

const (
	lane  = "uint lane(void) { return get_local_id(0); }\n"
	tiled = "kernel void other(local int *t) { t[get_local_id(0)] = 0; barrier(CLK_LOCAL_MEM_FENCE); }\n"
)

func TestCode(t *testing.T) {
	expect(t, "free",
		"o[x] = o[get_global_size(0) + x] * M_PI_F + FLT_MAX + convert_int_sat(sin(1.0f)); // get_local_id(0)",
		lane+tiled+"@ uint lane = 1, other = 2; o[x] = lane + other;",
		`void f(void) { asm volatile("nop"); } void g(void) { +; } @ o[x] = 1;`,
		"int min3(int a) { return min(a, 3); } typedef struct __attribute__((packed)) { int a; } S; @ S s = {1}; o[x] = min3(s.a);",
		`void atomic_add_f(void) { asm volatile("red"); } @ o[x] = 1;`,
		"int unused = get_local_id(0); o[x] = 1;",
	)
	expect(t, "null",
		"atomic_inc(o);", "atom_add(o, 1);", "mem_fence(CLK_GLOBAL_MEM_FENCE);", "((volatile global uint *)o)[x] = 1;",
		"typedef volatile global uint *P; @ ((P)o)[x] = 1;",
		"typedef struct { volatile uint a; } S; void f(global S *s) { s->a = 1; } @ f(0);",
	)
	expect(t, "bound",
		lane+"@ if (n == 77) o[x] = lane();",
		"o[x] = get_num_groups(0);", "o[x] = get_enqueued_num_sub_groups();", "o[x] = sub_group_reduce_add(n);",
		"local int t; t = 1;", "typedef local int T; @ T t; t = 1;", "barrier(CLK_GLOBAL_MEM_FENCE);",
		"o[x] = sizeof(char[1]) + sizeof(get_local_id(0));",
		"__attribute__((reqd_work_group_size(64, 1, 1))) @ o[x] = 1;",
		"kernel __attribute__((reqd_work_group_size(64, 1, 1))) void k(global uint *o, int n); @ o[x] = 1;",
		"uint __attribute__((overloadable)) get_local_id(float f) { return 1; } @ o[x] = get_local_id(0u);",
		"uint __attribute__((overloadable)) f(int a) { return 1; } uint __attribute__((overloadable)) f(uint a) { return get_local_id(0); } @ o[x] = f(1);",
		"size_t _Z13get_global_idj(uint d) { return get_local_id(d); } @ o[x] = 1;",
	)
	expect(t, "unsure",
		"o[x] = __nvvm_read_ptx_sreg_tid_x();", "o[x] = VENDOR_MAX;", "vendor_t v; o[x] = 1;", "o[x] = ;",
		"int elsewhere(void); @ o[x] = elsewhere();", "float sin(int); @ o[x] = sin(1);",
		`asm("mov.u32 %0, %%laneid;" : "=r"(n));`, `printf("%d", n);`,
		"extern constant size_t _local_id_x; @ o[x] = _local_id_x;",
		`void f(void) { size_t g(uint) __asm__("_Z12get_local_idj"); } @ o[x] = 1;`,
		"typedef __attribute__((address_space(3))) int T; @ o[x] = 1;",
		lane+"@ uint (^b)(void) = ^{ return 1; }; o[x] = b();",
		lane+"@ int a __attribute__((cleanup(lane))); o[x] = 1;",
		"uint __attribute__((overloadable)) arm_get_core_id(int a) { return 1; } @ o[x] = arm_get_core_id();",
		"int a; o[x] = (size_t)&a;",
		"void f(void) { __IF_FP16(} void g(void) {) } @ o[x] = 1;",
	)
}

func TestGlobalIDFromItsParts(t *testing.T) {
	const parts = "#define G get_group_id(0)\n#define S get_local_size(0)\n#define L get_local_id(0)\n@"
	with := func(bodies ...string) []string {
		for i := range bodies {
			bodies[i] = parts + bodies[i]
		}
		return bodies
	}
	expect(t, "whole", with(
		"o[G * S + L] = 1;", "o[L + S * G] = 1;", "o[(int)G * (int)S + (int)L] = 1;", "o[n + G*S - 1 + L] = 1;", "*(o + G*S + L) = 1;",
		"int l = L, g = G; const uint s = S; int start = g * s; o[start + l] = (start + l) * 2;",
		"int l; l = L; int i = G*S + l; for (; i < n; i += get_num_groups(0) * S) o[i] = 1;",
		"int l = L; o[G*S + l] = 1; { float l = 2; o[x] = l; }",
		"o[get_group_id(n)*get_local_size(n) + get_local_id(n)] = 1;", "const int d = 0; o[G*S + get_local_id(d)] = 1;",
		"o[get_group_id(1) * get_enqueued_local_size(1) + get_local_id(1)] = 1;",
	)...)
	expect(t, "null", with("atomic_inc(o + G*S + L);")...)
	expect(t, "bound", with(
		"o[G*S + L] = L;", "o[G*64 + L] = 1;", "o[G*S*2 + L] = 1;", "o[G*S - L] = 1;", "o[n - G*S + L] = 1;", "o[G*S + L + L] = 1;",
		"o[G*S + get_local_id(1)] = 1;", "o[G*get_local_size(1) + L] = 1;", "int l = get_local_id(n); n++; o[get_group_id(n)*get_local_size(n) + l] = 1;",
		"o[G*S + (uchar)L] = 1;", "ushort l = L; o[G*S + l] = 1;", "o[x] = 1e9f + G*S + L;", "o[x] = (float)G*S + L;",
		"int l = L; o[G*S + l] = l;", "int l = L; l++; o[G*S + l] = 1;", "int l = L; if (n) l = 0; o[G*S + l] = 1;",
		"int l = L, *p = &l; o[G*S + l] = *p;", "int l; o[x] = l = L;", "int l; o[x] = ({ l = L; });", "if (n) n = L; o[G*S + n] = 1;",
		"uint g = G, s = S, u = n; o[x] = (u + g*s + L) >> 32;", "o[mad24((int)G, (int)S, (int)L)] = 1;",
		"int l = L; if (sizeof(enum { l = 1 })) {} o[x] = l;", "int a = a + L; o[x] = a;",
		"enum __attribute__((packed)) E { A }; enum E l = L; o[G*S + l] = 1;",
		"o[G*S + L] = get_num_groups(0);", "int l = L; __extension__ l; o[x] = l;",
	)...)
}

func TestConditionsOnTheDriversMacros(t *testing.T) {
	for _, condition := range []string{
		"ifdef cl_khr_subgroups", "ifdef __NV_CL_C_VERSION", "ifdef INT_MAX", "ifdef LLVM_15_0", "if CLANG_MAJOR == 15", "ifdef sin",
		"ifdef inline", "ifdef size_t", "if __OPENCL_VERSION__ >= 200", "if __has_builtin(x)", "if !defined(A) && M_PI_F", "if __LINE__ > 99",
		"if 1 << 64", "if 0xffffffffffffffff + 1", "if '\\377' > 0", "if (1 ? -1 : 0u) > 0", "if 0\n#elifndef A", "ifndef _OPENCL_H_\n#define _OPENCL_H_\n#else",
	} {
		expect(t, "bound", "#"+condition+"\no[x] = get_local_id(0);\n#endif",
			"#"+condition+"\n#define WHICH local_id\n#endif\n#ifndef WHICH\n#define WHICH global_id\n#endif\n#define ID2(w) get_##w(0)\n#define ID(w) ID2(w)\n@ o[x] = ID(WHICH);")
	}
	guards := ""
	for _, name := range strings.Fields("M_PI M_PI_F M_E M_E_F M_LN2 M_LN10 M_SQRT2 FLT_MAX FLT_MIN INT_MAX UINT_MAX NULL") {
		guards += fmt.Sprintf("#ifndef %s\n#define %[1]s (1.0f / 3)\n#endif\n", name)
	}
	expect(t, "free",
		guards+tiled+"@ o[x] = M_PI_F;",
		"#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#else\n#error no doubles\n#endif\n"+tiled+"@",
		"#ifdef cl_khr_fp64\ntypedef double T;\n#endif\n#if !defined cl_khr_fp64\ntypedef float T;\n#endif\n"+tiled+"@ T t = 1;",
		"#ifdef __clang__\n"+lane+"#else\n#define ONE 1\n#error\n#endif\n@ o[x] = 1;",
		"#ifndef _COMMON_H_\n#define _COMMON_H_\nint one(void) { return 1; }\n#endif\n@ o[x] = one();",
		"#ifndef __OPENCL_VERSION__\n#include <stdio.h>\n#endif\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n@",
		"#if defined TILED && __OPENCL_VERSION__ > 110\nbarrier(1);\n#endif",
		"#undef INT_MAX\n#ifdef INT_MAX\nbarrier(1);\n#endif",
	)
	if v := Of(tune.Kernel{Name: "k", Source: kernel("") + strings.TrimSpace(guards)}); v.Freedom != Free {
		t.Errorf("a guard at the very end: %s", v)
	}
	many := ""
	for i := range 11 {
		many += fmt.Sprintf("#ifdef cl_%d\nn++;\n#endif\n", i)
	}
	expect(t, "unsure", many, "#ifdef cl_amd_printf\n#include \"gone.h\"\n#endif", "#ifndef AMD\n#error\n#endif",
		"#ifndef cl_intel_x\nuint vendor(void) { return 0; }\n#endif\n@ o[x] = vendor();")
}

func TestTextThatDriversMayReadOtherwise(t *testing.T) {
	const cat = "#define CAT2(a, b) a##b\n#define CAT(a, b) CAT2(a, b)\n"
	expect(t, "free", cat+"@ CAT(double, 2) d = 1; o[x] = CAT(get_, global_id)(0); // really??!",
		"#pragma unroll\n_Pragma(\"unroll 2\") for (;;) {}", "o[x] = get_glo\\\nbal_id(0);\n#define A /* a\nb */ 1")
	expect(t, "bound", "o[x] = get_lo\\ \f\ncal_id(0);", "/* *\\\n/ o[x] = get_local_id(0); /* */")
	expect(t, "unsure",
		"/* *??/\n/ o[x] = get_local_id(0); /* */", "#if 0\n??=else\nbarrier(1);\n#endif", "#if 0\n%:else\nbarrier(1);\n#endif",
		"#if 0\n\u00a0#else\nbarrier(1);\n#endif", "#if 0\n\x01#else\n#else\n#endif", "// \\\n\r#if 0\n#endif", "\x00 o[x] = 1;",
		"#warning /*\nbarrier(1);\n// */", "#ifdef cl_a\n#warning /*\nbarrier(1);\n// */\n#endif",
		"#pragma push_macro(\"A\")", `_Pragma("pop_macro(\"A\")")`, "#pragma redefine_extname a b", "#include_next <a.h>",
		cat+"#define ID_CLANG_MAJOR 1\n@ o[x] = CAT(ID_, CLANG_MAJOR);", cat+"#define ID_5 1\n@ o[x] = CAT(ID_, __LINE__);",
		"#define _cl_abs get_local_id\n@ o[x] = abs(0);", "#define INT_MAX get_local_id(0)\n@ o[x] = FP_ILOGBNAN;",
		"#define F(...) __VA_OPT__(1)\n@", "#define F(...) min(1, ##__VA_ARGS__)\n@ F();",
		lane+"#define lane() 1\n@ o[x] = lane\n#undef A\n();", "#define L 1 +\n@ o[x] = L'a';",
	)
}

func TestOptions(t *testing.T) {
	source := kernel("#if defined B || __IMAGE_SUPPORT__ == 7 && defined C\nbarrier(1);\n#endif\no[x] = ID;")
	for options, want := range map[string]string{
		`-D ID=1 -I "a b" -Ic\d -cl-mad-enable -cl-std=CL2.0 -w -cl-nv-maxrregcount=32`: "free",
		`-DID="1 + 2"`: "free", `-D "ID=1 + 2"`: "free", `-DID=1 -DB -UB`: "free",
		`-DID="1 + get_local_id(0)"`: "bound", "-DID=1\t-DB": "bound", `-DID=1 -DC -D__IMAGE_SUPPORT__=1`: "bound",
		`-DID=abs(get_local_id(0)) -Dabs(x)=0`: "bound", `-DID=1 -Dsqrt=native_sqrt -DM_PI=3.14`: "free",
		`-DID=1"2"`: "unsure", `-DID='1'`: "unsure", `-DID="1 -DB"`: "unsure", `-DID=1\ -DA`: "unsure", `-DID=1 -DA=/*`: "unsure",
		`-DID=1 -include a.h`: "unsure", `-DID=1 -cl-std=CLC++`: "unsure", `-DID=1 -Wp,-DB`: "unsure", `-DID=1 -DA="`: "unsure",
	} {
		if v := Of(tune.Kernel{Name: "k", Source: source, Options: options}); outcome(v) != want {
			t.Errorf("%s: %s, not %s: %s", options, outcome(v), want, v)
		}
	}
}

func TestVerdictsSayWhereAndWhat(t *testing.T) {
	p := NewProgram(tune.Kernel{Headers: map[string]string{"id.h": "\n\n" + lane}, Source: `#include "id.h"
		kernel void plain(global uint *o) { *o = 1; }
		kernel void header(global uint *o) { *o = lane(); }
		kernel void counts(global uint *o) {
			atomic_inc(o); }
		kernel void branch(global uint *o) { *o = get_group_id(0);
		#ifdef cl_khr_int64_base_atomics
			local uint t[4];
		#endif
		}`})
	var got []Verdict
	for _, name := range p.Kernels() {
		got = append(got, p.Verdict(name))
	}
	want := []Verdict{
		{Freedom: Free, Reason: free.Reason, Line: 2},
		{Reason: "it calls get_local_id", File: "id.h", Line: 3},
		{Freedom: FreeIfNull, Reason: "it calls atomic_inc", Line: 5, Synchronizes: true},
		{Reason: "it calls get_group_id", Line: 6, UsesLocal: true},
	}
	if fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", want) || got[1].String() != "it calls get_local_id (id.h:3)" {
		t.Errorf("%#v", got)
	}
	if v := Of(tune.Kernel{Name: "k", Source: kernel("#bogus\nlocal int t;")}); !v.Unsure || !v.UsesLocal || v.Line != 3 {
		t.Errorf("a source that was not followed: %#v", v)
	}
}

func TestAllows(t *testing.T) {
	grid, null, dividing, ragged := tune.Size{96, 8}, tune.Size{}, tune.Size{32, 2}, tune.Size{64, 1}
	for i, c := range []struct {
		Verdict
		own, other tune.Size
		want       bool
	}{
		{Verdict{}, null, dividing, false},
		{Verdict{Freedom: FreeIfNull}, null, dividing, true},
		{Verdict{Freedom: FreeIfNull}, dividing, null, false},
		{Verdict{Freedom: Free}, ragged, dividing, true},
		{Verdict{Freedom: Free, Uniform: true}, null, dividing, true},
		{Verdict{Freedom: Free, Uniform: true}, ragged, dividing, false},
		{Verdict{Freedom: Free, Uniform: true}, dividing, ragged, false},
	} {
		if c.Allows(grid, c.own, c.other) != c.want {
			t.Errorf("case %d: want %v", i, c.want)
		}
	}
}
