package measure

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tunedb/tunedb/internal/cltest"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func TestSpelledValuesReadBackTheSame(t *testing.T) {
	params := paramsOf(t, "char a, ushort b, int c, ulong d, long e, half f, float g, double h, float4 i, uchar2 j, long2 k, struct s { int x; float y; } l")
	rapid.Check(t, func(t *rapid.T) {
		param := rapid.SampledFrom(params).Draw(t, "param")
		data := rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 0x7f, 0x80, 0xc0, 0xff, 0x3d}), param.ElemBytes, param.ElemBytes).Draw(t, "data")
		text := SpellValue(param, data)
		a, err := parseArgument(param, nil, text)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := a.scalar(VarsOf(tune.Size{1}, tune.Config{})); err != nil || !bytes.Equal(again, data) {
			t.Fatalf("%x is spelled %q, which reads as %x, %v", data, text, again, err)
		}
	})
	if text := SpellValue(params[6], encoded(binary.LittleEndian, float32(0.1))); text != "0.1" {
		t.Errorf("a float is spelled %q", text)
	}
}

const replayedSource = `
kernel void all_kinds(read_only image2d_t in, sampler_t s, write_only image2d_t picture, global int *whole, global const int *again,
		global const int *low, global int *high, global int *none, global float *out) {
	int i = get_global_id(0) - 5;
	out[i] = read_imagef(in, s, (float2)(i + 0.5f, 0.5f)).y + (whole == again) + (none == 0) * 10 + (low + 256 == high) * 100 + high[i];
	write_imageui(picture, (int2)(i, 0), (uint4)(i));
}
kernel void fused(global float *a) { a[0] = fma(a[1], a[2], a[3]); }
kernel void unfused(global float *a) { volatile float product = a[1] * a[2]; a[0] = product + a[3]; }
kernel void casts(global const int *a) { ((global int *)a)[0]++; }
`

func TestReplay(t *testing.T) {
	r, dir := NewReplay(cltest.Queue(t)), t.TempDir()
	load := func(name string, grid int, disturb bool, args map[string]string) Variant {
		t.Helper()
		for name, text := range args {
			args[name] = Anchor(text, dir)
		}
		_, err := r.Load(Launch{Kernel: tune.Kernel{Name: name, Source: replayedSource}, Grid: tune.Size{grid}, Args: args}, disturb)
		check(t, err)
		return Variant{Kernel: name, Range: opencl.Range{Global: tune.Size{grid}}}
	}

	t.Run("every kind of argument arrives", func(t *testing.T) {
		text, header, err := SpellImage(channelOrders["rgba"].code, channelTypes["float"].code, tune.Size{2, 1}, 16)
		check(t, err)
		check(t, os.WriteFile(filepath.Join(dir, "in.npy"), append(header, encoded(binary.LittleEndian, []float32{0, .25, 0, 0, 0, .5, 0, 0})...), 0o600))
		pool := make([]int32, 512)
		pool[257] = 1000
		writeNpy(t, filepath.Join(dir, "pool.npy"), "<i4", "(512,)", pool)
		v := load("all_kinds", 3, false, map[string]string{
			"in": text + "@in.npy", "s": Sampler{Addressing: addressingModes["clamp"], Filter: filterModes["nearest"]}.String(),
			"again": "same:whole", "low": "part:0:1536@pool.npy", "high": "part:1024:1024@pool.npy", "none": "null",
		})
		v.Range.Offset = tune.Size{5}
		_, err = r.Keep(v)
		check(t, err)
		output := func(name string) []byte {
			return r.want[slices.IndexFunc(r.args.writable(), func(b *buffer) bool { return b.Name == name })]
		}
		if got := output("out")[:12]; !bytes.Equal(got, encoded(binary.LittleEndian, []float32{111.25, 1111.5, 111})) {
			t.Errorf("out is %x", got)
		}
		if got := output("picture")[32:]; !bytes.Equal(got, encoded(binary.LittleEndian, []uint32{2, 2, 2, 2})) {
			t.Errorf("the last pixel is %x", got)
		}
	})

	t.Run("disturbed data shows a fused multiply-add", func(t *testing.T) {
		writeNpy(t, filepath.Join(dir, "whole.npy"), "<f4", "(4,)", []float32{0, 3, 5, -15})
		for _, disturb := range []bool{false, true} {
			v := load("fused", 1, disturb, map[string]string{"a": "@whole.npy"})
			_, err := r.Keep(v)
			check(t, err)
			v.Kernel = "unfused"
			if _, err := r.Compare(v); errors.Is(err, tune.Wrong) != disturb {
				t.Errorf("disturbed %v: %v", disturb, err)
			}
		}
	})

	t.Run("a buffer whose const is cast away is reset and compared", func(t *testing.T) {
		_, err := r.Keep(load("casts", 1, false, map[string]string{"a": "zero:1"}))
		if check(t, err); r.want[0][0] != 1 {
			t.Errorf("the output is %v", r.want[0][:4])
		}
	})
}

func TestDisturbedNumbersStayNear(t *testing.T) {
	before := []float32{0, 1, -1e30, 5, float32(math.Inf(1)), 1e-42}
	data, after := encoded(binary.LittleEndian, before), make([]float32, len(before))
	e, _ := elementOf("float", 0)
	e.disturb(data)
	_, err := binary.Decode(data, binary.LittleEndian, after)
	check(t, err)
	for i, want := range [][2]float32{{.5, 1}, {1, 1.001}, {-1.001e30, -.999e30}, {5, 5.01}, {.5, 1}, {1e-42, 1e-42}} {
		if after[i] < want[0] || after[i] > want[1] {
			t.Errorf("%v became %v", before[i], after[i])
		}
	}
}
