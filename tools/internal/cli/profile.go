package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/internal/atomicfile"
	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl/profile"
	"github.com/tunedb/tunedb/tools/internal/layer"
	"github.com/tunedb/tunedb/tools/internal/page"
)

// A profileFormat either streams records or draws the finished report.
type profileFormat struct {
	stream func(io.Writer) profile.Output
	draw   func(io.Writer, *profile.Report) error
}

var profileFormats = map[string]profileFormat{
	".csv":  {stream: profile.CSV},
	".json": {stream: profile.ChromeTrace},
	".html": {draw: page.Timeline},
}

func profileCommand(a *app) *cobra.Command {
	var f programFlags
	var out string
	cmd := &cobra.Command{
		Use:   "profile [--out FILE] [flags] -- PROGRAM [ARG...]",
		Short: "Profile an unmodified OpenCL program",
		Long: `Runs a program, and records each launch, transfer and build without changing any.
The program's output and exit status are its own; a summary by kernel goes to
standard error, with hints on idle time, transfers and poor work-group sizes.
` + profile.NoCounters,
		Example: `  tunedb profile --out timeline.html -- ./simulate --steps 1000
  tunedb profile --out trace.json -- python3 filter.py`,
		RunE: func(_ *cobra.Command, args []string) error { return a.profile(&f, out, args) },
	}
	f.register(cmd)
	cmd.Flags().StringVarP(&out, "out", "o", "", "the `file` to write: .csv, .json (a Chrome trace) or .html (a timeline)")
	_ = cmd.MarkFlagFilename("out", "csv", "json", "html")
	return cmd
}

func (a *app) profile(f *programFlags, out string, args []string) error {
	format, known := profileFormats[strings.ToLower(filepath.Ext(out))]
	if out != "" && !known {
		return fmt.Errorf("--out %s: the name must end in .csv, .json or .html", out)
	}
	program, err := f.program(a, args)
	if err != nil {
		return err
	}
	var report *profile.Report
	var ended *os.ProcessState
	var startErr error
	write := func(w io.Writer) (err error) {
		var outputs []profile.Output
		if format.stream != nil {
			outputs = append(outputs, format.stream(w))
		}
		p := profile.New(outputs...)
		var notes []string
		if ended, notes, startErr = a.runProfiled(program, p); startErr != nil {
			return startErr
		}
		report, err = p.Close()
		report.Title, report.Notes = strings.Join(args, " "), append(notes, report.Notes...)
		if format.draw != nil {
			return format.draw(w, report)
		}
		return err
	}
	if out == "" {
		err = write(io.Discard)
	} else {
		err = atomicfile.Write(out, write)
	}
	if report != nil {
		report.Tracks, report.Spans = nil, nil // the timeline is no summary
		f.summarize(a, report)
	}
	if err != nil && (startErr == nil || errors.Is(startErr, layer.ErrNoLayer)) {
		return err
	}
	return a.endLike(ended, startErr)
}

func (a *app) runProfiled(program *layer.Program, p *profile.Profile) (ended *os.ProcessState, notes []string, err error) {
	tuner, err := a.openTuner(lookup.WithMode(lookup.Frozen))
	if err != nil {
		a.log.Warn("the profile will not say what tunedb would have chosen", "err", err)
	} else {
		defer tuner.Close()
		program.Cache = layer.CacheBeside(tuner.DB(), frozenByEnvironment())
	}
	task := layer.NewProfiling(p, tuner)
	ended, err = program.Run(task)
	return ended, task.Notes(), err
}
