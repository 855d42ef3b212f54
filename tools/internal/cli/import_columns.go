package cli

import (
	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/tunedb/format"
)

// columnFlags name the columns of a flat table.
type columnFlags format.Columns

func (f *columnFlags) register(command *cobra.Command) {
	set := command.Flags()
	set.StringVar(&f.Time, "time-column", "", "read a flat table, with the time under this `heading`")
	set.StringVar(&f.Unit, "time-unit", "", "that time's `unit`: ns, us, ms or s (default the last word of its heading)")
	set.StringSliceVar(&f.Params, "param-columns", nil, "a flat table's parameters, as `headings`; NAME=HEADING renames one")
	set.StringSliceVar(&f.Dataset, "dataset-columns", nil, "the `headings` of a flat table's problem size")
	set.StringVar(&f.Device, "device-column", "", "the `heading` of a flat table's device (default \"device\")")
	set.StringVar(&f.Kernel, "kernel-column", "", "the `heading` of a flat table's kernel (default \"kernel\" or \"kernel name\")")
	set.StringVar(&f.Status, "status-column", "", "the `heading` of a flat table's ok or failure (default \"status\")")
}

// columns returns nil unless some flag was given.
func (f *columnFlags) columns() *format.Columns {
	if f.Time+f.Unit+f.Device+f.Kernel+f.Status == "" && len(f.Params)+len(f.Dataset) == 0 {
		return nil
	}
	return (*format.Columns)(f)
}
