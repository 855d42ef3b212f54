package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/internal/clc/rewrite"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A listedScenario is a row of the list. It may have a pin and no measurements.
type listedScenario struct {
	Device       string      `json:"device"`
	Driver       string      `json:"driver,omitempty"`
	Kernel       string      `json:"kernel"`
	Source       tune.ID     `json:"source_id,omitzero"` // zero if the kernel is known by name alone
	Dataset      string      `json:"dataset"`
	Measurements int         `json:"measurements"`
	Best         tune.Config `json:"best,omitzero"`
	Time         int64       `json:"time_ns,omitempty"`
	Pin          tune.Config `json:"pin,omitzero"`
	Origins      []string    `json:"origins,omitempty"`
}

func (a *app) listCommand() *cobra.Command {
	var (
		match           matchFlags
		origins, asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the stored scenarios with their fastest configurations, and the pins",
		Long: `Lists each device, kernel and dataset. BEST is the fastest stored configuration,
whether or not it is legal today; "query" gives the answer that a host would get.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			filter, err := match.filter()
			if err != nil {
				return err
			}
			return a.reading(func(db *tunedb.DB) error {
				rows, err := listScenarios(db, &filter)
				if err != nil {
					return err
				}
				if asJSON {
					return a.printJSON(rows)
				}
				return a.printScenarios(rows, origins)
			})
		},
	}
	match.register(a, cmd)
	cmd.Flags().BoolVar(&origins, "origins", false, "show where the measurements came from")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func listScenarios(db *tunedb.DB, filter *tunedb.Filter) ([]listedScenario, error) {
	origin := db.Origin()
	pairs, err := db.Pairs("")
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(pairs, func(a, b tunedb.Pair) int {
		return cmp.Or(strings.Compare(a.Kernel.Name, b.Kernel.Name), strings.Compare(a.Device.Model(), b.Device.Model()))
	})
	rows := []listedScenario{}
	for _, p := range slices.DeleteFunc(pairs, func(p tunedb.Pair) bool { return !filter.MatchesPair(p) }) {
		pins, err := db.Pins(p)
		if err != nil {
			return nil, err
		}
		for result, err := range db.Results(p) {
			if err != nil {
				return nil, err
			}
			rows = append(rows, newListedScenario(origin, &p, result.Dataset, result.Measurements, pins[result.Dataset]))
			delete(pins, result.Dataset)
		}
		for _, d := range slices.SortedFunc(maps.Keys(pins), tune.Dataset.Compare) {
			rows = append(rows, newListedScenario(origin, &p, d, nil, pins[d]))
		}
	}
	return rows, nil
}

func newListedScenario(origin string, p *tunedb.Pair, d tune.Dataset, measurements []tune.Measurement, pin tune.Config) listedScenario {
	row := listedScenario{
		Device: p.Device.Name, Driver: p.Device.Driver, Kernel: p.Kernel.Name, Source: p.Kernel.Digest,
		Dataset: d.String(), Measurements: len(measurements), Pin: pin,
	}
	if len(measurements) == 0 {
		return row
	}
	if ranked := tune.RankFor(origin, tune.BySet(measurements)[0]); len(ranked) > 0 && ranked[0].Failure == "" {
		row.Best, row.Time = ranked[0].Config, int64(ranked[0].Time)
	}
	origins := map[string]bool{}
	for _, m := range measurements {
		origins[m.Origin] = true
	}
	row.Origins = slices.Sorted(maps.Keys(origins))
	return row
}

func (a *app) printScenarios(rows []listedScenario, origins bool) error {
	if len(rows) == 0 {
		fmt.Fprintln(a.errOut, "nothing is stored, or nothing matches")
		return nil
	}
	w := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
	printRow := func(cells ...string) {
		if !origins {
			cells = cells[:len(cells)-1]
		}
		for i, cell := range cells {
			if cells[i] = cmp.Or(cell, "-"); strings.ContainsFunc(cell, unicode.IsControl) {
				cells[i] = strconv.Quote(cell)
			}
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	printRow("KERNEL", "SOURCE", "DEVICE", "DRIVER", "DATASET", "MEASUREMENTS", "TIME", "BEST", "PIN", "ORIGINS")
	for _, row := range rows {
		var source, elapsed string
		if !row.Source.IsZero() {
			source = row.Source.String()[:8]
		}
		if row.Time > 0 {
			elapsed = time.Duration(row.Time).String()
		}
		printRow(row.Kernel, source, row.Device, row.Driver, row.Dataset, strconv.Itoa(row.Measurements),
			elapsed, describeConfig(row.Best), row.Pin.String(), strings.Join(row.Origins, ","))
	}
	return w.Flush()
}

// describeConfig leaves out the conditions of a rewrite, which would fill the line.
func describeConfig(c tune.Config) string {
	if plan, err := rewrite.PlanOf(c); err == nil {
		return plan.String()
	}
	return c.String()
}
