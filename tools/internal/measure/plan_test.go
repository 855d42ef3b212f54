package measure

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func paramsOf(t *testing.T, list string) []clc.Param {
	t.Helper()
	signatures, err := clc.Signatures(tune.Kernel{Source: "__kernel void k(" + list + ") {}"})
	check(t, err)
	return signatures[0].Params
}

func encoded(order binary.ByteOrder, value any) []byte {
	data, _ := binary.Append(nil, order, value)
	return data
}

func scalarOf(t *testing.T, declared, text string) ([]byte, error) {
	l := Launch{Grid: tune.Size{100, 7}, Args: map[string]string{"a": text}}
	plan, err := NewPlan(l, paramsOf(t, declared+" a"))
	if err != nil {
		return nil, err
	}
	return plan.args[0].scalar(VarsOf(l.Grid, tune.Local(16, 2)))
}

func TestScalars(t *testing.T) {
	for _, c := range []struct {
		declared, text string
		want           any
	}{
		{"int", "x", int32(100)}, {"int", " -3 ", int32(-3)}, {"uint", "0xffffffff", uint32(math.MaxUint32)},
		{"int", "1e3", int32(1000)}, {"short", "z", int16(1)}, {"uchar", "min(x, y)", uint8(7)}, {"int", "x > y", int32(1)},
		{"long", "((x+15)/16) * ((y+1)/local_y)", int64(28)}, {"int", "ceil(x/16.0)", int32(7)},
		{"ulong", "18446744073709551615", uint64(math.MaxUint64)},
		{"float", "1/4", float32(0.25)}, {"float", "0.5f", float32(0.5)}, {"double", "x", 100.0}, {"float", "inf", float32(math.Inf(1))},
		{"half", "1", uint16(0x3c00)}, {"int2", "x, y", [2]int32{100, 7}}, {"float3", "2", [4]float32{2, 2, 2, 0}},
	} {
		if got, err := scalarOf(t, c.declared, c.text); err != nil || !bytes.Equal(got, encoded(binary.LittleEndian, c.want)) {
			t.Errorf("%s %s: got %x, %v; want %v", c.declared, c.text, got, err, c.want)
		}
	}
}

func TestBadArgumentsNameTheCause(t *testing.T) {
	for _, c := range [][3]string{
		{"int", "", "argument a (int): it takes a number"}, {"int", "1.5", "not a whole number"}, {"uchar", "256", "out of range"},
		{"uint", "-1", "out of range"}, {"ulong", "-1", "out of range"}, {"int", "width", "width is none of"}, {"int", "x/0", "cannot divide"},
		{"int", "x%(y-7)", "divide by zero"}, {"int", "(x", "expression"}, {"float", "1e99", "no number of 32 bits"}, {"int2", "1,2,3", "1 or 2 numbers"},
		{"int", "random:4", "takes a number"}, {"int", strings.Repeat("(", 5000), "longer than"},
		{"__global float *", "7", "random:COUNT"}, {"__global float *", "local:7", "random:COUNT"}, {"__global float *", "zero:", "expression"},
		{"__local float *", "", "local:COUNT"}, {"__global float *", "@missing.npy", "missing.npy"}, {"queue_t", "", "only numbers"},
		{"image2d_t", "7", "image:x,y:rgba:float"}, {"image2d_t", "image:4:rgba:float", "EXTENTS"}, {"image2d_t", "image:4,4:cmyk:float", "channel order"},
		{"image1d_t", "image:4:r:double", "channel type"}, {"sampler_t", "sampler:cubic", "clamp_to_edge"}, {"int", "bytes:xyz", "hexadecimal"},
		{"__global int *", "same:a", "no argument of its kind"}, {"__global int *", "part:8@a.npy", "part:START:BYTES"},
	} {
		_, err := scalarOf(t, c[0], c[1])
		wantError(t, err, c[2])
	}
	_, err := NewPlan(Launch{Args: map[string]string{"b": "1"}}, paramsOf(t, "int a"))
	wantError(t, err, `no argument "b", only a`)
}

