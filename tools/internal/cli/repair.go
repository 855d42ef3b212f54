package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/tunedb"
)

func (a *app) repairCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "repair",
		Short: "Mend damaged files, keeping all that can be read",
		Long: `Keeps every intact block of the snapshot and of its mirror in Badger, and says
what neither had. Damaged files are kept in the database's "damaged" directory.
It is safe to interrupt, and to run again.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.writing(func(db *tunedb.DB) error {
				found, err := db.Repair(cmd.Context())
				if err == nil {
					err = a.printDamage(db, found, asJSON)
				}
				if err == nil && asJSON && anyLost(found) {
					fmt.Fprintf(a.errOut, "warning: "+repairVerdict(found), db.Dir())
				}
				if err == nil && len(found) > 0 && !asJSON {
					_, err = fmt.Fprintf(a.out, repairVerdict(found), db.Dir())
				}
				return err
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func anyLost(found []tunedb.Damage) bool {
	return slices.ContainsFunc(found, func(d tunedb.Damage) bool { return d.Lost != "" })
}

// repairVerdict returns the format of a repair's last line.
func repairVerdict(found []tunedb.Damage) string {
	if anyLost(found) {
		return "%s is usable again, but some data is lost; `tunedb restore`, `import` or `pull --all` may bring it back\n"
	}
	return "repaired %s in full\n"
}
