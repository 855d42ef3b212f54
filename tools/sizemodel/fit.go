package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/tunedb/tunedb/internal/corpus"
	"github.com/tunedb/tunedb/internal/sizenet"
	"github.com/tunedb/tunedb/tools/sizemodel/internal/sizefit"
)

func fitCommand() *cobra.Command {
	var out, only string
	command := &cobra.Command{
		Use:   "fit DIR",
		Short: "Fit a network for each class of device to the corpora in a directory",
		Args:  cobra.ExactArgs(1),
	}
	options := optionFlags(command)
	command.Flags().StringVar(&out, "out", ".", "the `directory` to write CLASS.bin to")
	command.Flags().StringVar(&only, "class", "", "fit only this `class` of device, such as nvidia")
	command.RunE = func(command *cobra.Command, args []string) error {
		classes, err := readClasses(args[0], only)
		if err != nil {
			return err
		}
		var group errgroup.Group
		for class, kernels := range classes {
			group.Go(func() error {
				options := *options
				if class != sizenet.NVIDIA {
					// A CPU's corpus is small and its timings are noisy, so a long fit learns the noise.
					options.Epochs = max(options.Epochs*5/12, 1)
				}
				network := sizefit.Fit(kernels, options)
				brief := options
				brief.Epochs = max(brief.Epochs/4, 1) // only the errors of these fits are kept
				sizefit.AddErrors(network, kernels, sizefit.HeldOut(kernels, 3, false, brief))
				data := network.Encode()
				if _, err := sizenet.DecodeNetwork(data); err != nil {
					return fmt.Errorf("the network for %s: %w", class, err)
				}
				fmt.Fprintf(command.OutOrStdout(), "%s: %d sweeps, %d bytes\n", class, len(kernels), len(data))
				return os.WriteFile(filepath.Join(out, strings.ReplaceAll(class, " ", "-")+".bin"), data, 0o644)
			})
		}
		return group.Wait()
	}
	return command
}

func optionFlags(command *cobra.Command) *sizefit.Options {
	o, flags := sizefit.Defaults(), command.Flags()
	flags.IntSliceVar(&o.Widths, "widths", o.Widths, "the widths of the kernel's hidden layers")
	flags.IntVar(&o.Epochs, "epochs", o.Epochs, "passes over the corpus; fit gives a CPU's 5 in 12 of them")
	flags.IntVar(&o.Batch, "batch", o.Batch, "kernels in a step")
	flags.Uint64Var(&o.Seed, "seed", o.Seed, "the seed")
	flags.Float32Var(&o.Rate, "rate", o.Rate, "the learning rate")
	flags.Float32Var(&o.Decay, "decay", o.Decay, "the weight decay")
	flags.Float32Var(&o.Noise, "noise", o.Noise, "the noise on inputs")
	flags.Float32Var(&o.Dropout, "dropout", o.Dropout, "the share of hidden units left out of a step")
	flags.Float32Var(&o.Near, "near", o.Near, "how far behind the best a size counts a quarter")
	flags.Float32Var(&o.Bound, "bound", o.Bound, "the error beyond which the loss is linear")
	flags.Float32Var(&o.Regret, "regret", o.Regret, "the weight of the time lost by the first choice")
	flags.Float32Var(&o.Softness, "softness", o.Softness, "how far behind a size may look and still be chosen at times")
	return &o
}

// readClasses returns the kernels of all corpora in a directory, by class of
// device: all classes, or only the one that is named.
func readClasses(dir, only string) (map[string][]*sizefit.Kernel, error) {
	sweeps, err := corpus.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	sweeps = slices.DeleteFunc(sweeps, func(s corpus.Sweep) bool { return only != "" && sizenet.ClassOf(s.Device) != only })
	classes := map[string][]*sizefit.Kernel{}
	for _, k := range sizefit.Prepare(sweeps) {
		class := sizenet.ClassOf(k.Device)
		classes[class] = append(classes[class], k)
	}
	return classes, nil
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
