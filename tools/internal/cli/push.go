package cli

import (
	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/fleet"
)

func (a *app) pushCommand() *cobra.Command {
	options := fleet.Options{Waiting: a.sayWaiting}
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "push URL",
		Short: "Send new measurements to a directory or a bucket",
		Long: `Sends the measurements that the store does not hold yet. Any number of machines
may push at once. No host names, paths or kernel source are sent unless asked.

` + storeHelp,
		Example: "  tunedb push /mnt/shared/tuning\n  tunedb push s3://tuning/v1",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.writing(func(db *tunedb.DB) error {
				report, err := fleet.Push(cmd.Context(), db, args[0], options)
				return a.reportTransfer(asJSON, "pushed", report, err)
			})
		},
	}
	cmd.Flags().BoolVar(&options.WithSource, "with-source", false, "send the kernels' source, headers and build options too")
	cmd.Flags().BoolVar(&options.All, "all", false, "send everything, whatever was sent before")
	cmd.Flags().BoolVar(&options.Index, "index", false, "keep an index.html, for web servers that do not list directories")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
