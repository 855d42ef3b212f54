package clc

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tunedb/tunedb/internal/testenv"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func TestCUDASpellingsGiveTheFeaturesOfOpenCL(t *testing.T) {
	originals := kernelsOf(t, "testdata/spellings/*.cl")
	for file, kernels := range kernelsOf(t, "testdata/twins/*.cu") {
		want := featuresOf(t, originals[strings.Replace(file, ".cu", ".cl", 1)][0])
		if file == "stencil.cu" {
			for _, name := range []string{"templated", "filters::templated<float, Edge::Nearest, 4>"} {
				kernels = append(kernels, tune.Kernel{Name: name, Source: kernels[0].Source})
			}
		}
		for _, k := range kernels {
			if diff := cmp.Diff(want, featuresOf(t, k)); diff != "" {
				t.Errorf("%s: %s differs from OpenCL C:\n%s", file, k.Name, diff)
			}
		}
	}
}

// inCUDA rewrites a simple OpenCL kernel as its author would port it.
func inCUDA(source string) string {
	for axis, letter := range []string{"x", "y", "z"} {
		for function, variable := range map[string]string{
			"get_global_id": "(blockIdx.? * blockDim.? + threadIdx.?)", "get_global_size": "(gridDim.? * blockDim.?)",
			"get_local_id": "threadIdx.?", "get_local_size": "blockDim.?", "get_group_id": "blockIdx.?",
		} {
			source = strings.ReplaceAll(source, fmt.Sprintf("%s(%d)", function, axis), strings.ReplaceAll(variable, "?", letter))
		}
	}
	source = regexp.MustCompile(`(?m)^(?:inline )?(float|int) `).ReplaceAllString(source, "__device__ $1 ")
	source = regexp.MustCompile(`,\s*__local (\w+) \*(\w+)\)\s*\{`).ReplaceAllString(source, ") { extern __shared__ $1 $2[];")
	source = regexp.MustCompile(`\b(?:native_)?(exp|sqrt|sin|cos|fabs|fmin|fmax|pow|log|floor)\(`).ReplaceAllString(source, "${1}f(")
	source = regexp.MustCompile(`__constant (.*) =`).ReplaceAllString(source, "__constant__ $1 =")
	source = regexp.MustCompile(`\((float\d|int\d)\)\(`).ReplaceAllString(source, "make_$1(")
	return "__device__ int clamp(int v, int low, int high) { return min(max(v, low), high); }\n" + strings.NewReplacer(
		"__kernel", `extern "C" __global__`, "__global ", "", "__local", "__shared__", "barrier(CLK_LOCAL_MEM_FENCE)", "__syncthreads()",
	).Replace(source)
}

func TestCUDATwinsHaveTheSameFeatures(t *testing.T) {
	check := func(t *testing.T, pattern string) {
		for file, kernels := range kernelsOf(t, pattern) {
			k := kernels[0]
			want := featuresOf(t, k)
			k.Source = inCUDA(k.Source)
			if diff := cmp.Diff(want, featuresOf(t, k)); diff != "" {
				t.Errorf("%s:\n%s", file, diff)
			}
		}
	}
	t.Run("unseen", func(t *testing.T) { check(t, "../../testdata/unseen/*.cl") })
	t.Run("sweeps", func(t *testing.T) { check(t, testenv.Shared(t, "sweeps/kernels")+"/*.cl") })
}

// cudaKernelWith has a body after declarations.
func cudaKernelWith(declarations, body string) tune.Kernel {
	return tune.Kernel{Name: "k", Source: declarations + `
__global__ void k(const float *in, float *out, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  ` + body + "\n}"}
}

