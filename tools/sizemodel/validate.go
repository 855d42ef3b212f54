package main

import (
	"fmt"
	"math"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/stat"

	"github.com/tunedb/tunedb/tools/sizemodel/internal/sizefit"
)

func validateCommand() *cobra.Command {
	var folds int
	var byKernel bool
	command := &cobra.Command{
		Use:   "validate DIR",
		Short: "Cross-validate the fit over held-out families of kernels",
		Args:  cobra.ExactArgs(1),
	}
	options := optionFlags(command)
	command.Flags().IntVar(&folds, "folds", 5, "the number of folds")
	command.Flags().BoolVar(&byKernel, "by-kernel", false, "hold out single kernels, not whole families")
	command.RunE = func(command *cobra.Command, args []string) error {
		classes, err := readClasses(args[0], "")
		if err != nil {
			return err
		}
		table := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "class\tkernels\tscenarios\tpercent of the best\tp10")
		for _, class := range sortedKeys(classes) {
			regrets := map[string][]float64{}
			for i, predictions := range sizefit.HeldOut(classes[class], max(folds, 2), !byKernel, *options) {
				k := classes[class][i]
				for j, p := range k.Profiles {
					for _, row := range []string{"(all)", fmt.Sprintf("%d-D", p.Grid.Dims()), k.Family} {
						regrets[row] = append(regrets[row], p.Regret(predictions[j]))
					}
				}
			}
			for _, row := range sortedKeys(regrets) {
				mean, p10 := percents(regrets[row])
				fmt.Fprintf(table, "%s\t%s\t%d\t%.2f\t%.1f\n", class, row, len(regrets[row]), mean, p10)
			}
		}
		return table.Flush()
	}
	return command
}

// percents returns the geometric mean and the tenth percentile of best time
// over chosen time, from the logs of their inverses.
func percents(regrets []float64) (mean, p10 float64) {
	sorted := slices.Sorted(slices.Values(regrets))
	return 100 * math.Exp(-stat.Mean(sorted, nil)), 100 * math.Exp(-sorted[len(sorted)-1-len(sorted)/10])
}
