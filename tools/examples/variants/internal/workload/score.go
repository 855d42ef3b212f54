package workload

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"time"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/trainer"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Score trains the workload in two databases under dir, fully and actively, and
// tries both on inputs that neither saw.
func (w *Workload[In, Out]) Score(ctx context.Context, dir string, training, testing int) (_ *Figures, err error) {
	var fs [2]*lookup.Func[In, Out]
	for i, name := range []string{"full", "active"} {
		tuner, openErr := lookup.Open(filepath.Join(dir, name), lookup.WithMode(lookup.Frozen))
		if openErr != nil {
			return nil, openErr
		}
		defer func() { err = errors.Join(err, tuner.Close()) }()
		if fs[i], err = lookup.NewFunc(tuner, w.FuncSpec); err != nil {
			return nil, err
		}
	}
	inputs := w.TrainingInputs(training)
	full, err := w.Train(ctx, fs[0], inputs)
	if err != nil {
		return nil, err
	}
	active, err := trainer.Active(ctx, fs[1], inputs, trainer.FuncOptions{Configs: full.Compared})
	if err != nil {
		return nil, err
	}
	figures, err := w.test(ctx, full, fs, testing)
	if err != nil {
		return nil, err
	}
	figures.ActiveShare = float64(active.Measured) / float64(full.Measured)
	return figures, nil
}

// A tally sums one way of choosing over the test inputs.
type tally struct{ lost, accurate, inputs float64 }

func (t *tally) add(table Table, config tune.Config, deciding time.Duration) {
	elapsed, accurate := table.cost(config)
	t.lost += math.Log(float64(elapsed+deciding) / float64(table.Best().Time))
	if t.inputs++; accurate {
		t.accurate++
	}
}

func (t *tally) score() Score {
	if t.inputs == 0 {
		return Score{}
	}
	return Score{Percent: 100 * math.Exp(-t.lost/t.inputs), Accurate: 100 * t.accurate / t.inputs}
}

func (w *Workload[In, Out]) test(ctx context.Context, report *trainer.TwoLevelReport[In], fs [2]*lookup.Func[In, Out], n int) (*Figures, error) {
	var choosers [2]*Chooser[In, Out]
	for i, f := range fs {
		var err error
		if choosers[i], err = NewChooser(f); err != nil {
			return nil, err
		}
	}
	figures := &Figures{Report: report.FuncReport, Wins: map[string]int{}}
	var trained [2]tally
	var oneLevel tally
	singles := make([]tally, len(report.Compared))
	var deciding, running []time.Duration
	tables, err := w.timeTestInputs(ctx, fs[0], report.Compared, n)
	if err != nil {
		return nil, fmt.Errorf("testing %s: %w", w.Name, err)
	}
	for at, in := range w.testInputs(n) {
		out, err := fs[0].Call(in)
		if err == nil {
			err = w.Check(in, out)
		}
		if err != nil {
			return nil, fmt.Errorf("testing %s: %w", w.Name, err)
		}
		table := tables[at]
		for i, chooser := range choosers {
			config, elapsed := chooser.Choose(in)
			if trained[i].add(table, config, elapsed); i == 0 {
				deciding, running = append(deciding, elapsed), append(running, table.Best().Time)
			}
		}
		for i, config := range report.Compared {
			singles[i].add(table, config, 0)
		}
		if report.OneLevel != nil {
			config, elapsed := timeChoice(func(int) tune.Config { return report.OneLevel(in) })
			oneLevel.add(table, config, elapsed)
		}
		winner, _ := table.Best().Config.Get("variant")
		figures.Wins[winner.String()]++
	}
	figures.Full, figures.Active, figures.OneLevel = trained[0].score(), trained[1].score(), oneLevel.score()
	figures.Deciding, figures.Running = tune.Median(deciding), tune.Median(running)
	for i := range singles {
		if s := singles[i].score(); s.Percent > figures.Single.Percent && (w.Accuracy == nil || s.Accurate >= 100*w.Accuracy.Share) {
			figures.Single, figures.SingleConfig = s, report.Compared[i]
		}
	}
	return figures, nil
}

// timeTestInputs times the configurations on each of n inputs. A shared machine
// favours one variant for a second and then another, so it goes over the inputs
// several times: the best is then the input's, and not the moment's.
func (w *Workload[In, Out]) timeTestInputs(ctx context.Context, f *lookup.Func[In, Out], configs []tune.Config, n int) ([]Table, error) {
	const passes, repeats = 5, 2
	racer, tables := &trainer.Racer[In, Out]{Func: f, Repeats: repeats}, make([]Table, n)
	for range passes {
		for at, in := range w.testInputs(n) {
			table, err := racer.Race(ctx, in, configs)
			if err != nil {
				return nil, err
			}
			for i, earlier := range tables[at] {
				table[i].Samples = append(table[i].Samples, earlier.Samples...)
			}
			tables[at] = table
		}
	}
	return tables, nil
}
