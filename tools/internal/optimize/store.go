package optimize

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/internal/clc/rewrite"
	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tools/internal/capture"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A store keeps one search's results in the database.
type store struct {
	tuner           *lookup.Tuner
	device          tune.Device
	launch          *capture.Launch
	checked, trials tune.Dataset
	noted           []tune.Measurement // the trials of this run
	unsaved         []tune.Result
	err             error // of a read
}

func newStore(tuner *lookup.Tuner, device tune.Device, l *capture.Launch) store {
	s := store{tuner: tuner, device: device, launch: l}
	s.checked, s.trials = rewrite.Datasets(l.Largest, keyOf(l))
	return s
}

// keyOf names a kind of launch by all that stayed the same, but for the contents of its memory.
func keyOf(l *capture.Launch) string {
	parts := []string{fmt.Sprint(l.Smallest, l.Own, l.AnyOffset)}
	if !l.AnyOffset {
		parts = append(parts, l.Offset.String())
	}
	for _, name := range slices.Sorted(maps.Keys(l.Args)) {
		if text, _, _ := strings.Cut(l.Args[name], "@"); !slices.Contains(l.Varying, name) {
			parts = append(parts, name+"="+text)
		}
	}
	const digits = 8
	return rewrite.DigestOf(strings.Join(parts, " "), "")[:digits]
}

func (s *store) read(dataset tune.Dataset) []tune.Measurement {
	measurements, err := s.tuner.DB().Get(tunedb.Pair{Device: s.device, Kernel: s.launch.Kernel}, dataset)
	s.err = cmp.Or(s.err, err)
	return measurements
}

// trialsOf returns one measurement for each stored plan that has the original's conditions.
func (s *store) trialsOf(original rewrite.Plan) (trials []tune.Measurement) {
	for _, standing := range tune.Rank(s.read(s.trials)) {
		if p, err := rewrite.PlanOf(standing.Config); err == nil && p.Conditions == original.Conditions && p.Macros == original.Macros {
			m := tune.Measurement{Config: standing.Config, Timer: standing.Timer, Failure: standing.Failure}
			for range min(standing.Timings, tune.MaxSamples) {
				m.Samples = append(m.Samples, standing.Time)
			}
			trials = append(trials, m)
		}
	}
	return trials
}

func (s *store) note(dataset tune.Dataset, m tune.Measurement) {
	if dataset == s.trials {
		s.noted = append(s.noted, m)
	}
	if last := len(s.unsaved) - 1; last < 0 || s.unsaved[last].Dataset != dataset {
		s.unsaved = append(s.unsaved, tune.Result{Scenario: tune.Scenario{Device: s.device, Kernel: s.launch.Kernel, Dataset: dataset}})
	}
	last := &s.unsaved[len(s.unsaved)-1]
	last.Measurements = append(last.Measurements, m)
}

// withdraw marks all checked plans as wrong, since the original turned out to have no one right output.
func (s *store) withdraw() {
	for _, standing := range tune.Rank(s.read(s.checked)) {
		s.note(s.checked, tune.Measurement{Config: standing.Config, Failure: tune.Wrong})
	}
}

// noteSizes stores the original kernel's timings where hosts look for work-group sizes.
func (s *store) noteSizes(loaded measure.Loaded, sizes []tune.Measurement) {
	if len(sizes) == 0 {
		return
	}
	k := s.launch.Kernel
	k.MaxWorkGroupSize, k.RequiredSize, k.LocalMemBytes = loaded.Limits.MaxWorkGroupSize, loaded.Limits.RequiredSize, loaded.Limits.LocalMemBytes
	site, err := s.tuner.Prepare(s.device, k, lookup.InMode(lookup.Frozen))
	if s.err = cmp.Or(s.err, err); err != nil {
		return
	}
	launch := tune.Launch{Dataset: tune.Grid(s.launch.Grid.Slice()...)}
	for _, argument := range site.Arguments() {
		number := math.NaN()
		if value, known := loaded.Scalars[argument.Name]; known {
			number = argument.Number(value)
		}
		launch.Args = append(launch.Args, number)
	}
	scenario := tune.Scenario{Device: s.device, Kernel: k, Dataset: site.BestFor(launch).Dataset()}
	s.unsaved = append(s.unsaved, tune.Result{Scenario: scenario, Measurements: sizes})
}

func (s *store) save() error {
	unsaved := s.unsaved
	if s.unsaved = nil; len(unsaved) == 0 {
		return s.err
	}
	return errors.Join(s.err, s.tuner.DB().Append(unsaved))
}
