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
	kernels := Prepare(readCorpus(t, "h200.jsonl.zst"))

	t.Run("was fitted to the features that clc gives now", func(t *testing.T) {
		const advice = "; run go generate ./internal/sizenet"
		stored := sizenet.Builtin(sizenet.NVIDIA).Inputs
		for _, now := range Inputs(kernels) {
			i := slices.IndexFunc(stored, func(in sizenet.Input) bool { return in.Name == now.Name })
			if i < 0 {
				t.Errorf("the model lacks %s"+advice, now.Name)
			} else if math.Abs(float64(now.Mean-stored[i].Mean)) > 0.01*float64(now.Spread) {
				t.Errorf("%s has the mean %v over the corpus, and had %v"+advice, now.Name, now.Mean, stored[i].Mean)
			}
		}
		if now := len(Inputs(kernels)); now < len(stored) {
			t.Errorf("the model has %d inputs, and clc gives %d"+advice, len(stored), now)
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
		seen, unseen := kernels[:600], kernels[600:900]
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
