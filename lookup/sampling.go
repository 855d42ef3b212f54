package lookup

import (
	"math/rand/v2"
	"time"
)

const (
	// sampleEvery is the device time between two timed launches of a settled choice.
	// An event and its times cost a driver a few microseconds, which is under 0.1% of this.
	sampleEvery = 20 * time.Millisecond
	// rarestSample bounds the launches between two timed ones, so that a kernel
	// of a few microseconds still shows when it has become slower.
	rarestSample = 4096
)

// TimeOneIn returns n, where about one in n launches of the choice should be
// timed and recorded. It is 1 while there is something to learn, larger once the
// choice is settled, and 0 where nothing is recorded, as on a frozen site.
//
// A host that keeps a settled choice for a number of launches should draw that
// number at random around n, or it may fall in step with a period in its work.
func (c Choice) TimeOneIn() int {
	switch {
	case c.scenario == nil || c.scenario.site.mode == Frozen:
		return 0
	case !c.Settled():
		return 1
	}
	return int(max(sampleEvery/max(c.time, sampleEvery/rarestSample), 1))
}

// ShouldTime reports whether to time and record this launch. It is true at
// random, once in [Choice.TimeOneIn] calls.
func (c Choice) ShouldTime() bool {
	n := c.TimeOneIn()
	return n == 1 || n > 1 && rand.N(n) == 0
}
