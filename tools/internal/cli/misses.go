package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/tools/internal/offline"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A listedMiss is an entry of misses --json.
type listedMiss struct {
	Device   string  `json:"device"`
	Kernel   string  `json:"kernel"`
	KernelID tune.ID `json:"kernel_id"`
	Dataset  string  `json:"dataset"`
	Count    int     `json:"count"`
}

func missesCommand(a *app) *cobra.Command {
	var device string
	var asJSON bool
	options := offline.MissesOptions{Skipped: func(miss tunedb.Miss, reason string) {
		fmt.Fprintf(a.errOut, "left out %s %v: %s\n", miss.Kernel.Name, miss.Dataset, reason)
	}}
	cmd := &cobra.Command{
		Use:     "misses",
		Short:   "List what hosts asked for and found unmeasured, as a jobs file for build",
		Example: "  tunedb misses --like jobs.yaml | tunedb build -",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			misses, err := a.loggedMisses(device)
			if err != nil {
				return err
			}
			if !asJSON {
				return offline.WriteMisses(a.out, misses, options)
			}
			listed := make([]listedMiss, len(misses))
			for i, miss := range misses {
				listed[i] = listedMiss{miss.Device.Name, miss.Kernel.Name, miss.Kernel.ID(), miss.Dataset.String(), miss.Count}
			}
			return a.printJSON(listed)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&device, "device", "", "only those of this `device`, a name or a JSON file")
	flags.StringVar(&options.Like, "like", "", "take each kernel's arguments and parameters from this jobs `file`")
	flags.StringVar(&options.Sources, "sources", "", "the `directory` with NAME.cl for kernels whose hosts gave no source")
	flags.BoolVar(&asJSON, "json", false, "print a JSON list with counts")
	return cmd
}

func (a *app) loggedMisses(deviceFlag string) ([]tunedb.Miss, error) {
	db, err := a.openDB(true)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	misses, err := db.Misses()
	if err != nil || deviceFlag == "" {
		return misses, err
	}
	device, err := describedDevice(deviceFlag)
	return slices.DeleteFunc(misses, func(miss tunedb.Miss) bool { return !device.Matches(miss.Device) }), err
}
