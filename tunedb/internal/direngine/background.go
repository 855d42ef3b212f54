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

// A background runs a handle's folds in the background, one at a time.
type background struct {
	used atomic.Bool // the handle has written

	mu     sync.Mutex
	closed bool
	cancel context.CancelFunc // of the running fold
	done   chan struct{}      // closed when that ends; nil if none runs

	generation uint64 // of the snapshot at the latest pause
	pauses     int    // since that generation came
}

// start starts a fold, unless one is running or it is closed.
func (b *background) start(fold func(context.Context)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed || b.done != nil {
		return
	}
	var ctx context.Context
	ctx, b.cancel = context.WithCancel(context.Background())
	b.done = make(chan struct{})
	go func() {
		fold(ctx)
		b.mu.Lock()
		defer b.mu.Unlock()
		b.cancel()
		close(b.done)
		b.done = nil
	}()
}

// yield slows a writer that is outrunning the folds, its own or another
// process's. Each write costs more as the spool grows, so writers that never
// gave way would take ever more of the processor from the one that folds.
func (b *background) yield(generation uint64) {
	b.mu.Lock()
	if b.generation != generation {
		b.generation, b.pauses = generation, 0
	}
	b.pauses++
	pause := b.pauses <= maxPauses
	b.mu.Unlock()
	if pause {
		time.Sleep(writerPause)
	}
}

// close keeps further folds from starting. It reports true the first time.
func (b *background) close() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	first := !b.closed
	b.closed = true
	return first
}

// stop ends a running fold, after a grace in which it may finish.
func (b *background) stop(grace time.Duration) {
	b.mu.Lock()
	done, cancel := b.done, b.cancel
	b.mu.Unlock()
	if done != nil {
		defer time.AfterFunc(grace, cancel).Stop()
		<-done
	}
}
