// Package triton reads the KERNEL.autotune.json files that Triton's autotuner
// keeps in its cache. It spells keys and configurations as the Python package's
// tunedb.triton does, so that each finds what the other stored.
package triton

import (
	"errors"
	"maps"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tunedb/tunedb/tunedb/format/internal/input"
	"github.com/tunedb/tunedb/tunedb/format/internal/intake"
	"github.com/tunedb/tunedb/tunedb/format/internal/jsonstream"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Read delivers a file's timings to sink. The file's name names the kernel.
func Read(file input.File, sink *intake.Sink) error {
	var key []jsontext.Value
	return jsonstream.Read(file, map[string]any{"key": &key}, []string{"key"}, "configs_timings", func(d *jsonstream.Decoder) error {
		scenario := tune.Scenario{Dataset: datasetOf(key)}
		if name, _, named := strings.Cut(filepath.Base(file.Name), ".autotune"); named {
			scenario.Kernel.Name = name
		}
		if err := sink.Scenario(scenario); err != nil {
			return err
		}
		return d.Elements(func() error {
			var pair []jsontext.Value
			if err := d.Decode(&pair); err != nil {
				return err
			}
			if len(pair) != 2 {
				return errors.New("an entry of configs_timings is not a configuration and its times")
			}
			config, err := configOf(pair[0])
			if err != nil {
				return err
			}
			m := tune.Measurement{Config: config}
			median, timed := medianOf(pair[1])
			if !timed {
				m.Failure = tune.Compile
			}
			return sink.AddTimed(m, median, time.Millisecond, d.Line)
		})
	})
}

// datasetOf makes the first three positive integers the extents, and what is no type the tag.
func datasetOf(key []jsontext.Value) tune.Dataset {
	var extents []int
	var types, others []string
	for _, value := range key {
		text := textOf(value)
		if n, err := strconv.Atoi(string(value)); err == nil && n > 0 && len(extents) < len(tune.Size{}) {
			extents = append(extents, n)
		} else if name, isType := strings.CutPrefix(text, "torch."); isType {
			types = append(types, name)
		} else {
			others = append(others, text)
		}
	}
	return tune.Grid(extents...).WithTag(strings.Join(others, ",")).WithTypes(types...)
}

// textOf returns a string as it is, and any other value as compact JSON.
func textOf(value jsontext.Value) (text string) {
	if value.Kind() == '"' && json.Unmarshal(value, &text) == nil {
		return text
	}
	compact := value.Clone()
	_ = compact.Compact() // the decoder has checked it
	return string(compact)
}

// configOf joins a configuration's kwargs with its other fields, such as num_warps.
func configOf(object jsontext.Value) (tune.Config, error) {
	var fields struct {
		Kwargs map[string]jsontext.Value `json:"kwargs"`
		Others map[string]jsontext.Value `json:",inline"`
	}
	if err := jsonstream.Unmarshal(object, &fields); err != nil {
		return tune.Config{}, err
	}
	all := map[string]jsontext.Value{}
	maps.Copy(all, fields.Kwargs)
	maps.Copy(all, fields.Others)
	var params []tune.Param
	for name, value := range all {
		switch value.Kind() {
		case 'n':
		case '0', 't', 'f':
			params = append(params, tune.Param{Name: name, Value: tune.ParseValue(string(value))})
		default:
			params = append(params, tune.Param{Name: name, Value: tune.Text(textOf(value))})
		}
	}
	return tune.NewConfig(params...), nil
}

// medianOf reads the median and two percentiles, or the one number of a program's
// own benchmark. Triton gives infinite times to what does not compile or fit,
// and those reach here as null.
func medianOf(times jsontext.Value) (median float64, timed bool) {
	var list []jsontext.Value
	if json.Unmarshal(times, &list) == nil && len(list) > 0 {
		times = list[0]
	}
	median, _ = strconv.ParseFloat(string(times), 64) // the sink names one that is no number
	return median, times.Kind() != 'n'
}
