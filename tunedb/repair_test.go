package tunedb_test

import (
	"bytes"
	"crypto/rand"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/internal/dbtest"
)

// injure harms the first file that matches a pattern, and returns what is left of it.
func injure(t *testing.T, dir, pattern, injury string) []byte {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	if must(t, err); len(paths) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	if injury == "missing" {
		must(t, os.Remove(paths[0]))
		return nil
	}
	data, err := os.ReadFile(paths[0])
	must(t, err)
	if injury == "flipped early" {
		data[len(data)/5] ^= 0x10
	} else {
		data = injuries[injury](data)
	}
	must(t, os.WriteFile(paths[0], data, 0o666))
	return data
}

// rowsOf returns each measurement with its count of timings, whatever its origin.
func rowsOf(t *testing.T, db *tunedb.DB) map[string]bool {
	rows := map[string]bool{}
	for r, err := range db.All() {
		must(t, err)
		for _, m := range r.Measurements {
			config, _ := m.Config.MarshalBinary()
			rows[r.Kernel.Name+" "+r.Dataset.Name()+" "+string(config)+strconv.Itoa(m.Timings())] = true
		}
	}
	return rows
}

func covers(rows, others map[string]bool) bool {
	for row := range others {
		if !rows[row] {
			return false
		}
	}
	return true
}

func lost(found []tunedb.Damage) (text string) {
	for _, damage := range found {
		text += damage.Lost
	}
	return text
}

func TestWithBothCopiesDamagedRepairSavesKeepsAndTells(t *testing.T) {
	original := dbtest.Open(t, t.TempDir())
	appendAll(t, original, sweep("k", 100)...)
	must(t, original.Fold(t.Context()))
	whole := rowsOf(t, original)
	for _, test := range []struct {
		segment, file, mirror string
		percent               int // of the rows that must be saved
	}{
		{"flipped", "*.sst", "flipped early", 100},
		{"truncated", "*.sst", "flipped early", 100},
		{"missing", "MANIFEST", "truncated", 100},
		{"missing", "*.sst", "flipped", 95},
		{"emptied", "*.sst", "truncated", 40},
		{"truncated", "*.sst", "missing", 40},
	} {
		dir := dbtest.Copy(t, original.Dir())
		damaged := [][]byte{injure(t, dir, "snapshot/*", test.segment), injure(t, dir, "record.badger/"+test.file, test.mirror)}
		db, _ := dbtest.OpenLogged(t, dir, tunedb.Options{})
		found, err := db.Repair(t.Context())
		must(t, err)
		got := rowsOf(t, db)
		if 100*len(got) < test.percent*len(whole) || !covers(whole, got) || (lost(found) != "") != (len(got) < len(whole)) {
			t.Errorf("%+v: %d of %d rows, and the report %+v", test, len(got), len(whole), found)
		}
		must(t, db.GC(t.Context()))
		kept := slices.Collect(maps.Values(dbtest.Files(t, filepath.Join(dir, "damaged"))))
		for _, content := range damaged {
			if len(content) > 0 && !slices.Contains(kept, string(content)) {
				t.Errorf("%+v: a damaged file was not kept", test)
			}
		}
		if left := dbtest.Check(t, dir); len(left) > 0 {
			t.Errorf("%+v: a repair leaves %v", test, left)
		}
	}
}

func TestRepairReadsAMirrorWithoutItsSealAndLargeValues(t *testing.T) {
	db, _ := dbtest.OpenLogged(t, t.TempDir(), tunedb.Options{})
	weights := make([]byte, 100<<10) // in Badger's value log
	_, _ = rand.Read(weights)
	appendAll(t, db, sweep("k", 10)...)
	must(t, db.PutModel("large", weights))
	must(t, db.Fold(t.Context()))
	want := dbtest.Dump(t, db)
	injure(t, db.Dir(), "record.badger/SEAL", "missing")
	must(t, os.RemoveAll(filepath.Join(db.Dir(), "snapshot")))
	_, err := db.Repair(t.Context())
	must(t, err)
	if model, _ := db.Model("large"); dbtest.Dump(t, db) != want || !bytes.Equal(model, weights) {
		t.Error("the mirror was not read")
	}
}

func TestWritesDoNotHideALostSegment(t *testing.T) {
	for _, absent := range []string{"nothing", "generation-1", "record.badger"} {
		dir, s := t.TempDir(), scenario("k", 1)
		db, _ := dbtest.OpenLogged(t, dir, tunedb.Options{})
		appendAll(t, db, timed(s, 8, 5))
		must(t, db.Fold(t.Context()))
		must(t, os.RemoveAll(filepath.Join(dir, absent)))
		injure(t, dir, "snapshot/*", "missing")

		for range 2 {
			db, _ = dbtest.OpenLogged(t, dir, tunedb.Options{})
			appendAll(t, db, timed(s, 8, 6))
			must(t, db.Fold(t.Context()))
			if err := db.GC(t.Context()); err == nil || db.Incomplete() == nil || len(dbtest.Check(t, dir)) != 1 {
				t.Fatalf("without %s: gc gives %v, and a check %v", absent, err, dbtest.Check(t, dir))
			}
		}
		found, err := db.Repair(t.Context())
		must(t, err)
		want := 3
		if absent == "record.badger" {
			want = 2
		}
		if got := timings(t, db, s); got != want || (lost(found) != "") != (want < 3) || db.Incomplete() != nil {
			t.Errorf("without %s: %d timings, and the report %+v", absent, got, found)
		}
	}
}

func TestARewriteKeepsMeasurementsWhoseDescriptionWasLost(t *testing.T) {
	db, _ := dbtest.OpenLogged(t, t.TempDir(), tunedb.Options{})
	appendAll(t, db, sweep("k", 20)...)
	dir := dbtest.Copy(t, db.Dir())
	batch, _ := filepath.Glob(filepath.Join(dir, "spool", "*"))
	data, err := os.ReadFile(batch[0])
	must(t, err)
	data[100] ^= 1 // the first block describes the pair
	must(t, os.WriteFile(batch[0], data, 0o666))

	db, _ = dbtest.OpenLogged(t, dir, tunedb.Options{})
	found, err := db.Repair(t.Context())
	if must(t, err); !strings.Contains(lost(found), `before a measurement of kernel "k"`) {
		t.Errorf("the report is %+v", found)
	}
	must(t, db.GC(t.Context()))
	appendAll(t, db, timed(scenario("k", 999), 8, 5))
	if got := len(lines(dbtest.Dump(t, db))); got < 18 {
		t.Errorf("%d of 21 scenarios once the pair is described again", got)
	}
}

func TestFoldIfDueLeavesALargeMirrorAloneUntilItLacksMuch(t *testing.T) {
	db := dbtest.Open(t, t.TempDir())
	seal := func(kernel string, scenarios int) string {
		appendAll(t, db, sweep(kernel, scenarios)...)
		must(t, db.FoldIfDue(t.Context()))
		return dbtest.Files(t, db.Dir())["record.badger/SEAL"]
	}
	small, large := seal("a", 1), seal("b", 500)
	if small == "" || large == small || seal("c", 1) != large || seal("d", 100) == large {
		t.Error("the mirror is updated when it is small or lacks an eighth, and only then")
	}
}
