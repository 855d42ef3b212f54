package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/internal/clc/proof"
	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/opencl/cltune"
	"github.com/tunedb/tunedb/tools/internal/capture"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tools/internal/measure/worker"
	"github.com/tunedb/tunedb/tools/internal/offline"
	"github.com/tunedb/tunedb/tools/internal/optimize"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	// costlyTrials bounds the sizes that are tried where each must be compiled.
	costlyTrials = 24
	tuneBudget   = time.Minute
	runnersUp    = 4
	// With --rewrite, the sizes get one part in sizesShare of the budget.
	sizesShare = 4
)

type tuneFlags struct {
	launchFlags
	job                offline.Job
	reference          string
	exhaustive, asJSON bool
	rewrite            bool
	sourceFlags
}

func tuneCommand(a *app) *cobra.Command {
	var f tuneFlags
	cmd := &cobra.Command{
		Use:   "tune {FILE.cl --dataset EXTENTS | FOLDER}",
		Short: "Measure a kernel's work-group sizes, store the results and print the answer",
		Long: "Tune launches a kernel with one work-group size after another, checks each output\n" +
			"against a reference launch, and races the fastest sizes against each other.\n\n" + launchHelp,
		Example: "  tunedb tune heat.cl --dataset 1920x1080 --padded --arg w=x --arg h=y",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.exhaustive && !cmd.Flags().Changed("budget") {
				f.job.Time = 0
			}
			return f.run(cmd.Context(), a, args[0])
		},
	}
	f.launchFlags.register(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.exhaustive, "exhaustive", false, "try every legal size, with no time budget")
	flags.IntVar(&f.job.Trials, "trials", 0, fmt.Sprintf("try the `N` most promising sizes (default all, or %d on a driver that compiles each)", costlyTrials))
	flags.DurationVar(&f.job.Time, "budget", tuneBudget, "the `time` for the search")
	flags.IntVar(&f.job.Rounds, "rounds", measure.DefaultRounds, "the `number` of timings of each size that stays in the race")
	flags.DurationVar(&f.job.Timeout, "timeout", worker.DefaultTimeout, "the `time` after which a launch counts as hung")
	flags.StringVar(&f.reference, "reference", "", "the work-group `size` whose output is right (default what most of a few usual sizes agree on)")
	flags.Float64Var(&f.job.Reference.Tolerance, "tolerance", 0, "the relative `error` allowed in floating-point output (default 1e-4 for float)")
	flags.StringSliceVar(&f.job.Reference.Unchecked, "unchecked", nil, "the `buffers` that may differ between sizes")
	flags.BoolVar(&f.rewrite, "rewrite", false, "also search rewrites of the source that give the same bits, as optimize does")
	f.sourceFlags.register(cmd)
	flags.BoolVar(&f.asJSON, "json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("exhaustive", "trials")
	return cmd
}

func (f *tuneFlags) run(ctx context.Context, a *app, path string) (err error) {
	job := &f.job
	job.Afresh, job.Strategy = true, offline.Exhaustive
	if !f.rewrite && f.sourceFlags != (sourceFlags{}) {
		return errors.New("--print-source and --source-dir go with --rewrite")
	}
	launch, err := f.captured(path)
	if err != nil {
		return err
	}
	job.Launch = launch.Launch
	dataset := tune.Grid(job.Launch.Grid.Slice()...)
	if f.reference != "" {
		size, err := tune.ParseSize(f.reference)
		if err != nil {
			return fmt.Errorf("--reference: %w", err)
		}
		job.Reference.Panel = []tune.Config{tune.Local(size[:max(size.Dims(), dataset.Dims())]...)}
	}
	if err := job.Validate(); err != nil {
		return err
	}
	device, err := deviceFor(f.device, launch.Device)
	if err != nil {
		return err
	}
	if job.Trials == 0 && !f.exhaustive {
		job.Trials = usualTrials(device)
	}
	budget, start := job.Time, time.Now()
	if f.rewrite {
		job.Time /= sizesShare
	}
	watcher := &buildWatcher{progress: a.newProgress()}
	watcher.begin(job.Launch.Kernel.Name)
	return a.withBuilder(ctx, watcher, func(ctx context.Context, b *offline.Builder) error {
		outcome, err := b.Run(ctx, job, device, dataset)
		if watcher.clear(); err != nil {
			return fmt.Errorf("%s: %w%s", path, err, tuneAdvice(err))
		}
		if _, found := outcome.Winner(); !found {
			return fmt.Errorf("%s: no size has a time (%s)", path, tally(&outcome))
		}
		if watcher.failures[tune.Wrong] > 0 && len(outcome.Standings) < outcome.Candidates {
			watcher.Note("some sizes give wrong results, and hosts may still try those that were not checked; --exhaustive checks all")
		}
		result := tuneResult{Config: outcome.Answer.Config(), Source: outcome.Answer.Source(), Time: outcome.Answer.Time(), Outcome: outcome}
		if f.rewrite {
			if budget > 0 {
				budget = max(budget-time.Since(start), budget/2)
			}
			optimizer := &optimize.Optimizer{Tuner: b.Tuner, Worker: b.Worker, Budget: budget, Afresh: true}
			if result.Optimized, err = rewriteTuned(ctx, optimizer, device, launch, &outcome); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			result.Rewrite = result.Optimized.Rewrite
		}
		return f.print(a, &result)
	})
}

