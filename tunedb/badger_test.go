package tunedb_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/internal/dbtest"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func TestBothEnginesPassOneSuite(t *testing.T) {
	dbtest.AgainOnBadger(t,
		TestRefreshPicksUpAnotherHandlesWrites, TestChangesNamesWhatWasWritten, TestEveryFieldComesBack,
		TestSourceIsStoredOnceAndFillsInADigest, TestLatestPairsKeepsTheNewestOfEachDevice,
		TestNear, TestInvalidResultsStoreNothing, TestRowsOfOneImportAddUp,
		TestMissesAreCountedBoundedAndClearedByTimings, TestAMissKeepsTheArgumentsOfItsLatestLaunch,
		TestOneHandleServesManyGoroutines, TestMachinesMergeAlikeInAnyOrderAndRepetition,
		TestTimingsAfterARollbackOutliveWhatWasSharedBefore, TestADamagedBackupChangesNothing,
		TestForgetByAgeSparesImportsAndPins, TestBasesLieUnderTheUsersDatabase, TestABadBaseIsAWarning,
		TestRandomOperationsAgreeWithATrivialModel)
}

func openOn(tb testing.TB, host *badger.DB) *tunedb.DB {
	tb.Helper()
	db, _ := dbtest.OpenLogged(tb, "", tunedb.Options{Badger: host})
	return db
}

// contentOf returns all keys and values of a Badger.
func contentOf(t *testing.T, host *badger.DB) map[string]string {
	content := map[string]string{}
	must(t, host.View(func(txn *badger.Txn) error {
		it := txn.NewIterator(badger.IteratorOptions{})
		defer it.Close()
		for it.Rewind(); it.Valid(); it.Next() {
			value, err := it.Item().ValueCopy(nil)
			must(t, err)
			content[string(it.Item().Key())] = string(value)
		}
		return nil
	}))
	return content
}

func set(t *testing.T, host *badger.DB, key, value string) {
	must(t, host.Update(func(txn *badger.Txn) error { return txn.Set([]byte(key), []byte(value)) }))
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.Read(data)
	return data
}

func TestInMemoryNoFileIsTouchedAndTheHostsKeysAreSafe(t *testing.T) {
	home := t.TempDir()
	t.Chdir(home)
	for _, name := range []string{"TUNEDB_DIR", "HOME", "XDG_CACHE_HOME", "TMPDIR"} {
		t.Setenv(name, filepath.Join(home, "absent"))
	}
	host := dbtest.OpenBadger(t, dbtest.SmallBadger("").WithMemTableSize(16<<20).WithValueThreshold(4<<10))
	for _, key := range []string{"\x00", "!tunedb", "!tunedb\"", "tunedb/c", "K", "c", "\xff"} {
		set(t, host, key, "the host's")
	}
	own, db := contentOf(t, host), openOn(t, host)

	weights := noise(9 << 20) // a sorter spills this
	must(t, db.PutModel("large", weights))
	importAll(t, db, "file", sweep("k", 100)...)
	bundle := bundleOf(t, db, tunedb.BundleOptions{})
	must(t, db.GC(t.Context()))
	model, _ := db.Model("large")
	if stats, err := db.Stats(); err != nil || stats.Measurements != 4000 || stats.Engine != "badger" || !bytes.Equal(model, weights) || len(bundle) < len(weights) {
		t.Errorf("%+v, %v", stats, err)
	}
	must(t, second(db.Forget(t.Context(), tunedb.Filter{})))
	must(t, db.Close())
	left := contentOf(t, host)
	if delete(left, "!tunedb!head"); !maps.Equal(left, own) || len(dbtest.Files(t, home)) > 0 {
		t.Errorf("%d keys are left of the host's %d, and there are %d files", len(left), len(own), len(dbtest.Files(t, home)))
	}
}

