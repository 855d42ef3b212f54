package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tools/internal/layer"
)

type runFlags struct {
	programFlags
	mode   string
	reach  layer.Reach
	misses bool
}

func runCommand(a *app) *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [flags] -- PROGRAM [ARG...]",
		Short: "Tune an unmodified OpenCL program",
		Long: `Runs a program, and chooses the work-group size of each launch whose kernel's
source proves that any size gives the same results. Where optimize has found a
faster rewrite of a kernel, it launches that.
Timings are stored for the next run. The program's output and exit status are
its own; a summary goes to standard error. If tunedb fails, the program runs
untuned.`,
		Example: `  tunedb run -- ./simulate --steps 1000
  tunedb run --kernel blur -- python3 filter.py`,
		RunE: func(_ *cobra.Command, args []string) error { return a.run(&f, args) },
	}
	f.register(cmd)
	cmd.Flags().StringVar(&f.mode, "mode", "", "frozen, learn or search (default $TUNEDB_MODE, then learn)")
	cmd.Flags().StringSliceVar(&f.reach.OptedIn, "kernel", nil,
		"tune the kernel of this `name` even without proof; you vouch that any size is right")
	cmd.Flags().BoolVar(&f.reach.KeepSizes, "keep-sizes", false, "leave a launch alone if the program gives its size")
	cmd.Flags().BoolVar(&f.reach.NoRewrites, "no-rewrites", false, "do not apply what optimize has stored")
	cmd.Flags().BoolVar(&f.misses, "log-misses", false, "when frozen, still log the unmeasured scenarios for tunedb misses")
	_ = cmd.RegisterFlagCompletionFunc("mode", cobra.FixedCompletions([]string{"frozen", "learn", "search"}, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (a *app) run(f *runFlags, args []string) error {
	mode, err := lookup.ParseMode(cmp.Or(f.mode, os.Getenv("TUNEDB_MODE"), string(lookup.Learn)))
	if err != nil && f.mode != "" {
		return err
	}
	program, findErr := f.program(a, args)
	if err = cmp.Or(findErr, err); err != nil {
		return a.runUntuned(program, err)
	}
	options := []lookup.Option{lookup.WithMode(mode)}
	if f.misses {
		options = append(options, lookup.WithMisses())
	}
	tuner, err := a.openTuner(options...)
	if err != nil {
		return a.runUntuned(program, err)
	}
	task := layer.NewTuning(tuner, mode, f.reach)
	program.Cache = layer.CacheBeside(tuner.DB(), mode == lookup.Frozen)
	ended, err := program.Run(task)
	gains := task.Gains()
	// Not closeTuner: a fault in Badger would cost the program its exit status.
	if err := tuner.Close(); err != nil {
		a.log.Warn("the timings were not stored", "err", err)
	}
	if errors.Is(err, layer.ErrNoLayer) {
		return a.runUntuned(program, err)
	}
	if err == nil {
		f.summarize(a, gains)
	}
	return a.endLike(ended, err)
}

func (a *app) runUntuned(program *layer.Program, cause error) error {
	fmt.Fprintln(a.errOut, "tunedb: the program runs untuned:", cause)
	return a.endLike(program.RunPlain())
}
