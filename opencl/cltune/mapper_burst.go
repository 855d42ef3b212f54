package cltune

import (
	"time"

	"github.com/tunedb/tunedb/lookup"
)

// A burst is calls that were queued on an idle device one right after another.
// Their time until the end of the wait, less the kernels' own, is the cost of launching.
type burst struct {
	device       *mappedDevice // nil if the calls are not being timed
	calls        int
	start, last  time.Time     // last is the end of the latest call
	kernels, gap time.Duration // gap is the time that the host spent between calls
}

const (
	// longestBurstKernel bounds the kernels of a burst. The noise in a longer one's
	// time would hide the cost of launching it.
	longestBurstKernel = 100 * time.Microsecond
	// The first bursts are all timed, and later ones often enough to outvote a disturbed start.
	firstBursts, burstOneIn = 128, 7
	// A driver may return from a larger upload while its end is still on the way.
	largestBurstUpload = 64 << 10
)

// calling notes that a call begins, with a kernel that is expected to take the given time.
func (b *burst) calling(d *mappedDevice, kernel Term) {
	switch {
	case kernel.Source != lookup.Measured || kernel.Time > longestBurstKernel || d.launch.frozen:
		b.device = nil
	case d.running == nil:
		*b = burst{}
		if d.bursts++; d.bursts <= firstBursts || d.bursts%burstOneIn == 0 {
			*b = burst{device: d, start: time.Now(), kernels: kernel.Time}
		}
	case b.device == d:
		b.kernels += kernel.Time
		b.resume()
	default:
		b.device = nil
	}
}

func (b *burst) called() {
	if b.device != nil {
		b.calls, b.last = b.calls+1, time.Now()
	}
}

// resume notes that the host is back from work of its own.
func (b *burst) resume() {
	if b.device != nil {
		b.gap += time.Since(b.last)
	}
}

// transferred leaves out small uploads of the first call. Any other transfer spoils the burst.
func (b *burst) transferred(bytes int) {
	if b.calls > 0 || bytes > largestBurstUpload {
		b.device = nil
	} else if b.device != nil {
		b.start = time.Now()
	}
}

// end returns the burst's calls and their cost, if it was on the device that the host has waited for.
func (b *burst) end(d *mappedDevice) (calls int, cost time.Duration, ok bool) {
	// With a third of it or more in the host's own work, the time would tell of the host.
	const gapShare = 3
	// Launches that overlap their kernels still cost something, and zero is no timing.
	const leastCost = 100 * time.Nanosecond
	timed := b.device == d && b.calls > 0
	if b.device = nil; !timed {
		return 0, 0, false
	}
	whole := time.Since(b.start)
	return b.calls, max(whole-b.kernels, leastCost*time.Duration(b.calls)), b.gap < whole/gapShare
}
