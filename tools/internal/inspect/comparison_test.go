package inspect

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func TestNoiseIsNoResult(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	countClear := func(ratio, noise float64, rounds int) (n int) {
		for range 200 {
			var first, second []time.Duration
			for round := range rounds {
				load := 1e4 * float64(1+round/8) // the machine gets busier
				first = append(first, time.Duration(load*math.Exp(noise*random.NormFloat64())))
				second = append(second, time.Duration(load*ratio*math.Exp(noise*random.NormFloat64())))
			}
			if compare(first, second).Clear {
				n++
			}
		}
		return n
	}
	if same, few, slower := countClear(1, 0.5, 25), countClear(2, 0, 3), countClear(4, 0.05, 25); same > 1 || few > 0 || slower < 200 {
		t.Errorf("of 200 comparisons, %d of equals were clear, %d of three rounds, and %d of a fourfold difference", same, few, slower)
	}
}

func TestWritesThatAreNotRecordedAreNotMissed(t *testing.T) {
	const head = "__kernel void k(__global const int *in, __global int *out) { __local int t[32]; int l = get_local_id(0);\n"
	for _, body := range []string{
		"event_t e = async_work_group_copy(t, in, 32, 0); wait_group_events(1, &e); out[l] = t[l]; }",
		"t[l] = 1;\n#pragma tunedb begin\nout[l] = t[l];\n#pragma tunedb end\n}",
	} {
		if r := run(t, "k", head+body, "32 32", Options{}); has(r, Uninitialized) {
			t.Errorf("%s: %v", body, summary(r))
		}
	}
}
