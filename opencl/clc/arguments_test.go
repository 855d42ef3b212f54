package clc_test

import (
	"encoding/binary"
	"math"
	"strings"
	"testing"

	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func withScalars(body string) tune.Kernel {
	return tune.Kernel{Name: "k", Source: `kernel void k(global float *v, int a, int b, int c, float f) {
	int x = get_global_id(0), y = get_global_id(1);
	` + body + "\n}"}
}

func TestWhatArgumentsBearOn(t *testing.T) {
	for body, want := range map[string]string{
		"if (x < b) v[y * a + x + c] *= f;":                                    "a:strides",
		"v[(x + c) % a] = x * b;":                                              "a:strides",
		"v[x] = v[(int)(x * f) + a];":                                          "f:strides",
		"v[x] = v[(int)(x * cos(f))];":                                         "",
		"if (x > c && y > c) v[y * a + x] -= v[y * a + c] * v[c * a + x];":     "a:strides",
		"for (int i = -a; i <= a; i++) v[x] += v[x + i + b];":                  "a:work",
		"for (int i = c + 1; i < a; i++) v[x * a + i] -= v[c * a + i];":        "a:strides a:work",
		"for (int i = c * 8; i < c * 8 + b; i++) v[x] += v[i];":                "b:work",
		"for (int i = 0; i < 100; i += b) v[x] += v[i];":                       "b:work",
		"for (int i = a; i > 0; i--) v[x] += v[i];":                            "a:work",
		"int i = 0; while (v[x] < 4 && i < min(a, b)) i++; v[x] = i;":          "a:work b:work",
		"for (int i = 0; i < (int)(3 * f); i++) v[x] += v[i];":                 "f:work",
		"if (a) for (int i = 0; i < 99; i++) v[x] += v[i]; if (c % 2) v[x]++;": "a:work",
	} {
		var got []string
		for _, a := range clc.Analyze(withScalars(body)).Arguments {
			if a.Strides {
				got = append(got, a.Name+":strides")
			}
			if a.Work {
				got = append(got, a.Name+":work")
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\ngives %v, not %s", body, got, want)
		}
	}
}

func TestRealArgumentsReplaceGuesses(t *testing.T) {
	const rows = "for (int r = y * c; r < min(b, y * c + c); r++) v[r * a + x] = 0;"
	for _, c := range []struct {
		body    string
		grid    tune.Dataset
		args    []float64
		feature string
		want    float64
	}{
		{rows, tune.Grid(2048, 1080), []float64{1920, 1080, 1}, "writes", 1},
		{rows, tune.Grid(2048, 135), []float64{1920, 1080, 8}, "writes", 8},
		{rows, tune.Grid(2048, 135), nil, "writes", 3},
		{"v[x * a] = 0;", tune.Grid(4096), []float64{1}, "write_unit_x", 1},
		{"v[x * a] = 0;", tune.Grid(4096), []float64{900}, "write_row_x", 1},
		{"for (int i = 0; i < b; i++) v[i * a + x] = 0;", tune.Grid(4096), []float64{4096, 20_000}, "writes", 20_000},
		{"if (x < a && y < b) v[y * a + x] = 0;", tune.Grid(256, 4), []float64{20, 4}, "writes", 1},         // mostly padding
		{"if (x > c && y > c) v[y * a + x] = 0;", tune.Grid(512, 512), []float64{512, 0, 400}, "writes", 1}, // a late pivot
	} {
		launch := tune.Launch{Dataset: c.grid, Args: append([]float64{math.NaN()}, c.args...)}
		if c.args == nil {
			launch.Args = nil
		}
		if got := clc.AnalyzeLaunch(withScalars(c.body), launch).Features[c.feature]; math.Abs(got-c.want) > 0.01*c.want {
			t.Errorf("%s with %v has %s %v, not %v", c.body, c.args, c.feature, got, c.want)
		}
	}
}

func TestNumbersFromBytes(t *testing.T) {
	arguments := clc.Analyze(tune.Kernel{Name: "k", Source: `typedef unsigned int count;
kernel void k(short a, count b, float c, double d, long e, global int *p, int2 v) {}`}).Arguments
	for i, value := range []any{int16(-7), uint32(4e9), float32(0.5), -2.5, int64(-1 << 40), uint64(1), [2]int32{1, 2}} {
		bytes, err := binary.Append(nil, binary.LittleEndian, value)
		want := []float64{-7, 4e9, 0.5, -2.5, -1 << 40, math.NaN(), math.NaN()}[i]
		if got := arguments[i].Number(bytes); err != nil || got != want && !(math.IsNaN(got) && math.IsNaN(want)) {
			t.Errorf("%s is %v, not %v (%v)", arguments[i].Name, got, want, err)
		}
	}
}
