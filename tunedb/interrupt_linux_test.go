//go:build !race

package tunedb_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/fleet"
	"github.com/tunedb/tunedb/tunedb/internal/dbtest"
)

// upkeep is each command that changes files. It finds "backup" and "store" in
// its working directory.
var upkeep = []struct {
	name    string
	removes bool
	run     func(context.Context, *tunedb.DB) error
}{
	{"repair", false, func(ctx context.Context, db *tunedb.DB) error { return second(db.Repair(ctx)) }},
	{"gc", false, func(ctx context.Context, db *tunedb.DB) error { return db.GC(ctx) }},
	{"import", false, func(_ context.Context, db *tunedb.DB) error {
		return second(db.Import("new", dbtest.Seq(sweep("new", 1)...)))
	}},
	{"pull", false, func(ctx context.Context, db *tunedb.DB) error {
		return second(fleet.Pull(ctx, db, "store", fleet.Options{}))
	}},
	{"restore", false, func(ctx context.Context, db *tunedb.DB) error {
		return db.Restore(ctx, "backup", tunedb.RestoreOptions{})
	}},
	{"restore --replace", true, func(ctx context.Context, db *tunedb.DB) error {
		return db.Restore(ctx, "backup", tunedb.RestoreOptions{Replace: true})
	}},
	{"forget --kernel", true, func(ctx context.Context, db *tunedb.DB) error {
		return second(db.Forget(ctx, tunedb.Filter{Kernels: []string{"mirrored"}}))
	}},
	{"forget --all", true, func(ctx context.Context, db *tunedb.DB) error { return second(db.Forget(ctx, tunedb.Filter{})) }},
}

func init() {
	roles["upkeep"] = func(dir string, command int) error {
		db, err := tunedb.Open(dir, tunedb.Options{FoldOnClose: true, Logger: dbtest.Quiet})
		if err != nil {
			return err
		}
		if err = upkeep[command].run(context.Background(), db); err != nil && strings.Contains(err.Error(), "tunedb repair") {
			err = nil // refusing a damaged database is right
		}
		return errors.Join(err, db.Close())
	}
}

// conditions are the injuries to a database, by the pattern of a file's path.
var conditions = map[string]map[string]string{
	"healthy":            {},
	"a flipped segment":  {"snapshot/*": "flipped"},
	"a missing segment":  {"snapshot/*": "missing"},
	"a truncated batch":  {"spool/*.batch": "truncated"},
	"a flipped mirror":   {"record.badger/*.sst": "flipped"},
	"both copies broken": {"snapshot/*": "truncated", "record.badger/*.sst": "truncated"},
}

// TestUpkeepMayStopAtAnyFileOperation traces each command on each condition. It
// takes the directory as a kill would leave it before each file operation, and
// as a loss of power would, and repairs that. The result must hold all that the
// database did before the command, or all that it does after it.
func TestUpkeepMayStopAtAnyFileOperation(t *testing.T) {
	inputs, other := t.TempDir(), dbtest.Open(t, t.TempDir())
	appendAll(t, other, sweep("elsewhere", 2)...)
	must(t, os.Rename(backUp(t, other), filepath.Join(inputs, "backup")))
	must(t, second(fleet.Push(t.Context(), other, filepath.Join(inputs, "store"), fleet.Options{})))

	original := dbtest.Open(t, t.TempDir())
	appendAll(t, original, sweep("mirrored", 8)...)
	must(t, original.Fold(t.Context()))
	appendAll(t, original, sweep("spooled", 4)...)
	importAll(t, original, "file", sweep("imported", 1)...)
	whole := rowsOf(t, original)

	stops := 0
	defer func() { t.Logf("%d states were repaired", stops) }()
	for condition, injuries := range conditions {
		damaged := dbtest.Copy(t, original.Dir())
		for pattern, injury := range injuries {
			injure(t, damaged, pattern, injury)
		}
		before, _ := repaired(t, dbtest.Files(t, damaged))
		for i, command := range upkeep {
			t.Run(condition+", "+command.name, func(t *testing.T) {
				states := statesOf(t, dbtest.Copy(t, damaged), inputs, i)
				after, _ := repaired(t, states[len(states)-1])
				if !command.removes && !covers(after, before) {
					t.Errorf("the whole command leaves %d of %d rows", len(after), len(before))
				}
				either := maps.Clone(before)
				maps.Copy(either, after)
				for n, state := range states {
					got, saidLost := repaired(t, state)
					if !covers(got, before) && (len(after) == 0 && len(got) > 0 || !covers(got, after)) || !covers(either, got) {
						t.Fatalf("stop %d leaves %d rows, with %d before and %d after: %q", n, len(got), len(before), len(after), slices.Sorted(maps.Keys(state)))
					}
					if !command.removes && !covers(got, whole) && !saidLost {
						t.Fatalf("stop %d hides a loss: %q", n, slices.Sorted(maps.Keys(state)))
					}
				}
				stops += len(states)
			})
		}
	}
}

