package measure

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const structs = `typedef struct { uchar a; float b; } pair;
	typedef struct { float3 at; int id[2]; } body;
	typedef struct { float x, y, z, unused; } point;
	typedef struct { pair p; long n; bool on; } nest;`

func argumentOf(t *testing.T, typeName, text string) (argument, error) {
	k := tune.Kernel{Name: "k", Source: structs + "__kernel void k(__global " + typeName + " *a) {}"}
	signatures, err := clc.Signatures(k)
	check(t, err)
	plan, err := NewPlan(Launch{Kernel: k, Args: map[string]string{"a": text}}, signatures[0].Params)
	return plan.args[0], err
}

func TestNpyTakesTheKernelsLayout(t *testing.T) {
	dir := t.TempDir()
	script := exec.Command("/usr/bin/python3", "-c", `
import numpy as np
pairs, rows = [(1, 2.5), (3, 4.5)], np.arange(1, 13).reshape(4, 3)
aligned = np.array(pairs, np.dtype([("a", "u1"), ("b", "<f4")], align=True))
vector = np.dtype({"names": ["x", "y", "z", "padding0"], "formats": ["f4"] * 4, "titles": ["s0", "s1", "s2", None]})
for name, array in dict(
        aligned=aligned, packed=np.array(pairs, "u1,f4"), big=np.array(pairs, ">i8,>f8"), table=np.array(pairs),
        reordered=np.array([p[::-1] for p in pairs], [("B", "f4"), ("a", "u1")]), bytes=np.frombuffer(b"\1\0\0\0\0\0 @\3\0\0\0\0\0\x90@", "u1"),
        swapped=np.array(pairs, [("b", "f4"), ("c", "f4")]), three=np.zeros(2, "f4,f4,f4"), flat=rows.ravel(),
        rows=rows, padded=np.pad(rows, ((0, 0), (0, 1))), paddedflat=np.pad(rows[:3], ((0, 0), (0, 1))).ravel(), columns=np.zeros((4, 8)),
        vectors=np.array([(*r, 0) for r in rows], vector), body=np.array([((1, 2, 3), (4, 5))], [("at", "f8", 3), ("id", "i8", 2)]),
        points=np.array([tuple(r) for r in rows], dict(names=list("xyz"), formats=["f4"] * 3, itemsize=16))).items():
    np.save(name, array)`)
	script.Dir = dir
	if output, err := script.CombinedOutput(); err != nil {
		t.Skipf("no NumPy: %v: %s", err, output)
	}
	pairs := []struct {
		A uint32
		B float32
	}{{1, 2.5}, {3, 4.5}}
	rows := []float32{1, 2, 3, 0, 4, 5, 6, 0, 7, 8, 9, 0, 10, 11, 12, 0}
	body := struct {
		At [4]float32
		ID [4]int32
	}{[4]float32{1, 2, 3}, [4]int32{4, 5}}
	for _, c := range []struct {
		typeName, file string
		want           any // the buffer, or the cause of a refusal
	}{
		{"pair", "packed", pairs}, {"pair", "big", pairs}, {"pair", "reordered", pairs}, {"pair", "table", pairs}, {"pair", "bytes", pairs},
		{"pair", "swapped", "neither by name nor in order"}, {"pair", "three", "3 numbers"}, {"pair", "flat", "save records"},
		{"float3", "rows", rows}, {"float3", "padded", rows}, {"float3", "vectors", rows}, {"float3", "paddedflat", rows[:12]},
		{"float3", "flat", "(n, 3) or (n, 4)"}, {"float4", "padded", rows}, {"float4", "table", []float32{1, 2.5, 3, 4.5}},
		{"float8", "rows", "rows of 3 numbers"}, {"float4", "columns", "transpose"}, {"float", "aligned", "records"},
		{"body", "body", body}, {"point", "padded", rows},
	} {
		got, err := argumentOf(t, c.typeName, "@"+filepath.Join(dir, c.file+".npy"))
		if cause, refused := c.want.(string); refused {
			wantError(t, err, cause)
		} else if err != nil || !bytes.Equal(got.file, encoded(binary.LittleEndian, c.want)) {
			t.Errorf("%s as %s: got %x, %v", c.file, c.typeName, got.file, err)
		}
	}
	// NumPy leaves padding uninitialised, so these are compared by field.
	for file, c := range map[string]struct {
		typeName string
		offset   int
		want     float64
	}{"aligned": {"pair", 12, 4.5}, "points": {"point", 20, 5}} {
		got, err := argumentOf(t, c.typeName, "@"+filepath.Join(dir, file+".npy"))
		if err != nil || got.element.valueAt(got.file, c.offset) != c.want {
			t.Errorf("%s: got %x, %v", file, got.file, err)
		}
	}
}

func TestRandomStructsSuitEachField(t *testing.T) {
	a, err := argumentOf(t, "nest", "")
	check(t, err)
	var got [64]struct {
		A     uint32
		B     float32
		N, On int64
	}
	data := make([]byte, binary.Size(got))
	a.element.fill(data, rand.New(rand.NewPCG(1, 2)), 1, 10)
	_, err = binary.Decode(data, binary.LittleEndian, &got)
	check(t, err)
	var sum int64
	for _, s := range got {
		if sum += s.N; s.A >= 10 || s.B <= 0 || s.B > 1 || s.N < 0 || s.N >= 10 || s.On>>1 != 0 {
			t.Fatalf("got %+v", s)
		}
	}
	if sum == 0 {
		t.Error("the whole numbers are all zero")
	}
}