// usualTrials returns how many sizes to try unless the user says, and zero for all.
func usualTrials(device *opencl.Device) int {
	if cltune.SwitchCost(device.Describe()) > 0 {
		return costlyTrials
	}
	return 0
}

// rewriteTuned searches rewrites for a launch whose sizes have been timed. A launch
// from a file has no size of its own: it stands for a program that leaves the
// size to the driver, or that passes the best one if the kernel depends on it.
func rewriteTuned(ctx context.Context, o *optimize.Optimizer, device *opencl.Device, l *capture.Launch, tuned *offline.Outcome) (*optimize.Result, error) {
	sizeMatters := proof.Of(l.Kernel).Freedom == proof.Bound || strings.Contains(fmt.Sprint(l.Args), "local_")
	if !l.HasOwn && sizeMatters {
		at := slices.IndexFunc(tuned.Standings, func(s tune.Standing) bool {
			return s.Failure == "" && !s.Group.IsZero() && l.Grid.RoundUp(s.Group) == l.Grid
		})
		if at < 0 {
			return nil, errors.New("--rewrite needs a size that divides the dataset, since the kernel depends on its size")
		}
		l.Own = tuned.Standings[at].Group
	}
	results, err := o.Run(ctx, device, []*capture.Launch{l})
	if err != nil {
		return nil, err
	}
	return results[0], nil
}

func (f *tuneFlags) print(a *app, r *tuneResult) error {
	var optimized []*optimize.Result
	if r.Optimized != nil {
		optimized = append(optimized, r.Optimized)
	}
	if err := f.save(optimized); err != nil {
		return err
	}
	if f.asJSON {
		return a.printJSON(r)
	}
	if err := a.printTuned(&r.Outcome); err != nil || !f.rewrite {
		return err
	}
	fmt.Fprintln(a.out)
	return a.printOptimized(optimized)
}

func tuneAdvice(err error) string {
	switch {
	case errors.Is(err, measure.ErrNoConsensus):
		return "\nName the right size with --reference, or the buffers that may differ with --unchecked."
	case errors.Is(err, tune.Crashed):
		return "\nThe usual cause is an access outside a buffer: check the --arg counts, or run `tunedb inspect`."
	case errors.Is(err, tune.Timeout):
		return "\nCheck the --arg values that bound its loops, or raise --timeout."
	}
	return ""
}

// A tuneResult is an answer, and then the run that led to it.
type tuneResult struct {
	Config tune.Config   `json:"config"`
	Source lookup.Source `json:"source"`
	Time   time.Duration `json:"time_ns"`
	offline.Outcome
	// With --rewrite: what the winning rewrite does, if one won, and the whole result.
	Rewrite   string           `json:"rewrite,omitempty"`
	Optimized *optimize.Result `json:"optimized,omitempty"`
}

func (a *app) printTuned(o *offline.Outcome) error {
	fmt.Fprintf(a.out, "%s\n\n%s %s on %s: %s in %d launches\n", describeAnswer(o.Answer), o.Kernel, o.Dataset, o.Device, tally(o), o.Launches)
	table := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SIZE\tTIME\tRATIO\tTIMINGS")
	baselines := []string{"driver", o.Reference.String()}
	for i, s := range o.Standings {
		if s.Failure == "" && (i <= runnersUp || slices.Contains(baselines, s.Config.String())) {
			fmt.Fprintf(table, "%v\t%v\t%.2f\t%d\n", s.Config, s.Time, float64(s.Time)/float64(o.Standings[0].Time), s.Timings)
		}
	}
	return table.Flush()
}
