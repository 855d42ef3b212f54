package cltune

import (
	"errors"
	"testing"

	"github.com/tunedb/tunedb/internal/cltest"
	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func TestLaunchesGiveTheirArgumentsAndOwnSize(t *testing.T) {
	q := NewQueue(open(t, t.TempDir()), cltest.Queue(t))
	kernel := cltest.Kernel(t, q.queue, `__kernel void heat(__global float *x, short rounds, int step) {
		for (int i = 0; i < rounds; i++) x[get_global_id(0)] += step;
	}`, "", "heat")
	k, err := q.Prepare(kernel, Own(tune.Size{24}), Site(lookup.Candidates(tune.Local(48))))
	check(t, err)
	x, dataset := cltest.Buffer(t, q.queue, make([]float32, 48)), tune.Grid(48)
	for step, rounds := range []int16{3, 200, 250} {
		check(t, kernel.SetArgs(x, rounds, int32(step)))
		choice, err := k.Launch(dataset)
		check(t, errors.Join(err, q.Finish()))
		if want := dataset.WithArgs(map[string]float64{"rounds": float64(rounds)}); choice.Dataset() != want {
			t.Errorf("the scenario is %v, not %v", choice.Dataset(), want)
		}
	}
	if x := k.Explain(dataset); len(x.Ranking) != 2 || x.Arguments[1].Value != 250 {
		t.Errorf("the candidates are %v, and the arguments %v", x.Ranking, x.Arguments)
	}
	if got := k.Site().Best(dataset).Source(); got != lookup.Measured {
		t.Errorf("the dataset alone is %v", got)
	}
}
