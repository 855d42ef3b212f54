package direngine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// writerPause is how long a write gives way to the folding of a long spool.
	writerPause = 50 * time.Millisecond
	// maxPauses ends the pauses while no fold commits, as when the lock's holder
	// is stopped.
	maxPauses = 10
)

// A folder runs a handle's folds in the background, one at a time.
type folder struct {
	used atomic.Bool // the handle has written

	mu     sync.Mutex
	closed bool
	cancel context.CancelFunc // of the running fold
	done   chan struct{}      // closed when that ends; nil if none runs

	generation uint64 // of the snapshot at the latest pause
	pauses     int    // since that generation came
}

// start starts a fold, unless one is running or the folder is closed.
func (f *folder) start(fold func(context.Context)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed || f.done != nil {
		return
	}
	var ctx context.Context
	ctx, f.cancel = context.WithCancel(context.Background())
	f.done = make(chan struct{})
	go func() {
		fold(ctx)
		f.mu.Lock()
		defer f.mu.Unlock()
		f.cancel()
		close(f.done)
		f.done = nil
	}()
}

// yield slows a writer that is outrunning the folds, its own or another
// process's. Each write costs more as the spool grows, so writers that never
// gave way would take ever more of the processor from the one that folds.
func (f *folder) yield(generation uint64) {
	f.mu.Lock()
	if f.generation != generation {
		f.generation, f.pauses = generation, 0
	}
	f.pauses++
	pause := f.pauses <= maxPauses
	f.mu.Unlock()
	if pause {
		time.Sleep(writerPause)
	}
}

// close keeps further folds from starting. It reports true the first time.
func (f *folder) close() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	first := !f.closed
	f.closed = true
	return first
}

// stop ends a running fold, after a grace in which it may finish.
func (f *folder) stop(grace time.Duration) {
	f.mu.Lock()
	done, cancel := f.done, f.cancel
	f.mu.Unlock()
	if done != nil {
		defer time.AfterFunc(grace, cancel).Stop()
		<-done
	}
}
