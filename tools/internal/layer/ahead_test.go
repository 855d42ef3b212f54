package layer

import (
	"log/slog"
	"testing"
	"time"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func TestACommandsKernelsAreReadyBeforeItBuilds(t *testing.T) {
	r := newReplay(t, "y * 2048 + x", tune.Size{32, 8}, func(tune.Size) time.Duration { return time.Millisecond })
	r.run(3)
	tuner, err := lookup.Open(r.dir)
	if err != nil {
		t.Fatal(err)
	}
	defer tuner.Close()
	cache := CacheBeside(tuner.DB(), false)
	// start returns the kernels that a command has offers for before it builds anything.
	start := func(command ...string) (task *Tuning, s *server, ready []siteKey) {
		task = NewTuning(tuner, lookup.Learn, Reach{})
		s = newServer(task, cache, slog.Default())
		s.locked(func() { task.begin(s, command) })
		s.serving.Wait()
		for key, k := range task.kernels {
			if len(k.offers) > 0 {
				ready = append(ready, key)
			}
		}
		return task, s, ready
	}
	keyIn := func(s *server, source string) siteKey {
		return siteKey{s.catalog.withSource(tune.Kernel{Source: source}), s.catalog.numberOf(testGPU), "k"}
	}

	task, s, ready := start("solve", "small")
	if len(ready) != 0 {
		t.Fatalf("a first run has %d kernels ready", len(ready))
	}
	task.launched = []*kernel{{site: &site{siteKey: keyIn(s, r.kernel.Source), device: testGPU}}}
	task.saveSites(cache)

	for _, input := range []string{"small", "large"} {
		task, s, ready = start("solve", input)
		if len(ready) != 1 || ready[0] != keyIn(s, r.kernel.Source) || task.kernels[keyIn(s, r.kernel.Source+" ")] != nil {
			t.Errorf("with %s, the ready kernels are %v", input, ready)
		}
		task.saveSites(cache) // a run without launches leaves the notes alone
	}
	if _, _, ready = start("render"); len(ready) != 0 {
		t.Errorf("another program has %d kernels ready", len(ready))
	}
}
