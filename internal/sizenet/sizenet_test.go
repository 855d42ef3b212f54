package sizenet

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/tunedb/tunedb/internal/tree"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func TestBuiltinNetworksDecodeAndAreSmall(t *testing.T) {
	for class, data := range map[string][]byte{NVIDIA: nvidia, PoCL: pocl, IntelCPU: intelCPU} {
		n, err := DecodeNetwork(data)
		if err != nil {
			t.Fatalf("%s: %v", class, err)
		}
		if !bytes.Equal(n.Encode(), data) {
			t.Errorf("%s changes when it is encoded again", class)
		}
		for dims := 1; dims <= 3; dims++ {
			if n.ErrorsOf(&Weights{}, dims, false) == nil || n.ErrorsOf(&Weights{}, dims, true) == nil {
				t.Errorf("%s lacks errors for %d dimensions", class, dims)
			}
		}
	}
	if size := len(nvidia) + len(pocl) + len(intelCPU); size >= 1e6 {
		t.Errorf("the built-in model takes %d bytes", size)
	}
}

func someCorrections() []Correction {
	return []Correction{{
		Class: "gpu amd", Dims: 2, Inputs: []string{"reads"},
		Table:  Layer{NumTerms, 1, make([]float32, NumTerms+1)},
		Trees:  []tree.Tree{{{Feature: NumGridInputs, Threshold: 1, Left: 1, Right: ^0}, {Left: ^1, Right: ^2}}},
		Leaves: [][]float32{{0.1, 0.2, 0.3}},
	}}
}

func resealed(data []byte) []byte {
	end := len(data) - crc32.Size
	return binary.LittleEndian.AppendUint32(data[:end:end], crc32.ChecksumIEEE(data[:end]))
}

func TestStoredCorrections(t *testing.T) {
	data := EncodeCorrections(someCorrections())
	if got, err := DecodeCorrections(data); err != nil || !reflect.DeepEqual(got, someCorrections()) {
		t.Fatalf("got %v, %v", got, err)
	}
	for i := range data {
		flipped := bytes.Clone(data)
		flipped[i] ^= 4
		if _, err := DecodeCorrections(flipped); err == nil {
			t.Fatalf("a flipped bit in byte %d went unnoticed", i)
		}
		if _, err := DecodeCorrections(data[:i]); err == nil {
			t.Fatalf("the first %d bytes passed for all", i)
		}
	}
	later := bytes.Clone(data)
	later[len(magic)]++
	if _, err := DecodeCorrections(resealed(later)); err == nil || !strings.Contains(err.Error(), "has format") {
		t.Errorf("a later format gives %v", err)
	}
}

// A checksum does not stop a writer with a defect, so whatever decodes must be safe to ask.
func TestMalformedCorrectionsAreRefusedOrHarmless(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	refused := 0
	for range 20000 {
		data := EncodeCorrections(someCorrections())
		at := len(magic) + 1 + random.IntN(48)
		if random.IntN(2) == 0 {
			at = len(data) - 8 - random.IntN(64)
		}
		binary.LittleEndian.PutUint32(data[at:], []uint32{0, 1, 2, 13, 300, 1 << 30, math.MaxUint32, math.MaxUint32 - 5, random.Uint32()}[random.IntN(9)])
		corrections, err := DecodeCorrections(resealed(data))
		if err != nil {
			refused++
		}
		for _, c := range corrections {
			shares, means := c.Shares(c.Row(map[string]float64{"reads": 2 * random.Float64()})), c.Means(Terms(nil, tune.Size{7, 3}, false))
			if sum := float64(shares.Dot(&means)); math.IsNaN(sum) || math.IsInf(sum, 0) {
				t.Fatalf("%+v predicts %v", c, sum)
			}
		}
	}
	if refused < 10000 {
		t.Errorf("only %d were refused", refused)
	}
}

func TestTermsStayInRange(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	extent := func() int { return random.IntN(1<<random.IntN(21) + 1) }
	for range 100000 {
		size := tune.Size{extent(), extent(), extent()}
		terms := Terms(nil, size, true)
		if len(terms) > MaxTerms {
			t.Fatalf("%v has %d terms", size, len(terms))
		}
		for _, term := range terms {
			if term.Index < 0 || term.Index >= NumTerms || !(term.Value >= 0 && term.Value < 4) {
				t.Fatalf("%v has the term %v", size, term)
			}
		}
	}
}

func TestWaste(t *testing.T) {
	launch, group := LaunchOf(tune.Size{300, 10}, 4), GroupOf(tune.Size{128, 4})
	var waste Waste
	launch.Waste(&group, &waste)
	for i, ratio := range []float64{384.0 / 300, 12.0 / 10, 1, 320.0 / 300, 12.0 / 9} {
		if math.Abs(float64(waste[i])-math.Log(ratio)) > 0.001 {
			t.Errorf("waste %d is %v, want %v", i, waste[i], math.Log(ratio))
		}
	}
}

func TestLargestDivisor(t *testing.T) {
	for _, limit := range []int{1, 12, 256, 1024} {
		for n := 1; n < 80000; n += 1 + n/300 {
			want := limit
			for n%want != 0 {
				want--
			}
			if got := largestDivisor(n, limit); got != want {
				t.Fatalf("largestDivisor(%d, %d) = %d, want %d", n, limit, got, want)
			}
		}
	}
}

func TestClassOf(t *testing.T) {
	for _, c := range []struct {
		want   string
		device tune.Device
	}{
		{NVIDIA, tune.Device{Name: "NVIDIA H100 80GB HBM3", Vendor: "NVIDIA Corporation", Type: "gpu"}},
		{NVIDIA, tune.Device{Name: "A100"}},
		{NVIDIA, tune.Device{Name: "GeForce_GTX_1080"}},
		{PoCL, tune.Device{Name: "pthread-haswell-AMD EPYC"}},
		{PoCL, tune.Device{Name: "other", Type: "cpu", Version: "OpenCL 3.0 PoCL"}},
		{"gpu amd", tune.Device{Name: "gfx90a", Vendor: "Advanced Micro Devices, Inc.", Type: "gpu"}},
		{"gpu amd", tune.Device{Name: "MI250X"}},
		{"gpu intel", tune.Device{Name: "Intel(R) Arc(TM) A770 Graphics"}},
		{IntelCPU, tune.Device{Name: "AMD EPYC", Vendor: "Intel(R) Corporation", Type: "cpu"}},
		{"gpu apple", tune.Device{Name: "Apple M2"}},
		{"gpu arm", tune.Device{Name: "Mali-G78", Vendor: "ARM", Type: "gpu"}},
		{"gpu", tune.Device{Name: "card 7"}},
	} {
		if got := ClassOf(c.device); got != c.want {
			t.Errorf("%+v is %q, want %q", c.device, got, c.want)
		}
	}
}
