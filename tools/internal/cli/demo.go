package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tools/internal/capture"
	"github.com/tunedb/tunedb/tools/internal/demo"
	"github.com/tunedb/tunedb/tools/internal/offline"
	"github.com/tunedb/tunedb/tools/internal/optimize"
	"github.com/tunedb/tunedb/tunedb/tune"
)

type demoFlags struct {
	device, play   string
	replay, asJSON bool
}

func demoCommand(a *app) *cobra.Command {
	var f demoFlags
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch an application get its work-group sizes tuned",
		Long: "Demo runs a small image-processing application twice, each time in a new process, and\n" +
			"compares the sizes that it ends with to the driver's choice and to 16x16. Then it\n" +
			"rewrites a matrix product. It uses a temporary database unless --db names one.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if f.play != "" {
				return f.playApplication(a)
			}
			return f.run(cmd.Context(), a)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.device, "device", "", "gpu, cpu, an index or a `name` (default the first GPU, else the first device)")
	flags.BoolVar(&f.replay, "replay", false, "replay recorded measurements, as with no driver")
	flags.BoolVar(&f.asJSON, "json", false, "print JSON")
	flags.StringVar(&f.play, "play", "", "be the application, in this `mode`")
	cobra.CheckErr(errors.Join(flags.MarkHidden("play"), cmd.RegisterFlagCompletionFunc("device", completeLiveDevices)))
	return cmd
}

// playApplication is the child process, which prints a line of JSON for each kernel.
func (f *demoFlags) playApplication(a *app) (err error) {
	var device demo.Device
	if f.replay {
		device, err = demo.NewReplay()
	} else if live, selectErr := liveDevice(f.device); selectErr != nil {
		return selectErr
	} else {
		device, err = demo.NewLive(live)
	}
	if err != nil {
		return err
	}
	tuner, err := a.openTuner(lookup.WithMode(lookup.Mode(f.play)))
	if err != nil {
		return err
	}
	lines := json.NewEncoder(a.out)
	if lookup.Mode(f.play) == lookup.Frozen {
		err = demo.Restart(tuner, device, func(c demo.Comparison) error { return lines.Encode(c) })
	} else {
		err = demo.Learn(tuner, device, func(run demo.Run) error { return lines.Encode(run) })
	}
	return errors.Join(err, a.closeTuner(tuner))
}

type demoResult struct {
	Device       tune.Device       `json:"device"`
	Replayed     bool              `json:"replayed"`
	Dataset      string            `json:"dataset"`
	FirstRun     []demo.Run        `json:"first_run"`
	AfterRestart []demo.Comparison `json:"after_restart"`
	Rewrite      *optimize.Result  `json:"rewrite,omitempty"`
}

func (f *demoFlags) run(ctx context.Context, a *app) (err error) {
	story := a.out
	if f.asJSON {
		story = a.errOut
	}
	result := demoResult{Dataset: demo.Frame.Name()}
	if result.Device, err = f.introduce(story); err != nil {
		return err
	}
	result.Replayed = f.replay
	dir := a.dbFlag
	if dir == "" {
		if dir, err = os.MkdirTemp("", "tunedb-demo-"); err != nil {
			return err
		}
		defer os.RemoveAll(dir)
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt) // so that the directory is removed
	defer stop()
	args := []string{"--db", dir, "demo", "--device", f.device, fmt.Sprintf("--replay=%t", f.replay), "--play"}

	fmt.Fprintf(story, "\nFirst run: %s frames go through four kernels, and tunedb picks each launch's size.\n", result.Dataset)
	result.FirstRun, err = runSelf(ctx, a, append(args, string(lookup.Learn)), func(run demo.Run) {
		fmt.Fprintf(story, "  %-13s first launch %v (%s); then %d trials among %d sizes in %d frames\n",
			run.Kernel, run.First.Config, run.First.Source, run.Trials, run.Sizes, run.Frames)
	})
	if err != nil {
		return err
	}
	fmt.Fprintln(story, "\nRestart: a new process opens the same database.")
	result.AfterRestart, err = runSelf(ctx, a, append(args, string(lookup.Frozen)), func(c demo.Comparison) {
		fmt.Fprintf(story, "  %-13s first launch %v (%s)\n", c.Kernel, c.First.Config, c.First.Source)
	})
	if err != nil {
		return err
	}
	if !f.asJSON {
		err = a.printComparisons(&result)
	}
	if err == nil && !f.replay {
		fmt.Fprintln(story, "\nRewriting: a plain matrix product gets what `tunedb optimize` does for a program's kernels.")
		result.Rewrite, err = f.rewrite(ctx, *a, dir)
	}
	switch {
	case err != nil:
		return err
	case f.asJSON:
		return a.printJSON(result)
	case f.replay:
		return nil
	}
	return a.printOptimized([]*optimize.Result{result.Rewrite})
}