func TestCUDAConstructs(t *testing.T) {
	for _, c := range []struct {
		declarations, body, feature string
		value                       float64
		usesShape                   bool
	}{
		{"", "for (int i = x; i < n; i += blockDim.x * gridDim.x) out[i] = in[i];", "grid_stride", 1, false},
		{"", "atomicAdd(&out[0], in[x]); atomicCAS((int *)out, 0, 1);", "atomics", 2, false},
		{"", "out[x] = __expf(in[x]) + rsqrtf(in[x]) + __fdividef(in[x], n);", "transcendental", 2, false},
		{"", "out[x] = __half2float(((const __half *)in)[x]);", "read_bytes", 2, false},
		{"", "((float3 *)out)[x] = make_float3(0, 0, 0);", "write_bytes", 12, false},
		{"", "((uint8_t *)out)[x] = std::numeric_limits<uint8_t>::max();", "write_bytes", 1, false},
		{"", "out[x] = abs(((const complex<float> *)in)[x] * 2.0f);", "read_bytes", 8, false},
		{"__constant__ float taps[3];", "out[x] = taps[0] + taps[1];", "read_const_x", 2, false},
		{"__constant__ int pitch;", "out[x] = in[x * pitch];", "read_row_x", 1, false},
		{"__device__ float table[64];", "out[x] = table[x];", "read_unit_x", 1, false},
		{"texture<float, 1, cudaReadModeElementType> old;", "out[x] = tex1Dfetch(old, x);", "read_unit_x", 1, false},
		{"", "out[x] = ((float **)in)[0][x];", "read_unit_x", 1, false},
		{"", "__shared__ float tile[8][9]; tile[0][threadIdx.x] = in[x]; __syncthreads(); out[x] = tile[0][0];", "local_bytes", 288, true},
		{"extern __shared__ char pool[];", "out[x] = ((float *)pool)[0];", "local_args", 1, true},
		{"", "out[x] = __shfl_down_sync(~0u, in[x], 1);", "writes", 1, true},
		{"", "int t = threadIdx.y, b = blockIdx.y, first = b * blockDim.y; out[(first + t) * n + x] = 1;", "write_row_y", 1, false},
		{"", "int t = threadIdx.y; t /= 2; out[blockIdx.y * blockDim.y + t] = 1;", "writes", 1, true},
		{"", "out[blockIdx.x * blockDim.y + threadIdx.x] = 1;", "writes", 1, true},
		{"", "\n#if __CUDA_ARCH__ >= 900\n__syncwarp();\n#endif\nout[x] = 1;", "writes", 1, true},
		{"#ifndef HAVE_TIMER\n#error no timer\n#endif", "out[x * 1'024] = 1;", "write_row_x", 1, false},
		{"", "out[blockIdx.x] = 1;", "writes", 1, true},
		{"namespace cg = cooperative_groups;", "auto block = cg::this_thread_block(); cg::sync(block); block.sync(); out[x] = 0;", "barriers", 2, true},
	} {
		a := Analyze(cudaKernelWith(c.declarations, c.body))
		if a.Features[c.feature] != c.value || a.UsesGroupShape != c.usesShape || len(a.Notes) > 0 {
			t.Errorf("%s: %s is %v, UsesGroupShape %v, notes %q", c.body, c.feature, a.Features[c.feature], a.UsesGroupShape, a.Notes)
		}
	}
}

func TestCUDAStructuresHoldBuffers(t *testing.T) {
	a := Analyze(tune.Kernel{Name: "k", Source: `
struct Matrix { int width; float *cells; };
__device__ float &at(const Matrix m, int row) { return m.cells[row * m.width]; }
__global__ void __launch_bounds__(128) k(Matrix a, const Matrix *b, cudaTextureObject_t t) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  at(a, x) = b->cells[x] + tex2D<float>(t, x, 0);
}`})
	if f := a.Features; f["write_row_x"] != 1 || f["read_unit_x"] != 2 || f["images"] != 1 || len(a.Notes) > 0 || a.MaxItems != 128 {
		t.Errorf("%+v", a)
	}
}

