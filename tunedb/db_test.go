package tunedb_test

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/internal/dbtest"
	"github.com/tunedb/tunedb/tunedb/tune"
)

var (
	must     = dbtest.Must
	scenario = dbtest.Scenario
	timed    = dbtest.Timed
	timings  = dbtest.Timings
	pairOf   = dbtest.Pair
)

func second[T any](_ T, err error) error { return err }

func appendAll(tb testing.TB, db *tunedb.DB, results ...tune.Result) {
	tb.Helper()
	must(tb, db.Append(results))
}

func importAll(tb testing.TB, db *tunedb.DB, origin string, results ...tune.Result) bool {
	tb.Helper()
	added, err := db.Import(origin, dbtest.Seq(results...))
	must(tb, err)
	return added
}

func TestAHandleThatNeverWritesLeavesNoTrace(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "db")
	look := func() {
		db := dbtest.Open(t, dir)
		_, err := db.Refresh()
		must(t, err)
		timings(t, db, scenario("k", 1))
		appendAll(t, db)
		db.Origin()
		must(t, db.Close())
	}
	look()
	if _, err := os.Stat(dir); err == nil {
		t.Fatal("the directory was created")
	}
	writer := dbtest.Open(t, dir)
	for range 10 { // enough that a writer's Close would fold
		appendAll(t, writer, timed(scenario("k", 1), 8, 5))
	}
	before := dbtest.Files(t, dir)
	if look(); !maps.Equal(before, dbtest.Files(t, dir)) {
		t.Error("reading changed the files")
	}
}

func TestRefreshPicksUpAnotherHandlesWrites(t *testing.T) {
	dir, s := t.TempDir(), scenario("k", 64)
	reader, writer := dbtest.Open(t, dir), dbtest.Open(t, dir)
	versions := map[uint64]bool{}
	for i, write := range []func() error{
		func() error { return writer.Append([]tune.Result{timed(s, 8, 5)}) },
		func() error { return writer.Append([]tune.Result{timed(s, 8, 6)}) },
		func() error { return writer.Pin(s, tune.Local(4)) },
	} {
		must(t, write())
		first, _ := reader.Refresh()
		second, _ := reader.Refresh()
		pairs, err := reader.Pairs("k")
		if must(t, err); !first || second || len(pairs) != 1 || versions[pairs[0].Version] {
			t.Fatalf("write %d: changed %v, then %v; pairs %v", i, first, second, pairs)
		}
		versions[pairs[0].Version] = true
	}
	appendAll(t, writer, timed(scenario("other", 64), 8, 5))
	_, _ = reader.Refresh()
	if pairs, _ := reader.Pairs("k"); !versions[pairs[0].Version] || timings(t, reader, s) != 2 {
		t.Errorf("another kernel's write changed the version, or %d timings are not 2", timings(t, reader, s))
	}
}

func TestChangesNamesWhatWasWritten(t *testing.T) {
	dir := t.TempDir()
	reader, writer := dbtest.Open(t, dir), dbtest.Open(t, dir)
	for _, step := range []struct {
		want  string
		write func() error
	}{
		{"everything", func() error { return writer.Append(sweep("a", 1)) }},
		{"", func() error { return nil }},
		{"b", func() error { return writer.Append(append(sweep("b", 1), sweep("unwanted", 1)...)) }},
		{"a", func() error { return writer.Pin(scenario("a", 1), tune.Local(4)) }},
		{"a", func() error { return second(writer.Import("file", dbtest.Seq(sweep("a", 1)...))) }},
		{"everything", func() error { return writer.PutModel("model", []byte("weights")) }},
		{"everything", func() error { return second(writer.Forget(t.Context(), tunedb.Filter{Kernels: []string{"b"}})) }},
	} {
		must(t, errors.Join(step.write(), second(reader.Refresh())))
		changes, err := reader.Changes(func(name string) bool { return name != "unwanted" })
		got := ""
		for _, p := range changes.Pairs {
			got += p.Kernel.Name
		}
		if changes.Everything {
			got = "everything"
		}
		if err != nil || got != step.want {
			t.Errorf("got %q, %v; want %q", got, err, step.want)
		}
	}
}

