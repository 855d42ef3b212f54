package tunedb_test

import (
	"bytes"
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/internal/dbtest"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func writeFile(tb testing.TB, data []byte) string {
	path := filepath.Join(tb.TempDir(), "file")
	must(tb, os.WriteFile(path, data, 0o666))
	return path
}

func backUp(tb testing.TB, db *tunedb.DB) string {
	tb.Helper()
	var data bytes.Buffer
	must(tb, db.Backup(tb.Context(), &data))
	return writeFile(tb, data.Bytes())
}

func bundleOf(tb testing.TB, db *tunedb.DB, o tunedb.BundleOptions) []byte {
	tb.Helper()
	var data bytes.Buffer
	_, err := db.WriteBundle(tb.Context(), &data, o)
	must(tb, err)
	return data.Bytes()
}

func merged(t *testing.T, backups ...string) *tunedb.DB {
	t.Helper()
	db := dbtest.Open(t, t.TempDir())
	for _, backup := range backups {
		must(t, db.Restore(t.Context(), backup, tunedb.RestoreOptions{}))
	}
	return db
}

func TestMachinesMergeAlikeInAnyOrderAndRepetition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	shared := randomResults(random)
	var backups []string
	want := 0
	count := func(results []tune.Result) []tune.Result {
		for _, r := range results {
			want += len(r.Measurements[0].Samples)
		}
		return results
	}
	count(shared)
	for range 3 {
		machine := dbtest.Open(t, t.TempDir())
		importAll(t, machine, "file", shared...)
		for range 3 {
			appendAll(t, machine, count(randomResults(random, tune.Wrong))...)
			backups = append(backups, backUp(t, machine))
		}
	}
	first := merged(t, backups...)
	if stats, err := first.Stats(); err != nil || stats.Timings != want || stats.Origins != 4 {
		t.Fatalf("%+v, %v; want %d timings from 4 origins", stats, err, want)
	}
	for range 5 {
		twice := append(backups[:len(backups):len(backups)], backups...)
		random.Shuffle(len(twice), func(i, j int) { twice[i], twice[j] = twice[j], twice[i] })
		if !bytes.Equal(bundleOf(t, merged(t, twice...), tunedb.BundleOptions{}), bundleOf(t, first, tunedb.BundleOptions{})) {
			t.Fatal("another order gives other bytes")
		}
	}
}

func TestACopiedDirectoryCountsWhatIsSharedOnceAndTheRestApart(t *testing.T) {
	s, original := scenario("k", 64), dbtest.Open(t, t.TempDir())
	appendAll(t, original, timed(s, 8, 1))
	must(t, original.Fold(t.Context()))
	appendAll(t, original, timed(s, 8, 2)) // copied while it is in the spool
	copied := dbtest.Open(t, dbtest.Copy(t, original.Dir()))
	appendAll(t, original, timed(s, 8, 3))
	appendAll(t, copied, timed(s, 8, 4, 5))
	must(t, copied.Fold(t.Context()))
	must(t, original.Restore(t.Context(), backUp(t, copied), tunedb.RestoreOptions{}))
	if got := timings(t, original, s); got != 5 {
		t.Errorf("%d timings, want 5", got)
	}
	if must(t, original.Fold(t.Context())); timings(t, original, s) != 5 {
		t.Errorf("%d timings after a fold, want 5", timings(t, original, s))
	}
}

func TestTimingsAfterARollbackOutliveWhatWasSharedBefore(t *testing.T) {
	s, db := scenario("k", 64), dbtest.Open(t, t.TempDir())
	appendAll(t, db, timed(s, 8, 1))
	early := backUp(t, db)
	for range 5 {
		appendAll(t, db, timed(s, 8, 2))
	}
	late := backUp(t, db)
	must(t, db.Restore(t.Context(), early, tunedb.RestoreOptions{Replace: true}))
	appendAll(t, db, timed(s, 8, 3))
	got, _ := merged(t, late, backUp(t, db)).Get(pairOf(s), s.Dataset)
	if len(got) != 1 || got[0].Samples[len(got[0].Samples)-1] != 3 {
		t.Errorf("got %+v", got)
	}
}

func TestADamagedBackupChangesNothing(t *testing.T) {
	db := dbtest.Open(t, t.TempDir())
	appendAll(t, db, timed(scenario("k", 64), 8, 1))
	data := bundleOf(t, db, tunedb.BundleOptions{})
	data[len(data)/2] ^= 1
	path, before := writeFile(t, data), dbtest.Dump(t, db)
	if err := db.Restore(t.Context(), path, tunedb.RestoreOptions{Replace: true}); err == nil || !strings.Contains(err.Error(), path) || dbtest.Dump(t, db) != before {
		t.Errorf("got %v", err)
	}
}

