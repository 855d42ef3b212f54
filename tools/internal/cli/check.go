package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/tunedb"
)

// A damageReport is what check and repair print for --json.
type damageReport struct {
	Dir     string          `json:"dir"`
	Damaged []tunedb.Damage `json:"damaged"`
}

func (a *app) checkCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Verify the database, and name the files that are damaged",
		Long: `Reads every file and verifies its checksums and entries. It writes nothing, and
may run beside writers. What a killed writer left unfinished is not damage.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.reading(func(db *tunedb.DB) error {
				found, err := db.Check(cmd.Context())
				if err == nil {
					err = a.printDamage(db, found, asJSON)
				}
				if err == nil && len(found) > 0 {
					return fmt.Errorf("%s is damaged (%d in all); `tunedb repair` keeps the rest", found[0].File, len(found))
				}
				return err
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (a *app) printDamage(db *tunedb.DB, found []tunedb.Damage, asJSON bool) error {
	if asJSON || len(found) == 0 {
		return a.report(asJSON, damageReport{db.Dir(), append([]tunedb.Damage{}, found...)}, "%s: no damage", db.Dir())
	}
	for _, damage := range found {
		text := damage.File + ": " + damage.Problem
		if damage.Lost != "" {
			text += "\n  lost: " + damage.Lost
		}
		if damage.Kept != "" {
			text += "\n  kept: " + damage.Kept
		}
		if _, err := fmt.Fprintln(a.out, text); err != nil {
			return err
		}
	}
	return nil
}
