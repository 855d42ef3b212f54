package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/tools/internal/capture"
	"github.com/tunedb/tunedb/tools/internal/optimize"
)

// sourceFlags say what becomes of rewritten sources, in the commands that search rewrites.
type sourceFlags struct {
	printSource bool
	sourceDir   string
}

func (f *sourceFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.printSource, "print-source", false, "print the source of each winning rewrite")
	cmd.Flags().StringVar(&f.sourceDir, "source-dir", "", "write the source of each winning rewrite to NAME.cl in this `directory`")
}

// save writes the sources that were asked for, and drops those that are not to be printed.
func (f *sourceFlags) save(results []*optimize.Result) error {
	for _, r := range results {
		if f.sourceDir != "" && r.Source != "" {
			if err := os.MkdirAll(f.sourceDir, 0o755); err != nil {
				return err
			}
			// The author's own NAME.cl may lie there, so no file is replaced.
			if err := os.WriteFile(capture.FreePath(filepath.Join(f.sourceDir, r.Kernel), ".cl"), []byte(r.Source), 0o644); err != nil {
				return err
			}
		}
		if !f.printSource {
			r.Source = ""
		}
	}
	return nil
}

// printOptimized prints the sources that results still hold, and ends with their table.
func (a *app) printOptimized(results []*optimize.Result) error {
	for _, r := range results {
		if r.Source != "" {
			fmt.Fprintln(a.out, r.Source)
		}
	}
	return optimize.WriteTable(a.out, results)
}
