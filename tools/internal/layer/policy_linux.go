package layer

import (
	"os"
	"strconv"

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

// changePolicy reports whether it changed any thread. Where the system refuses, the program only runs a little slower.
func changePolicy(from, to uint32) (changed bool) {
	done := map[int]bool{}
	for again := true; again; { // a thread may start another before its own turn
		again = false
		for _, thread := range threads() {
			attr, err := unix.SchedGetAttr(thread, 0)
			if done[thread] || err != nil || attr.Policy != from {
				continue
			}
			if unix.SchedSetAttr(thread, &unix.SchedAttr{Policy: to, Flags: attr.Flags, Nice: attr.Nice}, 0) == nil {
				done[thread], changed, again = true, true, true
			}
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
