// Package t4 reads and writes the T4 results format, which Kernel Tuner and KTT share.
package t4

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tunedb/tunedb/tunedb/format/internal/extension"
	"github.com/tunedb/tunedb/tunedb/format/internal/input"
	"github.com/tunedb/tunedb/tunedb/format/internal/intake"
	"github.com/tunedb/tunedb/tunedb/format/internal/jsonstream"
	"github.com/tunedb/tunedb/tunedb/tune"
)

type metadata struct {
	TimeUnit  string              `json:"timeunit"`
	Device    string              `json:"device,omitempty"` // written by KTT
	Autotuner string              `json:"autotuner,omitempty"`
	Extension *extension.Scenario `json:"tunedb,omitzero"`
}

type result struct {
	Configuration map[string]tune.Value `json:"configuration"`
	Times         struct {
		Runtimes []sample `json:"runtimes"`
	} `json:"times"`
	Invalidity   string          `json:"invalidity"`
	Correctness  any             `json:"correctness"`
	Measurements []quantity      `json:"measurements"`
	Objectives   []string        `json:"objectives"`
	Extension    resultExtension `json:"tunedb,omitzero"`
	Compilation  struct {        // written by KTT
		LocalSize map[string]float64 `json:"local_size"`
	} `json:"compilation_data,omitzero"`
}

// A sample is NaN where the file has no number.
type sample float64

func (s *sample) UnmarshalJSON(text []byte) error {
	x, err := strconv.ParseFloat(strings.Trim(string(text), `"`), 64)
	if *s = sample(x); err != nil {
		*s = sample(math.NaN())
	}
	return nil
}

type resultExtension struct {
	extension.Measurement
	// Leading says that the first of the runtimes is the result's time, and no sample.
	Leading bool `json:"leading_time,omitzero"`
}

type quantity struct {
	Name  string `json:"name"`
	Value any    `json:"value"`
	Unit  string `json:"unit"`
}

// invalidities are the schema's names for failures.
var invalidities = map[string]tune.Failure{
	"compile": tune.Compile, "runtime": tune.Refused, "correctness": tune.Wrong,
	"constraints": tune.Invalid, "timeout": tune.Timeout,
}

// Read delivers a file's results to sink.
func Read(file input.File, sink *intake.Sink) error {
	var meta metadata
	return jsonstream.Read(file, map[string]any{"metadata": &meta}, []string{"metadata"}, "results", func(d *jsonstream.Decoder) error {
		stated := tune.Scenario{Device: tune.Device{Name: meta.Device}}
		if e := meta.Extension; e != nil { // T4 has no field for these
			stated.Kernel.Name, stated.Dataset = e.Kernel.Name, tune.Grid(e.Extents...)
		}
		scenario, timer := meta.Extension.Refine(stated)
		if err := sink.Scenario(scenario); err != nil {
			return err
		}
		objective := "time"
		return d.Elements(func() error {
			var r result
			if err := d.Decode(&r); err != nil {
				return err
			}
			if len(r.Objectives) > 0 && r.Objectives[0] != objective {
				objective = r.Objectives[0]
				if err := sink.Scenario(r.scenarioIn(scenario, sink)); err != nil {
					return err
				}
			}
			return r.deliver(tune.Measurement{Timer: timer}, &meta, sink, d.Line)
		})
	})
}

// kernelTime matches the objectives that are the plain time of the kernel, in Kernel Tuner's and KTT's words.
var kernelTime = regexp.MustCompile(`(?i)^((kernel|run|execution|computation)[ _]?)?(time|duration)$|^TotalDuration$`)

// scenarioIn returns the file's scenario, kept apart if the result's objective is another time than the kernel's.
func (r *result) scenarioIn(s tune.Scenario, sink *intake.Sink) tune.Scenario {
	objective := r.Objectives[0]
	switch elapsed, found := r.time(); {
	case kernelTime.MatchString(objective):
	case found && elapsed.Name == objective || !found && intake.IsTime(objective):
		s.Dataset = sink.ForObjective(s.Dataset, objective)
	default:
		sink.WarnOfObjective(objective)
	}
	return s
}

func (r *result) deliver(m tune.Measurement, meta *metadata, sink *intake.Sink, line func() int) error {
	var params []tune.Param
	for name, value := range r.Configuration {
		if meta.Autotuner == "KTT" { // which writes numbers as strings
			value = tune.ParseValue(value.String())
		}
		params = append(params, tune.Param{Name: name, Value: value})
	}
	m.Config = tune.NewConfig(params...)
	if name := strings.ToLower(strings.TrimSpace(r.Invalidity)); name != "correct" && name != "" {
		m.Failure = cmp.Or(invalidities[name], tune.Failed)
	}
	if r.Extension.Winner { // an export marks one without a time as invalid
		m.Failure = ""
	}
	r.Extension.Refine(&m)
	if size := r.Compilation.LocalSize; size != nil {
		m.Group = tune.Size{int(size["x"]), int(size["y"]), int(size["z"])}
	}
	elapsed, found := r.time()
	reported, isNumber := intake.Number(elapsed.Value)
	if _, isText := elapsed.Value.(string); isText && !isNumber {
		m.Failure = cmp.Or(m.Failure, tune.Failed)
	}
	if m.Failure != "" || m.Winner && !found {
		return sink.Add(m)
	}
	if !found {
		sink.Skip(fmt.Sprintf("there is no time (the objectives are %.40q)", r.Objectives[:min(len(r.Objectives), 3)]), line)
		return nil
	}
	unitName := cmp.Or(elapsed.Unit, meta.TimeUnit, "ms")
	unit, known := intake.Unit(unitName)
	if !known {
		return fmt.Errorf("%.40q is not a unit of time", unitName)
	}
	m.Samples = intake.Durations(r.samples(), sampleUnit(meta, unit))
	return sink.AddTimed(m, reported, unit, line)
}

// time returns the measurement that the first objective names, unless that is
// plainly no time, and else the one named "time". The schema allows a result with
// no measurements, whose time is the mean of its samples.
func (r *result) time() (quantity, bool) {
	if samples := r.samples(); len(r.Measurements) == 0 && len(samples) > 0 {
		mean := 0.0
		for _, sample := range samples {
			mean += sample / float64(len(samples))
		}
		return quantity{Value: mean}, true
	}
	for _, name := range append(slices.Clip(r.Objectives[:min(len(r.Objectives), 1)]), "time") {
		for _, q := range r.Measurements {
			if q.Name != name {
				continue
			}
			if _, hasUnit := intake.Unit(q.Unit); hasUnit || intake.IsTime(name) {
				return q, true
			}
		}
	}
	return quantity{}, false
}

func (r *result) samples() []float64 {
	samples := make([]float64, 0, len(r.Times.Runtimes))
	for i, runtime := range r.Times.Runtimes {
		if x := float64(runtime); !math.IsNaN(x) && (i > 0 || !r.Extension.Leading) {
			samples = append(samples, x)
		}
	}
	return samples
}

// sampleUnit is the file's unit, and where it has none, the objective's.
func sampleUnit(meta *metadata, objective time.Duration) time.Duration {
	if unit, known := intake.Unit(meta.TimeUnit); known {
		return unit
	}
	return objective
}
