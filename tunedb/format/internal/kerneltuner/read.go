// Package kerneltuner reads and writes Kernel Tuner's cache files.
package kerneltuner

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tunedb/tunedb/tunedb/format/internal/extension"
	"github.com/tunedb/tunedb/tunedb/format/internal/input"
	"github.com/tunedb/tunedb/tunedb/format/internal/intake"
	"github.com/tunedb/tunedb/tunedb/format/internal/jsonstream"
	"github.com/tunedb/tunedb/tunedb/tune"
)

type reader struct {
	file input.File
	sink *intake.Sink

	device, kernel string
	problemSize    any
	names          []string
	choices        map[string][]tune.Value
	objective      any // a name, or a list of them
	extension      *extension.Scenario

	goal     string // the first objective
	ranked   string // the member that holds the time to rank by
	notation notation
	timer    tune.Timer
	index    map[string]int // of each name
	values   []tune.Value   // the current entry's
	samples  []float64      // the current entry's
}

// Read delivers a cache's entries to sink.
func Read(file input.File, sink *intake.Sink) error {
	r := reader{file: file, sink: sink}
	header := map[string]any{
		"device_name": &r.device, "kernel_name": &r.kernel, "problem_size": &r.problemSize,
		"tune_params_keys": &r.names, "tune_params": &r.choices, "objective": &r.objective, "tunedb": &r.extension,
	}
	needed := []string{"device_name", "kernel_name", "problem_size", "tune_params_keys"}
	err := jsonstream.Read(file, header, needed, "cache", r.cache)
	sink.Notation = r.notation.encode()
	if errors.Is(err, jsonstream.ErrCutShort) && r.index != nil {
		sink.Warn("the cache is cut short, as an interrupted run leaves it; its whole entries are kept")
		return nil
	}
	return err
}

func (r *reader) cache(d *jsonstream.Decoder) error {
	if len(r.names) == 0 {
		return errors.New("the cache has no tune_params_keys")
	}
	dataset, err := intake.ProblemSize(r.problemSize)
	if err != nil {
		return err
	}
	scenario, timer := r.extension.Refine(tune.Scenario{
		Device: tune.Device{Name: r.device}, Kernel: tune.Kernel{Name: r.kernel}, Dataset: dataset,
	})
	if list, isList := r.objective.([]any); isList && len(list) > 0 {
		r.objective = list[0]
	}
	r.goal, _ = r.objective.(string)
	if r.goal, r.ranked = cmp.Or(r.goal, "time"), "time"; r.goal != "time" {
		switch hasGoal, hasTime := r.firstSuccess(); {
		case !intake.IsTime(r.goal) || !hasGoal:
			r.sink.WarnOfObjective(r.goal)
		case hasTime:
			r.ranked, scenario.Dataset = r.goal, r.sink.ForObjective(scenario.Dataset, r.goal)
		default:
			r.ranked = r.goal
		}
	}
	if err := r.sink.Scenario(scenario); err != nil {
		return err
	}
	r.notation = notation{Names: r.names, Spellings: map[string]string{}, seen: map[tune.Param]bool{}}
	r.timer, r.index, r.values = timer, map[string]int{}, make([]tune.Value, len(r.names))
	for i, name := range r.names {
		r.index[name] = i
	}
	return d.Members(func(key string) error { return r.entry(d, key) })
}

// firstSuccess reports which of the objective and the time are in the first entry that has either as a number.
func (r *reader) firstSuccess() (hasGoal, hasTime bool) {
	found := errors.New("an entry was found")
	// Any other error is left to the pass that reads the entries.
	_ = jsonstream.Read(r.file, nil, nil, "cache", func(d *jsonstream.Decoder) error {
		return d.Members(func(string) error {
			succeeded := false
			hasGoal, hasTime = false, false
			err := d.Members(func(name string) error {
				if name != r.goal && name != "time" {
					return d.SkipValue()
				}
				var x float64
				err := number(d, &x)
				hasGoal, hasTime, succeeded = hasGoal || name == r.goal, hasTime || name == "time", succeeded || x > 0 && x < intake.FailureMark
				return err
			})
			if err == nil && succeeded {
				return found
			}
			return err
		})
	})
	return hasGoal, hasTime
}

func (r *reader) entry(d *jsonstream.Decoder, key string) error {
	m := tune.Measurement{Timer: r.timer}
	var extra extension.Measurement
	var reported *float64
	clear(r.values)
	r.samples = r.samples[:0]
	err := d.Members(func(name string) error {
		if i, isParam := r.index[name]; isParam {
			raw, err := d.ReadValue()
			if err != nil {
				return err
			}
			return r.values[i].UnmarshalJSON(raw)
		}
		switch kind := d.PeekKind(); {
		case kind == '"' && (name == "time" || name == r.goal || name == "__error__"):
			token, err := d.ReadToken()
			if x, isNumber := intake.Number(token.String()); !isNumber {
				m.Failure = failureOf(token.String())
			} else if name == r.ranked {
				reported = &x
			}
			return err
		case name == "__error__" && kind != 'n' && kind != 'f':
			m.Failure = tune.Failed
		case name == r.ranked:
			reported = new(float64)
			return number(d, reported)
		case name == "times" && r.ranked == "time" && kind == '[':
			return d.Elements(func() error {
				r.samples = append(r.samples, 0)
				return number(d, &r.samples[len(r.samples)-1])
			})
		case name == "tunedb":
			return d.Decode(&extra)
		}
		return d.SkipValue()
	})
	if err != nil {
		return err
	}
	if err := r.completeFromKey(key); err != nil {
		return err
	}
	if m.Config, err = intake.Config(r.names, r.values); err != nil {
		return err
	}
	r.notation.note(key, r.values)
	extra.Refine(&m)
	switch {
	case reported != nil && (*reported != 0 || !m.Winner):
		m.Samples = intake.Durations(r.samples, time.Millisecond)
		return r.sink.AddTimed(m, *reported, time.Millisecond, d.Line)
	case m.Failure != "" || m.Winner:
		return r.sink.Add(m)
	}
	r.sink.Skip(fmt.Sprintf("there is no time (the objective is %.40q)", r.goal), d.Line)
	return nil
}

// number reads the next value, and leaves x as it is unless that is a number.
// Runs of several kernels have lists in place of samples.
func number(d *jsonstream.Decoder, x *float64) error {
	raw, err := d.ReadValue()
	if err == nil && raw.Kind() == '0' {
		*x, _ = strconv.ParseFloat(string(raw), 64) // out of range gives an infinity, which is dealt with
	}
	return err
}

// completeFromKey supplies the values that an entry does not repeat.
func (r *reader) completeFromKey(key string) error {
	var parts []string
	for i, name := range r.names {
		if r.values[i] != (tune.Value{}) {
			continue
		}
		if parts == nil {
			parts = splitKey(key)
		}
		if len(parts) != len(r.names) {
			return fmt.Errorf("entry %.80q has no value for %.40q", key, name)
		}
		r.values[i] = valueOf(strings.TrimSpace(parts[i]), r.choices[name])
	}
	return nil
}

func failureOf(text string) tune.Failure {
	for failure, name := range failureNames {
		if strings.Contains(text, name) {
			return failure
		}
	}
	return tune.Failed
}

// failureNames are Kernel Tuner's classes of error. It has none for the rest.
var failureNames = map[tune.Failure]string{
	tune.Invalid: "InvalidConfig",
	tune.Compile: "CompilationFailedConfig",
	tune.Refused: "RuntimeFailedConfig",
}
