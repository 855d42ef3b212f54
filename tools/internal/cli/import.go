package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/format"
	"github.com/tunedb/tunedb/tunedb/tune"
)

type importFlags struct {
	format, device, kernel, dataset, sources string
	table                                    columnFlags
	dryRun, json                             bool
}

// An imported is what became of one file.
type imported struct {
	File   string        `json:"file"`
	Format format.Format `json:"format,omitempty"`
	Origin string        `json:"origin,omitempty"`
	Added  bool          `json:"added"`
	format.Summary
	Error string `json:"error,omitempty"`
}

func (a *app) importCommand() *cobra.Command {
	var flags importFlags
	command := &cobra.Command{
		Use:   "import FILE...",
		Short: "Store the measurements in our CSV or in another tuner's files",
		Long: `Store the measurements in our CSV, or in the files of Kernel Tuner, KTT, CLBlast,
Kernel Launcher, TunableOp, vLLM or Triton. The format, gzip and bzip2 are detected, and "-" is
standard input. Flags supply or override what a file says.

A flat table, with a column for each parameter, needs --time-column and
--param-columns.

Each file is stored whole or not at all, and importing one twice changes nothing.`,
		Example: "  tunedb import cache.json.gz\n  tunedb import --device h100.json --sources kernels sweep.csv\n" +
			"  tunedb import --device GPU --time-column us --param-columns tile,unroll --dataset-columns m,n runs.csv",
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error {
			options, err := flags.options(command.Flags().Changed("dataset"))
			if err != nil {
				return err
			}
			return a.importFiles(paths, options, &flags)
		},
	}
	set := command.Flags()
	set.StringVar(&flags.format, "format", "", fmt.Sprintf("the files' `format`, one of %v (default detected)", format.Readable()))
	set.StringVar(&flags.device, "device", "", "the `device`: a name, or a JSON file that describes it")
	set.StringVar(&flags.kernel, "kernel", "", "the kernel's `name`")
	set.StringVar(&flags.dataset, "dataset", "", "the `dataset`: extents such as 1920x1080, or a tag")
	set.StringVar(&flags.sources, "sources", "", "a `directory` with NAME.cl for each kernel")
	set.BoolVar(&flags.dryRun, "dry-run", false, "read and summarize, but store nothing")
	set.BoolVar(&flags.json, "json", false, "print the summaries as JSON")
	flags.table.register(command)
	completeFormats(command, format.Readable())
	_ = command.MarkFlagDirname("sources") // fails only for an unknown flag
	return command
}

func completeFormats(command *cobra.Command, formats []format.Format) {
	var names []string
	for _, f := range formats {
		names = append(names, string(f))
	}
	// This fails only for an unknown flag.
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
}

func (f *importFlags) options(hasDataset bool) (o format.Options, err error) {
	o.Format, o.Kernel, o.Columns = format.Format(f.format), f.kernel, f.table.columns()
	if f.device != "" {
		if o.Device, err = describedDevice(f.device); err != nil {
			return o, err
		}
	}
	if hasDataset {
		dataset, err := tune.ParseDataset(f.dataset)
		if err != nil {
			return o, err
		}
		o.Dataset = &dataset
	}
	if f.sources != "" {
		if _, err := os.ReadDir(f.sources); err != nil {
			return o, fmt.Errorf("--sources: %w", err)
		}
		o.Source = f.source
	}
	return o, nil
}

// source reads a kernel from --sources. The name comes from an imported file,
// so it must not lead out of that directory.
func (f *importFlags) source(name string) (tune.Kernel, error) {
	kernel, file := tune.Kernel{Name: name}, name+".cl"
	if !filepath.IsLocal(file) || strings.ContainsAny(file, "/\\\x00") || len(file) > 255 {
		return kernel, nil
	}
	source, err := measure.ReadSource(filepath.Join(f.sources, file))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, measure.ErrEmptySource) {
		return kernel, nil
	}
	kernel.Source = source
	kernel.Headers = clc.Headers(kernel.Source, "", f.sources)
	return kernel, err
}

// importFiles goes on past a rejected file, so that one run names them all.
func (a *app) importFiles(paths []string, options format.Options, flags *importFlags) (err error) {
	var db *tunedb.DB
	if !flags.dryRun {
		if db, err = a.openDB(false); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, db.Close()) }()
	}
	var outcomes []imported
	var failures []error
	for _, path := range paths {
		outcome, err := importFile(db, path, options)
		if err != nil {
			outcome.Error, failures = err.Error(), append(failures, err)
		} else if a.warnOfImport(&outcome); !flags.json {
			fmt.Fprintln(a.out, outcome.describe(flags.dryRun))
		}
		outcomes = append(outcomes, outcome)
	}
	if flags.json {
		failures = append(failures, a.printJSON(outcomes))
	}
	return errors.Join(failures...)
}

// importFile stores nothing if db is nil.
func importFile(db *tunedb.DB, path string, options format.Options) (outcome imported, err error) {
	var file *format.File
	if path == "-" {
		file, err = format.Read(os.Stdin, "standard input", options)
	} else {
		file, err = format.Open(path, options)
	}
	if err != nil {
		return imported{File: path}, withFlagHint(err)
	}
	defer file.Close()
	outcome = imported{File: path, Format: file.Format, Origin: file.Origin, Summary: file.Summary}
	if db != nil && file.Scenarios > 0 {
		warnings, err := rivalWarnings(db, file)
		if outcome.Warnings = append(outcome.Warnings, warnings...); err == nil {
			outcome.Added, err = db.Import(file.Origin, file.Results())
		}
		if err == nil {
			err = db.PutNotation(file.Origin, file.Notation)
		}
		if err != nil {
			return outcome, fmt.Errorf("storing %s: %w", path, err)
		}
	}
	return outcome, nil
}

func withFlagHint(err error) error {
	var flags []string
	if errors.Is(err, format.ErrNoDevice) {
		flags = append(flags, "--device")
	}
	if errors.Is(err, format.ErrNoKernel) {
		flags = append(flags, "--kernel")
	}
	if errors.Is(err, format.ErrNoColumns) {
		flags = append(flags, "--time-column", "--param-columns")
	}
	if len(flags) == 0 {
		return err
	}
	return fmt.Errorf("%w; give %s", err, strings.Join(flags, " and "))
}

func (a *app) warnOfImport(outcome *imported) {
	for _, warning := range outcome.Warnings {
		fmt.Fprintf(a.errOut, "warning: %s: %s\n", outcome.File, warning)
	}
	for _, skipped := range outcome.Skipped {
		fmt.Fprintf(a.errOut, "warning: %s: %v\n", outcome.File, skipped)
	}
}

func (i *imported) describe(dryRun bool) string {
	skipped := 0
	for _, s := range i.Skipped {
		skipped += s.Count
	}
	text := fmt.Sprintf("%s (%s): scenarios %d, timed %d, failed %d, untimed winners %d, skipped %d",
		i.File, i.Format, i.Scenarios, i.Timed, i.Failed, i.Winners, skipped)
	if !i.Added && !dryRun && i.Scenarios > 0 {
		text += "; already imported"
	}
	return text
}