// statesOf runs a command, and returns each different state that it passes through.
func statesOf(t *testing.T, dir, inputs string, command int) (states []map[string]string) {
	seen := map[string]bool{}
	add := func(state map[string]string) {
		// Until a mirror is sealed, its files' names tell its states apart well enough.
		sizes := map[string]int{}
		for name, content := range state {
			if sizes[name] = len(content); strings.HasPrefix(name, "record.badger/") {
				sizes[name] = min(len(content), 1)
			}
		}
		if key := fmt.Sprint(sizes); !seen[key] {
			seen[key], states = true, append(states, state)
		}
	}
	var durable []os.FileInfo
	_, infos := readState(dir)
	for _, info := range infos {
		durable = append(durable, info)
	}
	program, err := os.Executable()
	must(t, err)
	cmd := exec.Command(program, dir, fmt.Sprint(command))
	cmd.Dir, cmd.Env, cmd.Stderr = inputs, append(os.Environ(), "TUNEDB_TEST_ROLE=upkeep"), os.Stderr
	trace(t, cmd, func(synced os.FileInfo) {
		killed, infos := readState(dir)
		unpowered := maps.Clone(killed)
		for name, info := range infos {
			isSynced := slices.ContainsFunc(durable, func(d os.FileInfo) bool { return os.SameFile(d, info) && d.ModTime().Equal(info.ModTime()) })
			if !isSynced && !strings.HasPrefix(name, "record.badger/") { // Badger syncs through its memory maps
				unpowered[name] = ""
			}
		}
		add(killed)
		add(unpowered)
		if synced != nil {
			durable = append(durable, synced)
		}
	})
	final, _ := readState(dir)
	return append(states, final)
}

// readState returns a directory's files, but for the temporary ones.
func readState(dir string) (contents map[string]string, infos map[string]os.FileInfo) {
	const most = 64 << 10 // only Badger's sparse files are larger
	contents, infos = map[string]string{}, map[string]os.FileInfo{}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == "tmp" {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() {
			return nil // another thread has just removed it
		}
		if file, err := os.Open(filepath.Join(dir, name)); err == nil {
			defer file.Close()
			data, _ := io.ReadAll(io.LimitReader(file, most))
			contents[name] = string(data)
			infos[name], _ = file.Stat()
		}
		return nil
	})
	return contents, infos
}

// repaired returns the rows that a repair leaves of a state, and whether the
// user was told of a loss.
func repaired(t *testing.T, state map[string]string) (rows map[string]bool, saidLost bool) {
	dir, err := os.MkdirTemp("/dev/shm", "tunedb-") // where a sync costs nothing
	must(t, err)
	defer os.RemoveAll(dir)
	for name, content := range state {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
		saidLost = saidLost || filepath.Ext(name) == ".lost"
	}
	// Writing a new mirror would take most of the time, and needs larger files than this.
	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 64 << 20, Max: usual.Max}))
	defer syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual) //nolint:errcheck // it was allowed before

	db, _ := dbtest.OpenLogged(t, dir, tunedb.Options{})
	defer db.Close()
	found, err := db.Repair(t.Context())
	must(t, err)
	if len(found) > 0 {
		if left := dbtest.Check(t, dir); len(left) > 0 {
			t.Errorf("a repair leaves %v", left)
		}
	}
	return rowsOf(t, db), saidLost || slices.ContainsFunc(found, func(d tunedb.Damage) bool { return d.Lost != "" })
}
