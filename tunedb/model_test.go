package tunedb_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/internal/dbtest"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A trivial is the database as three maps.
type trivial struct {
	Histories map[historyName]tally
	Pins      map[historyName]string
	Model     string
}

type historyName struct{ Kernel, Dataset, Config, Origin string }

type tally struct {
	Count   int
	Samples []time.Duration
	Failure tune.Failure
}

const ownOrigin = "own"

func (m *trivial) add(origin string, results []tune.Result) {
	for _, r := range results {
		report := r.Measurements[0]
		name := historyName{r.Kernel.Name, r.Dataset.Name(), report.Config.String(), origin}
		history := m.Histories[name]
		history.Count += len(report.Samples)
		history.Samples = slices.Concat(history.Samples, report.Samples)
		history.Samples = history.Samples[max(0, len(history.Samples)-tune.MaxSamples):]
		if history.Failure != tune.Wrong {
			history.Failure = report.Failure
		}
		m.Histories[name] = history
	}
}

func trivialOf(t *testing.T, db *tunedb.DB) trivial {
	m := trivial{Histories: map[historyName]tally{}, Pins: map[historyName]string{}}
	pairs, err := db.Pairs("")
	must(t, err)
	for _, p := range pairs {
		datasets := 0
		for r, err := range db.Results(p) {
			must(t, err)
			datasets++
			for _, got := range r.Measurements {
				if got.Updated != 0 {
					got.Origin = ownOrigin
				}
				m.Histories[historyName{p.Kernel.Name, r.Dataset.Name(), got.Config.String(), got.Origin}] = tally{got.Timings(), got.Samples, got.Failure}
			}
		}
		if datasets != p.Datasets {
			t.Fatalf("%s has %d datasets, and says %d", p.Kernel.Name, datasets, p.Datasets)
		}
		pins, err := db.Pins(p)
		must(t, err)
		for d, config := range pins {
			m.Pins[historyName{Kernel: p.Kernel.Name, Dataset: d.Name()}] = config.String()
		}
	}
	model, err := db.Model("model")
	must(t, err)
	m.Model = string(model)
	return m
}

func randomScenario(random *rand.Rand) tune.Scenario {
	return scenario(string(rune('a'+random.IntN(3))), 1+random.IntN(4))
}

func randomResults(random *rand.Rand, failures ...tune.Failure) (results []tune.Result) {
	for range 1 + random.IntN(6) {
		result := timed(randomScenario(random), 1+random.IntN(3))
		if m := &result.Measurements[0]; len(failures) > 0 && random.IntN(8) == 0 {
			m.Failure = failures[random.IntN(len(failures))]
		} else {
			for range 1 + random.IntN(12) {
				m.Samples = append(m.Samples, time.Duration(1+random.IntN(1000)))
			}
		}
		results = append(results, result)
	}
	return results
}

func TestRandomOperationsAgreeWithATrivialModel(t *testing.T) {
	for seed := range uint64(2) {
		random, dir := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
		want := trivial{Histories: map[historyName]tally{}, Pins: map[historyName]string{}}
		handles := []*tunedb.DB{dbtest.Open(t, dir), dbtest.Open(t, dir)}
		for step := range 300 {
			who := random.IntN(len(handles))
			operation := operate(t, random, &handles[who], &want)
			other := handles[1-who]
			_, err := other.Refresh()
			must(t, err)
			if diff := cmp.Diff(want, trivialOf(t, other)); diff != "" {
				t.Fatalf("seed %d, step %d, after %s (-want +got):\n%s", seed, step, operation, diff)
			}
		}
	}
}

// operate does one thing to both the database and the model, and names it.
func operate(t *testing.T, random *rand.Rand, handle **tunedb.DB, want *trivial) string {
	db := *handle
	switch roll := random.IntN(100); {
	case roll < 60:
		results := randomResults(random, tune.Refused, tune.Refused, tune.Wrong)
		appendAll(t, db, results...)
		want.add(ownOrigin, results)
		return "append"
	case roll < 72:
		file := random.Uint64N(4)
		origin, results := fmt.Sprint("file", file), randomResults(rand.New(rand.NewPCG(file, 1)))
		before := len(want.Histories)
		maps.DeleteFunc(want.Histories, func(name historyName, _ tally) bool { return name.Origin == origin })
		want.add(origin, results)
		if added := importAll(t, db, origin, results...); added != (len(want.Histories) > before) {
			t.Fatalf("an import of %d new histories says %v", len(want.Histories)-before, added)
		}
		return "import"
	case roll < 80:
		s, config := randomScenario(random), tune.Local(1+random.IntN(9))
		name := historyName{Kernel: s.Kernel.Name, Dataset: s.Dataset.Name()}
		if want.Pins[name] = config.String(); roll%2 == 0 {
			config = tune.Config{}
			delete(want.Pins, name)
		}
		must(t, db.Pin(s, config))
		return "pin"
	case roll < 84:
		want.Model = strings.Repeat("m", random.IntN(3))
		must(t, db.PutModel("model", []byte(want.Model)))
		return "model"
	case roll < 91:
		must(t, db.Close())
		*handle = dbtest.Open(t, db.Dir())
		return "reopen"
	case roll < 94:
		must(t, db.Restore(t.Context(), backUp(t, db), tunedb.RestoreOptions{Replace: roll == 93}))
		return "restore"
	case roll < 97:
		s := randomScenario(random)
		filter := tunedb.Filter{Kernels: []string{s.Kernel.Name}, Datasets: []string{s.Dataset.Name()}}
		matches := func(name historyName) bool { return name.Kernel == s.Kernel.Name && name.Dataset == s.Dataset.Name() }
		if roll == 96 {
			filter, matches = tunedb.Filter{Origins: []string{"file1"}}, func(name historyName) bool { return name.Origin == "file1" }
		}
		before := len(want.Histories)
		maps.DeleteFunc(want.Histories, func(name historyName, _ tally) bool { return matches(name) })
		maps.DeleteFunc(want.Pins, func(name historyName, _ string) bool { return matches(name) })
		if gone, err := db.Forget(t.Context(), filter); err != nil || gone.Measurements != before-len(want.Histories) {
			t.Fatalf("forgot %+v of %d: %v", gone, before-len(want.Histories), err)
		}
		return "forget"
	case roll < 98:
		must(t, db.GC(t.Context()))
		return "gc"
	case roll < 99:
		must(t, db.Fold(t.Context()))
		must(t, os.RemoveAll(filepath.Join(db.Dir(), "snapshot")))
		_, err := db.Repair(t.Context())
		must(t, err)
		return "rebuild from the mirror"
	}
	must(t, db.Fold(t.Context()))
	return "fold"
}
