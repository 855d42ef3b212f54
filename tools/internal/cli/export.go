package cli

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/tunedb/format"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func (a *app) exportCommand() *cobra.Command {
	var (
		only      resultFilter
		kind, dir string
		origins   bool
	)
	command := &cobra.Command{
		Use:   "export",
		Short: "Write measurements as CSV, as another tuner's files or as a C header",
		Long: `Write measurements to standard output, in an order that does not depend on how
they arrived. What is exported imports back with the same winners.

A kerneltuner or t4 file holds one scenario, and a wisdom file one kernel: narrow
the export with flags, or have --dir take as many files as are needed.

Kernel Tuner wants its parameters in the order of your script. An imported cache
keeps its order; otherwise --params gives it.`,
		Example: "  tunedb export > all.csv\n  tunedb export --format c > winners.h\n  tunedb export --format wisdom --dir wisdom",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) (err error) {
			db, err := a.openDB(true)
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, db.Close()) }()
			writer := format.Writer{Order: slices.Clone(only.params), Notation: func(origin string) []byte {
				notation, _ := db.Notation(origin) // reading the results meets the same error
				return notation
			}}
			results, err := only.results(db)
			if err != nil {
				return err
			}
			err = a.export(writer, results, format.Format(kind), dir, origins)
			if damage := db.Incomplete(); damage != nil {
				return errors.Join(err, fmt.Errorf("the export holds only what could be read: %w", damage))
			}
			return err
		},
	}
	only.addFlags(command)
	set := command.Flags()
	set.StringVar(&kind, "format", string(format.CSV), fmt.Sprintf("the `format`, one of %v", format.Writable()))
	set.StringVar(&dir, "dir", "", "write another tuner's files into this `directory`, and print their paths")
	set.BoolVar(&origins, "origins", false, "give each origin of a measurement its own CSV row")
	command.MarkFlagsMutuallyExclusive("dir", "origins")
	completeFormats(command, format.Writable())
	return command
}

func (a *app) export(writer format.Writer, results iter.Seq2[tune.Result, error], kind format.Format, dir string, origins bool) error {
	switch {
	case origins && !strings.EqualFold(string(kind), string(format.CSV)):
		return errors.New("--origins is for --format csv")
	case origins:
		return format.WriteOrigins(a.out, results)
	case dir != "":
		paths, err := writer.WriteDir(dir, kind, results)
		for _, path := range paths {
			fmt.Fprintln(a.out, path)
		}
		return err
	}
	err := writer.Write(a.out, kind, results)
	if errors.Is(err, format.ErrSeveralFiles) {
		return fmt.Errorf("%w; give --dir, or choose with --device, --kernel, --dataset and --params", err)
	}
	return err
}
