package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/tunedb"
)

func (a *app) forgetCommand() *cobra.Command {
	var (
		match       matchFlags
		origins     []string
		age         string
		all, asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "forget",
		Short: "Remove measurements, pins and misses",
		Long: `Removes what matches all of the flags. Importing a file again, or "pull --all",
brings back what it holds; a plain "pull" does not. With --origin alone, pulls also
leave out what those origins measure later. Models stay as they are until the next
"train", except with --all.`,
		Example: "  tunedb forget --kernel heat --dataset 1920x1080\n  tunedb forget --device 'GTX 980' --older-than 90d",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			filter, err := match.filter()
			if filter.Origins = origins; err == nil && cmd.Flags().Changed("older-than") {
				filter.Before, err = timeAgo(age)
			}
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("all") && !all {
				return errors.New("--all=false names nothing to forget")
			}
			return a.writing(func(db *tunedb.DB) error {
				gone, err := db.Forget(cmd.Context(), filter)
				if err != nil {
					return err
				}
				return a.report(asJSON, gone, "forgot %d measurements, %d pins and %d misses", gone.Measurements, gone.Pins, gone.Misses)
			})
		},
	}
	match.register(a, cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&match.datasets, "dataset", nil, "only this `dataset`; may be repeated")
	flags.StringArrayVar(&origins, "origin", nil, "only measurements whose origin starts with this `text`; may be repeated")
	flags.StringVar(&age, "older-than", "", "only timings older than this `age`, such as 90d or 12h; imports have no age")
	flags.BoolVar(&all, "all", false, "everything, models too")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	narrowing := []string{"device", "kernel", "dataset", "origin", "older-than"}
	cmd.MarkFlagsOneRequired(append(narrowing, "all")...)
	for _, name := range narrowing {
		cmd.MarkFlagsMutuallyExclusive("all", name)
	}
	return cmd
}

// timeAgo reads a number of days, such as "90d", or a duration.
func timeAgo(age string) (time.Time, error) {
	if number, inDays := strings.CutSuffix(age, "d"); inDays {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return time.Now().AddDate(0, 0, -int(days)), nil
		}
	} else if duration, err := time.ParseDuration(age); err == nil && duration >= 0 {
		return time.Now().Add(-duration), nil
	}
	return time.Time{}, fmt.Errorf("--older-than: %q is not an age such as 90d or 12h", age)
}
