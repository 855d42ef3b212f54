// Package cli is the tunedb command: flags, wiring and printing, with one file
// for each command. What a command computes lives in the packages that it calls.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/tools/internal/version"
)

// An exitStatus ends the program with that status and no message, as when a
// command passes on the status of a program that it ran.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Main runs the command line and returns the exit status.
func Main() int {
	err := newRoot(newApp()).ExecuteContext(context.Background())
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	fmt.Fprintln(os.Stderr, "tunedb:", err)
	return 1
}

func newRoot(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:           "tunedb",
		Short:         "An embedded tuning database for GPU programs",
		Version:       version.Number,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().StringVar(&a.dbFlag, "db", "",
		"the database's `directory` (default $TUNEDB_DIR, then tunedb in the user's cache directory)")
	add := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}

	add("Measure kernels",
		demoCommand(a),
		devicesCommand(a),
		tuneCommand(a),
		buildCommand(a),
		missesCommand(a),
		workerCommand(a),
	)

	add("Ask for answers", queryCommand(a), explainCommand(a), pipeCommand(a))

	add("Learn from measurements", a.trainCommand(), a.evaluateCommand())

	add("Work with unmodified programs", runCommand(a), optimizeCommand(a), captureCommand(a), profileCommand(a))

	add("See why", a.inspectCommand(), a.reportCommand())

	add("Exchange measurements", a.importCommand(), a.exportCommand(), a.pushCommand(), a.pullCommand(), a.compactCommand())

	add("Look after the database",
		a.listCommand(), a.statsCommand(), a.pinCommand(), a.unpinCommand(), a.forgetCommand(), a.bundleCommand(),
		a.checkCommand(), a.repairCommand(), a.gcCommand(), a.backupCommand(), a.restoreCommand(),
	)

	return root
}
