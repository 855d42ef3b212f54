package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl/cltune"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tools/internal/measure/worker"
	"github.com/tunedb/tunedb/tools/internal/offline"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	// costlyTrials bounds the sizes that are tried where each must be compiled.
	costlyTrials = 24
	tuneBudget   = time.Minute
	runnersUp    = 4
)

type tuneFlags struct {
	launchFlags
	job                offline.Job
	reference          string
	exhaustive, asJSON bool
}

func tuneCommand(a *app) *cobra.Command {
	var f tuneFlags
	cmd := &cobra.Command{
		Use:   "tune FILE.cl --dataset EXTENTS",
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
	f.register(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.exhaustive, "exhaustive", false, "try every legal size, with no time budget")
	flags.IntVar(&f.job.Trials, "trials", 0, fmt.Sprintf("try the `N` most promising sizes (default all, or %d on a driver that compiles each)", costlyTrials))
	flags.DurationVar(&f.job.Time, "budget", tuneBudget, "the `time` for the search")
	flags.IntVar(&f.job.Rounds, "rounds", measure.DefaultRounds, "the `number` of timings of each size that stays in the race")
	flags.DurationVar(&f.job.Timeout, "timeout", worker.DefaultTimeout, "the `time` after which a launch counts as hung")
	flags.StringVar(&f.reference, "reference", "", "the work-group `size` whose output is right (default what most of a few usual sizes agree on)")
	flags.Float64Var(&f.job.Reference.Tolerance, "tolerance", 0, "the relative `error` allowed in floating-point output (default 1e-4 for float)")
	flags.StringSliceVar(&f.job.Reference.Unchecked, "unchecked", nil, "the `buffers` that may differ between sizes")
	flags.BoolVar(&f.asJSON, "json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("exhaustive", "trials")
	return cmd
}

func (f *tuneFlags) run(ctx context.Context, a *app, path string) (err error) {
	job := &f.job
	job.Afresh, job.Strategy = true, offline.Exhaustive
	if job.Launch, err = f.launch(path); err != nil {
		return err
	}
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
	device, err := liveDevice(f.device)
	if err != nil {
		return err
	}
	if job.Trials == 0 && !f.exhaustive && cltune.SwitchCost(device.Describe()) > 0 {
		job.Trials = costlyTrials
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
		if f.asJSON {
			return a.printJSON(tuneResult{outcome.Answer.Config(), outcome.Answer.Source(), outcome.Answer.Time(), outcome})
		}
		return a.printTuned(&outcome)
	})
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
