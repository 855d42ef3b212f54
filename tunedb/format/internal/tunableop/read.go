// Package tunableop reads the results of PyTorch's TunableOp.
package tunableop

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tunedb/tunedb/tunedb/format/internal/input"
	"github.com/tunedb/tunedb/tunedb/format/internal/intake"
	"github.com/tunedb/tunedb/tunedb/format/internal/sheet"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// IsFirstRow reports whether a row can start a TunableOp file, which has no header.
func IsFirstRow(cells []string) bool {
	return len(cells) >= 3 && (isValidator(cells) || strings.Contains(cells[0], "TunableOp"))
}

func isValidator(cells []string) bool {
	return strings.EqualFold(strings.TrimSpace(cells[0]), "Validator")
}

// maxValidators is far above the six that PyTorch writes.
const maxValidators = 32

// librariesOf joins the validators' versions, PyTorch's own first. PyTorch refuses
// a file if any differs from what is installed, since solutions are numbered anew.
func librariesOf(versions map[string]string) string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		if word := name + "=" + versions[name]; name == "PT_VERSION" {
			words = slices.Insert(words, 0, word)
		} else {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

// Read delivers a file's rows to sink.
func Read(file input.File, sink *intake.Sink) error {
	rows, err := sheet.Open(file, IsFirstRow)
	if errors.Is(err, sheet.ErrNoStart) {
		return errors.New("no row starts with Validator or the name of a TunableOp")
	} else if err != nil {
		return err
	}
	rows.AllowBareQuotes()
	var device tune.Device
	versions, inResults := map[string]string{}, false
	return rows.Each(func(cells []string) error {
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		switch {
		case len(cells) >= 3 && isValidator(cells):
			if inResults { // another file was joined on
				device, versions, inResults = tune.Device{}, map[string]string{}, false
			}
			switch name := strings.ToUpper(cells[1]); name {
			case "GCN_ARCH_NAME":
				device.Name = cells[2]
			case "CUDA_DEVICE": // the compute capability, a colon and the name
				device.Name = cells[2][strings.Index(cells[2], ":")+1:]
			default:
				if versions[name] = cells[2]; len(versions) > maxValidators {
					return fmt.Errorf("there are more than %d validators", maxValidators)
				}
			}
			return nil
		// PYTORCH_TUNABLEOP_BLAS_LOG adds text after the time. A number there is the rest of a time with a decimal comma.
		case len(cells) < 3 || len(cells) > 4 && strings.IndexAny(cells[4], "0123456789") == 0:
			return fmt.Errorf("a row has %d cells, not an operator, a shape, a solution and a time", len(cells))
		}
		if !inResults {
			sink.Libraries, inResults = librariesOf(versions), true
		}
		dataset, err := tune.ParseDataset(cells[1])
		if err != nil {
			return err
		}
		if err := sink.Scenario(tune.Scenario{Device: device, Kernel: tune.Kernel{Name: cells[0]}, Dataset: dataset}); err != nil {
			return err
		}
		m := tune.Measurement{Config: tune.NewConfig(tune.Param{Name: "solution", Value: tune.Text(cells[2])})}
		if len(cells) == 3 || cells[3] == "0" { // PyTorch reads a row without a time, and holds that as 0
			m.Winner = true
			return sink.Add(m)
		}
		ms, err := strconv.ParseFloat(strings.Replace(cells[3], ",", ".", 1), 64)
		if err != nil {
			return fmt.Errorf("the time %.40q is not a number", cells[3])
		}
		if math.IsInf(ms, 1) { // no solution could be timed, which says nothing against this one
			sink.Skip("the time is inf", rows.Line)
			return nil
		}
		return sink.AddTimed(m, ms, time.Millisecond, rows.Line)
	})
}
