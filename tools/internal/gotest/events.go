package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// An event is a line of "go test -json"; see "go doc test2json".
type event struct{ Action, Package, Test, Output string }

// A skip is a test that did not run.
type skip struct {
	name    string // with its package
	message string
}

// follow prints what "go test" would have printed without -json, and returns the skips.
func follow(events io.Reader, out io.Writer) (skips []skip, err error) {
	// By package and test, the output of those that have not ended.
	pending := map[string]map[string]string{}
	for decoder := json.NewDecoder(events); ; {
		var e event
		if err := decoder.Decode(&e); errors.Is(err, io.EOF) {
			return skips, nil
		} else if err != nil {
			return skips, fmt.Errorf("reading the output of go test: %w", err)
		}
		if pending[e.Package] == nil {
			pending[e.Package] = map[string]string{}
		}
		outputs := pending[e.Package]
		switch {
		case e.Action == "build-output", e.Action == "output" && e.Test == "" && e.Output != "PASS\n":
			fmt.Fprint(out, e.Output)
		case e.Action == "output" && e.Test != "" && !strings.HasPrefix(e.Output, "=== "):
			outputs[e.Test] += e.Output
		case e.Action == "fail" && e.Test == "": // a crash or a timeout leaves tests that never ended
			for _, output := range outputs {
				fmt.Fprint(out, output)
			}
		case e.Action == "fail":
			fmt.Fprint(out, outputs[e.Test])
			delete(outputs, e.Test)
		case e.Action == "skip" && e.Test != "":
			lines := slices.DeleteFunc(strings.Split(outputs[e.Test], "\n"), func(line string) bool { return strings.Contains(line, "--- SKIP") })
			skips = append(skips, skip{e.Package + "." + e.Test, strings.Join(strings.Fields(strings.Join(lines, " ")), " ")})
			delete(outputs, e.Test)
		case e.Action == "pass":
			delete(outputs, e.Test)
		}
	}
}
