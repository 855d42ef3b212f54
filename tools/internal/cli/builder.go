package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/tunedb/tunedb/tools/internal/offline"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// withBuilder calls run with a builder whose workers are this program, and with a
// context that an interrupt ends.
func (a *app) withBuilder(ctx context.Context, watcher *buildWatcher, run func(context.Context, *offline.Builder) error) error {
	command, err := workerArgs()
	if err != nil {
		return err
	}
	tuner, err := a.openTuner()
	if err != nil {
		return err
	}
	if !tuner.DB().Writable() {
		return errors.Join(tunedb.ErrReadOnly, tuner.Close())
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	err = run(ctx, &offline.Builder{Tuner: tuner, Worker: command, Observer: watcher})
	watcher.clear()
	if ctx.Err() != nil {
		err = errors.New("interrupted; what was measured is stored")
	}
	if err = errors.Join(err, tuner.Close()); err != nil {
		return err
	}
	db, err := a.openDB(false) // whose Close brings the mirror up to date
	if err != nil {
		return err
	}
	return db.Close()
}

// failuresShown is how many failures of each kind a scenario reports one by one.
const failuresShown = 3

// A buildWatcher shows how a scenario is getting on.
type buildWatcher struct {
	*progress
	label    string
	failures map[tune.Failure]int
}

func (w *buildWatcher) begin(label string) { w.label, w.failures = label, map[tune.Failure]int{} }

func (w *buildWatcher) Progress(phase string, done, total int) {
	w.update(w.label+": "+phase, done, total)
}

func (w *buildWatcher) Note(text string) { w.say("%s: %s", w.label, text) }

func (w *buildWatcher) Failed(c tune.Config, cause error) {
	failure, _ := errors.AsType[tune.Failure](cause)
	if w.failures[failure]++; w.failures[failure] <= failuresShown {
		lines := strings.SplitN(cause.Error(), "\n", 3) // a build log starts on the second
		w.say("%s: %v: %s", w.label, c, strings.Join(lines[:min(len(lines), 2)], ": "))
	}
}

// tally counts a scenario's results, as in "24 of 110 candidates timed, 2 wrong".
func tally(o *offline.Outcome) string {
	counts := map[tune.Failure]int{}
	for _, standing := range o.Standings {
		counts[standing.Failure]++
	}
	text := fmt.Sprintf("%d of %d candidates timed", counts[""], o.Candidates)
	delete(counts, "")
	for _, failure := range slices.Sorted(maps.Keys(counts)) {
		text += fmt.Sprintf(", %d %s", counts[failure], failure)
	}
	if o.OutOfTime {
		text += ", out of time"
	}
	return text
}
