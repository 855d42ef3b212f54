package tunedb_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/fleet"
	"github.com/tunedb/tunedb/tunedb/internal/dbtest"
	"github.com/tunedb/tunedb/tunedb/internal/table"
	"github.com/tunedb/tunedb/tunedb/tune"
)

var freeze = flag.Bool("freeze", false, "write the current format to testdata, if it is not there yet")

func frozen(format int, name string) string {
	return filepath.Join("..", "testdata", fmt.Sprint("format-", format), name)
}

// sample has every field that is part of a key, so that finding it shows that
// keys are still computed as they were.
func sample() tune.Scenario {
	s := scenario("blur", 1920, 1080)
	s.Device.Name = "NVIDIA(R) Frozen_GPU "
	s.Kernel.Options, s.Kernel.Headers, s.Kernel.Padded = "-D R=2 -I /include", map[string]string{"r.h": "#define S 1\r\n"}, true
	s.Dataset = s.Dataset.WithTag("photo").WithTypes("float").WithFeatures(map[string]float64{"density": 0.25})
	return s
}

func TestFreeze(t *testing.T) {
	if !*freeze {
		t.Skip("run it with -freeze, once for each format")
	}
	must(t, os.Mkdir(frozen(table.Format, ""), 0o777))
	db, s := dbtest.Open(t, t.TempDir()), sample()
	importAll(t, db, "file", append(sweep("sweep", 3), tune.Result{Scenario: s, Measurements: []tune.Measurement{
		{Config: tune.NewConfig(tune.Param{Name: "tile", Value: tune.Int(4)}), Reported: 7, Winner: true, Group: tune.Size{32, 2}, Accuracy: new(0.5)},
		{Config: tune.Local(64, 64), Timer: tune.Wall, Failure: tune.Wrong},
	}})...)
	appendAll(t, db, timed(s, 8, 1, 2))
	must(t, db.PutModel("model", []byte("weights")))
	must(t, db.AddMisses([]tune.Scenario{scenario("missed", 7)}))
	must(t, db.Fold(t.Context()))
	appendAll(t, db, timed(s, 8, 3)) // these stay in the spool
	must(t, db.Pin(s, tune.Local(16, 16)))
	_, err := fleet.Push(t.Context(), db, frozen(table.Format, "store"), fleet.Options{})
	must(t, err)
	must(t, os.CopyFS(frozen(table.Format, "db"), os.DirFS(db.Dir())))
	must(t, os.WriteFile(frozen(table.Format, "tuned.bundle"), bundleOf(t, db, tunedb.BundleOptions{}), 0o666))
	must(t, os.WriteFile(frozen(table.Format, "results.jsonl"), []byte(dbtest.Dump(t, db)), 0o666))
}

func TestEveryFormatStillOpens(t *testing.T) {
	for format := 1; format <= table.Format; format++ {
		want, err := os.ReadFile(frozen(format, "results.jsonl"))
		must(t, err)
		s := sample()
		holdsResults := func(what string, db *tunedb.DB) {
			if diff := cmp.Diff(lines(string(want)), lines(dbtest.Dump(t, db))); diff != "" || timings(t, db, s) != 4 {
				t.Errorf("format %d, %s: %d timings (-want +got):\n%s", format, what, timings(t, db, s), diff)
			}
		}
		holdsAll := func(what string, db *tunedb.DB) {
			holdsResults(what, db)
			pins, _ := db.Pins(pairOf(s))
			if model, _ := db.Model("model"); pins[s.Dataset] != tune.Local(16, 16) || string(model) != "weights" {
				t.Errorf("format %d, %s: pins %v and model %q", format, what, pins, model)
			}
		}
		bundle, _ := dbtest.OpenLogged(t, frozen(format, "tuned.bundle"), tunedb.Options{ReadOnly: true})
		holdsAll("the bundle", bundle)

		pulled := dbtest.Open(t, t.TempDir())
		_, err = fleet.Pull(t.Context(), pulled, frozen(format, "store"), fleet.Options{})
		must(t, err)
		holdsResults("the fleet's store", pulled)

		db := dbtest.Open(t, dbtest.Copy(t, frozen(format, "db")))
		holdsAll("the directory", db)
		k, _, _ := db.Kernel(s.Kernel.ID())
		if misses, _ := db.Misses(); len(misses) != 1 || k.Source != s.Kernel.Source {
			t.Errorf("format %d: misses %v and kernel %+v", format, misses, k)
		}
		must(t, os.RemoveAll(filepath.Join(db.Dir(), "snapshot")))
		_, err = db.Repair(t.Context())
		must(t, err)
		holdsAll("the mirror", db)
	}
}