func TestEveryFieldComesBack(t *testing.T) {
	long := strings.Repeat("n", 4000)
	params := []tune.Param{{Name: "mode", Value: tune.Text("a,b\n")}}
	for i := range 20 { // a key that is too long for Badger
		params = append(params, tune.Param{Name: fmt.Sprint(i, long), Value: tune.Float(0.5)})
	}
	want := tune.Result{
		Scenario: tune.Scenario{
			Device: tune.Device{
				Name: "GPU ®", Vendor: "v", Type: "gpu", Driver: "1", Version: "OpenCL 3.0", ComputeUnits: 2, ClockMHz: 3, CacheBytes: 4,
				GlobalMemBytes: 1 << 40, LocalMemBytes: 6, MaxWorkGroupSize: 7, MaxItemSizes: tune.Size{8, 9, 10}, NonUniformGroups: true,
			},
			Kernel: tune.Kernel{
				Name: "a\x00b", Source: strings.Repeat("// large\n", 200_000), Headers: map[string]string{"h": "text"}, Options: "-DX",
				MaxWorkGroupSize: 1, RequiredSize: tune.Size{2, 1, 1}, LocalMemBytes: 3, Padded: true,
			},
			Dataset: tune.Grid(3, 1<<40).WithTag("tag").WithTypes("half").WithFeatures(map[string]float64{"f": -0.25}),
		},
		Measurements: []tune.Measurement{{
			Config: tune.NewConfig(params...), Timer: tune.Wall, Samples: []time.Duration{1, time.Hour}, Count: 9, Reported: 7,
			Failure: tune.Timeout, Winner: true, Group: tune.Size{32, 2}, Accuracy: new(0.0), Origin: "file",
		}},
	}
	db := dbtest.Open(t, t.TempDir())
	importAll(t, db, "file", want)
	must(t, db.Fold(t.Context()))
	must(t, os.RemoveAll(filepath.Join(db.Dir(), "snapshot"))) // so that it comes back from the mirror
	_, err := db.Repair(t.Context())
	must(t, err)
	var got []tune.Result
	for result, err := range db.All() {
		must(t, err)
		got = append(got, result)
	}
	if !reflect.DeepEqual(got, []tune.Result{want}) {
		t.Errorf("got %.300v", got)
	}
}

func TestSourceIsStoredOnceAndFillsInADigest(t *testing.T) {
	db, whole := dbtest.Open(t, t.TempDir()), scenario("k", 64)
	brief := whole
	brief.Kernel = whole.Kernel.WithoutSource()
	for i, s := range []tune.Scenario{brief, whole, brief, whole} {
		appendAll(t, db, timed(s, 8, 5))
		if k, found, err := db.Kernel(whole.Kernel.ID()); err != nil || !found || (k.Source != "") != (i > 0) || k.ID() != whole.Kernel.ID() {
			t.Fatalf("after write %d: %+v, %v, %v", i, k, found, err)
		}
	}
	copies := 0
	for _, content := range dbtest.Files(t, db.Dir()) {
		copies += strings.Count(content, "secret")
	}
	if copies != 1 && !dbtest.OnBadger(t) || timings(t, db, brief) != 4 {
		t.Errorf("%d copies of the source, and %d timings", copies, timings(t, db, brief))
	}
}

