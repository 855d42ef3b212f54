package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/tunedb/fleet"
)

func (a *app) compactCommand() *cobra.Command {
	options := fleet.Options{Waiting: a.sayWaiting}
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "compact URL",
		Short: "Replace the batches in a directory or a bucket with as few as hold the same",
		Long: `Needs no database, and is safe beside pushes and pulls. Bad batches stay.

` + storeHelp,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := fleet.Compact(cmd.Context(), args[0], options)
			return a.reportTransfer(asJSON, fmt.Sprintf("replaced %d batches with", report.Removed), report, err)
		},
	}
	cmd.Flags().BoolVar(&options.Index, "index", false, "keep an index.html, for web servers that do not list directories")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
