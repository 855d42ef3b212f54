package cli

import (
	"fmt"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/tunedb"
)

func (a *app) statsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Count what the database holds, and its size on disk",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return a.reading(func(db *tunedb.DB) error {
				stats, err := db.Stats()
				if err != nil {
					return err
				}
				if asJSON {
					return a.printJSON(stats)
				}
				return a.printStats(&stats)
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (a *app) printStats(s *tunedb.Stats) error {
	usage := func(u tunedb.Usage) string {
		return fmt.Sprintf("%s in %d files", humanize.IBytes(uint64(u.Bytes)), u.Files)
	}
	w := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
	for _, row := range [][2]any{
		{"directory", s.Dir}, {"engine", s.Engine}, {"format", s.Format}, {"devices", s.Devices}, {"kernels", s.Kernels},
		{"scenarios", s.Scenarios}, {"measurements", s.Measurements}, {"failures", s.Failures},
		{"timings", s.Timings}, {"origins", s.Origins}, {"pins", s.Pins}, {"misses", s.Misses}, {"models", s.Models},
		{"spool", usage(s.Spool)}, {"snapshot", usage(s.Snapshot)}, {"badger", usage(s.Record)},
	} {
		fmt.Fprintf(w, "%v\t%v\n", row[0], row[1])
	}
	return w.Flush()
}
