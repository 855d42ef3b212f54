//go:build unix

package tunedb_test

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/internal/dbtest"
	"github.com/tunedb/tunedb/tunedb/internal/engine"
	"github.com/tunedb/tunedb/tunedb/internal/store"
	"github.com/tunedb/tunedb/tunedb/tune"
)

var soak = flag.Bool("soak", false, "run 32 processes through 1,000 kills")

// roles are what the test binary does as a child. Each ends when its input does.
var roles = map[string]func(dir string, id int) error{"write": writeRole, "lock": lockRole}

func TestMain(m *testing.M) {
	if role := roles[os.Getenv("TUNEDB_TEST_ROLE")]; role != nil {
		id, _ := strconv.Atoi(os.Args[2])
		if err := role(os.Args[1], id); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	os.Exit(m.Run())
}

var everyone = scenario("everyone", 1)

// writeRole flushes once for each byte of input, to a scenario of that flush's
// own and to one that all share, and then prints a line. Some writers are tools.
func writeRole(dir string, id int) error {
	db, err := tunedb.Open(dir, tunedb.Options{})
	for input, n := bufio.NewReader(os.Stdin), 1; err == nil; n++ {
		if _, end := input.ReadByte(); end != nil {
			return db.Close()
		}
		if err = db.Append([]tune.Result{timed(scenario("own", id, n), 8, 5), timed(everyone, 8, 5)}); err == nil {
			_, err = fmt.Println()
		}
		if id%8 == 0 && n%4 == 0 && err == nil {
			err = runTool(dir)
		}
	}
	return err
}

// runTool does what a command does at its end, Badger included.
func runTool(dir string) error {
	db, err := tunedb.Open(dir, tunedb.Options{FoldOnClose: true})
	if err != nil {
		return err
	}
	return db.Close()
}

func lockRole(dir string, _ int) error {
	lock, err := store.New(dir, engine.NewLog(slog.Default())).Lock(context.Background())
	if err != nil {
		return err
	}
	defer lock.Unlock()
	fmt.Println()
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

type child struct {
	*exec.Cmd
	input  io.WriteCloser
	output *bufio.Scanner
}

func start(role, dir string, id int) (*child, error) {
	c := &child{Cmd: exec.Command(os.Args[0], dir, strconv.Itoa(id))}
	c.Env, c.Stderr = append(os.Environ(), "TUNEDB_TEST_ROLE="+role), os.Stderr
	input, inputErr := c.StdinPipe()
	output, outputErr := c.StdoutPipe()
	c.input, c.output = input, bufio.NewScanner(output)
	return c, errors.Join(inputErr, outputErr, c.Start())
}

// runWriter lets a writer flush, and returns how many flushes it acknowledged.
// With killAfter above zero, it is killed at some point after that many.
func runWriter(dir string, id, flushes, killAfter int) (acknowledged int, err error) {
	c, err := start("write", dir, id)
	if err != nil {
		return 0, err
	}
	_, err = c.input.Write(make([]byte, flushes))
	if killAfter == 0 {
		c.input.Close()
	}
	for c.output.Scan() {
		if acknowledged++; acknowledged == killAfter {
			time.Sleep(rand.N(3 * time.Millisecond))
			err = c.Process.Kill()
		}
	}
	if waitErr := c.Wait(); killAfter == 0 || c.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
		err = errors.Join(err, waitErr)
	}
	return acknowledged, err
}

// writeAndKill keeps 32 writers running until the given number were killed.
func writeAndKill(t *testing.T, kills, flushes int) {
	dir := t.TempDir()
	var acknowledged sync.Map
	var ids atomic.Int64
	var slots sync.WaitGroup
	for range 32 {
		slots.Go(func() {
			for killed := true; killed; {
				id, killAfter := int(ids.Add(1)), 0
				if killed = id <= kills; killed {
					killAfter = 1 + id*7%(flushes-2)
				}
				n, err := runWriter(dir, id, flushes, killAfter)
				if acknowledged.Store(id, n); err != nil {
					t.Errorf("writer %d: %v", id, err)
				}
			}
		})
	}
	slots.Wait()

	db := dbtest.Open(t, dir)
	verify := func(when string) {
		stored, total := map[tune.Dataset]bool{}, 0
		for r, err := range db.Results(pairOf(scenario("own"))) {
			if must(t, err); len(r.Measurements) != 1 || r.Measurements[0].Timings() != 1 {
				t.Fatalf("%s: flush %v is there as %+v", when, r.Dataset, r.Measurements)
			}
			stored[r.Dataset] = true
		}
		for id, n := range acknowledged.Range {
			for flush := range n.(int) {
				if total++; !stored[tune.Grid(id.(int), flush+1)] {
					t.Fatalf("%s: flush %d of writer %d is lost", when, flush+1, id)
				}
			}
		}
		if got := timings(t, db, everyone); got != len(stored) {
			t.Fatalf("%s: the shared scenario has %d timings from %d flushes", when, got, len(stored))
		}
		t.Logf("%s: %d kills, %d flushes acknowledged, %d stored, %d files", when, kills, total, len(stored), len(dbtest.Files(t, dir)))
	}
	if found := dbtest.Check(t, dir); len(found) > 0 {
		t.Errorf("damage: %v", found)
	}
	verify("as the writers left it")
	must(t, db.Fold(t.Context()))
	must(t, os.RemoveAll(filepath.Join(dir, "snapshot")))
	_, err := db.Repair(t.Context())
	must(t, err)
	verify("rebuilt from the mirror")
}

func TestThirtyTwoProcessesWriteAndSomeAreKilled(t *testing.T) { writeAndKill(t, 8, 12) }

func TestSoak(t *testing.T) {
	if !*soak {
		t.Skip("takes a minute or more; run it with -soak")
	}
	writeAndKill(t, 1000, 16)
}

func TestAStoppedHolderOfTheLockStallsNobody(t *testing.T) {
	dir, s := t.TempDir(), scenario("k", 64)
	holder, err := start("lock", dir, 0)
	must(t, err)
	defer holder.Wait()         //nolint:errcheck // it is killed
	defer holder.Process.Kill() //nolint:errcheck // it may have been already
	if !holder.output.Scan() {
		t.Fatal("the child did not take the lock")
	}
	must(t, holder.Process.Signal(syscall.SIGSTOP))

	// None of this would ever end if it waited for the lock.
	db, log := dbtest.OpenLogged(t, dir, tunedb.Options{FoldOnClose: true})
	for range 50 {
		appendAll(t, db, timed(s, 8, 5))
	}
	importAll(t, db, "file", timed(s, 8, 5))
	must(t, db.Pin(s, tune.Local(8)))
	must(t, db.PutModel("model", []byte("weights")))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := db.Fold(ctx); !errors.Is(err, tunedb.ErrLocked) || timings(t, db, s) != 51 {
		t.Errorf("a fold gives %v, and there are %d timings", err, timings(t, db, s))
	}
	if must(t, db.Close()); len(log.Lines()) > 0 {
		t.Errorf("warnings: %q", log.Lines())
	}

	must(t, holder.Process.Kill())
	db = dbtest.Open(t, dir)
	must(t, db.Fold(t.Context()))
	if stats, _ := db.Stats(); stats.Timings != 51 || stats.Spool.Files != 0 {
		t.Errorf("after the holder's end: %+v", stats)
	}
}