// rewrite searches rewrites of the demo's product, with the database in dir.
func (f *demoFlags) rewrite(ctx context.Context, a app, dir string) (result *optimize.Result, err error) {
	const budget = 10 * time.Second
	device, err := liveDevice(f.device)
	if err != nil {
		return nil, err
	}
	a.dbFlag = dir
	err = a.withBuilder(ctx, &buildWatcher{progress: a.newProgress()}, func(ctx context.Context, b *offline.Builder) error {
		optimizer := &optimize.Optimizer{Tuner: b.Tuner, Worker: b.Worker, Budget: budget}
		results, err := optimizer.Run(ctx, device, []*capture.Launch{demo.Product(device.Describe())})
		if err == nil {
			result = results[0]
			result.Source = ""
		}
		return err
	})
	return result, err
}

// introduce says which device the demo runs on, and turns to the recording if there is none.
func (f *demoFlags) introduce(story io.Writer) (tune.Device, error) {
	if !f.replay {
		live, err := liveDevice(f.device)
		if err == nil {
			fmt.Fprintf(story, "Device: %s (%s)\n", live.Name(), live.Platform().Name)
			return live.Describe(), nil
		}
		if !errors.Is(err, opencl.ErrNoDriver) {
			return tune.Device{}, err
		}
		fmt.Fprintf(story, "There is %v.\n", err)
		f.replay = true
	}
	replay, err := demo.NewReplay()
	if err != nil {
		return tune.Device{}, err
	}
	fmt.Fprintf(story, "Replaying measurements recorded on %s: no kernel runs here.\n", replay.Device.Name)
	return replay.Device, nil
}

// runSelf runs this program again, and shows and returns the JSON values that it prints.
func runSelf[T any](ctx context.Context, a *app, args []string, show func(T)) (values []T, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	child := exec.CommandContext(ctx, self, args...)
	child.Stderr = a.errOut
	out, err := child.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := child.Start(); err != nil {
		return nil, err
	}
	for decoder := json.NewDecoder(out); err == nil && decoder.More(); {
		var value T
		if err = decoder.Decode(&value); err == nil {
			show(value)
			values = append(values, value)
		}
	}
	if err = errors.Join(err, child.Wait()); err != nil {
		return nil, fmt.Errorf("the demo's application failed: %w", err)
	}
	return values, nil
}

func (a *app) printComparisons(result *demoResult) error {
	how := "Median time of a launch"
	if result.Replayed {
		how = "Median recorded time of a launch"
	}
	fmt.Fprintf(a.out, "\n%s, and tunedb's speed-up:\n", how)
	table := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "kernel\tdriver's choice\t16x16\ttunedb\tits size\tover the driver\tover 16x16\t")
	overDriver, overSixteen := 1.0, 1.0
	for _, c := range result.AfterRestart {
		a, b := float64(c.Driver)/float64(c.Tuned), float64(c.Sixteen)/float64(c.Tuned)
		overDriver, overSixteen = overDriver*a, overSixteen*b
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%v\t%s\t%s\t\n", c.Kernel, micros(c.Driver), micros(c.Sixteen), micros(c.Tuned), c.First.Config, speedUp(a), speedUp(b))
	}
	root := 1 / float64(len(result.AfterRestart))
	fmt.Fprintf(table, "geometric mean\t\t\t\t\t%s\t%s\t\n", speedUp(math.Pow(overDriver, root)), speedUp(math.Pow(overSixteen, root)))
	return table.Flush()
}

func micros(d time.Duration) string {
	if d == 0 {
		return "refused"
	}
	return fmt.Sprintf("%.1f us", float64(d)/float64(time.Microsecond))
}

func speedUp(ratio float64) string {
	if ratio == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2fx", ratio)
}