func TestLatestPairsKeepsTheNewestOfEachDevice(t *testing.T) {
	db := dbtest.Open(t, t.TempDir())
	version := func(n int) tune.Scenario {
		s := scenario("k", 1)
		s.Device.ComputeUnits, s.Kernel.Options = 1+n%2, fmt.Sprint("-DN=", n)
		return s
	}
	for n := range 10 {
		appendAll(t, db, timed(version(n), 8, 5), timed(scenario("other", 1), 8, 5))
	}
	var want []tunedb.Pair
	all, err := db.Pairs("k")
	for _, p := range all {
		if slices.ContainsFunc([]int{6, 7, 8, 9}, func(n int) bool { return version(n).Kernel.ID() == p.Kernel.ID() }) {
			want = append(want, p)
		}
	}
	latest, latestErr := db.LatestPairs("k", 2)
	one, found, oneErr := db.Pair(all[0].Device, all[0].Kernel)
	_, unknown, _ := db.Pair(version(1).Device, version(0).Kernel)
	if must(t, errors.Join(err, latestErr, oneErr)); len(want) != 4 || !reflect.DeepEqual(latest, want) || !found || unknown || !reflect.DeepEqual(one, all[0]) {
		t.Errorf("got %d pairs, and found %v and %v", len(latest), found, unknown)
	}
}

func TestNear(t *testing.T) {
	db := dbtest.Open(t, t.TempDir())
	for part := range 3 { // in a segment, an import and a batch
		var results []tune.Result
		for n := 10 + 10*part; n <= 9000; n += 30 {
			results = append(results, timed(scenario("k", n), 8, 5), timed(scenario("k", n), 16, 5))
		}
		results = append(results, timed(scenario("j", 1), 8, 5), timed(scenario("l", 1), 8, 5))
		if part == 1 {
			must(t, db.Fold(t.Context()))
			importAll(t, db, "file", results...)
		} else {
			appendAll(t, db, results...)
		}
	}
	for ask, want := range map[[2]int]string{
		{5000, 2}: "4980 4990 5000 5010 5020", {5005, 2}: "4990 5000 5010 5020", {5000, 0}: "5000", {5005, 0}: "",
		{1, 2}: "10 20", {20, 3}: "10 20 30 40 50", {99999, 1}: "9000",
	} {
		s := scenario("k", ask[0])
		results, err := db.Near(pairOf(s), s.Dataset, ask[1])
		must(t, err)
		var got []string
		for _, result := range results {
			if got = append(got, result.Dataset.Name()); len(result.Measurements) != 2 {
				t.Errorf("%v has %d measurements", result.Dataset, len(result.Measurements))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("near %v: %v, want %s", ask, got, want)
		}
	}
}

func TestInvalidResultsStoreNothing(t *testing.T) {
	db, good := dbtest.Open(t, t.TempDir()), timed(scenario("k", 64), 8, 5)
	for cause, bad := range map[string]tune.Result{
		"local_x is -1":       timed(good.Scenario, -1, 5),
		"9223372036854775807": timed(good.Scenario, math.MaxInt, 5),
		"a time of -5 ns":     timed(good.Scenario, 8, -5),
		"has no name":         timed(scenario("", 64), 8, 5),
	} {
		_, importErr := db.Import("file", dbtest.Seq(good, bad))
		for _, err := range []error{importErr, db.Append([]tune.Result{good, bad})} {
			if err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("got %v, want %q", err, cause)
			}
		}
	}
	cut := errors.New("the file is cut short")
	if _, err := db.Import("file", func(yield func(tune.Result, error) bool) { _ = yield(good, nil) && yield(tune.Result{}, cut) }); !errors.Is(err, cut) {
		t.Errorf("got %v", err)
	}
	appendAll(t, db, timed(scenario("k", 0, 64), 8, 5))
	if pairs, _ := db.Pairs(""); len(pairs) > 0 {
		t.Errorf("stored %v", pairs)
	}
}

