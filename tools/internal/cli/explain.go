package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/opencl/cltune"
	"github.com/tunedb/tunedb/tools/internal/layer"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func explainCommand(a *app) *cobra.Command {
	var f questionFlags
	var mapping mappingFlags
	var top int
	cmd := &cobra.Command{
		Use:   "explain --kernel NAME",
		Short: "Show the key, the evidence and the runners-up behind an answer",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			var verdict layer.Verdict
			x, err := f.ask(a, func(db *tunedb.DB, s *tune.Scenario) { verdict = verdictOn(db, s) })
			if err != nil {
				return err
			}
			if top > 0 {
				x.Ranking, x.Excluded = x.Ranking[:min(top, len(x.Ranking))], x.Excluded[:min(top, len(x.Excluded))]
			}
			sums, err := mapping.sums(a, f)
			if err != nil {
				return err
			}
			if f.asJSON {
				return a.printJSON(struct {
					lookup.Explanation
					layer.Verdict
					Devices cltune.Sums `json:"devices,omitempty"`
				}{x, verdict, sums})
			}
			return errors.Join(printExplanation(a.out, &x, verdict), printSums(a.out, sums))
		},
	}
	f.register(a, cmd)
	mapping.register(cmd)
	cmd.Flags().IntVar(&top, "top", 8, "show this `many` candidates; 0 shows all")
	return cmd
}

func printExplanation(out io.Writer, x *lookup.Explanation, verdict layer.Verdict) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "Answer: %s\n", describeAnswer(x.Answer))
	if verdict.Verdict != "" {
		fmt.Fprintf(w, "Verdict: %s\n", verdict.Sentence())
	}
	fmt.Fprint(w, "\nKey\n")
	device := x.Device.Name
	if x.Device.ComputeUnits > 0 {
		device += fmt.Sprintf(", %d compute units", x.Device.ComputeUnits)
	}
	if x.Device.Driver != "" {
		device += ", driver " + x.Device.Driver
	}
	fmt.Fprintf(w, "  device\t%s\t%v\n  kernel\t%s\t%v\n  dataset\t%s\n", device, x.DeviceID, x.Kernel, x.KernelID, cmp.Or(x.Dataset, "none"))

	section(w, "Better sources", x.Missed, func(m lookup.Miss) string { return fmt.Sprintf("not %v:\t%s", m.Source, m.Reason) })
	section(w, "Candidates", x.Ranking, func(r lookup.Ranked) string {
		if r.Time == 0 {
			return fmt.Sprintf("%v\t%.3fx\texpected", r.Config, r.Ratio)
		}
		return fmt.Sprintf("%v\t%.3fx\t%v, timings: %d", r.Config, r.Ratio, r.Time, r.Timings)
	})
	section(w, "Excluded", x.Excluded, func(e lookup.Exclusion) string { return fmt.Sprintf("%v\t%s", e.Config, e.Reason) })
	section(w, "Similar scenarios", x.Similar, func(n lookup.Neighbour) string {
		return fmt.Sprintf("%s\t%s\tbest %v\tweight %.0f%%", strings.TrimSpace(n.Device+" "+n.Driver), n.Dataset, n.Best, 100*n.Weight)
	})
	section(w, "Arguments", slices.DeleteFunc(slices.Clone(x.Arguments), func(a clc.Argument) bool { return !a.Given && !a.Guessed }), describeArgument)
	section(w, "Input features that decided", x.Reasons, nil)
	section(w, "Kernel features", slices.Collect(slices.Chunk(slices.Sorted(maps.Keys(x.Features)), 3)), func(names []string) string {
		var cells []string
		for _, name := range names {
			cells = append(cells, fmt.Sprintf("%s %.3g", name, x.Features[name]))
		}
		return strings.Join(cells, "\t")
	})
	section(w, "Notes", x.Notes, nil)
	return w.Flush()
}

func describeArgument(a clc.Argument) string {
	origin, bearing := "guessed", "does not matter"
	if a.Given {
		origin = "known"
	}
	switch {
	case a.Strides && a.Work:
		bearing = "matters for strides and the amount of work"
	case a.Strides:
		bearing = "matters for strides"
	case a.Work:
		bearing = "matters for the amount of work"
	}
	return fmt.Sprintf("%s\t%.10g\t%s\t%s", a.Name, a.Value, origin, bearing)
}

// section prints a title and a line for each item, or nothing if there are none.
// With no line function, an item is its own line.
func section[T any](w io.Writer, title string, items []T, line func(T) string) {
	if len(items) > 0 {
		fmt.Fprintf(w, "\n%s\n", title)
	}
	for _, item := range items {
		if line == nil {
			fmt.Fprintf(w, "  %v\n", item)
		} else {
			fmt.Fprintf(w, "  %s\n", line(item))
		}
	}
}
