package corpus

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tunedb/tunedb/tunedb/tune"
)

func TestRoundTrip(t *testing.T) {
	sweep := Sweep{
		Device: tune.Device{Name: "d"}, Kernel: tune.Kernel{Name: "k", Source: "a < b"},
		Sizes: []tune.Size{{}, {8, 8}, {64, 1}}, Grids: []Grid{{tune.Size{640, 480}, []float64{math.NaN(), 640}, []time.Duration{987654, 0, 5000}}},
	}
	var text bytes.Buffer
	if err := sweep.Write(&text); err != nil {
		t.Fatal(err)
	}
	read := func(text string) ([]Sweep, error) {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "a.jsonl"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return ReadDir(dir)
	}
	sweeps, err := read(text.String())
	if err != nil {
		t.Fatal(err)
	}
	if args := sweeps[0].Grids[0].Args; len(args) != 2 || !math.IsNaN(args[0]) || args[1] != 640 {
		t.Errorf("the arguments are %v", args)
	}
	m := sweeps[0].Results()[0].Measurements
	if m[0].Config != tune.Local(0, 0) || math.Abs(float64(m[0].Time())/987654-1) > step || m[1].Failure != tune.Refused || m[2].Time() != 5000 {
		t.Errorf("got %+v", m)
	}
	for _, second := range []string{text.String()[:40], strings.Replace(text.String(), "[8,8,0],", "", 1)} {
		if _, err := read(text.String() + second); err == nil || !strings.Contains(err.Error(), "a.jsonl: sweep 2") {
			t.Errorf("%s: got %v", second, err)
		}
	}
}
