package tunedb_test

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/internal/dbtest"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// sweep returns scenarios with enough sizes that many lie across two blocks.
func sweep(kernel string, scenarios int) (results []tune.Result) {
	for n := range scenarios {
		result := tune.Result{Scenario: scenario(kernel, 1+n)}
		for local := range 40 {
			samples := []time.Duration{time.Duration(1 + (n*40+local)*2654435761%1e9)}
			result.Measurements = append(result.Measurements, tune.Measurement{Config: tune.Local(1 + local), Samples: samples})
		}
		results = append(results, result)
	}
	return results
}

// Timings that are folded while the snapshot is damaged count under an origin of
// their own, which is the usual one with a suffix.
var originSuffix = regexp.MustCompile(`("origin":"[^"]*)-[0-9a-f]{8}"`)

func lines(dump string) []string {
	return slices.Collect(strings.Lines(originSuffix.ReplaceAllString(dump, `$1"`)))
}

var injuries = map[string]func([]byte) []byte{
	"emptied":   func([]byte) []byte { return nil },
	"truncated": func(data []byte) []byte { return data[:len(data)/2] },
	"flipped":   func(data []byte) []byte { data[len(data)/2] ^= 0x10; return data },
}

func TestDamageToAnyFile(t *testing.T) {
	original := dbtest.Open(t, t.TempDir())
	importAll(t, original, "file", sweep("mirrored", 30)...)
	must(t, original.PutModel("large", make([]byte, 100<<10)))
	must(t, original.Fold(t.Context()))
	appendAll(t, original, sweep("appended", 10)...)
	importAll(t, original, "other", sweep("imported", 10)...)
	whole := lines(dbtest.Dump(t, original))

	for name, content := range dbtest.Files(t, original.Dir()) {
		for injury, harm := range injuries {
			if content == "" {
				continue
			}
			t.Run(name+" "+injury, func(t *testing.T) {
				dir := dbtest.Copy(t, original.Dir())
				must(t, os.WriteFile(filepath.Join(dir, name), harm([]byte(content)), 0o666))
				survive(t, dir, path.Base(name), whole)
			})
		}
	}
}

// survive uses a database with a damaged file, as a host and then as a tool.
func survive(t *testing.T, dir, damaged string, whole []string) {
	named := func(when string) {
		if found := dbtest.Check(t, dir); len(found) != 1 || !strings.Contains(found[0].File, damaged) {
			t.Errorf("%s, check finds %v", when, found)
		}
	}
	named("at first")

	db, log := dbtest.OpenLogged(t, dir, tunedb.Options{})
	served := lines(dbtest.Dump(t, db))
	for _, line := range served {
		if !slices.Contains(whole, line) {
			t.Fatalf("a scenario is served in part: %.200s", line)
		}
	}
	if len(served) < len(whole) && len(log.Lines()) == 0 {
		t.Error("scenarios are missing, with no warning")
	}
	fresh := scenario("zfresh", 1)
	appendAll(t, db, timed(fresh, 8, 5))
	must(t, db.Fold(t.Context()))
	named("after a fold")

	_, err := db.Repair(t.Context())
	must(t, err)
	if found := dbtest.Check(t, dir); len(found) > 0 || timings(t, db, fresh) != 1 {
		t.Errorf("after a repair: damage %v, and %d new timings", found, timings(t, db, fresh))
	}
	// Only the spool has no second copy.
	kept := served
	if ext := path.Ext(damaged); ext != ".batch" && ext != ".state" {
		kept = whole
	}
	repaired := lines(dbtest.Dump(t, db))
	for _, line := range kept {
		if !slices.Contains(repaired, line) {
			t.Fatalf("the repair lost %.200s", line)
		}
	}
}

func segmentsOf(t *testing.T, dir string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "snapshot", "*"))
	must(t, err)
	return paths
}

func TestWithoutAMirrorRepairKeepsTheIntactBlocks(t *testing.T) {
	for injury, least := range map[string]int{"flipped": 90, "truncated": 40} {
		dir := t.TempDir()
		db, _ := dbtest.OpenLogged(t, dir, tunedb.Options{})
		appendAll(t, db, sweep("k", 100)...)
		must(t, db.Fold(t.Context()))
		must(t, os.RemoveAll(filepath.Join(dir, "record.badger")))
		segment := segmentsOf(t, dir)[0]
		data, err := os.ReadFile(segment)
		must(t, err)
		must(t, os.WriteFile(segment, injuries[injury](data), 0o666)) // under the open handle

		if _, err := db.Forget(t.Context(), tunedb.Filter{Kernels: []string{"other"}}); err == nil || !strings.Contains(err.Error(), "repair") {
			t.Errorf("%s: forget would hide the damage: %v", injury, err)
		}
		_, err = db.Repair(t.Context())
		must(t, err)
		if kept := len(lines(dbtest.Dump(t, db))); kept < least || len(dbtest.Check(t, dir)) > 0 {
			t.Errorf("%s: %d of 100 scenarios are kept", injury, kept)
		}
	}
}

func TestAMissingSegmentIsFoundAndRestored(t *testing.T) {
	original := dbtest.Open(t, t.TempDir())
	for i, scenarios := range []int{200, 1} {
		appendAll(t, original, sweep(string(rune('a'+i)), scenarios)...)
		must(t, original.Fold(t.Context()))
	}
	for i := range 2 {
		db := dbtest.Open(t, dbtest.Copy(t, original.Dir()))
		must(t, os.Remove(segmentsOf(t, db.Dir())[i]))
		if found, err := db.Repair(t.Context()); err != nil || len(found) != 1 || dbtest.Dump(t, db) != dbtest.Dump(t, original) {
			t.Errorf("segment %d: %v, %v", i, found, err)
		}
	}
}

func TestAnInterruptedMirrorIsNoDamageAndIsWrittenAnew(t *testing.T) {
	db, s := dbtest.Open(t, t.TempDir()), scenario("k", 1)
	appendAll(t, db, timed(s, 8, 5))
	must(t, db.Fold(t.Context()))
	mirror := filepath.Join(db.Dir(), "record.badger")
	must(t, os.Remove(filepath.Join(mirror, "SEAL")))
	must(t, os.WriteFile(filepath.Join(mirror, "00001.mem"), nil, 0o666)) // Badger would not open this
	if found := dbtest.Check(t, db.Dir()); len(found) > 0 {
		t.Fatal(found)
	}
	must(t, db.Fold(t.Context()))
	must(t, os.RemoveAll(filepath.Join(db.Dir(), "snapshot")))
	if _, err := db.Repair(t.Context()); err != nil || timings(t, db, s) != 1 {
		t.Errorf("%d timings from the new mirror: %v", timings(t, db, s), err)
	}
}

func TestTimingsTakenWhileDamagedAddToThoseThatARepairBringsBack(t *testing.T) {
	for injury, harm := range injuries {
		dir, s := t.TempDir(), scenario("k", 1)
		write := func() *tunedb.DB {
			db, _ := dbtest.OpenLogged(t, dir, tunedb.Options{})
			appendAll(t, db, timed(s, 8, 5, 5))
			must(t, db.Fold(t.Context()))
			return db
		}
		write()
		segment := segmentsOf(t, dir)[0]
		data, err := os.ReadFile(segment)
		must(t, err)
		must(t, os.WriteFile(segment, harm(data), 0o666))
		write()
		db := write()
		if _, err := db.Repair(t.Context()); err != nil || timings(t, db, s) != 6 {
			t.Errorf("%s: %d of 6 timings: %v", injury, timings(t, db, s), err)
		}
	}
}
