package layer

import (
	"iter"
	"os"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// giveWay keeps this process's threads from interrupting a thread that is running.
// Linux tends to wake them on the core of the program that last asked a question.
// They would then take several percent from a program that launches in a tight loop.
// A policy that the user chose stays as it is.
func giveWay() (resume func()) {
	if !changePolicy(unix.SCHED_NORMAL, unix.SCHED_BATCH) {
		return func() {}
	}
	return func() { changePolicy(unix.SCHED_BATCH, unix.SCHED_NORMAL) }
}

// changePolicy reports whether it changed any thread.
func changePolicy(from, to uint32) bool {
	return changeThreads(func(thread int) bool {
		attr, err := unix.SchedGetAttr(thread, 0)
		return err == nil && attr.Policy == from &&
			unix.SchedSetAttr(thread, &unix.SchedAttr{Policy: to, Flags: attr.Flags, Nice: attr.Nice}, 0) == nil
	})
}

// allowedCores returns those that this process had before any [keepOff].
var allowedCores = sync.OnceValue(func() (allowed unix.CPUSet) {
	_ = unix.SchedGetaffinity(0, &allowed) // the system then refuses the empty set too
	return allowed
})

// keepOff lets this process's threads use all cores but the given ones, or all if that leaves none.
// The batch policy only delays a thread that waits on the program's core, which then takes a time
// slice of some 3 ms from it, even while other cores are idle.
func keepOff(cores iter.Seq[int]) {
	left := allowedCores()
	for core := range cores {
		left.Clear(core)
	}
	if left.Count() == 0 {
		left = allowedCores()
	}
	changeThreads(func(thread int) bool { return unix.SchedSetaffinity(thread, &left) == nil })
}

// changeThreads calls change once for each thread, and reports whether it changed any.
// Where the system refuses a change, the program only runs a little slower.
func changeThreads(change func(thread int) bool) (changed bool) {
	done := map[int]bool{}
	for again := true; again; { // a thread may start another before its own turn
		again = false
		for _, thread := range threads() {
			if !done[thread] && change(thread) {
				changed, again = true, true
			}
			done[thread] = true
		}
	}
	return changed
}

func threads() (ids []int) {
	entries, _ := os.ReadDir("/proc/self/task")
	for _, entry := range entries {
		if id, err := strconv.Atoi(entry.Name()); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}
