package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/internal/corpus"
	"github.com/tunedb/tunedb/tools/internal/offline"
	"github.com/tunedb/tunedb/tools/internal/synth"
)

const defaultSyntheticBudget = 5 * time.Minute

// withSynthetic gives the build command its other form, which takes no jobs file.
func (f *buildFlags) withSynthetic(a *app, cmd *cobra.Command) *cobra.Command {
	synthetic := cmd.Flags().Bool("synthetic", false, "measure generated kernels for train, in place of a jobs file (default budget 5m)")
	cmd.Use = "build JOBS.yaml | --synthetic"
	cmd.Example += "\n  tunedb build --synthetic --budget 10m && tunedb train"
	jobArgs, runJobs := cmd.Args, cmd.RunE
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if !*synthetic {
			return jobArgs(cmd, args)
		}
		if len(args) > 0 {
			return errors.New("--synthetic takes no jobs file")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *synthetic {
			return f.runSynthetic(cmd.Context(), a)
		}
		return runJobs(cmd, args)
	}
	return cmd
}

// A syntheticBuild is what build --synthetic --json prints.
type syntheticBuild struct {
	Device    string `json:"device"`
	Kernels   int    `json:"kernels"`
	Scenarios int    `json:"scenarios"`
	Earlier   int    `json:"kernels_stored_earlier"`
}

func (f *buildFlags) runSynthetic(ctx context.Context, a *app) error {
	shard, err := offline.ParseShard(f.shard)
	if err != nil {
		return err
	}
	budget := cmp.Or(f.budget, defaultSyntheticBudget)
	if budget < 0 {
		return fmt.Errorf("the budget %v is negative", budget)
	}
	device, err := liveDevice(f.device)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	bench, err := synth.NewBench(device)
	if err != nil {
		return err
	}
	defer bench.Close()
	db, err := a.openDB(false)
	if err != nil {
		return err
	}
	built, start, bar := syntheticBuild{Device: device.Name()}, time.Now(), a.newProgress()
	stored, err := synth.Stored(db, device.Describe())
	if err == nil {
		built.Earlier = len(stored)
		wanted := func(number int) bool { return shard.Holds(number) && !stored[number] }
		err = bench.Run(ctx, wanted, func(sweep *corpus.Sweep) error {
			built.Kernels, built.Scenarios = built.Kernels+1, built.Scenarios+len(sweep.Grids)
			bar.update(fmt.Sprintf("%d kernels; seconds", built.Kernels), int(time.Since(start).Seconds()), int(budget.Seconds()))
			return db.Append(sweep.Results())
		})
	}
	bar.clear()
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	if f.asJSON {
		return a.printJSON(built)
	}
	next := "`tunedb train` learns from them"
	if built.Kernels == 0 {
		next = "the budget was too short for one scenario"
	}
	_, err = fmt.Fprintf(a.out, "measured %s of %s on %s; %s\n",
		english.Plural(built.Scenarios, "scenario", ""), english.Plural(built.Kernels, "new kernel", ""), built.Device, next)
	return err
}
