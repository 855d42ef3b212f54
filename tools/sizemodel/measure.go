package main

import (
	"context"
	"log"
	"time"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/internal/corpus"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tools/internal/synth"
)

func measureCommand() *cobra.Command {
	var spec, lock string
	var first, step int
	var budget time.Duration
	command := &cobra.Command{
		Use:   "measure",
		Short: "Time generated kernels, and write a corpus to standard output",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx, cancel := context.WithTimeout(command.Context(), budget)
			defer cancel()
			device, err := opencl.Select(spec)
			if err != nil {
				return err
			}
			bench, err := synth.NewBench(device)
			if err != nil {
				return err
			}
			defer bench.Close()
			bench.PastKernelLimit = device.Describe().Type == "gpu"
			if lock != "" {
				bench.Turn = turn{flock.New(lock)}
			}
			wanted := func(number int) bool { return number >= first && (number-first)%max(step, 1) == 0 }
			return bench.Run(ctx, wanted, func(sweep *corpus.Sweep) error { return sweep.Write(command.OutOrStdout()) })
		},
	}
	flags := command.Flags()
	flags.StringVar(&spec, "device", "", "the device (default: the first GPU, else the first device)")
	flags.DurationVar(&budget, "budget", 5*time.Minute, "how long to go on")
	flags.IntVar(&first, "first", 0, "the first kernel's number")
	flags.IntVar(&step, "step", 1, "the step between kernels' numbers, to share them among processes")
	flags.StringVar(&lock, "lock", "", "a `file` by which processes take turns on one device")
	return command
}

// A turn is a lock between processes. Timings taken without it would be
// worthless, so a failure ends the program.
type turn struct{ file *flock.Flock }

func (t turn) Lock() {
	if err := t.file.Lock(); err != nil {
		log.Fatal(err)
	}
}

func (t turn) Unlock() {
	if err := t.file.Unlock(); err != nil {
		log.Fatal(err)
	}
}
