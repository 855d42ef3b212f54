package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tools/internal/capture"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tools/internal/offline"
	"github.com/tunedb/tunedb/tunedb/tune"
)

type buildFlags struct {
	device, shard string
	budget        time.Duration
	asJSON        bool
}

func buildCommand(a *app) *cobra.Command {
	var f buildFlags
	cmd := &cobra.Command{
		Use:   "build {JOBS.yaml | FOLDER}",
		Short: "Tune the kernels, datasets and parameters that a jobs file lists",
		Long: "Build measures what a jobs file lists and the database lacks; docs/tuning.md has the\n" +
			"format. Each result is stored at once, so running it again resumes a build.\n" +
			"A folder that capture wrote stands for a job for each launch in it.",
		Example:           "  tunedb build jobs.yaml --shard $SLURM_ARRAY_TASK_ID/8\n  tunedb misses > jobs.yaml && tunedb build jobs.yaml",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions([]string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE:              func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), a, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.device, "device", "", "run every job on this `device`, in place of those that it names")
	flags.StringVar(&f.shard, "shard", "0/1", "measure part `I/N` of each scenario's candidates; I counts from 0 or from 1")
	flags.DurationVar(&f.budget, "budget", 0, "the `time` for the whole build")
	flags.BoolVar(&f.asJSON, "json", false, "print JSON")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("device", completeLiveDevices))
	return f.withSynthetic(a, cmd)
}

// A builtScenario is an entry of build --json.
type builtScenario struct {
	offline.Outcome
	Config tune.Config   `json:"config,omitzero"`
	Time   time.Duration `json:"time_ns,omitempty"`
	Error  string        `json:"error,omitempty"`
}

func (f *buildFlags) run(ctx context.Context, a *app, path string) error {
	shard, err := offline.ParseShard(f.shard)
	if err != nil {
		return err
	}
	jobs, err := readJobs(path)
	if err != nil {
		return err
	}
	if _, err := opencl.Devices(); err != nil && len(jobs) > 0 {
		return err
	}
	watcher := &buildWatcher{progress: a.newProgress()}
	return a.withBuilder(ctx, watcher, func(ctx context.Context, b *offline.Builder) error {
		if b.Shard = shard; f.budget > 0 {
			b.Deadline = time.Now().Add(f.budget)
		}
		results, failed := []builtScenario{}, 0
		for _, job := range jobs {
			if f.device != "" {
				job.Devices = []string{f.device}
			}
			for device, dataset := range job.Scenarios() {
				watcher.begin(job.Launch.Kernel.Name + " " + dataset.String())
				result := buildScenario(ctx, b, &job, device, dataset)
				if watcher.clear(); ctx.Err() != nil {
					return ctx.Err()
				}
				if results = append(results, result); result.Error != "" {
					failed++
					watcher.Note(result.Error)
				} else if !f.asJSON {
					a.printBuilt(&result)
				}
			}
		}
		if f.asJSON {
			err = a.printJSON(results)
		}
		if failed > 0 {
			err = errors.Join(err, fmt.Errorf("%d of %d scenarios failed", failed, len(results)))
		}
		return err
	})
}

// readJobs reads a jobs file, or makes a job of each captured launch in a folder.
func readJobs(path string) ([]offline.Job, error) {
	if !capture.IsFolder(path) {
		return offline.ReadJobs(path)
	}
	launches, err := capture.ReadAll(path)
	jobs := make([]offline.Job, len(launches))
	for i, l := range launches {
		jobs[i] = offline.Job{Launch: l.Launch, Devices: []string{""}, Datasets: []tune.Dataset{tune.Grid(l.Grid.Slice()...)}, Strategy: offline.Exhaustive}
		if device, err := deviceFor("", l.Device); err == nil {
			jobs[i].Devices[0], jobs[i].Trials = device.Name(), usualTrials(device)
		}
	}
	return jobs, err
}

func buildScenario(ctx context.Context, b *offline.Builder, job *offline.Job, spec string, dataset tune.Dataset) (result builtScenario) {
	device, err := liveDevice(spec)
	if err == nil {
		spec = device.Name()
		result.Outcome, err = b.Run(ctx, job, device, dataset)
	}
	result.Device, result.Kernel, result.Dataset = spec, job.Launch.Kernel.Name, dataset.String()
	winner, found := result.Winner()
	result.Config, result.Time = winner.Config, winner.Time
	switch {
	case errors.Is(err, measure.ErrNoConsensus):
		result.Error = err.Error() + "; give the job a reference"
	case err != nil:
		result.Error = err.Error()
	case !found && !result.OutOfTime && result.Candidates > 0 && b.Shard.IsWhole():
		result.Error = "no candidate has a time: " + tally(&result.Outcome)
	}
	return result
}

func (a *app) printBuilt(r *builtScenario) {
	winner := "nothing timed"
	if r.Time > 0 {
		winner = fmt.Sprintf("%v in %v", r.Config, r.Time)
	}
	fmt.Fprintf(a.out, "%s %s on %s: %s (%s; %d new, %d launches)\n", r.Kernel, r.Dataset, r.Device, winner, tally(&r.Outcome), r.Tried, r.Launches)
}
