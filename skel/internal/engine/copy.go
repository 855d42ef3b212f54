package engine

import (
	"runtime"
	"sync"
	"sync/atomic"
)

const (
	// copyPiece takes a core some 30 µs, which is about as long as another takes to wake.
	copyPiece = 256 << 10
	// A copy gets one core for every piecesEach, and mostCopiers fill a memory bus.
	piecesEach, mostCopiers = 2, 16
)

// CopyBytes is the built-in copy for slices that do not overlap, on several cores if they
// are large. One core moves less than a GPU's bus does.
func CopyBytes(to, from []byte) {
	n := min(len(to), len(from))
	pieces := (n + copyPiece - 1) / copyPiece
	if pieces < 2*piecesEach {
		copy(to, from)
		return
	}
	// The caller waits for the pieces, and not for helpers that wake too late to find one.
	var taken atomic.Int64
	var copied sync.WaitGroup
	copied.Add(pieces)
	copier := func() {
		for {
			start := int(taken.Add(1)-1) * copyPiece
			if start >= n {
				return
			}
			copy(to[start:min(start+copyPiece, n)], from[start:])
			copied.Done()
		}
	}
	for range min(pieces/piecesEach, runtime.GOMAXPROCS(0), mostCopiers) - 1 {
		go copier()
	}
	copier()
	copied.Wait()
}
