package optimize

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/tunedb/tunedb/internal/clc/rewrite"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Outcome says what was done to the launch, or why nothing was.
func (r *Result) Outcome() string {
	text := r.Reason
	if text == "" {
		text = strings.TrimPrefix(r.Rewrite+", size "+r.Config.String(), ", ")
	}
	switch {
	case r.Stored:
		return text + " (found earlier)"
	case r.OutOfTime && r.Reason == "":
		return text + " (out of time; there may be more)"
	}
	return text
}

// WriteTable writes each launch's time before and after, and what was done.
func WriteTable(w io.Writer, results []*Result) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "KERNEL\tGRID\tLAUNCHES\tBEFORE\tAFTER\tSPEED-UP\tWHAT WAS DONE")
	var before, after time.Duration
	for _, r := range results {
		before, after = before+r.Before*time.Duration(r.Launches), after+r.After*time.Duration(r.Launches)
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\n", r.Kernel, r.Dataset, r.Launches, times(r.Before, r.After), r.Outcome())
	}
	if len(results) > 1 {
		fmt.Fprintf(table, "all launches\t\t\t%s\t\n", times(before, after))
	}
	return table.Flush()
}

func times(before, after time.Duration) string {
	if before == 0 || after == 0 {
		return "-\t-\t-"
	}
	return fmt.Sprintf("%v\t%v\t%.2f", rounded(before), rounded(after), float64(before)/float64(after))
}

// rounded keeps three digits.
func rounded(t time.Duration) time.Duration {
	unit := time.Nanosecond
	for t >= 1000*unit {
		unit *= 10
	}
	return t.Round(unit)
}

// instructions returns the comment that tells an author how to launch a rewritten kernel.
func instructions(p rewrite.Plan, grid tune.Size) string {
	r := p.Rewrite
	lines := []string{"Rewritten by tunedb: " + r.String() + ". Macros and headers are expanded."}
	if r.Restrict {
		lines = append(lines, "No buffer that it writes may overlap another argument.")
	}
	if r.Constants != "" {
		lines = append(lines, "It ignores these arguments, and takes "+string(r.Constants)+".")
	}
	if r.Remaps() {
		lines = append(lines, fmt.Sprintf("Launch it over %v work-items in place of %v.", r.Grid(grid, p.Group), grid))
	}
	if p.PassesGrid(r) {
		lines = append(lines, "Its last arguments are the extents of the original grid.")
	}
	if r.Remaps() && !p.AnyOffset && p.Offset.IsZero() {
		lines = append(lines, "It assumes that the global offset is zero.")
	}
	lines = append(lines, "Its best work-group size is: "+tune.Local(p.Group[:grid.Dims()]...).String()+".")
	return "// " + strings.Join(lines, "\n// ") + "\n\n"
}
