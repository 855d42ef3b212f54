package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/tools/internal/capture"
	"github.com/tunedb/tunedb/tools/internal/inspect"
	"github.com/tunedb/tunedb/tools/internal/measure/worker"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// inspectTimeout is generous, since an instrumented kernel is many times slower than the original.
const inspectTimeout = 5 * time.Minute

type inspectFlags struct {
	launchFlags
	inspect.Options
	local   string
	timeout time.Duration
	asJSON  bool
}

func (a *app) inspectCommand() *cobra.Command {
	var f inspectFlags
	var explore exploreFlags
	cmd := &cobra.Command{
		Use:   "inspect {FILE.cl --dataset EXTENTS --local SIZE | FOLDER}",
		Short: "Run an instrumented kernel and report what makes it slow or wrong",
		Long: `Inspect rewrites a kernel to record its accesses, branches and barriers, runs it,
and reports bank conflicts, uncoalesced accesses, divergence, accesses out of
bounds, and races and uninitialized reads in local memory. Findings do not change
the exit status.

Lines in the kernel narrow what is recorded:

  #pragma tunedb watch BUFFER...     only these buffers
  #pragma tunedb begin, and end      only the code between them
  #pragma tunedb group X, Y          only this work-group; may be repeated
  #pragma tunedb value VARIABLE...   also these variables, at this place

` + launchHelp,
		Example: "  tunedb inspect transpose.cl --dataset 1024x1024 --local 32x32 --arg w=x --arg h=y",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			launches, err := explore.inspectAll(cmd.Context(), f, args[0])
			if err != nil {
				return err
			}
			if err := a.printInspections(launches, f.asJSON); err != nil || explore.out == "" {
				return err
			}
			return a.writeExplorer(explore.out, launches)
		},
	}
	f.register(cmd)
	explore.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.local, "local", "", "the work-group `size`, such as 32x8")
	flags.IntVar(&f.Lanes, "lanes", inspect.DefaultLanes, "the work-items that run in lock step")
	flags.IntVar(&f.Banks, "banks", inspect.DefaultBanks, "the four-byte banks of local memory")
	flags.IntVar(&f.MaxRecords, "max-records", inspect.DefaultMaxRecords, "the trace's cap; work-groups are sampled beyond it")
	flags.DurationVar(&f.timeout, "timeout", inspectTimeout, "the `time` after which the kernel counts as hung")
	flags.BoolVar(&f.asJSON, "json", false, "print JSON")
	return cmd
}

// target returns the launch and the work-group size that the flags give for a file, and the device that a capture names.
func (f *inspectFlags) target(path string) (t inspect.Versus, device string, err error) {
	if f.local == "" && !capture.IsFolder(path) {
		return t, "", errors.New(`required flag(s) "local" not set`)
	}
	if t.Local, err = tune.ParseSize(cmp.Or(f.local, "0")); err != nil {
		return t, "", fmt.Errorf("--local: %w", err)
	}
	l, err := f.captured(path)
	if err != nil {
		return t, "", err
	}
	if t.Launch = l.Launch; f.local == "" {
		if t.Local = l.Own; t.Local.IsZero() {
			return t, "", fmt.Errorf("%s left its work-group size to the driver; give one with --local", path)
		}
		f.local = t.Local.String()
	}
	return t, l.Device, nil
}

// inspect runs the kernel of a file. The result holds the trace only on request.
func (f *inspectFlags) inspect(ctx context.Context, path string, trace bool) (*inspect.Result, error) {
	if min(f.Lanes, f.Banks, f.MaxRecords) < 1 {
		return nil, fmt.Errorf("--lanes, --banks and --max-records must be above zero, not %d, %d and %d", f.Lanes, f.Banks, f.MaxRecords)
	}
	if f.timeout <= 0 {
		return nil, fmt.Errorf("--timeout must be above zero, not %v", f.timeout)
	}
	t, capturedOn, err := f.target(path)
	if err != nil {
		return nil, err
	}
	device, err := deviceFor(f.device, capturedOn)
	if err != nil {
		return nil, err
	}
	command, err := workerArgs()
	if err != nil {
		return nil, err
	}
	result, err := worker.Inspect(ctx, worker.Options{Command: command, Device: device, Timeout: f.timeout},
		worker.Inspection{Launch: t.Launch, Local: t.Local, Options: f.Options, Trace: trace})
	if err != nil {
		return nil, fmt.Errorf("%s: %w%s", path, err, inspectAdvice(err))
	}
	return result, nil
}

