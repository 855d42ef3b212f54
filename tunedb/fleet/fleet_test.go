package fleet_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/fleet"
	"github.com/tunedb/tunedb/tunedb/internal/dbtest"
	"github.com/tunedb/tunedb/tunedb/tune"
)

var (
	must   = dbtest.Must
	common = dbtest.Scenario("common", 64)
)

// machine returns a database with one timing of a kernel of its own, and one of
// the kernel that all have.
func machine(t *testing.T, name string) *tunedb.DB {
	t.Helper()
	db := dbtest.Open(t, t.TempDir())
	must(t, db.Append([]tune.Result{dbtest.Timed(dbtest.Scenario(name, 64), 8, 5), dbtest.Timed(common, 8, 5)}))
	return db
}

// A store is where a test pushes and pulls.
type store struct {
	t       *testing.T
	url     string
	options fleet.Options
}

func (s store) push(db *tunedb.DB) fleet.Report {
	s.t.Helper()
	report, err := fleet.Push(s.t.Context(), db, s.url, s.options)
	must(s.t, err)
	return report
}

func (s store) pull(db *tunedb.DB) fleet.Report {
	s.t.Helper()
	report, err := fleet.Pull(s.t.Context(), db, s.url, s.options)
	must(s.t, err)
	return report
}

func (s store) compact() fleet.Report {
	s.t.Helper()
	report, err := fleet.Compact(s.t.Context(), s.url, s.options)
	must(s.t, err)
	return report
}

// newcomer returns a new database that has pulled.
func (s store) newcomer() *tunedb.DB {
	s.t.Helper()
	db := dbtest.Open(s.t, s.t.TempDir())
	s.pull(db)
	return db
}

func (s store) with(change func(*fleet.Options)) store {
	change(&s.options)
	return s
}

func directory(t *testing.T) store { return store{t: t, url: filepath.Join(t.TempDir(), "store")} }

func moved(t *testing.T, what string, got fleet.Report, batches, measurements int) {
	t.Helper()
	if got.Batches != batches || got.Measurements != measurements || len(got.Skipped) > 0 {
		t.Errorf("%s: %+v, want %d measurements in %d batches", what, got, measurements, batches)
	}
}

// exchange is what every kind of store must do.
func exchange(t *testing.T, s store) {
	a, b := machine(t, "a"), machine(t, "b")
	moved(t, "the first push", s.push(a), 1, 2)
	moved(t, "the same push", s.push(a), 0, 0)
	moved(t, "a pull of one's own", s.pull(a), 0, 0)
	moved(t, "another's pull", s.pull(b), 1, 2)
	moved(t, "its push", s.push(b), 1, 2)
	must(t, a.Append([]tune.Result{dbtest.Timed(common, 8, 6)}))
	moved(t, "a push of one more timing", s.push(a), 1, 1)
	moved(t, "a's pull", s.pull(a), 1, 2)
	moved(t, "b's pull", s.pull(b), 1, 1)
	want := dbtest.Dump(t, a)
	if dbtest.Dump(t, b) != want || dbtest.Dump(t, s.newcomer()) != want || dbtest.Timings(t, a, common) != 3 {
		t.Fatalf("the machines differ, or have other than 3 timings:\n%s%s", want, dbtest.Dump(t, b))
	}

	if report := s.compact(); report.Removed != 3 || report.Batches != 1 || report.Measurements != 4 {
		t.Errorf("a compaction: %+v", report)
	}
	moved(t, "a second compaction", s.compact(), 0, 0)
	moved(t, "a push after it", s.push(a), 0, 0)
	moved(t, "a pull after it", s.pull(b), 1, 4)
	moved(t, "one more", s.pull(b), 0, 0)
	if dbtest.Dump(t, b) != want || dbtest.Dump(t, s.newcomer()) != want {
		t.Error("the compaction changed what the store holds")
	}
}