func TestForgetByAgeSparesImportsAndPins(t *testing.T) {
	s, db := scenario("k", 64), dbtest.Open(t, t.TempDir())
	importAll(t, db, "file", timed(s, 4, 1))
	appendAll(t, db, timed(s, 8, 1))
	must(t, db.Pin(s, tune.Local(2)))
	for before, want := range []int{0, 1} {
		gone, err := db.Forget(t.Context(), tunedb.Filter{Devices: []string{"test  gpu"}, Before: time.Now().Add(time.Duration(2*before-1) * time.Hour)})
		if err != nil || gone != (tunedb.Tally{Measurements: want}) || timings(t, db, s) != 2-want {
			t.Errorf("forgot %+v, %v; want %d measurements", gone, err, want)
		}
	}
	must(t, db.PutModel("model", []byte("weights")))
	_, err := db.Forget(t.Context(), tunedb.Filter{})
	if must(t, err); dbtest.OnBadger(t) {
		return // its files change when the host's compactions reach them
	}
	for name, content := range dbtest.Files(t, db.Dir()) {
		if strings.Contains(content, "secret") || strings.Contains(content, "weights") {
			t.Errorf("%s holds what was forgotten", name)
		}
	}
}

func TestBasesLieUnderTheUsersDatabase(t *testing.T) {
	s, other := scenario("k", 64), scenario("other", 64)
	vendor := dbtest.Open(t, t.TempDir())
	user := t.TempDir()
	early := dbtest.Open(t, user) // the user's pin and model are the older ones
	must(t, early.Pin(s, tune.Local(2)))
	must(t, early.PutModel("both", []byte("user's")))
	appendAll(t, vendor, timed(s, 8, 5), timed(other, 8, 5))
	must(t, vendor.Pin(s, tune.Local(4)))
	must(t, vendor.PutModel("both", []byte("vendor's")))
	must(t, vendor.PutModel("shipped", []byte("vendor's")))
	bundle := bundleOf(t, vendor, tunedb.BundleOptions{Filter: tunedb.Filter{Kernels: []string{"k"}}})
	if bytes.Contains(bundle, []byte("secret")) || bytes.Contains(bundle, []byte("other")) {
		t.Error("the bundle holds source, or a kernel that was not chosen")
	}
	shipped := dbtest.Files(t, vendor.Dir())

	own := 0
	for name, o := range map[string]tunedb.Options{
		"embedded":  {Bundles: [][]byte{bundle}},
		"file":      {BaseDirs: []string{writeFile(t, bundle)}},
		"directory": {BaseDirs: []string{vendor.Dir()}},
		"all":       {Bundles: [][]byte{bundle}, BaseDirs: []string{vendor.Dir(), vendor.Dir()}},
	} {
		if dbtest.OnBadger(t) && slices.Contains(o.BaseDirs, vendor.Dir()) {
			continue // the vendor's Badger is open
		}
		db, log := dbtest.OpenLogged(t, user, o)
		appendAll(t, db, timed(s, 8, 6))
		own++
		pins, _ := db.Pins(pairOf(s))
		both, _ := db.Model("both")
		only, _ := db.Model("shipped")
		if timings(t, db, s) != own+1 || pins[s.Dataset] != tune.Local(2) || string(both) != "user's" || string(only) != "vendor's" || len(log.Lines()) > 0 {
			t.Errorf("%s: %d timings, pins %v, models %q and %q, warnings %q", name, timings(t, db, s), pins, both, only, log.Lines())
		}
		must(t, db.Close())
	}
	if got := timings(t, dbtest.Open(t, user), s); got != own || len(dbtest.Files(t, vendor.Dir())) != len(shipped) {
		t.Errorf("%d timings without the base, want %d; or the base was written", got, own)
	}
}

func TestABadBaseIsAWarning(t *testing.T) {
	t.Setenv("TUNEDB_BASE", filepath.Join(t.TempDir(), "missing"))
	db, log := dbtest.OpenLogged(t, t.TempDir(), tunedb.Options{Bundles: [][]byte{[]byte("not a bundle")}})
	if appendAll(t, db, timed(scenario("k", 1), 8, 5)); len(log.Lines()) != 2 {
		t.Errorf("warnings %q", log.Lines())
	}
}

func TestANewerFormatIsRefusedAndLeftUntouched(t *testing.T) {
	dir, results := t.TempDir(), []tune.Result{timed(scenario("k", 64), 8, 5)}
	running, _ := dbtest.OpenLogged(t, dir, tunedb.Options{FoldOnClose: true})
	must(t, running.Append(results))
	must(t, os.Rename(filepath.Join(dir, "format-1"), filepath.Join(dir, "format-99")))
	before := dbtest.Files(t, dir)
	_, openErr := tunedb.Open(dir, tunedb.Options{})
	_, baseErr := tunedb.Open(t.TempDir(), tunedb.Options{BaseDirs: []string{dir}})
	for _, err := range []error{openErr, baseErr, running.Append(results), running.Fold(t.Context())} {
		if !errors.Is(err, tunedb.ErrNewerFormat) || !strings.Contains(err.Error(), "99") {
			t.Errorf("got %v", err)
		}
	}
	if must(t, running.Close()); !maps.Equal(before, dbtest.Files(t, dir)) {
		t.Error("the files changed")
	}
}