func TestRowsOfOneImportAddUp(t *testing.T) {
	db, s := dbtest.Open(t, t.TempDir()), scenario("k", 64)
	row := func(m tune.Measurement) tune.Result {
		m.Config = tune.Local(8)
		return tune.Result{Scenario: s, Measurements: []tune.Measurement{m}}
	}
	rows := []tune.Result{row(tune.Measurement{Reported: 5}), row(tune.Measurement{Reported: 9}), row(tune.Measurement{Failure: tune.Refused})}
	if !importAll(t, db, "file", rows...) || importAll(t, db, "file", rows...) {
		t.Error("the first import adds, and the second does not")
	}
	if got, _ := db.Get(pairOf(s), s.Dataset); len(got) != 1 || got[0].Time() != 5 || got[0].Timings() != 2 || got[0].Failure != "" || got[0].Updated != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestMissesAreCountedBoundedAndClearedByTimings(t *testing.T) {
	db, log := dbtest.OpenLogged(t, t.TempDir(), tunedb.Options{})
	often := scenario("k", 7)
	var many []tune.Scenario
	for n := range 10_050 {
		many = append(many, scenario("k", n))
	}
	must(t, db.AddMisses(many))
	must(t, db.AddMisses([]tune.Scenario{often, often, scenario("k", 20_000)}))
	misses, err := db.Misses()
	if must(t, err); len(misses) != 10_000 || misses[0].Count != 3 || !reflect.DeepEqual(misses[0].Scenario, often) || len(log.Lines()) != 1 {
		t.Fatalf("%d misses, first %+v, warnings %q", len(misses), misses[0], log.Lines())
	}
	appendAll(t, db, timed(often, 8, 5))
	must(t, db.GC(t.Context()))
	must(t, db.AddMisses([]tune.Scenario{scenario("k", 20_000)}))
	misses, _ = db.Misses()
	if len(misses) != 10_000 || slices.ContainsFunc(misses, func(m tunedb.Miss) bool { return m.Dataset == often.Dataset }) {
		t.Errorf("%d misses after one was measured and one added", len(misses))
	}
}

func TestAMissKeepsTheArgumentsOfItsLatestLaunch(t *testing.T) {
	db, s := dbtest.Open(t, t.TempDir()), scenario("k", 7)
	must(t, db.AddMisses([]tune.Scenario{s}))
	must(t, db.LogMisses([]tunedb.Miss{{Scenario: s, Args: []float64{math.NaN(), -3, 0}}}))
	misses, err := db.Misses()
	if must(t, err); len(misses) != 1 || misses[0].Count != 2 || fmt.Sprint(misses[0].Args) != "[NaN -3 0]" || !reflect.DeepEqual(misses[0].Scenario, s) {
		t.Errorf("got %+v", misses)
	}
}

func TestOneHandleServesManyGoroutines(t *testing.T) {
	db, s := dbtest.Open(t, t.TempDir()), scenario("k", 64)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for i := range 30 {
				err := db.Append([]tune.Result{timed(s, 8, 5)})
				if got, getErr := db.Get(pairOf(s), s.Dataset); err != nil || getErr != nil || got[0].Timings() <= i || got[0].Origin != db.Origin() {
					t.Errorf("after write %d: %v, %v, %v", i, got, err, getErr)
				}
			}
		})
	}
	if group.Wait(); timings(t, db, s) != 240 {
		t.Errorf("%d timings", timings(t, db, s))
	}
	must(t, db.Close())
	if _, err := db.Pairs(""); !errors.Is(err, tunedb.ErrClosed) || !errors.Is(db.Append([]tune.Result{timed(s, 8, 5)}), tunedb.ErrClosed) {
		t.Errorf("a closed handle gives %v", err)
	}
}

func TestFilesDoNotAccumulate(t *testing.T) {
	for name, test := range map[string]struct {
		cycles  int
		options tunedb.Options
	}{"hosts": {1000, tunedb.Options{}}, "tools": {40, tunedb.Options{FoldOnClose: true}}} {
		dir := t.TempDir()
		for cycle := range test.cycles {
			db, err := tunedb.Open(dir, test.options)
			must(t, err)
			appendAll(t, db, timed(scenario("k", 1+cycle), 8, 5), timed(scenario("all", 1), 8, 5))
			if test.options.FoldOnClose {
				must(t, db.PutModel("large", make([]byte, 100<<10))) // in Badger's value log
			}
			must(t, db.Close())
		}
		files := slices.Sorted(maps.Keys(dbtest.Files(t, dir)))
		if got := timings(t, dbtest.Open(t, dir), scenario("all", 1)); got != test.cycles || len(files) > 20 {
			t.Errorf("%s: %d timings after %d cycles, in %q", name, got, test.cycles, files)
		}
	}
}
