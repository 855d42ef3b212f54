package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/tools/internal/measure/worker"
)

// workerArgs returns the command line that starts a worker of this program.
func workerArgs() ([]string, error) {
	self, err := os.Executable()
	return []string{self, "worker"}, err
}

func workerCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:    "worker",
		Short:  "Launch kernels for tune, build and inspect",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE:   func(*cobra.Command, []string) error { return worker.Serve(os.Stdin, a.out) },
	}
}
