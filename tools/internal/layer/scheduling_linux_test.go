package layer

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestTunedbGivesWayOnlyWhileTheProgramRuns(t *testing.T) {
	// The 41st field of a thread's stat file is its policy: 0 is the normal one and 3 is batch.
	const script = `
		policies() { cut -d' ' -f41 /proc/$1/task/*/stat | sort -u; }
		until [ "$(policies $PPID)" = 3 ]; do
			[ $((tries += 1)) -lt 1000 ] || exit 10
			sleep 0.01
		done
		[ "$(policies $$)" = 0 ] || exit 11`
	state, err := (&Program{Args: []string{"sh", "-c", script}}).RunPlain()
	if err != nil {
		t.Fatal(err)
	}
	switch state.ExitCode() {
	case 0:
	case 10:
		t.Error("some of tunedb's threads kept their policy")
	default:
		t.Errorf("the program's own policy changed: %v", state)
	}
	for _, thread := range threads() {
		if attr, err := unix.SchedGetAttr(thread, 0); err == nil && attr.Policy != unix.SCHED_NORMAL {
			t.Errorf("thread %d has policy %d after the program's end", thread, attr.Policy)
		}
	}
}
