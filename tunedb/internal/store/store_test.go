package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/tunedb/tunedb/tunedb/internal/engine"
	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/table"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *Store {
	s := New(dir, engine.NewLog(slog.New(slog.DiscardHandler)))
	t.Cleanup(s.Close)
	return s
}

var counter = []byte("counter") // of the kind of histories

// add puts one timing under each key.
func add(s *Store, keys ...[]byte) error {
	entries := s.NewSorter(entry.Add)
	defer entries.Close()
	for _, key := range keys {
		stamp := engine.Stamp()
		entries.Add(key, entry.History{entry.NewSummary(tune.Measurement{Samples: []time.Duration{time.Duration(stamp)}}, "here", stamp)}.Encode())
	}
	return s.Add(entries)
}

func count(t *testing.T, s *Store) int {
	t.Helper()
	v, err := s.Refresh()
	must(t, err)
	defer v.Release()
	value, err := v.Layers.Get(counter)
	if must(t, err); value == nil {
		return 0
	}
	history, err := entry.DecodeHistory(value)
	must(t, err)
	return history[0].Count
}

func fold(t *testing.T, s *Store) error {
	lock, err := s.TryLock()
	if err != nil {
		return err
	}
	defer lock.Unlock()
	return errors.Join(lock.Fold(t.Context()), lock.Merge(t.Context(), math.MaxInt64))
}

func TestAKillAfterPublishingCountsNothingTwice(t *testing.T) {
	s := open(t, t.TempDir())
	for round := 1; round <= 3; round++ {
		must(t, add(s, counter))
		spool := t.TempDir()
		must(t, os.CopyFS(spool, os.DirFS(s.Path(spoolDir))))
		lock, err := s.TryLock()
		must(t, err)
		must(t, lock.Fold(t.Context()))
		lock.Unlock()
		names, _ := list(spool)
		newest := names[len(names)-1]
		must(t, os.Rename(filepath.Join(spool, newest), s.Path(spoolDir, newest))) // as if it was never removed

		if got := count(t, open(t, s.path)); got != round {
			t.Fatalf("%d timings after %d", got, round)
		}
	}
	must(t, fold(t, s))
	if left, _ := list(s.Path(spoolDir)); count(t, s) != 3 || len(left) > 0 {
		t.Errorf("%d timings, and %q in the spool", count(t, s), left)
	}
}

func TestALargeSpoolIsFoldedInSeveralCommits(t *testing.T) {
	s := open(t, t.TempDir())
	const batches = 6
	for range batches {
		noise := make([]byte, bytesPerCommit/3)
		_, _ = rand.Read(noise)
		must(t, add(s, counter, append([]byte{byte(entry.KindHistory)}, noise...)))
	}
	must(t, fold(t, s))
	v, err := s.Refresh()
	must(t, err)
	defer v.Release()
	if v.Generation() < 2 || count(t, s) != batches {
		t.Errorf("%d timings in %d commits", count(t, s), v.Generation())
	}
}

func TestReadersSeeEachBatchOnceWhileOthersFold(t *testing.T) {
	dir := t.TempDir()
	var started, finished atomic.Int64
	var writer sync.WaitGroup
	const batches = 150
	writer.Go(func() {
		s := open(t, dir)
		for i := range batches {
			started.Add(1)
			err := add(s, counter)
			if finished.Add(1); err == nil && i%3 == 0 {
				err = fold(t, s)
			}
			if err != nil {
				t.Error(err)
			}
		}
	})
	defer writer.Wait()
	for s := open(t, dir); finished.Load() < batches; time.Sleep(100 * time.Microsecond) {
		if least, got, most := finished.Load(), int64(count(t, s)), started.Load(); got < least || got > most {
			t.Fatalf("a reader counts %d, between %d and %d writes", got, least, most)
		}
	}
}

func TestWithoutWorkingLocksWritesStayInTheSpool(t *testing.T) {
	defer func(working func(*flock.Flock) (bool, error)) { tryLock = working }(tryLock)
	working := tryLock
	for name, broken := range map[string]func(*flock.Flock) (bool, error){
		"none is granted":  func(*flock.Flock) (bool, error) { return false, syscall.ENOLCK },
		"every one is too": (*flock.Flock).TryRLock,
	} {
		s := open(t, t.TempDir())
		tryLock = broken
		for range 3 {
			must(t, add(s, counter))
			if err := fold(t, s); !errors.Is(err, ErrNoLocks) {
				t.Fatalf("%s: a fold gives %v", name, err)
			}
		}
		if spool, _ := list(s.Path(spoolDir)); len(spool) != 3 || count(t, s) != 3 {
			t.Fatalf("%s: %d files and %d timings", name, len(spool), count(t, s))
		}
		tryLock = working
		if must(t, fold(t, s)); count(t, s) != 3 {
			t.Errorf("%s: %d timings once locks work", name, count(t, s))
		}
	}
}

func TestAFoldDoesNotPublishIntoAnotherDirectory(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "db"))
	must(t, add(s, counter))
	lock, err := s.TryLock()
	must(t, err)
	defer lock.Unlock()
	must(t, os.Rename(s.path, s.path+".old"))
	must(t, add(s, counter, counter))
	if err := lock.Fold(t.Context()); err == nil {
		t.Error("a fold went on under the old directory's lock")
	}
	if old, current := count(t, open(t, s.path+".old")), count(t, s); old != 1 || current != 2 {
		t.Errorf("%d timings in the old directory and %d in the new", old, current)
	}
}

func TestSegmentsStayFewAndAreRewrittenSeldom(t *testing.T) {
	s := open(t, t.TempDir())
	sizes, most := map[string]int64{}, 0
	var final int64
	for i := range 120 {
		keys := make([][]byte, 1000)
		for j := range keys {
			keys[j] = fmt.Appendf(nil, "c%s%d", randomName(), i)
		}
		must(t, add(s, keys...))
		must(t, fold(t, s))
		v, err := s.View()
		must(t, err)
		for _, segment := range v.Segments() {
			sizes[segment.Name()] = segment.Size()
		}
		most, final = max(most, len(v.snapshot)), Size(v.Segments())
		v.Release()
	}
	var written int64
	for _, size := range sizes {
		written += size
	}
	if most > 5 || written > 12*final {
		t.Errorf("up to %d segments, and %d bytes written for %d", most, written, final)
	}
}

func TestEveryOlderFormatHasAMigrationAndEveryFormatASample(t *testing.T) {
	for format := 1; format <= table.Format; format++ {
		if format < table.Format && migrations[format] == nil {
			t.Errorf("there is no migration from format %d", format)
		}
		if _, err := os.Stat(filepath.Join("..", "..", "..", "testdata", formatName(format), "db", formatName(format))); err != nil {
			t.Errorf("format %d is not frozen: %v", format, err)
		}
	}
}
