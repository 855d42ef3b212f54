package demo

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/tunedb/tunedb/internal/cltest"
	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb/tune"
)

var record = flag.String("record", "", "time every size on the default device, and write the recording to this `file`")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string, mode lookup.Mode) *lookup.Tuner {
	tuner, err := lookup.Open(dir, lookup.WithMode(mode))
	check(t, err)
	t.Cleanup(func() { check(t, tuner.Close()) })
	return tuner
}

func TestReplayIsPredictedThenTriedThenMeasured(t *testing.T) {
	replay, err := NewReplay()
	check(t, err)
	dir, runs := t.TempDir(), 0
	first := open(t, dir, lookup.Learn)
	check(t, Learn(first, replay, func(run Run) error {
		if runs++; run.First.Source != "predicted" || run.Trials == 0 || run.Sizes < 2 {
			t.Errorf("%+v", run)
		}
		return nil
	}))
	check(t, first.Flush())
	check(t, Restart(open(t, dir, lookup.Frozen), replay, func(c Comparison) error {
		if runs--; c.First.Source != "measured" || min(c.Driver, c.Sixteen, c.Tuned) <= 0 {
			t.Errorf("%+v", c)
		}
		return nil
	}))
	if runs != 0 {
		t.Errorf("%d kernels were not compared", runs)
	}
}

func TestLiveStageLaunchesAndTimes(t *testing.T) {
	live, err := NewLive(cltest.Device(t))
	check(t, err)
	s, err := live.prepare(open(t, t.TempDir(), lookup.Learn), kernelOf("quarter_turn"))
	check(t, err)
	defer s.close()
	choice, err := s.frame()
	check(t, err)
	if in, out := cltest.Read(t, live.queue, live.in), cltest.Read(t, live.queue, live.out); out[height-1] != in[0] {
		t.Errorf("the corner is %v, not %v", out[height-1], in[0])
	}
	if elapsed, err := s.time(choice.Local()); elapsed <= 0 || err != nil {
		t.Errorf("%v took %v: %v", choice.Local(), elapsed, err)
	}
	if _, err := s.time(tune.Size{1024, 1024}); !errors.Is(err, tune.Refused) {
		t.Errorf("a million items in a group: %v", err)
	}
}

// TestRecord renews the recording: go test ./tools/internal/demo -run Record -record recording.json.gz
func TestRecord(t *testing.T) {
	if *record == "" {
		t.Skip("run it with -record")
	}
	live, err := NewLive(cltest.Device(t))
	check(t, err)
	tuner := open(t, t.TempDir(), lookup.Frozen)
	replay := Replay{live.Describe(), map[string]recordedRun{}}
	for _, name := range kernelNames {
		s, err := live.prepare(tuner, kernelOf(name))
		check(t, err)
		k, err := s.(*liveStage).kernel.Describe(live.Device)
		check(t, err)
		k.Padded = true
		limits := tune.LimitsOf(replay.Device, k)
		sizes, run := limits.Sizes(Frame.Extents()), recordedRun{k.MaxWorkGroupSize, map[string][]time.Duration{}}
		for round := range 16 {
			for _, i := range rand.Perm(len(sizes)) {
				elapsed, err := s.time(sizes[i])
				if check(t, err); round > 0 {
					run.Timings[sizes[i].String()] = append(run.Timings[sizes[i].String()], elapsed)
				}
			}
		}
		replay.Kernels[name] = run
		s.close()
	}
	file, err := os.Create(*record)
	check(t, err)
	packed := gzip.NewWriter(file)
	check(t, errors.Join(json.NewEncoder(packed).Encode(replay), packed.Close(), file.Close()))
}
