package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/tools/internal/page"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func (a *app) reportCommand() *cobra.Command {
	var (
		only   resultFilter
		out    string
		asJSON bool
	)
	command := &cobra.Command{
		Use:   "report --out FILE.html",
		Short: "Write a page with a heat map of sizes for each scenario, and the gain so far",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			summary, err := a.writeReport(out, &only)
			if err != nil {
				return err
			} else if asJSON {
				return a.printJSON(summary)
			}
			fmt.Fprintf(a.out, "%s: %d of %d scenarios\n", out, summary.Drawn, summary.Scenarios)
			printGains(a.out, &summary)
			return nil
		},
	}
	only.addFlags(command)
	command.Flags().StringVar(&out, "out", "", "the HTML `file` to write")
	command.Flags().BoolVar(&asJSON, "json", false, "print the totals as JSON")
	_ = command.MarkFlagRequired("out") // these fail only for an unknown flag
	_ = command.MarkFlagFilename("out", "html")
	return command
}

func printGains(w io.Writer, s *page.Summary) {
	line := func(gain page.Gain, over string) {
		if gain.Scenarios > 0 {
			fmt.Fprintf(w, "%.2fx faster than %s, in the %d that timed it\n", gain.Mean, over, gain.Scenarios)
		}
	}
	line(s.OverOwn, "the program's own size")
	line(s.OverDriverUsual, "the driver's choice")
	if awkward := s.OverDriver.Scenarios - s.OverDriverUsual.Scenarios; awkward > 0 {
		fmt.Fprintf(w, "%.2fx with %d more on grids that the driver cannot divide well, where most of the gain comes from padding\n", s.OverDriver.Mean, awkward)
	}
	if s.OverOwn.Scenarios+s.OverDriver.Scenarios < s.OverMedian.Scenarios {
		line(s.OverMedian, "the median configuration")
	}
}

func (a *app) writeReport(path string, only *resultFilter) (summary page.Summary, err error) {
	db, err := a.openDB(true)
	if err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	results, err := only.results(db)
	if err != nil {
		return summary, err
	}
	err = writePage(path, func(w io.Writer) (err error) {
		summary, err = page.Report(w, results, pinsOf(db))
		return err
	})
	return summary, err
}

// writePage leaves an older file as it was if the page cannot be made.
func writePage(path string, write func(io.Writer) error) error {
	var html bytes.Buffer
	if err := write(&html); err != nil {
		return err
	}
	return os.WriteFile(path, html.Bytes(), 0o666)
}

// pinsOf returns a function that finds a scenario's pin. It remembers the pins
// of the latest device and kernel.
func pinsOf(db *tunedb.DB) func(tune.Scenario) (tune.Config, error) {
	var latest [2]tune.ID
	var pins map[tune.Dataset]tune.Config
	return func(s tune.Scenario) (_ tune.Config, err error) {
		if ids := [2]tune.ID{s.Device.ID(), s.Kernel.ID()}; ids != latest {
			latest = ids
			pins, err = db.Pins(tunedb.Pair{Device: s.Device, Kernel: s.Kernel.WithoutSource()})
		}
		return cmp.Or(pins[s.Dataset], pins[tune.Dataset{}]), err
	}
}
