package direngine

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/tunedb/tunedb/tunedb/internal/engine"
	"github.com/tunedb/tunedb/tunedb/internal/store"
)

// A foldPolicy says when a handle folds of its own accord.
type foldPolicy struct {
	files    int   // in the spool
	size     int64 // of the spool
	maxMerge int64 // bytes of segments to merge
}

var (
	// A fold costs two syncs, so a running host spreads it over many flushes.
	whileRunning = foldPolicy{files: 32, size: 1 << 20, maxMerge: math.MaxInt64}
	// Whoever opens the database next reads the whole spool, so Close leaves little.
	whileClosing = foldPolicy{files: 4, size: 64 << 10, maxMerge: 4 << 20}
)

const (
	// closeBudget bounds the folding that a host's Close waits for.
	closeBudget = time.Second
	// promptly is how long a tool's Close waits for the lock.
	promptly = time.Second
	// longestWait keeps a process that was stopped with the lock from hanging upkeep.
	longestWait = time.Minute
	// manySegments is more than merging leaves, so that some merge was put off.
	manySegments = 12
)

// backlog refreshes the view, and returns how many times over the spool is due
// for a fold, and the snapshot's generation.
func (e *Engine) backlog(policy foldPolicy) (times int, generation uint64) {
	v, err := e.store.Refresh()
	if err != nil {
		return 0, 0
	}
	defer v.Release()
	files, size := v.Pending()
	if times = max(files/policy.files, int(size/policy.size)); len(v.Segments()) > manySegments {
		times = max(times, 1)
	}
	return times, v.Generation()
}

// afterWrite follows each write.
func (e *Engine) afterWrite() {
	e.background.used.Store(true)
	backlog, generation := e.backlog(whileRunning)
	if backlog > 0 {
		e.background.start(func(ctx context.Context) { e.foldIfFree(ctx, whileRunning) })
	}
	if backlog > 1 {
		e.background.yield(generation)
	}
}

// foldIfFree folds the spool into the snapshot, unless another process is at it.
func (e *Engine) foldIfFree(ctx context.Context, policy foldPolicy) {
	lock, err := e.store.TryLock()
	if err == nil {
		defer lock.Unlock()
		err = foldSpool(ctx, lock, policy.maxMerge)
	}
	e.warnOfFold(err)
}

func foldSpool(ctx context.Context, lock *store.Lock, maxMerge int64) error {
	if err := lock.Fold(ctx); err != nil {
		return err
	}
	return lock.Merge(ctx, maxMerge)
}

func (e *Engine) warnOfFold(err error) {
	if !errors.Is(err, engine.ErrLocked) && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		e.log.Warn("what was written is stored, but could not be folded in", err)
	}
}

func (e *Engine) foldAtClose() {
	deadline := time.Now().Add(closeBudget)
	e.background.stop(closeBudget / 4) // it may be deep in a merge, and the spool matters more
	switch {
	case e.FoldOnClose:
		wait, cancel := context.WithTimeout(context.Background(), promptly)
		defer cancel()
		e.warnOfFold(e.fold(wait, context.Background(), false))
	case e.background.used.Load():
		if backlog, _ := e.backlog(whileClosing); backlog == 0 {
			return
		}
		ctx, cancel := context.WithDeadline(context.Background(), deadline)
		defer cancel()
		e.foldIfFree(ctx, whileClosing)
	}
}

// Fold moves the spool into the snapshot, and brings the mirror up to date. With
// ifDue it waits for the lock only briefly, and is content not to get it.
func (e *Engine) Fold(ctx context.Context, ifDue bool) error {
	if !ifDue {
		return e.fold(ctx, ctx, false)
	}
	wait, cancel := context.WithTimeout(ctx, promptly)
	defer cancel()
	e.warnOfFold(e.fold(wait, ctx, true))
	return nil
}

// fold waits for the lock under one context and works under another.
func (e *Engine) fold(wait, work context.Context, ifDue bool) error {
	v, err := e.store.Refresh()
	if err != nil {
		return err
	}
	owed, due := e.mirrorDebt(v)
	if v.Release(); !owed || ifDue && !due {
		return nil
	}
	return locked(wait, e.store, func(lock *store.Lock) error {
		if err := foldSpool(work, lock, math.MaxInt64); err != nil {
			return err
		}
		return e.updateMirror(work, lock)
	})
}