func TestHandlesThatShareABadgerCountEveryTimingOnce(t *testing.T) {
	host, s := dbtest.OpenBadger(t, dbtest.SmallBadger("").WithDetectConflicts(false)), scenario("k", 64)
	var group sync.WaitGroup
	for range 4 {
		db := openOn(t, host)
		group.Go(func() {
			for i := range 40 {
				err := db.Append([]tune.Result{timed(s, 8, 5)})
				if i%16 == 0 {
					err = errors.Join(err, db.GC(t.Context()))
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	if got, _ := openOn(t, host).Get(pairOf(s), s.Dataset); len(got) != 1 || got[0].Timings() != 160 {
		t.Errorf("got %+v, want 160 timings of one origin", got)
	}
}

// A write that is too large for a transaction takes many, and a kill may come after any.
func TestALargeWriteToBadgerMayStopAfterAnyTransaction(t *testing.T) {
	tiny := dbtest.SmallBadger("").WithMemTableSize(128 << 10).WithValueThreshold(8 << 10)
	host := dbtest.OpenBadger(t, tiny)
	defer host.NewTransaction(false).Discard() // which keeps every version
	db := openOn(t, host)
	describe := func(db *tunedb.DB) string {
		model, err := db.Model("model")
		must(t, errors.Join(err, db.Incomplete()))
		return dbtest.Dump(t, db) + string(model)
	}
	for i, write := range []func() error{
		func() error { return db.Append(sweep("k", 10)) },
		func() error { return db.Append(sweep("k", 12)) },
		func() error { return db.PutModel("model", noise(30<<10)) },
		func() error { return db.PutModel("model", noise(20<<10)) },
		func() error { return second(db.Forget(t.Context(), tunedb.Filter{Kernels: []string{"k"}})) },
	} {
		before, first := describe(db), host.MaxVersion()+1
		must(t, write())
		after, last := describe(db), host.MaxVersion()
		if last == first {
			t.Fatalf("write %d fits one transaction", i)
		}
		for version := first; version <= last; version++ {
			stopped := openOn(t, asOf(t, host, version, tiny))
			got := describe(stopped)
			must(t, stopped.Fold(t.Context()))
			if got != before && got != after || version == last && got != after || describe(stopped) != got {
				t.Fatalf("write %d, stopped after transaction %d of %d, is there in part", i, version-first+1, last-first+1)
			}
		}
	}
}

// asOf returns a new Badger with what another held at a version.
func asOf(t *testing.T, from *badger.DB, version uint64, o badger.Options) *badger.DB {
	to := dbtest.OpenBadger(t, o)
	batch, seen := to.NewWriteBatch(), map[string]bool{}
	must(t, from.View(func(txn *badger.Txn) error {
		it := txn.NewIterator(badger.IteratorOptions{AllVersions: true})
		defer it.Close()
		for it.Rewind(); it.Valid(); it.Next() {
			item := it.Item()
			if item.Version() > version || seen[string(item.Key())] {
				continue
			}
			if seen[string(item.Key())] = true; !item.IsDeletedOrExpired() {
				value, err := item.ValueCopy(nil)
				must(t, errors.Join(err, batch.SetEntry(badger.NewEntry(item.KeyCopy(nil), value).WithMeta(item.UserMeta()))))
			}
		}
		return batch.Flush()
	}))
	return to
}

// closedHost returns the directory of a Badger that has stored a sweep and a key of its own.
func closedHost(t *testing.T, change func(badger.Options) badger.Options) (dir, dump string) {
	dir = t.TempDir()
	host := dbtest.OpenBadger(t, change(dbtest.SmallBadger(dir).WithCompression(options.None)))
	set(t, host, "own", "value")
	db := openOn(t, host)
	appendAll(t, db, sweep("k", 10)...)
	dump = dbtest.Dump(t, db)
	must(t, errors.Join(db.Close(), host.Close()))
	return dir, dump
}

func plain(o badger.Options) badger.Options { return o }

func TestAnEncryptedBadgerHidesAllAndOpensWithItsKey(t *testing.T) {
	key := noise(32)
	reveals := func(dir string) bool {
		for _, content := range dbtest.Files(t, dir) {
			if strings.Contains(content, "secret") || strings.Contains(content, dbtest.Device.Name) {
				return true
			}
		}
		return false
	}
	control, _ := closedHost(t, plain)
	dir, want := closedHost(t, func(o badger.Options) badger.Options { return o.WithEncryptionKey(key) })
	if _, err := tunedb.Open(dir, tunedb.Options{}); err == nil || !strings.Contains(err.Error(), "TUNEDB_BADGER_KEY_FILE") {
		t.Errorf("without the key: %v", err)
	}
	t.Setenv("TUNEDB_BADGER_KEY_FILE", writeFile(t, key))
	db := dbtest.Open(t, dir)
	got := dbtest.Dump(t, db)
	appendAll(t, db, timed(scenario("more", 1), 8, 5))
	if must(t, db.Close()); got != want || reveals(dir) || !reveals(control) {
		t.Errorf("equal: %v; readable with encryption: %v; without: %v", got == want, reveals(dir), reveals(control))
	}
}

func TestAHostsDirectoryOpensOnlyWhileTheHostHasClosedIt(t *testing.T) {
	dir, want := closedHost(t, plain)
	files := dbtest.Files(t, dir)
	reader, _ := dbtest.OpenLogged(t, dir, tunedb.Options{ReadOnly: true})
	above, _ := dbtest.OpenLogged(t, t.TempDir(), tunedb.Options{BaseDirs: []string{dir}})
	got := dbtest.Dump(t, reader)
	if must(t, reader.Close()); got != want || dbtest.Dump(t, above) != want || !maps.Equal(files, dbtest.Files(t, dir)) {
		t.Error("reading gives something else, or changes the files")
	}
	writer, s := dbtest.Open(t, dir), scenario("k", 1)
	appendAll(t, writer, timed(s, 1, 5))
	must(t, writer.Close())

	host := dbtest.OpenBadger(t, dbtest.SmallBadger(dir))
	if got, _ := openOn(t, host).Get(pairOf(s), s.Dataset); len(got) != 40 || timings(t, openOn(t, host), s) != 41 || contentOf(t, host)["own"] != "value" {
		t.Errorf("the host finds %d measurements, or has lost its key", len(got))
	}
	if _, err := tunedb.Open(dir, tunedb.Options{ReadOnly: true}); !errors.Is(err, tunedb.ErrLocked) || !strings.Contains(err.Error(), "must close it") {
		t.Errorf("while it is held: %v", err)
	}

	// A copy of a directory in use is what a kill leaves.
	appendAll(t, openOn(t, host), timed(s, 1, 5))
	killed := dbtest.Copy(t, dir)
	must(t, os.WriteFile(filepath.Join(killed, "00099.mem"), nil, 0o666))
	if recovered, _ := dbtest.OpenLogged(t, killed, tunedb.Options{ReadOnly: true}); timings(t, recovered, s) != 42 {
		t.Errorf("%d timings after a kill", timings(t, recovered, s))
	}
}

func TestADamagedHostsDirectoryIsNamedAndLeftAlone(t *testing.T) {
	original, _ := closedHost(t, plain)
	for _, test := range [][2]string{{"*.sst", "truncated"}, {"*.sst", "missing"}, {"*.sst", "flipped"}, {"MANIFEST", "truncated"}, {"MANIFEST", "missing"}} {
		dir := dbtest.Copy(t, original)
		injure(t, dir, test[0], test[1])
		files := dbtest.Files(t, dir)
		db, err := tunedb.Open(dir, tunedb.Options{Logger: dbtest.Quiet})
		if err == nil {
			found, _ := db.Check(t.Context())
			if dbtest.Dump(t, db); len(found) != 1 || db.Writable() {
				t.Errorf("%v: a check finds %v", test, found)
			}
			err = errors.Join(db.Incomplete(), db.Close())
		}
		if err == nil || !strings.Contains(err.Error(), strings.TrimPrefix(test[0], "*")) || !maps.Equal(files, dbtest.Files(t, dir)) {
			t.Errorf("%v: %v, or the files changed", test, err)
		}
	}
}

func TestAnInvalidEntryInBadgerCostsItsScenarioAndIsRepaired(t *testing.T) {
	host := dbtest.OpenBadger(t, dbtest.SmallBadger(""))
	db := openOn(t, host)
	appendAll(t, db, sweep("k", 3)...)
	for key := range contentOf(t, host) {
		if strings.HasPrefix(key, "!tunedb!ec") {
			set(t, host, key, "nonsense")
			break
		}
	}
	checked, _ := db.Check(t.Context())
	if served := len(lines(dbtest.Dump(t, db))); served != 2 || len(checked) != 1 || db.Incomplete() == nil || db.GC(t.Context()) == nil {
		t.Errorf("%d scenarios are served, and a check finds %v", served, checked)
	}
	found, err := db.Repair(t.Context())
	if checked, _ = db.Check(t.Context()); err != nil || !strings.Contains(lost(found), `kernel "k"`) || len(rowsOf(t, db)) != 119 || len(checked) > 0 {
		t.Errorf("a repair gives %v, %v and leaves %v", found, err, checked)
	}
}

func TestABadgerThatCannotServeSaysWhy(t *testing.T) {
	managed, err := badger.OpenManaged(dbtest.SmallBadger(""))
	must(t, err)
	defer managed.Close()
	closed, newer := dbtest.OpenBadger(t, dbtest.SmallBadger("")), dbtest.OpenBadger(t, dbtest.SmallBadger(""))
	orphan := openOn(t, closed)
	must(t, closed.Close())
	set(t, newer, "!tunedb!head", `{"format":99}`)
	for cause, host := range map[string]*badger.DB{
		"OpenManaged": managed, "closed": closed, "newer format": newer,
		"ValueThreshold": dbtest.OpenBadger(t, dbtest.SmallBadger("").WithValueThreshold(32)),
	} {
		if _, err := tunedb.Open("", tunedb.Options{Badger: host}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	if _, err := tunedb.Open("somewhere", tunedb.Options{Badger: newer}); err == nil || !strings.Contains(err.Error(), "both") {
		t.Errorf("with a directory too: %v", err)
	}
	if err := orphan.Append(sweep("k", 1)); !errors.Is(err, tunedb.ErrClosed) {
		t.Errorf("after Badger was closed: %v", err)
	}
	dir, want := closedHost(t, plain)
	db := openOn(t, dbtest.OpenBadger(t, dbtest.SmallBadger(dir).WithReadOnly(true)))
	if err := db.Append(sweep("k", 1)); !errors.Is(err, tunedb.ErrReadOnly) || dbtest.Dump(t, db) != want {
		t.Errorf("on a read-only Badger: %v", err)
	}
}
