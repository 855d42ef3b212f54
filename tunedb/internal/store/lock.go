package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/tunedb/tunedb/tunedb/internal/engine"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
)

// ErrNoLocks says that the lock cannot be had, now or later.
var ErrNoLocks = errors.New("locks do not work on this filesystem")

const (
	lockRetry  = 20 * time.Millisecond
	watchEvery = time.Second
	// holderPrefix marks the temporary files of the lock's holder, which the
	// next holder knows to be abandoned. Others' get abandonedAfter.
	holderPrefix   = "fold-"
	abandonedAfter = 10 * time.Minute
)

// tryLock is a variable so that tests can break it as filesystems do.
var tryLock = (*flock.Flock).TryLock

// A Lock is the right to change the snapshot. It is for one goroutine.
type Lock struct {
	store *Store
	flock *flock.Flock
	view  *View // refreshed after each commit
}

// TryLock takes the lock if it is free.
func (s *Store) TryLock() (*Lock, error) {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	return s.Lock(ended)
}

// Lock waits for the lock until ctx ends.
func (s *Store) Lock(ctx context.Context) (*Lock, error) {
	if err := s.create(); err != nil {
		return nil, err
	}
	l := &Lock{store: s, flock: s.newFlock()}
	for {
		held, err := tryLock(l.flock)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNoLocks, err)
		}
		if held {
			break
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("%w: %s", engine.ErrLocked, s.Path(lockName))
		case <-time.After(lockRetry):
		}
	}
	if err := l.start(); err != nil {
		l.Unlock()
		return nil, err
	}
	return l, nil
}

func (s *Store) newFlock() *flock.Flock {
	return flock.New(s.Path(lockName), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
}

func (l *Lock) start() error {
	// Some filesystems grant every lock that is asked for.
	second := l.store.newFlock()
	defer second.Close()
	if held, _ := tryLock(second); held {
		return cmp.Or(l.Held(), fmt.Errorf("%w: %s was granted twice", ErrNoLocks, l.store.Path(lockName)))
	}
	if err := l.store.migrate(); err != nil {
		return err
	}
	l.removeAbandoned()
	return l.refresh()
}

// Unlock gives the lock up.
func (l *Lock) Unlock() {
	if l.view != nil {
		l.view.Release()
	}
	l.flock.Close()
}

// View returns the directory as of the last commit. It lasts until the next.
func (l *Lock) View() *View { return l.view }

// Held reports an error if the lock's file is no longer the directory's, so
// that someone else may hold the new one.
func (l *Lock) Held() error {
	mine, err := l.flock.Stat()
	if current, currentErr := os.Stat(l.store.Path(lockName)); err != nil || currentErr != nil || !os.SameFile(mine, current) {
		return fmt.Errorf("%s was deleted, renamed or replaced while in use", l.store.path)
	}
	return nil
}

// Watch runs work, and abandons it if the directory goes away. It is for
// Badger, which then tries to write its table again for ever.
func (l *Lock) Watch(work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	for tick := time.Tick(watchEvery); ; {
		select {
		case err := <-done:
			return err
		case <-tick:
			if err := l.Held(); err != nil {
				return err
			}
		}
	}
}

// refresh brings the view up to date, and removes what the last commit replaced.
func (l *Lock) refresh() error {
	v, err := l.store.Refresh()
	if err != nil {
		return err
	}
	if l.view != nil {
		l.view.Release()
	}
	l.view = v
	if v.incomplete() {
		return errors.Join(v.sortedFaults()...)
	}
	for _, name := range v.spool {
		if _, pending := slices.BinarySearch(v.pending, name); !pending {
			// The next segment will not say that it was folded, so it must go.
			if err := os.Remove(l.store.Path(spoolDir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	if id := l.store.Mirror().Identity(); id != "" && v.retires(id) {
		if err := l.discardMirror(); err != nil {
			return err
		}
	}
	_, replaced := liveSpans(v.snapshot)
	for _, name := range replaced {
		os.Remove(l.store.Path(snapshotDir, name)) // harmless if it stays
	}
	return nil
}

// discardMirror removes the mirror in one step, so that no part of it is left
// for a repair to read.
func (l *Lock) discardMirror() error {
	temp := l.store.tempPath(holderPrefix)
	if err := os.Rename(l.store.Mirror().Dir, temp); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.RemoveAll(temp)
}

func (l *Lock) removeAbandoned() {
	names, _ := list(l.store.Path(tempDir), filepath.Ext(stack.TempPattern))
	for _, name := range names {
		path := l.store.Path(tempDir, name)
		if info, err := os.Stat(path); err == nil && (strings.HasPrefix(name, holderPrefix) || time.Since(info.ModTime()) > abandonedAfter) {
			os.RemoveAll(path)
		}
	}
}

// publish makes a finished table the segment for a span of generations.
func (l *Lock) publish(path string, first, last uint64) error {
	// Its sources are removed next, so it must outlast a loss of power first.
	if err := l.moveDurably(path, l.store.Path(snapshotDir, newSpan(first, last).name)); err != nil {
		return err
	}
	l.store.markReached(last)
	return l.refresh()
}

func (l *Lock) moveDurably(from, to string) error {
	if err := syncPath(from, os.O_RDWR); err != nil {
		return err
	}
	if err := l.Held(); err != nil {
		return err
	}
	if err := os.Rename(from, to); err != nil {
		return err
	}
	_ = syncPath(filepath.Dir(to), os.O_RDONLY) // not every system can
	return nil
}

func syncPath(path string, flag int) error {
	file, err := os.OpenFile(path, flag, 0)
	if errors.Is(err, fs.ErrPermission) {
		file, err = os.Open(path) // another user's; only Windows needs to write
	}
	if err != nil {
		return err
	}
	return cmp.Or(file.Sync(), file.Close())
}
