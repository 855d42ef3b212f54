package cli

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/tools/internal/pipe"
)

func pipeCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "pipe",
		Short: "Serve lookups as lines of JSON, for hosts in any language",
		Long: `Reads one JSON request a line and writes one reply a line. The end of the
input, an interrupt or a termination signal flushes what was recorded and exits.`,
		Example: `  {"op":"prepare","device":{"name":"GPU"},"kernel":{"name":"blur","padded":true}}
  {"op":"choose","site":1,"dataset":[1920,1080]}
  {"op":"record","ticket":1,"time_ns":10432}`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			tuner, err := a.openTuner()
			if err != nil {
				return err
			}
			// SIGPIPE would end the process before it flushed, when the client goes first.
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE)
			defer stop()
			served := make(chan error, 1)
			go func() { served <- pipe.Serve(tuner, cmd.InOrStdin(), a.out, a.log) }()
			select {
			case err = <-served:
			case <-ctx.Done():
			}
			return errors.Join(err, a.closeTuner(tuner))
		},
	}
}
