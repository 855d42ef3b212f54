package sizefit

import (
	"bytes"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tunedb/tunedb/internal/corpus"
	"github.com/tunedb/tunedb/internal/sizenet"
	"github.com/tunedb/tunedb/internal/testenv"
)

func readCorpus(t *testing.T, name string) []corpus.Sweep {
	sweeps, err := corpus.ReadFile(filepath.Join(testenv.Root(t), "testdata", "corpus", name))
	if err != nil {
		t.Fatal(err)
	}
	return sweeps
}

func TestBuiltinModel(t *testing.T) {
	var sample []corpus.Sweep
	for i, sweep := range slices.Concat(readCorpus(t, "h200.jsonl.zst"), readCorpus(t, "h200-library.jsonl.zst")) {
		if i%7 == 0 {
			sample = append(sample, sweep)
		}
	}
	kernels := Prepare(sample)

	t.Run("fits the features that clc gives now", func(t *testing.T) {
		const advice = "; run go generate ./internal/sizenet"
		network := sizenet.Builtin(sizenet.NVIDIA)
		for _, now := range Inputs(kernels) {
			if !slices.ContainsFunc(network.Inputs, func(in sizenet.Input) bool { return in.Name == now.Name }) {
				t.Errorf("the model lacks %s"+advice, now.Name)
			}
		}
		var regret, profiles float64
		for _, k := range kernels {
			for i, predicted := range Predict(network, k) {
				regret, profiles = regret+k.Profiles[i].Regret(predicted), profiles+1
			}
			if network.Novelty(k.describe(k.Device, k.Features)) > 0 {
				t.Errorf("%s is strange to the model"+advice, k.Name)
			}
		}
		if percent := 100 * math.Exp(-regret/profiles); percent < 95 {
			t.Errorf("the model gets %.1f%% on its own corpus"+advice, percent)
		}
	})

	t.Run("comes from generated kernels that clc follows", func(t *testing.T) {
		for _, k := range kernels {
			if !strings.HasPrefix(k.Name, "synthetic_") || len(k.Features) == 0 {
				t.Errorf("%s has %d features", k.Name, len(k.Features))
			}
		}
	})

	t.Run("a short fit repeats itself and beats knowing nothing of the kernel", func(t *testing.T) {
		o := Defaults()
		o.Epochs, o.Widths = 8, []int{32}
		seen, unseen := kernels[:400], kernels[400:560]
		n := Fit(seen, o)
		if o.Epochs = 1; !bytes.Equal(Fit(seen[:40], o).Encode(), Fit(seen[:40], o).Encode()) {
			t.Error("two fits differ")
		}
		var knowing, blind float64
		for _, k := range unseen {
			withheld := *k
			withheld.Features = nil
			with, without := Predict(n, k), Predict(n, &withheld)
			for i, p := range k.Profiles {
				knowing, blind = knowing+p.Regret(with[i]), blind+p.Regret(without[i])
			}
		}
		if knowing > 0.6*blind {
			t.Errorf("the regret is %.0f with features and %.0f without", knowing, blind)
		}
	})
}
