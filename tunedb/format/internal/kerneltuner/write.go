package kerneltuner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tunedb/tunedb/tunedb/format/internal/extension"
	"github.com/tunedb/tunedb/tunedb/format/internal/space"
	"github.com/tunedb/tunedb/tunedb/tune"
)

type header struct {
	Device      string              `json:"device_name"`
	Kernel      string              `json:"kernel_name"`
	ProblemSize []int               `json:"problem_size,omitempty"` // an empty list would match no size, and none matches any
	Extension   *extension.Scenario `json:"tunedb"`
	Names       []string            `json:"tune_params_keys"`
	Choices     map[string][]any    `json:"tune_params"`
	Objective   string              `json:"objective"`
}

// Write writes a cache. It is laid out as Kernel Tuner's own, with "cache" last
// and the closing braces on two lines, because that tool reopens it as text.
func Write(w io.Writer, s *space.Space) error {
	n := notationOf(s)
	h := header{
		Device: s.Device.Name, Kernel: s.Kernel.Name, ProblemSize: s.ProblemSize(), Extension: extension.Of(s.Scenario, s.Timer),
		Names: n.Names, Choices: map[string][]any{}, Objective: "time",
	}
	listed := map[tune.Param]bool{}
	for _, m := range space.Sorted(s.Measurements) {
		for name, value := range m.Config.All() {
			if p := (tune.Param{Name: name, Value: value}); !listed[p] {
				_, typed := n.spell(name, value)
				listed[p], h.Choices[name] = true, append(h.Choices[name], typed)
			}
		}
	}
	text, err := json.Marshal(h)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(w, "%s,\n\"cache\": {", text[:len(text)-1]); err != nil {
		return err
	}
	separator := ""
	for _, m := range s.Measurements {
		member, err := memberOf(m, &n)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "%s\n%s", separator, member); err != nil {
			return err
		}
		separator = ","
	}
	_, err = io.WriteString(w, "}\n}\n")
	return err
}

// milliseconds writes a time so that Python reads a float, since Kernel Tuner passes over a time of any other type.
func milliseconds(elapsed time.Duration) json.Number {
	text := strconv.FormatFloat(space.Milliseconds(elapsed), 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return json.Number(text)
}

// memberOf returns a measurement's key and entry.
func memberOf(m tune.Measurement, n *notation) ([]byte, error) {
	entry := map[string]any{"time": nil}
	// A simulated run adds these up, and fails without them. They were not kept.
	for _, name := range []string{"compile_time", "verification_time", "benchmark_time", "strategy_time", "framework_time"} {
		entry[name] = milliseconds(0)
	}
	if extra := extension.OfMeasurement(m); extra != (extension.Measurement{}) {
		entry["tunedb"] = extra
	}
	if m.Failure != "" {
		class := cmp.Or(failureNames[m.Failure], failureNames[tune.Refused])
		entry["time"], entry["__error__"] = class, class // before and since version 1.4
	} else if m.Time() > 0 {
		times := []json.Number{}
		for _, sample := range m.Samples {
			times = append(times, milliseconds(sample))
		}
		entry["time"], entry["times"] = milliseconds(m.Time()), times
	}
	key := make([]string, len(n.Names))
	for i, name := range n.Names {
		if slices.Contains([]string{"time", "times", "tunedb", "__error__"}, name) {
			return nil, fmt.Errorf("a cache cannot hold a parameter named %q", name)
		}
		value, _ := m.Config.Get(name)
		key[i], entry[name] = n.spell(name, value)
	}
	text, err := json.Marshal(map[string]any{strings.Join(key, ","): entry})
	if err != nil {
		return nil, err
	}
	return text[1 : len(text)-1], nil
}
