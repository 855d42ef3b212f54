package layer

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tunedb/tunedb/tools/internal/layer"
	"github.com/tunedb/tunedb/tools/internal/nativetest"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func TestStoredAnswerServesTheFirstLaunch(t *testing.T) {
	b := newBench(t)
	b.same("run", b.host, "sized", "1")
	// The times are so long that the build waits for the answer, however busy the machine is.
	result := b.stored("bump")[0]
	result.Measurements = []tune.Measurement{
		{Config: tune.Local(61), Samples: slices.Repeat([]time.Duration{30 * time.Second}, 8)},
		{Config: tune.Local(2), Samples: slices.Repeat([]time.Duration{50 * time.Second}, 8)},
	}
	db, err := tunedb.Open(b.DB, tunedb.Options{})
	must(t, err)
	must(t, db.Append([]tune.Result{result}))
	must(t, db.Close())
	for _, known := range []string{"the last run's launches", "the database alone"} {
		if got := b.spied("run --mode frozen", "sized", "1"); !maps.Equal(got, map[string]int{"122 61": 1}) {
			t.Errorf("with %s, the driver saw %v", known, got)
		}
		must(t, os.RemoveAll(filepath.Join(b.DB, "programs")))
	}
}

func TestGivenSizesChangeOnlyWhereTheyCannotMatter(t *testing.T) {
	b := newBench(t)
	b.pin("rebuilt", 61)
	b.pin("counted", 61)
	if got := b.spied("run", "proved"); !maps.Equal(got, map[string]int{"122 61": 120, "122 2": 40}) {
		t.Errorf("the driver saw %v, want only the atomic kernel's own size kept", got)
	}
	left := leftAlone(b.gains("", b.host, "proved"), "counted")
	if left.Launches != 40 || left.Verdict.Verdict != "free if NULL" || !strings.Contains(left.Reason, "atomic_add") {
		t.Errorf("got %+v", left)
	}
}

func TestHeadersAreReadWhenTheProgramIsBuilt(t *testing.T) {
	b := newBench(t)
	if left := leftAlone(b.gains("--mode search", b.host, "rewrites"), "k"); !strings.Contains(left.Reason, "get_local_id") {
		t.Errorf("got %+v", left)
	}
}

func TestBinaryIsKnownByItsSource(t *testing.T) {
	b := newBench(t)
	var ids []tune.ID
	for range 2 {
		g := decodeGains(t, b.Run(b.under("run --json", b.host, "cached")...).Err)
		if len(g.Tuned) != 1 || leftAlone(g, "by_lane").Line != 2 {
			t.Fatalf("want bump tuned, and by_lane left for its source: %+v", g)
		}
		ids = append(ids, g.Tuned[0].ID)
	}
	if ids[0] != ids[1] || len(b.stored("bump")) != 1 {
		t.Errorf("the source and its binary are %v, with %d stored scenarios", ids, len(b.stored("bump")))
	}

	t.Log("A damaged cache is a miss, and the summary says what to do.")
	sources, err := filepath.Glob(filepath.Join(b.DB, "programs", "*.source"))
	must(t, err)
	for _, source := range sources {
		data, err := os.ReadFile(source)
		must(t, err)
		must(t, os.WriteFile(source, []byte(strings.ReplaceAll(string(data), "get_local_id", "get_work_dim")), 0o600))
	}
	nativetest.Contains(t, b.same("run", b.host, "cached"), "left by_lane alone", "source was never seen", "delete the program's cache")

	t.Log("The driver's figure for local memory outweighs the user's word.")
	g := b.gains("--mode search --kernel bump,by_tile", b.host, "cached")
	if !isTuned(g, "bump") || !strings.Contains(leftAlone(g, "by_tile").Reason, "local memory") {
		t.Errorf("got %+v", g)
	}
}

func TestArgumentsThatSetTheWorkMakeScenariosAndNoSavings(t *testing.T) {
	b := newBench(t)
	b.pin("spin", 0) // so that each new scenario is known before it is launched, and no size changes
	g := b.gains("", b.host, "spins")
	if len(g.Tuned) != 2 {
		t.Fatalf("want a scenario for each number of steps: %+v", g)
	}
	for i, dataset := range []string{"122 steps~32768", "122 steps~16"} {
		if got := g.Tuned[i]; got.Dataset != dataset || got.Launches != 40 || got.Resized != 0 || got.Saved != 0 {
			t.Errorf("got %+v, want 40 unchanged launches over %s", got, dataset)
		}
	}
	if g.Cost <= 0 || g.Saved != -g.Cost {
		t.Errorf("saved %v at a cost of %v", g.Saved, g.Cost)
	}
	b.same("profile --out p.csv", b.host, "spins")
	if rows := named(b.rows("p.csv"), "spin"); rows[0]["arithmetic"] == rows[79]["arithmetic"] {
		t.Errorf("the profile counts the same operations for both: %v", rows[0])
	}
}

func TestSummaryAgreesWithListAndExplain(t *testing.T) {
	b := newBench(t)
	g := b.gains("--mode search", b.host, "reuse")
	type row struct {
		ID   tune.ID       `json:"source_id"`
		Best tune.Config   `json:"best"`
		Time time.Duration `json:"time_ns"`
	}
	var rows []row
	must(t, json.Unmarshal([]byte(b.Run(b.tunedb, "list", "--json").Out), &rows))
	if len(g.Tuned) != 1 || len(g.LeftAlone) != 1 || !slices.Equal(rows, []row{{g.Tuned[0].ID, g.Tuned[0].Best, g.Tuned[0].Time}}) {
		t.Fatalf("the summary is %+v, and the list %+v", g, rows)
	}
	nativetest.Contains(t, b.same("run", b.host, "reuse"),
		"tuned k ["+g.Tuned[0].ID.String()[:8]+"] over 122", "left k ["+g.LeftAlone[0].ID.String()[:8]+"] alone, 120 launches")
	nativetest.Contains(t, b.Run(b.tunedb, "explain", "--kernel", "k", "--dataset", "122").Out, "Verdict: free: ")

	left := leftAlone(b.gains("", b.host, "shaped"), "by_lane")
	var explained layer.Verdict
	must(t, json.Unmarshal([]byte(b.Run(b.tunedb, "explain", "--json", "--kernel", "by_lane").Out), &explained))
	if explained != left.Verdict || explained.Line != 2 {
		t.Errorf("explain says %+v, and the summary %+v", explained, left.Verdict)
	}
}

func TestMoreScenariosThanTheLayerHoldsAreAllCounted(t *testing.T) {
	b := newBench(t)
	if g := b.gains("", b.host, "ever_new", "5000"); launchesOf(g, "bump") != 5000 || len(g.Tuned) > 100 {
		t.Errorf("%d launches of 5000 in %d entries", launchesOf(g, "bump"), len(g.Tuned))
	}
}
