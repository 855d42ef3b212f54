// Package dbtest holds what the tests of the database and the fleet share.
package dbtest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Device is the device of every [Scenario].
var Device = tune.Device{Name: "Test GPU", Driver: "1.0", ComputeUnits: 8, MaxWorkGroupSize: 1024}

// Quiet drops warnings.
var Quiet = slog.New(slog.DiscardHandler)

// Scenario returns a scenario of a kernel with a source.
func Scenario(kernel string, extents ...int) tune.Scenario {
	source := fmt.Sprintf("__kernel void %s(__global float *secret) {}", kernel)
	return tune.Scenario{Device: Device, Kernel: tune.Kernel{Name: kernel, Source: source}, Dataset: tune.Grid(extents...)}
}

// Timed returns a result with timings of one work-group size.
func Timed(s tune.Scenario, local int, samples ...time.Duration) tune.Result {
	return tune.Result{Scenario: s, Measurements: []tune.Measurement{{Config: tune.Local(local), Samples: samples}}}
}

// Pair returns a scenario's pair.
func Pair(s tune.Scenario) tunedb.Pair { return tunedb.Pair{Device: s.Device, Kernel: s.Kernel} }

// Seq returns results in the form that an import takes.
func Seq(results ...tune.Result) iter.Seq2[tune.Result, error] {
	return func(yield func(tune.Result, error) bool) {
		for _, result := range results {
			if !yield(result, nil) {
				return
			}
		}
	}
}

// Must fails the test on an error.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Open opens a database that must log no warning, and pass its check when the
// test ends.
func Open(tb testing.TB, dir string) *tunedb.DB {
	tb.Helper()
	db, log := OpenLogged(tb, dir, tunedb.Options{})
	tb.Cleanup(func() {
		Must(tb, db.Close())
		if warnings := log.Lines(); len(warnings) > 0 {
			tb.Errorf("warnings: %q", warnings)
		}
		if found := Check(tb, dir); len(found) > 0 {
			tb.Errorf("damage: %v", found)
		}
	})
	return db
}

// OpenLogged opens a database until the test ends, and keeps its warnings.
func OpenLogged(tb testing.TB, dir string, o tunedb.Options) (*tunedb.DB, *Log) {
	tb.Helper()
	log := new(Log)
	o.Logger = slog.New(slog.NewTextHandler(log, nil))
	db, err := open(tb, dir, o)
	Must(tb, err)
	tb.Cleanup(func() { db.Close() })
	return db, log
}

// Check returns the damage in a directory.
func Check(tb testing.TB, dir string) []tunedb.Damage {
	tb.Helper()
	db, err := open(tb, dir, tunedb.Options{ReadOnly: true, Logger: Quiet})
	Must(tb, err)
	defer db.Close()
	found, err := db.Check(context.Background()) // the test's own context ends before its cleanup
	Must(tb, err)
	return found
}

// A Log keeps warnings.
type Log struct {
	mu    sync.Mutex
	lines []string
}

func (l *Log) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines, string(line))
	return len(line), nil
}

// Lines returns the warnings so far.
func (l *Log) Lines() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lines
}

// Timings returns the number of timings of a scenario, from all origins.
func Timings(tb testing.TB, db *tunedb.DB, s tune.Scenario) (timings int) {
	tb.Helper()
	measurements, err := db.Get(Pair(s), s.Dataset)
	Must(tb, err)
	for _, m := range measurements {
		timings += m.Timings()
	}
	return timings
}

// Dump returns every result as a line of text, without the kernels' source.
func Dump(tb testing.TB, db *tunedb.DB) string {
	tb.Helper()
	var text bytes.Buffer
	for r, err := range db.All() {
		Must(tb, err)
		Must(tb, json.NewEncoder(&text).Encode([]any{r.Device, r.Kernel.WithoutSource(), r.Dataset.String(), r.Measurements}))
	}
	return text.String()
}

// Files returns the content of every file under a directory, by relative path.
func Files(tb testing.TB, dir string) map[string]string {
	tb.Helper()
	files := map[string]string{}
	Must(tb, filepath.WalkDir(dir, func(path string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		files[filepath.ToSlash(strings.TrimPrefix(path, dir)[1:])] = string(data)
		return err
	}))
	return files
}

// Copy returns a copy of a directory.
func Copy(tb testing.TB, dir string) string {
	tb.Helper()
	copied := filepath.Join(tb.TempDir(), "copy")
	Must(tb, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}
