package cli

import (
	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/fleet"
)

func (a *app) pullCommand() *cobra.Command {
	options := fleet.Options{Waiting: a.sayWaiting}
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "pull URL",
		Short: "Fetch new measurements from a directory, a bucket or a web server",
		Long: `Merges the batches that this database has not seen. A bad batch is skipped, with
a warning that names it.

` + storeHelp + ` It may also be https://HOST/PATH.`,
		Example: "  tunedb pull s3://tuning/v1\n  tunedb pull https://example.com/tuning/",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.writing(func(db *tunedb.DB) error {
				report, err := fleet.Pull(cmd.Context(), db, args[0], options)
				return a.reportTransfer(asJSON, "pulled", report, err)
			})
		},
	}
	cmd.Flags().BoolVar(&options.All, "all", false, "fetch every batch, and take what was forgotten again")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
