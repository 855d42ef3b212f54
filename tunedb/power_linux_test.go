package tunedb_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/tunedb/tunedb/internal/testenv"
	"github.com/tunedb/tunedb/tunedb/internal/dbtest"
)

// The disk is a file that holds ext4. A copy of that file has only what has
// reached the disk, and nothing that waits in the mounted filesystem's cache.
func TestSyncedWritesToBadgerSurviveAPowerCut(t *testing.T) {
	if !inOwnProcess(t, &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}) {
		return
	}
	mount := func(image string) string {
		dir := t.TempDir()
		if output, err := exec.Command("mount", "-o", "loop", image, dir).CombinedOutput(); err != nil {
			t.Skipf("%v: %s", err, output)
		}
		t.Cleanup(func() { must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
		return filepath.Join(dir, "badger")
	}
	disk := filepath.Join(t.TempDir(), "disk")
	must(t, exec.Command(testenv.Program(t, "mkfs.ext4"), "-q", disk, "16M").Run())
	db := openOn(t, dbtest.OpenBadger(t, dbtest.SmallBadger(mount(disk)).WithSyncWrites(true)))
	appendAll(t, db, sweep("large", 60)...) // in several transactions
	appendAll(t, db, timed(everyone, 8, 5))

	cut, err := os.ReadFile(disk)
	must(t, err)
	after := openOn(t, dbtest.OpenBadger(t, dbtest.SmallBadger(mount(writeFile(t, cut)))))
	if dbtest.Dump(t, after) != dbtest.Dump(t, db) {
		t.Errorf("%d of 61 scenarios survive", len(lines(dbtest.Dump(t, after))))
	}
}
