// Package wisdom reads and writes Kernel Launcher's wisdom files.
package wisdom

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/tunedb/tunedb/tunedb/format/internal/extension"
	"github.com/tunedb/tunedb/tunedb/format/internal/input"
	"github.com/tunedb/tunedb/tunedb/format/internal/intake"
	"github.com/tunedb/tunedb/tunedb/format/internal/jsonstream"
	"github.com/tunedb/tunedb/tunedb/tune"
)

type header struct {
	Version    any      `json:"version"`
	Objective  string   `json:"objective"`
	Parameters []string `json:"tunable_parameters"`
	Key        string   `json:"key"`
}

type entry struct {
	Config      []tune.Value `json:"config"`
	ProblemSize any          `json:"problem_size"`
	Time        any          `json:"time"`
	// The rest of an environment names hosts and addresses, and is never read.
	Environment struct {
		DeviceName string `json:"device_name"`
	} `json:"environment"`
	Scenario    *extension.Scenario   `json:"tunedb,omitzero"`
	Measurement extension.Measurement `json:"tunedb_measurement,omitzero"`
}

// IsComment reports whether text starts with a line that Kernel Launcher skips.
func IsComment(text []byte) bool {
	return bytes.HasPrefix(text, []byte("#")) || bytes.HasPrefix(text, []byte("//"))
}

// Read delivers a file's entries to sink.
func Read(file input.File, sink *intake.Sink) error {
	var head header
	return file.Lines(func(line []byte, n int) error {
		if IsComment(line) {
			return nil
		}
		return head.line(line, sink, n)
	})
}

// line reads an entry, or a header: joined files have several.
func (h *header) line(line []byte, sink *intake.Sink, n int) error {
	var either struct {
		header
		entry
	}
	if err := jsonstream.Unmarshal(line, &either); err != nil {
		return err
	}
	if either.Parameters != nil {
		if *h = either.header; h.Objective != "" && h.Objective != "time" {
			sink.WarnOfObjective(h.Objective)
		}
		return nil
	}
	if h.Parameters == nil {
		return errors.New("a wisdom file starts with a line that has tunable_parameters")
	}
	r := either.entry
	dataset, err := intake.ProblemSize(r.ProblemSize)
	if err != nil {
		return err
	}
	scenario, timer := r.Scenario.Refine(tune.Scenario{
		Device: tune.Device{Name: r.Environment.DeviceName}, Kernel: tune.Kernel{Name: h.Key}, Dataset: dataset,
	})
	if err := sink.Scenario(scenario); err != nil {
		return err
	}
	m := tune.Measurement{Timer: timer}
	if m.Config, err = intake.Config(h.Parameters, r.Config); err != nil {
		return err
	}
	r.Measurement.Refine(&m)
	reported, isNumber := intake.Number(r.Time)
	_, isText := r.Time.(string)
	switch here := func() int { return n }; {
	case isText && !isNumber:
		m.Failure = tune.Failed
	case m.Winner && reported == 0:
	case isNumber:
		return sink.AddTimed(m, reported, time.Millisecond, here)
	default:
		sink.Skip(fmt.Sprintf("there is no time (the objective is %.40q)", h.Objective), here)
		return nil
	}
	return sink.Add(m)
}