func inspectAdvice(err error) string {
	switch {
	case errors.Is(err, tune.Crashed):
		return "\nThe usual cause is an access that cannot be checked, such as one outside a private array."
	case errors.Is(err, tune.Timeout):
		return "\nCheck the --arg values that bound its loops, take a smaller --dataset, or raise --timeout."
	}
	return ""
}

// printInspections gives JSON the first launch's fields, and any second one as "compared".
func (a *app) printInspections(launches []inspected, asJSON bool) error {
	if asJSON {
		return a.printJSON(launches[0].Result)
	}
	for i, l := range launches {
		if i > 0 {
			fmt.Fprintln(a.out)
		}
		file := l.path
		if saved, err := capture.Read(l.path); err == nil { // lines count in a folder's source
			file = saved.SourceFile
		}
		printInspection(a.out, file, l.Result)
	}
	if c := launches[0].Result.Comparison; c != nil {
		verdict := "no clear difference in time"
		if c.Clear {
			verdict = fmt.Sprintf("the second takes %.2f times as long as the first", c.Ratio)
		}
		fmt.Fprintf(a.out, "\ncompared   %s (%.2f to %.2f in %d rounds)\n", verdict, c.Low, c.High, c.Rounds)
	}
	return nil
}

func printInspection(w io.Writer, path string, r *inspect.Result) {
	fmt.Fprintf(w, "%s on %s: grid %v, groups of %v, %d lanes, %d banks\n\n", r.Kernel, r.Device, r.Global, r.Local, r.Lanes, r.Banks)
	for _, f := range r.Findings {
		place, count := fmt.Sprintf("%s:%d", path, f.Line), fmt.Sprintf("%d of %d times", f.Count, f.Total)
		if f.File != "" {
			place += fmt.Sprintf(": in %s:%d", f.File, f.FileLine)
		}
		if f.Total == 0 {
			count = fmt.Sprintf("accesses: %d", f.Count)
		}
		fmt.Fprintf(w, "%s: %s: %s (%s)\n    %s\n", place, f.Kind, f.Message, count, f.Cure)
	}
	if len(r.Findings) == 0 {
		fmt.Fprintln(w, "No findings.")
	}
	for _, gap := range r.NotFollowed {
		fmt.Fprintf(w, "%s:%d: not followed: %s\n", path, gap.Line, gap.What)
	}
	for _, v := range r.Values {
		fmt.Fprintf(w, "%s:%d: value: %s is from %g to %g (%d values, %d not finite)\n", path, v.Line, v.Name, v.Min, v.Max, v.Count, v.NonFinite)
	}

	traffic := func(name string, t inspect.Traffic) {
		fmt.Fprintf(w, "%-10s %d loads (%d bytes), %d stores (%d bytes)\n", name, t.Loads, t.LoadBytes, t.Stores, t.StoreBytes)
	}
	fmt.Fprintln(w)
	traffic("global", r.Counts.Global)
	traffic("local", r.Counts.Local)
	fmt.Fprintf(w, "other      %d atomics, %d barriers\n", r.Counts.Atomics, r.Counts.Barriers)
	if t := r.Timing; t != nil {
		fmt.Fprintf(w, "time       %v (half of the launches took %v to %v)\n", t.Time, t.Low, t.High)
		fmt.Fprintf(w, "bandwidth  %.1f GB/s, %.0f%% of the device's copy (%.1f GB/s)\n", t.Bandwidth/1e9, 100*t.Share, t.CopyBandwidth/1e9)
	}
	fmt.Fprintf(w, "trace      %d records of %d of %d work-groups\n", r.Sampling.Records, r.Sampling.RecordedGroups, r.Sampling.Groups)
	for _, note := range r.Notes {
		fmt.Fprintf(w, "note: %s\n", note)
	}
}