func TestExpressionsDivideAsCDoes(t *testing.T) {
	e, err := ParseExpr("(x + y - 1) / y * y + x % y")
	check(t, err)
	rapid.Check(t, func(t *rapid.T) {
		x, y := rapid.IntRange(1, 1<<40).Draw(t, "x"), rapid.IntRange(1, 1<<20).Draw(t, "y")
		if got, err := e.Count(VarsOf(tune.Size{x, y}, tune.Config{})); err != nil || got != (x+y-1)/y*y+x%y {
			t.Fatalf("got %d, %v", got, err)
		}
	})
}

func npy(descr, shape string, values any) []byte {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': %s, }\n", descr, shape)
	file := binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header)))
	return append(append(file, header...), encoded(binary.LittleEndian, values)...)
}

func writeNpy(t *testing.T, path, descr, shape string, values any) {
	check(t, os.WriteFile(path, npy(descr, shape, values), 0o600))
}

func TestNpyAsNumPyWritesIt(t *testing.T) {
	dir := t.TempDir()
	script := exec.Command("/usr/bin/python3", "-c", `
import numpy as np
a = np.array([[1, 2], [3, 4]])
for name, array in dict(long=a, big=a.astype(">f4"), half=a.astype("f2"), complex=np.array([1+2j, 3+4j]),
        fortran=np.asfortranarray(a), text=np.array(["ab"]), empty=a[:0], records=np.array([(1, 2), (3, 4)], "f4,f4"), fraction=a / 2).items():
    np.save(name, array)
np.lib.format.write_array(open("three.npy", "wb"), a, version=(3, 0))
np.savez("zipped.npy", a)`)
	script.Dir = dir
	if output, err := script.CombinedOutput(); err != nil {
		t.Skipf("no NumPy: %v: %s", err, output)
	}
	int2, _ := elementOf("int2", 0)
	for _, name := range []string{"long", "big", "half", "complex", "three", "records"} {
		if got, err := readNpy(filepath.Join(dir, name+".npy"), int2); err != nil || !bytes.Equal(got, encoded(binary.LittleEndian, []int32{1, 2, 3, 4})) {
			t.Errorf("%s: got %x, %v", name, got, err)
		}
	}
	for name, cause := range map[string]string{
		"fortran.npy": "Fortran order", "text.npy": "U2 is no OpenCL type", "empty.npy": "empty",
		"fraction.npy": "element 0 does not fit", "zipped.npy.npz": "not a .npy file",
	} {
		_, err := readNpy(filepath.Join(dir, name), int2)
		wantError(t, err, cause)
	}
	pair, _ := elementOf("struct pair", 8)
	if got, err := readNpy(filepath.Join(dir, "records.npy"), pair); err != nil || len(got) != 16 {
		t.Errorf("records for a struct: %x, %v", got, err)
	}
}

func TestDamagedNpyIsRefusedOrWhole(t *testing.T) {
	float, _ := elementOf("float", 0)
	rapid.Check(t, func(t *rapid.T) {
		file := npy("<i2", "(2, 3)", make([]int16, 6))
		file[rapid.IntRange(0, len(file)-1).Draw(t, "at")] = rapid.SampledFrom([]byte("\x00\xff\x0219cbfU,([")).Draw(t, "byte")
		file = file[:len(file)-rapid.OneOf(rapid.Just(0), rapid.IntRange(0, len(file))).Draw(t, "cut")]
		if data, err := parseNpy(file, float); err == nil && (len(data) == 0 || len(data)%4 != 0) {
			t.Fatalf("got %d bytes", len(data))
		}
	})
}

func TestKernelOfAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "b.cl")
	for source, want := range map[string]string{
		"\ufeff// __kernel void old() {}\r\n__kernel void a() {}\r\n": "a",
		"kernel void a() {} kernel void b() {}":                       "b",
		"__kernel void a() { syntax error ( }":                        "a",
		"kernel void a() {} kernel void c() {}":                       "one of a, c",
		"void a() {}":                                                 "no __kernel",
		"k\x00":                                                       "UTF-16",
		"\xff\xfe" + strings.Join(strings.Split("kernel void a() {}", ""), "\x00") + "\x00": "a",
	} {
		check(t, os.WriteFile(path, []byte(source), 0o600))
		if l, err := LaunchOfFile(path, "", ""); len(want) > 1 {
			wantError(t, err, want)
		} else if err != nil || l.Kernel.Name != want {
			t.Errorf("%q: got %q, %v", source, l.Kernel.Name, err)
		}
	}
}
