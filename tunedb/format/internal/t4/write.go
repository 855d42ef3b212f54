package t4

import (
	"cmp"
	"io"
	"maps"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tunedb/tunedb/tunedb/format/internal/extension"
	"github.com/tunedb/tunedb/tunedb/format/internal/space"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// KTT's reader throws if any of these members is missing. What was not kept is empty or zero.
type (
	writtenMetadata struct {
		metadata
		ComputeAPI string `json:"compute_api"`
		Platform   string `json:"platform"`
		Timestamp  string `json:"timestamp"`
	}
	writtenResult struct {
		result
		Timestamp string       `json:"timestamp"`
		Times     writtenTimes `json:"times"`
	}
	writtenTimes struct {
		Runtimes        []float64 `json:"runtimes"`
		CompilationTime float64   `json:"compilation_time"`
		Compilation     float64   `json:"compilation"` // its name in some versions of KTT
		Framework       float64   `json:"framework"`
		SearchAlgorithm float64   `json:"search_algorithm"`
		Validation      float64   `json:"validation"`
	}
)

// kttInvalidities are the only names of failures that KTT's reader knows, besides "runtime".
var kttInvalidities = map[tune.Failure]string{tune.Compile: "compile", tune.Wrong: "correctness"}

// Write writes a results file of schema 1.0.0.
func Write(w io.Writer, s *space.Space) error {
	file := struct {
		Version  string          `json:"schema_version"`
		Metadata writtenMetadata `json:"metadata"`
		Results  []writtenResult `json:"results"`
	}{Version: "1.0.0", Metadata: writtenMetadata{
		metadata:   metadata{TimeUnit: "milliseconds", Device: s.Device.Name, Autotuner: "tunedb", Extension: extension.Of(s.Scenario, s.Timer)},
		ComputeAPI: "OpenCL", Platform: s.Device.Vendor,
	}}
	for i, m := range s.Measurements {
		file.Results = append(file.Results, resultOf(m, i == 0))
	}
	return json.MarshalEncode(jsontext.NewEncoder(w, json.Deterministic(true), jsontext.WithIndent(" "), jsontext.AllowInvalidUTF8(true)), file)
}

func resultOf(m tune.Measurement, isBest bool) writtenResult {
	r := writtenResult{result: result{
		Configuration: maps.Collect(m.Config.All()), Invalidity: "correct", Correctness: 1,
		Objectives: []string{"time"}, Extension: resultExtension{Measurement: extension.OfMeasurement(m)},
	}}
	var runtimes []time.Duration
	switch {
	case m.Failure != "" || m.Time() == 0 && !isBest: // KTT would take a time of zero for the fastest
		r.Invalidity, r.Correctness = cmp.Or(kttInvalidities[m.Failure], "runtime"), 0
		runtimes, r.Extension.Leading = []time.Duration{0}, true
	case len(m.Samples) > 0 && m.Samples[0] == m.Time():
		runtimes = m.Samples
	default: // KTT ranks by the first of the runtimes
		runtimes, r.Extension.Leading = append([]time.Duration{m.Time()}, m.Samples...), true
	}
	if runtimes[0] > 0 {
		r.Measurements = []quantity{{Name: "time", Value: space.Milliseconds(m.Time()), Unit: "ms"}}
	}
	for _, elapsed := range runtimes {
		r.Times.Runtimes = append(r.Times.Runtimes, space.Milliseconds(elapsed))
	}
	return r
}
