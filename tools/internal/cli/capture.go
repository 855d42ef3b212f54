package cli

import (
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/tools/internal/capture"
	"github.com/tunedb/tunedb/tools/internal/layer"
)

// captureFlags are shared by the commands that save a program's launches.
type captureFlags struct {
	programFlags
	kernels []string
	limit   string
}

func (f *captureFlags) register(cmd *cobra.Command) {
	f.programFlags.register(cmd)
	cmd.Flags().StringSliceVar(&f.kernels, "kernel", nil, "only the kernel of this `name`; may be repeated")
	cmd.Flags().StringVar(&f.limit, "limit", humanize.IBytes(capture.DefaultLimit), "the most data to save, as a `size`")
}

func captureCommand(a *app) *cobra.Command {
	var f captureFlags
	var out string
	cmd := &cobra.Command{
		Use:   "capture --out DIR [flags] -- PROGRAM [ARG...]",
		Short: "Save a typical launch of each of a program's kernels",
		Long: `Runs a program, and saves a launch of each kernel in DIR/NAME, with its source,
sizes, arguments and data. Other kinds of launch go in DIR/NAME-2 and so on. tune,
build and inspect take such a folder in place of a file and its flags. The files
hold the program's data, and only you can read them. The program's output and
exit status are its own; a summary goes to standard error.`,
		Example: "  tunedb capture --out launches -- ./simulate\n  tunedb inspect launches/advect",
		RunE: func(_ *cobra.Command, args []string) error {
			ran, err := f.record(a, args, out, nil)
			if err != nil {
				return err
			}
			if ran.startErr == nil {
				f.summarize(a, ran.report)
			}
			return a.endLike(ran.ended, ran.startErr)
		},
	}
	f.register(cmd)
	cmd.Flags().StringVarP(&out, "out", "o", "", "the `directory` for the launches")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("out"), cmd.MarkFlagDirname("out")))
	return cmd
}

// A recording is how a captured program ended, and what was saved.
type recording struct {
	report   *capture.Report
	ended    *os.ProcessState
	startErr error
}

// record runs a program and saves its launches in dir. Its output goes to stdout, unless that is nil.
func (f *captureFlags) record(a *app, args []string, dir string, stdout *os.File) (r recording, err error) {
	limit, err := humanize.ParseBytes(f.limit)
	if err != nil || limit > math.MaxInt64 {
		return r, fmt.Errorf("--limit %q is not a size, such as 500MB or 8GiB", f.limit)
	}
	program, err := f.program(a, args)
	if err != nil {
		return r, err
	}
	recorder, err := capture.NewRecorder(dir, f.kernels, int64(limit))
	if err != nil {
		return r, err
	}
	// Without the database, programs that are loaded from binaries are named as having no source.
	if db, err := a.openDB(frozenByEnvironment()); err == nil {
		defer db.Close()
		program.Cache = layer.CacheBeside(db, frozenByEnvironment())
	}
	program.Stdout = stdout
	r.ended, r.startErr = program.Run(layer.NewCapturing(recorder))
	if r.report, err = recorder.Finish(); errors.Is(r.startErr, layer.ErrNoLayer) {
		err = r.startErr
	}
	return r, err
}
