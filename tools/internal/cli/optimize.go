package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tools/internal/capture"
	"github.com/tunedb/tunedb/tools/internal/offline"
	"github.com/tunedb/tunedb/tools/internal/optimize"
	"github.com/tunedb/tunedb/tunedb"
)

const optimizeBudget = 5 * time.Minute

type optimizeFlags struct {
	captureFlags
	sourceFlags
	from   string
	budget time.Duration
	afresh bool
}

func optimizeCommand(a *app) *cobra.Command {
	var f optimizeFlags
	cmd := &cobra.Command{
		Use:   "optimize [flags] -- PROGRAM [ARG...]",
		Short: "Find faster rewrites of a program's kernels, for run to apply",
		Long: `Runs a program once and captures its launches. Then it searches, for the longest
kernels first, the work-group size and rewrites of the source: restrict, arguments
as constants, unrolling and coarsening. A candidate wins only if its outputs are
the same bit for bit on the captured data, and it is significantly faster. That
is a test, not a proof. From then on, "tunedb run" launches the winners.

Results are stored as they come, so running the command again goes on where it
stopped.`,
		Example: "  tunedb optimize --budget 2m -- ./simulate\n  tunedb run -- ./simulate",
		RunE:    func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), a, args) },
	}
	f.captureFlags.register(cmd)
	f.sourceFlags.register(cmd)
	flags, needsProgram := cmd.Flags(), cmd.Args
	flags.DurationVar(&f.budget, "budget", optimizeBudget, "the `time` for the search, after the program has ended")
	flags.StringVar(&f.from, "from", "", "take the launches from this `directory` of capture's, in place of running a program")
	flags.BoolVar(&f.afresh, "afresh", false, "search again what an earlier search has finished")
	flags.Lookup("json").Usage = "print the results as JSON, and send the program's output to standard error"
	flags.Lookup("quiet").Usage = "print no progress"
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if f.from == "" {
			return needsProgram(cmd, args)
		} else if len(args) > 0 {
			return errors.New("give either --from or a program")
		}
		return nil
	}
	return cmd
}

func (f *optimizeFlags) run(ctx context.Context, a *app, args []string) error {
	if f.budget <= 0 {
		return fmt.Errorf("--budget must be above zero, not %v", f.budget)
	}
	if f.from != "" {
		launches, err := capture.ReadAll(f.from)
		if err != nil {
			return err
		}
		return f.search(ctx, a, slices.DeleteFunc(launches, func(l *capture.Launch) bool {
			return len(f.kernels) > 0 && !slices.Contains(f.kernels, l.Kernel.Name)
		}))
	}
	ran, err := f.runProgram(ctx, a, args)
	if err != nil {
		return err
	}
	return a.endLike(ran.ended, ran.startErr)
}

// runProgram captures a program's launches in a temporary folder, and searches them.
func (f *optimizeFlags) runProgram(ctx context.Context, a *app, args []string) (ran recording, err error) {
	db, err := a.openDB(false) // before the program, which may take long
	if err != nil {
		return ran, err
	}
	if writable := db.Writable(); db.Close() != nil || !writable {
		return ran, tunedb.ErrReadOnly
	}
	dir, err := os.MkdirTemp("", "tunedb-launches-")
	if err != nil {
		return ran, err
	}
	defer os.RemoveAll(dir)
	var stdout *os.File
	if f.json {
		stdout = os.Stderr
	}
	// A program that a signal ended was meant to stop, and the search with it.
	if ran, err = f.record(a, args, dir, stdout); err != nil || ran.startErr != nil || !ran.ended.Exited() {
		return ran, err
	}
	if !ran.ended.Success() {
		fmt.Fprintf(a.errOut, "tunedb: the program ended with %v\n", ran.ended)
	}
	for _, line := range ran.report.Omissions() {
		fmt.Fprintln(a.errOut, "tunedb:", line)
	}
	launches := make([]*capture.Launch, len(ran.report.Saved))
	for i, saved := range ran.report.Saved {
		if launches[i], err = capture.Read(saved.Folder); err != nil {
			return ran, err
		}
		launches[i].Folder = "" // it is gone when the results are read
	}
	if len(launches) == 0 && ran.ended.Success() {
		return ran, errors.New("there is no launch to optimize")
	} else if len(launches) == 0 {
		return ran, nil
	}
	return ran, f.search(ctx, a, launches)
}

func (f *optimizeFlags) search(ctx context.Context, a *app, launches []*capture.Launch) error {
	byDevice := map[string][]*capture.Launch{}
	for _, l := range launches {
		byDevice[l.Device] = append(byDevice[l.Device], l)
	}
	watcher := &buildWatcher{progress: a.newProgress()}
	return a.withBuilder(ctx, watcher, func(ctx context.Context, b *offline.Builder) error {
		results := []*optimize.Result{}
		o := &optimize.Optimizer{Tuner: b.Tuner, Worker: b.Worker, Budget: f.budget / time.Duration(max(len(byDevice), 1)), Afresh: f.afresh}
		if !f.quiet {
			done := 0
			o.Done = func(r *optimize.Result) {
				done++
				watcher.say("tunedb: %d of %d: %s over %s: %s", done, len(launches), r.Kernel, r.Dataset, r.Outcome())
				watcher.update("optimizing", done, len(launches))
			}
			watcher.say("tunedb: searching %s for at most %v", english.Plural(len(launches), "launch", "launches"), f.budget)
			watcher.update("optimizing", 0, len(launches))
		}
		for _, name := range slices.Sorted(maps.Keys(byDevice)) {
			device, err := f.deviceNamed(name)
			if err != nil {
				return err
			}
			found, err := o.Run(ctx, device, byDevice[name])
			if results = append(results, found...); err != nil {
				return err
			}
		}
		watcher.clear()
		return f.print(a, results)
	})
}

// deviceNamed returns the device that a launch was captured on. A folder from another machine may use the default one.
func (f *optimizeFlags) deviceNamed(name string) (*opencl.Device, error) {
	if f.from != "" {
		return deviceFor("", name)
	}
	return opencl.Select(name)
}

func (f *optimizeFlags) print(a *app, results []*optimize.Result) error {
	if err := f.save(results); err != nil {
		return err
	}
	if slices.ContainsFunc(results, func(r *optimize.Result) bool { return r.OutOfTime }) {
		fmt.Fprintln(a.errOut, "tunedb: the budget ran out; run the command again to go on")
	}
	if f.json {
		return a.printJSON(results)
	}
	return a.printOptimized(results)
}
