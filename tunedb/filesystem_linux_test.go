package tunedb_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/internal/dbtest"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// inOwnProcess runs the test again in a child, where it returns true. There the
// test may change its user, limits and mounts, or die.
func inOwnProcess(t *testing.T, attr *syscall.SysProcAttr) bool {
	if os.Getenv("TUNEDB_TEST_CHILD") != "" {
		return true
	}
	cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), "TUNEDB_TEST_CHILD=1"), attr
	switch output, err := cmd.CombinedOutput(); {
	case errors.Is(err, fs.ErrPermission) || bytes.Contains(output, []byte("--- SKIP")):
		t.Skipf("not allowed here: %v\n%s", err, output)
	case err != nil || !bytes.Contains(output, []byte("--- PASS")):
		t.Errorf("%v\n%s", err, output)
	}
	return false
}

func TestTheDirectoryIsDeletedOrRenamedInUse(t *testing.T) {
	s := scenario("k", 64)
	for name, vanish := range map[string]func(dir string) error{
		"deleted": os.RemoveAll,
		"renamed": func(dir string) error { return os.Rename(dir, dir+".old") },
	} {
		dir := filepath.Join(t.TempDir(), "db")
		db, log := dbtest.OpenLogged(t, dir, tunedb.Options{})
		appendAll(t, db, timed(s, 8, 1, 2))
		must(t, db.Fold(t.Context()))
		before := backUp(t, db)
		must(t, vanish(dir))
		if got := timings(t, db, s); got != 2 {
			t.Errorf("%s: the open handle has %d timings", name, got)
		}
		appendAll(t, db, timed(s, 8, 3))
		must(t, db.Close())

		reopened := dbtest.Open(t, dir)
		k, _, _ := reopened.Kernel(s.Kernel.ID())
		if got := timings(t, merged(t, before, backUp(t, reopened)), s); got != 3 || k.Source == "" {
			t.Errorf("%s: %d timings in both directories, and source %q", name, got, k.Source)
		}
		if warnings := log.Lines(); len(warnings) != 1 || !strings.Contains(warnings[0], "deleted, renamed or replaced") {
			t.Errorf("%s: warnings %q", name, warnings)
		}
	}
}

func TestNoWriteIsLostToRenamesAtAnyMoment(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "db")
	db, _ := dbtest.OpenLogged(t, dir, tunedb.Options{})
	var acknowledged []tune.Scenario
	for round := range 8 {
		renamed := make(chan error)
		for n := range 45 { // enough to start a fold
			if n == 28+2*round {
				go func() { renamed <- os.Rename(dir, fmt.Sprint(dir, round)) }()
			}
			if s := scenario("k", 1+round, 1+n); db.Append([]tune.Result{timed(s, 8, 5)}) == nil {
				acknowledged = append(acknowledged, s)
			}
		}
		must(t, <-renamed)
	}
	must(t, db.Close())
	dirs, _ := filepath.Glob(dir + "*")
	all, _ := dbtest.OpenLogged(t, t.TempDir(), tunedb.Options{BaseDirs: dirs})
	for _, s := range acknowledged {
		if got := timings(t, all, s); got != 1 {
			t.Errorf("write %v is there %d times", s.Dataset, got)
		}
	}
	if len(acknowledged) < 8*44 {
		t.Errorf("only %d writes succeeded", len(acknowledged))
	}
}

func TestASymlinkLeadsToTheSameDatabase(t *testing.T) {
	dir, link, s := t.TempDir(), filepath.Join(t.TempDir(), "link"), scenario("k", 64)
	must(t, os.Symlink(dir, link))
	direct, linked := dbtest.Open(t, dir), dbtest.Open(t, link)
	appendAll(t, direct, timed(s, 8, 5))
	appendAll(t, linked, timed(s, 8, 5))
	must(t, linked.Fold(t.Context()))
	if got, _ := linked.Get(pairOf(s), s.Dataset); len(got) != 1 || got[0].Timings() != 2 {
		t.Errorf("got %+v, want one origin with 2 timings", got)
	}
}