// race has machines push while others compact and pull.
func race(t *testing.T, s store) {
	const machines = 12
	var group sync.WaitGroup
	s.push(machine(t, "first"))
	for i := range machines - 1 {
		db := machine(t, fmt.Sprint("m", i))
		group.Go(func() {
			_, err := fleet.Push(t.Context(), db, s.url, s.options)
			if err == nil && i%2 == 0 {
				_, err = fleet.Compact(t.Context(), s.url, s.options)
			} else if err == nil {
				_, err = fleet.Pull(t.Context(), db, s.url, s.options)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	if group.Wait(); dbtest.Timings(t, s.newcomer(), common) != machines {
		t.Errorf("the store holds %d timings of %d", dbtest.Timings(t, s.newcomer(), common), machines)
	}
}

func TestBothEnginesPassOneSuite(t *testing.T) {
	dbtest.AgainOnBadger(t, TestDirectory, TestABadBatchIsSkippedByNameAndTriedAgain, TestAnEmptiedStoreIsFilledAgain,
		TestWhatIsPulledIsRelayedAndWhatIsForgottenStaysSo, TestWhatIsForgottenStaysSoAfterACompaction,
		TestOnlyMeasurementsLeaveTheMachineUnlessAsked)
}

func TestDirectory(t *testing.T) {
	exchange(t, directory(t))
	race(t, store{t: t, url: "file://" + filepath.ToSlash(t.TempDir())})
}

func TestABadBatchIsSkippedByNameAndTriedAgain(t *testing.T) {
	for injury, harm := range map[string]func(string) string{
		"emptied":   func(string) string { return "" },
		"truncated": func(data string) string { return data[:len(data)/2] },
		"flipped":   func(data string) string { return data[:40] + string(data[40]^1) + data[41:] },
	} {
		s := directory(t)
		s.push(machine(t, "a"))
		files := dbtest.Files(t, s.url)
		name := slices.Collect(maps.Keys(files))[0]
		s.push(machine(t, "b"))
		s.push(machine(t, "c"))
		for file, content := range map[string]string{name: harm(files[name]), "README": "hello", ".half-written.tmp": "x"} {
			must(t, os.WriteFile(filepath.Join(s.url, file), []byte(content), 0o666))
		}

		db := dbtest.Open(t, t.TempDir())
		for _, report := range []fleet.Report{s.pull(db), s.compact()} {
			if len(report.Skipped) != 1 || report.Skipped[0].Name != name || report.Measurements != 4 {
				t.Errorf("%s: %+v", injury, report)
			}
		}
		if len(dbtest.Files(t, s.url)) != 4 {
			t.Errorf("%s: the compaction removed what it had not merged", injury)
		}
		must(t, os.WriteFile(filepath.Join(s.url, name), []byte(files[name]), 0o666))
		if s.pull(db); dbtest.Timings(t, db, common) != 3 {
			t.Errorf("%s: %d timings once the batch is whole", injury, dbtest.Timings(t, db, common))
		}
	}
}

func TestAnEmptiedStoreIsFilledAgain(t *testing.T) {
	s, db := directory(t), machine(t, "a")
	s.push(db)
	must(t, os.RemoveAll(s.url))
	s.push(machine(t, "b"))
	s.pull(db)
	if s.push(db); dbtest.Timings(t, s.newcomer(), common) != 2 {
		t.Error("what was pushed before is not in the store")
	}
	moved(t, "one more push", s.push(db), 0, 0)
}

func TestWhatIsPulledIsRelayedAndWhatIsForgottenStaysSo(t *testing.T) {
	first, second, db := directory(t), directory(t), machine(t, "relay")
	first.push(machine(t, "a"))
	first.pull(db)
	moved(t, "a push to another store", second.push(db), 1, 4)

	_, err := db.Forget(t.Context(), tunedb.Filter{Kernels: []string{"common"}})
	must(t, err)
	moved(t, "a pull after forgetting", second.pull(db), 0, 0)
	if second.with(func(o *fleet.Options) { o.All = true }).pull(db); dbtest.Timings(t, db, common) != 2 {
		t.Errorf("%d timings after pulling all", dbtest.Timings(t, db, common))
	}
}

func TestOnlyMeasurementsLeaveTheMachineUnlessAsked(t *testing.T) {
	s, db := directory(t), dbtest.Open(t, t.TempDir())
	private := dbtest.Scenario("k", 64)
	private.Kernel.Options, private.Kernel.Headers = "-I/home/someone", map[string]string{"/opt/x.h": "header"}
	must(t, db.Append([]tune.Result{dbtest.Timed(private, 8, time.Millisecond)}))
	must(t, db.Pin(private, tune.Local(4)))
	must(t, db.PutModel("model", []byte("weights")))
	must(t, db.AddMisses([]tune.Scenario{dbtest.Scenario("missed", 1)}))
	s.push(db)

	other := s.newcomer()
	k, _, _ := other.Kernel(private.Kernel.ID())
	if stats, _ := other.Stats(); k.Source+k.Options != "" || k.Headers != nil || stats.Pins+stats.Models+stats.Misses > 0 || dbtest.Timings(t, other, private) != 1 {
		t.Errorf("the other machine has %+v and %+v", k, stats)
	}
	for name, content := range dbtest.Files(t, s.url) {
		for _, secret := range []string{"secret", "someone", "x.h", db.Dir()} {
			if strings.Contains(name+content, secret) {
				t.Errorf("%s holds %q", name, secret)
			}
		}
	}

	asked := s.with(func(o *fleet.Options) { o.WithSource = true })
	moved(t, "a push of the source", asked.push(db), 1, 0)
	moved(t, "the same push", asked.push(db), 0, 0)
	s.compact()
	if k, _, _ = s.newcomer().Kernel(private.Kernel.ID()); k.Source != private.Kernel.Source {
		t.Errorf("the source did not arrive: %+v", k)
	}
}

func TestBadAddressesNameTheCause(t *testing.T) {
	db := machine(t, "a")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	for url, cause := range map[string]string{
		"":                                   "empty",
		"ftp://127.0.0.1/x":                  `not "ftp"`,
		"file://relative/path":               "names the host",
		"s3://key:hunter2@b?endpoint=ftp://": "keys go in",
		"s3://b?endpoint=ftp://127.0.0.1":    "endpoint",
		"https://u:hunter2@127.0.0.1:1/x":    "only be pulled",
		"https://u:hunter2@127.0.0.1:x/":     "port",
	} {
		if _, err := fleet.Push(t.Context(), db, url, fleet.Options{}); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", url, err, cause)
		}
	}
	if _, err := fleet.Pull(t.Context(), db, filepath.Join(t.TempDir(), "mistyped"), fleet.Options{}); err == nil || !strings.Contains(err.Error(), "mistyped") {
		t.Errorf("a missing directory gives %v", err)
	}
}

func TestWhatIsForgottenStaysSoAfterACompaction(t *testing.T) {
	s, bad, good := directory(t), machine(t, "bad"), machine(t, "good")
	s.push(bad)
	s.push(good)
	db := s.newcomer()
	for _, f := range []tunedb.Filter{{Origins: []string{bad.Origin()[:8]}}, {Kernels: []string{"good"}}} {
		_, err := db.Forget(t.Context(), f)
		must(t, errors.Join(err, db.GC(t.Context())))
	}
	measureMore := func() {
		for _, m := range []*tunedb.DB{bad, good} {
			must(t, m.Append([]tune.Result{dbtest.Timed(common, 8, 6)}))
			s.push(m)
		}
		s.compact()
	}
	measureMore()
	report := s.pull(db)
	if pairs, _ := db.Pairs(""); len(pairs) != 1 || dbtest.Timings(t, db, common) != 2 || report.Forgotten != 2 {
		t.Errorf("%d pairs and %d timings after %+v", len(pairs), dbtest.Timings(t, db, common), report)
	}

	s.with(func(o *fleet.Options) { o.All = true }).pull(db)
	measureMore()
	if s.pull(db); dbtest.Dump(t, db) != dbtest.Dump(t, s.newcomer()) {
		t.Error("pulling all does not bring all back for good")
	}
}
