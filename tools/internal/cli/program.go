package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tools/internal/layer"
)

// programFlags are shared by the commands that run a program with the layer.
type programFlags struct {
	injection   layer.Injection
	quiet, json bool
}

func (f *programFlags) register(cmd *cobra.Command) {
	f.injection = layer.Both
	flags := cmd.Flags()
	flags.SetInterspersed(false) // what follows the program's name is the program's
	flags.Var(&f.injection, "inject", "how the layer gets in: layers (OPENCL_LAYERS), preload (LD_PRELOAD) or both")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print no summary")
	flags.BoolVar(&f.json, "json", false, "print the summary as JSON")
	_ = cmd.RegisterFlagCompletionFunc("inject", cobra.FixedCompletions(layer.Injections, cobra.ShellCompDirectiveNoFileComp))
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("name a program to run: %s", cmd.UseLine())
		}
		return nil
	}
	cmd.DisableFlagsInUseLine = true
}

// program returns the program, and an error if the layer is not installed.
func (f *programFlags) program(a *app, args []string) (*layer.Program, error) {
	library, err := layer.Find()
	return &layer.Program{Args: args, Library: library, Injection: f.injection, Log: a.log}, err
}

// summarize writes to standard error, because standard output is the program's.
// A stream that is closed must not change the exit status, so errors are dropped.
func (f *programFlags) summarize(a *app, summary interface{ WriteText(io.Writer) error }) {
	switch {
	case f.quiet:
	case f.json:
		_ = (&app{out: a.errOut}).printJSON(summary)
	default:
		_ = summary.WriteText(a.errOut)
	}
}

// endLike ends the command as the program ended, or if that did not start, as a
// shell would.
func (a *app) endLike(program *os.ProcessState, startErr error) error {
	const notExecutable, notFound = 126, 127
	if startErr == nil {
		return exitStatus(layer.EndLike(program))
	}
	fmt.Fprintln(a.errOut, "tunedb:", startErr)
	if errors.Is(startErr, exec.ErrNotFound) || errors.Is(startErr, fs.ErrNotExist) {
		return exitStatus(notFound)
	}
	return exitStatus(notExecutable)
}

// frozenByEnvironment reports whether $TUNEDB_MODE forbids writing.
func frozenByEnvironment() bool {
	mode, _ := lookup.ParseMode(os.Getenv("TUNEDB_MODE")) // a mode that is not understood is not frozen
	return mode == lookup.Frozen
}
