package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tools/examples/variants/internal/spmv"
	"github.com/tunedb/tunedb/tools/examples/variants/internal/workload"
	"github.com/tunedb/tunedb/trainer"
)

// multiplyFiles shows for each matrix the choice, the features that decided it,
// and the time of every variant, each checked against the reference.
func multiplyFiles(ctx context.Context, s settings, paths []string, out io.Writer) (err error) {
	matrices := make([]*spmv.Matrix, len(paths))
	for i, path := range paths {
		if matrices[i], err = spmv.ReadFile(path); err != nil {
			return err
		}
	}
	device, err := workload.OpenDevice(s.device, spmv.Source)
	if err != nil {
		return err
	}
	defer device.Close()
	tuner, err := lookup.Open(s.db, lookup.WithMode(lookup.Frozen))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, tuner.Close()) }()
	w := spmv.New(device)
	f, err := lookup.NewFunc(tuner, w.FuncSpec)
	if err != nil {
		return err
	}
	report, err := w.Train(ctx, f, w.TrainingInputs(s.training))
	if err != nil {
		return err
	}
	fmt.Fprintln(out, report)
	racer := trainer.Racer[*spmv.Matrix, []float32]{Func: f, Repeats: 7}
	for i, m := range matrices {
		var table workload.Table
		if _, err = w.Verify(m); err == nil {
			table, err = racer.Race(ctx, m, report.Compared)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", paths[i], err)
		}
		x := f.Explain(m)
		fmt.Fprintf(out, "\n%s: %d by %d with %d entries\n", paths[i], m.Rows, m.Cols, m.Entries())
		for _, row := range table {
			outcome := fmt.Sprint(row.Time().Round(time.Microsecond))
			if row.Failure != "" {
				outcome = string(row.Failure)
			}
			if row.Config == x.Answer.Config() {
				outcome += fmt.Sprintf("  chosen: %.0f%% of the best", 100*float64(table.Best().Time)/float64(row.Time()))
			}
			fmt.Fprintf(out, "  %-42v %s\n", row.Config, outcome)
		}
		for _, reason := range x.Reasons {
			fmt.Fprintln(out, " ", reason)
		}
	}
	return nil
}
