package learn

import (
	"slices"
	"testing"

	"github.com/tunedb/tunedb/tunedb/tune"
)

func failing(failure tune.Failure, which ...int) func(int) tune.Failure {
	return func(candidate int) tune.Failure {
		if which == nil || slices.Contains(which, candidate) {
			return failure
		}
		return ""
	}
}

func TestAnOutageLeavesNoTrace(t *testing.T) {
	for _, failure := range []tune.Failure{tune.Refused, tune.Failed, tune.Timeout, tune.Crashed, tune.Compile} {
		for _, before := range []int{0, 5, 40, 300} {
			for _, length := range []int{1, 2, 5, 9, 100} {
				if before == 0 && length < outageStreak {
					continue // that looks like a limit of the kernel
				}
				h := newHost(length, false)
				h.run(before)
				h.plan.Trial, h.fails = None, failing(failure)
				h.run(length)
				stored := h.unstored()
				h.fails = nil
				h.run(3)
				if stored = append(stored, h.unstored()...); len(stored) > 0 || h.plan.Best != 0 || h.Failing() {
					t.Errorf("%d times %s after %d launches: %v are stored, and the answer is %d", length, failure, before, stored, h.plan.Best)
				}
			}
		}
	}
}

func TestLastingFailuresAreStoredAndBackOff(t *testing.T) {
	for _, before := range []int{0, 300} {
		for _, bad := range [][]int{{0}, {0, 1, 2}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}} {
			h := newHost(len(bad), false)
			h.run(before)
			h.fails, h.ran = failing(tune.Refused, bad...), [candidates]int{}
			h.run(50)
			stored := h.unstored()
			h.run(20_000)
			if slices.Sort(stored); !slices.Equal(stored, bad) || h.plan.Best != len(bad) || slices.Max(h.ran[:len(bad)]) > 8 {
				t.Errorf("%v fail after %d launches: %v are stored, the answer is %d, and the launches were %v", bad, before, stored, h.plan.Best, h.ran)
			}
		}
	}
}

func TestWhichFailuresAreTriedAgain(t *testing.T) {
	for failure, again := range map[tune.Failure]bool{
		tune.Refused: true, tune.Failed: true, tune.Compile: true,
		tune.Wrong: false, tune.Invalid: false, tune.Inaccurate: false, tune.Crashed: false, tune.Timeout: false,
	} {
		for _, stored := range []bool{false, true} {
			h := newHost(1, false)
			if stored {
				h.LoadFailure(0, failure, Stored{}, true)
			} else {
				h.Fail(0, failure, false)
			}
			h.replan()
			if h.run(100); h.ran[0] > 0 {
				t.Errorf("%s, stored %v: it ran again at once", failure, stored)
			}
			if h.run(1000); (h.ran[0] > 0) != again || again && h.plan.Best != 0 {
				t.Errorf("%s, stored %v: it ran %d times, and the answer is %d", failure, stored, h.ran[0], h.plan.Best)
			}
		}
	}
}