func TestWhatCUDACannotFollowGivesANote(t *testing.T) {
	doubling := "template <int N> struct S { static constexpr int v = S<2 * N>::v + S<2 * N + 1>::v; };"
	for _, c := range []struct {
		declarations, body, note string
		followed                 bool
	}{
		{"", "cub::BlockReduce<float, 256>(storage).Sum(1); out[x] = 1;", "line 4: cub is not a known", true},
		{"", "Noise *s = 0; out[x] = sample<float>(s);", "sample is not defined", true},
		{"", "out[x] = SCALE;", "SCALE is not declared", true},
		{"", `asm volatile("mov.u32 %0, %%laneid;" : "=r"(n) :: "memory"); out[x] = n;`, "inline assembly", true},
		{`#include "mine.cuh"`, "out[x] = 1;", `"mine.cuh" was not found`, true},
		{"template <class... T> __device__ int all(T... v) { return 0; }", "out[x] = all(1, 2, 3) + any_of(1);", "any_of is not defined", true},
		{"template <typename T, int N>", "out[x] = N;", "T is taken to be float", true},
		{doubling, "out[x] = S<1>::v;", "more than", false},
		{"constexpr int f(int n) { return f(n) + f(n); }", "int t[f(1)]; out[x] = 1;", "nests more than", true},
	} {
		a := Analyze(cudaKernelWith(c.declarations, c.body))
		if notes := strings.Join(a.Notes, "\n"); !strings.Contains(notes, c.note) || (a.Features != nil) != c.followed {
			t.Errorf("%s: %d features, notes %q, want %q", c.body, len(a.Features), notes, c.note)
		}
		if !a.UsesGroupShape && !strings.Contains(c.note, "taken to be") {
			t.Errorf("%s: the analysis vouches for what it did not follow", c.body)
		}
	}
}

// Tokens are dropped and moved, which the mutations of OpenCL C mostly leave in their places.
func TestDamagedCUDANeverPanics(t *testing.T) {
	kernels, random := kernelsOf(t, "testdata/twins/stencil.cu")["stencil.cu"], rand.New(rand.NewPCG(3, 4))
	kernels = append(kernels, tune.Kernel{Name: "templated"})
	original := regexp.MustCompile(`\w+|::|\s+|.`).FindAllString(kernels[0].Source, -1)
	for range 200 {
		words := slices.Clone(original)
		for range 1 + random.IntN(8) {
			words[random.IntN(len(words))] = []string{"", " " + words[random.IntN(len(words))] + " "}[random.IntN(2)]
		}
		k := tune.Kernel{Name: kernels[random.IntN(len(kernels))].Name, Source: strings.Join(words, "")}
		if a := Analyze(k); a.Features == nil && (len(a.Notes) == 0 || strings.HasPrefix(a.Notes[0], internalError)) {
			t.Fatalf("%s: notes %q:\n%s", k.Name, a.Notes, k.Source)
		}
	}
}

func TestLanguageIsToldFromTheSource(t *testing.T) {
	const opencl, cuda = "kernel void k(global int *p) { p[get_global_id(0)] = 1; }", "__global__ void k(int *p) { p[threadIdx.x] = 1; }"
	for source, want := range map[string]tune.Language{
		opencl: tune.OpenCL, cuda: tune.CUDA, "// was __global__\n" + opencl: tune.OpenCL,
		"#define __global__ kernel\n__global__ void k(global int *p) { *p = get_global_id(0); }": tune.OpenCL,
		"#ifdef __CUDACC__\n" + cuda + "\n#else\n" + opencl + "\n#endif":                         tune.OpenCL,
		"#ifndef __CUDACC__\n#error needs nvcc\n#endif\n" + cuda:                                 tune.CUDA,
		"#define ENTRY __global__\nENTRY void k(int *kernel) { kernel[threadIdx.x] = 1; }":       tune.CUDA,
	} {
		if a := Analyze(tune.Kernel{Name: "k", Source: source}); a.Language != want || a.Features["writes"] != 1 {
			t.Errorf("%s: language %q, notes %q", source, a.Language, a.Notes)
		}
	}
}

func TestCUDAGuards(t *testing.T) {
	for body, want := range map[string]bool{
		"out[x] = in[x];": false, "if (in[x] > 0) out[x] = 0;": false, "for (int i = 0; i < n; i++) out[x] += in[i];": false,
		"if (x > 0) out[x] = 0;": false, "if (x < n) out[x + blockIdx.y * blockDim.y + threadIdx.y] = 0;": false,
		"if (x < n) out[x] = 0;": true, "if (n - 1 < x) return; out[x] = 0;": true, "if (inside(x, n)) out[x] = 0;": true,
		"for (int i = x; i < n; i += gridDim.x * blockDim.x) out[i] = 0;": true,
	} {
		if a := Analyze(cudaKernelWith("__device__ bool inside(int i, int n) { return i < n; }", body)); a.ChecksBounds != want {
			t.Errorf("%s: ChecksBounds is %v", body, a.ChecksBounds)
		}
	}
}
