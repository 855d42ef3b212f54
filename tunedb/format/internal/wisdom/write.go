package wisdom

import (
	"encoding/json"
	"io"

	"github.com/tunedb/tunedb/tunedb/format/internal/extension"
	"github.com/tunedb/tunedb/tunedb/format/internal/space"
)

// WriteHeader writes the first line of a file for a space's kernel and parameters.
func WriteHeader(w io.Writer, s *space.Space) error {
	return json.NewEncoder(w).Encode(header{Version: "1.0", Objective: "time", Parameters: s.Names, Key: s.Kernel.Name})
}

// Write writes a space's entries. Kernel Launcher takes the lowest time and
// knows no failures, so those are left out, and a winner without a time is
// written, with time 0, only where nothing was timed.
func Write(w io.Writer, s *space.Space) error {
	encoder := json.NewEncoder(w)
	for i, m := range s.Measurements {
		if m.Failure != "" || m.Time() == 0 && i > 0 {
			break
		}
		r := entry{
			ProblemSize: s.ProblemSize(), Time: space.Milliseconds(m.Time()),
			Scenario: extension.Of(s.Scenario, s.Timer), Measurement: extension.OfMeasurement(m),
		}
		r.Environment.DeviceName = s.Device.Name
		for _, value := range m.Config.All() {
			r.Config = append(r.Config, value)
		}
		if err := encoder.Encode(r); err != nil {
			return err
		}
	}
	return nil
}