func TestAReadOnlyDirectoryAndNoHome(t *testing.T) {
	if !inOwnProcess(t, nil) {
		return
	}
	if os.Getuid() == 0 { // who may write anywhere
		const nobody = 65534
		t.Setenv("TMPDIR", "/tmp")
		if err := syscall.Setuid(nobody); err != nil {
			t.Skip(err)
		}
	}
	dir, s := t.TempDir(), scenario("k", 64)
	writer := dbtest.Open(t, dir)
	appendAll(t, writer, timed(s, 8, 5))
	must(t, writer.Fold(t.Context()))
	appendAll(t, writer, timed(s, 8, 5))
	must(t, exec.Command("chmod", "-R", "a-w", dir).Run())
	defer exec.Command("chmod", "-R", "u+w", dir).Run() //nolint:errcheck // removing it will tell
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "TUNEDB_DIR"} {
		t.Setenv(name, "")
	}

	for path, want := range map[string]int{dir: 2, "": 0, filepath.Join(dir, "new"): 0} {
		db, log := dbtest.OpenLogged(t, path, tunedb.Options{FoldOnClose: true})
		err := db.Append([]tune.Result{timed(s, 8, 5)})
		_, refreshErr := db.Refresh()
		got := timings(t, db, s)
		must(t, errors.Join(refreshErr, db.Close()))
		if got != want || db.Writable() || !errors.Is(err, tunedb.ErrReadOnly) || len(log.Lines()) != 1 {
			t.Errorf("%q: %d timings, a write gives %v, warnings %q", path, got, err, log.Lines())
		}
	}
}

func TestTheDiskIsFull(t *testing.T) {
	attr := &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if os.Getuid() != 0 { // any user may mount in a user namespace of their own
		attr.Cloneflags = syscall.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	if !inOwnProcess(t, attr) {
		return
	}
	disk := t.TempDir()
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=1m"); err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { must(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
	filler := filepath.Join(disk, "filler")
	fillUp(t, filepath.Join(disk, "db"), syscall.ENOSPC,
		func() { _ = os.WriteFile(filler, make([]byte, 1<<20), 0o666) }, func() { must(t, os.Remove(filler)) })
}

// This one needs no right to mount.
func TestTheLimitOnFilesIsReached(t *testing.T) {
	if !inOwnProcess(t, nil) {
		return
	}
	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	fillUp(t, t.TempDir(), syscall.EFBIG,
		func() { must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 100, Max: usual.Max})) },
		func() { must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) })
}

func fillUp(t *testing.T, dir string, cause error, fill, free func()) {
	db, _ := dbtest.OpenLogged(t, dir, tunedb.Options{FoldOnClose: true})
	appendAll(t, db, sweep("folded", 10)...)
	_ = db.Fold(t.Context()) // a small disk has room for the snapshot, and none for Badger
	appendAll(t, db, sweep("spooled", 10)...)
	before := dbtest.Dump(t, db)

	fill()
	_, importErr := db.Import("file", dbtest.Seq(sweep("lost", 10)...))
	for _, err := range []error{db.Append(sweep("lost", 10)), importErr, db.Fold(t.Context()), db.GC(t.Context())} {
		if !errors.Is(err, cause) {
			t.Errorf("got %v, want %v", err, cause)
		}
	}
	must(t, db.Close())
	db = dbtest.Open(t, dir)
	if dbtest.Dump(t, db) != before || len(dbtest.Check(t, dir)) > 0 {
		t.Error("the old data changed")
	}

	free()
	appendAll(t, db, timed(everyone, 8, 5))
	if left, _ := os.ReadDir(filepath.Join(dir, "tmp")); timings(t, db, everyone) != 1 || len(left) > 0 {
		t.Errorf("%d new timings, and %v left behind", timings(t, db, everyone), left)
	}

	db, _ = dbtest.OpenLogged(t, dir, tunedb.Options{FoldOnClose: true})
	fill()
	gone, err := db.Forget(t.Context(), tunedb.Filter{})
	must(t, errors.Join(err, db.Close()))
	free()
	if left := dbtest.Dump(t, dbtest.Open(t, dir)); gone.Measurements != 801 || left != "" {
		t.Errorf("forgetting all on the full disk counts %+v, and leaves %.200s", gone, left)
	}
}
