package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl/cltune"
)

// mappingFlags are those with which explain compares devices.
type mappingFlags struct {
	against                 []string
	upload, download, calls int
	resident, inPlace       bool
}

func (f *mappingFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.against, "against", nil, "show the sums that choose between --device and this `device`; may be repeated")
	flags.IntVar(&f.upload, "upload", 0, "with --against, the `bytes` of the inputs, which lie on the host")
	flags.IntVar(&f.download, "download", 0, "with --against, the `bytes` that must come back to the host")
	flags.IntVar(&f.calls, "calls", 1, "with --against, the `number` of calls between those transfers")
	flags.BoolVar(&f.resident, "resident", false, "with --against, the inputs lie on --device instead")
	flags.BoolVar(&f.inPlace, "in-place", false, "with --against, CPU devices work on the host's memory, as in skel")
}

// sums weighs the question's launch on each device. It returns nil without --against.
func (f *mappingFlags) sums(a *app, question questionFlags) (cltune.Sums, error) {
	switch {
	case f.upload < 0 || f.download < 0 || f.calls < 1:
		return nil, errors.New("--upload and --download may not be negative, and --calls must be at least 1")
	case len(f.against) > 0:
	case f.upload > 0 || f.download > 0 || f.calls > 1 || f.resident || f.inPlace:
		return nil, errors.New("--upload, --download, --calls, --resident and --in-place need --against")
	default:
		return nil, nil
	}
	tuner, err := a.openTuner(lookup.WithMode(lookup.Frozen))
	if err != nil {
		return nil, err
	}
	defer tuner.Close()
	var targets []cltune.Target
	var sites cltune.Sites
	call := cltune.Call{Inputs: []cltune.Input{{Bytes: f.upload}}, Result: f.download, Following: f.calls - 1}
	if f.resident {
		call.Inputs[0].On = []int{0}
	}
	for i, device := range slices.Concat([]string{question.device}, f.against) {
		question.device = device
		scenario, err := question.scenario(tuner.DB())
		if err != nil {
			return nil, err
		}
		if scenario.Device.Type == "" {
			a.log.Warn("the device's type is not known, so its predictions are a GPU's; a JSON file can describe it", "device", scenario.Device.Name)
		}
		scenario.Kernel.Padded = question.padded
		site, err := tuner.Prepare(scenario.Device, scenario.Kernel, lookup.StoredParams(question.params...))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", scenario.Device.Name, err)
		}
		if i == 0 {
			launch, err := question.launch(scenario.Dataset, site.Arguments())
			if err != nil {
				return nil, err
			}
			call.Dataset, call.Args = launch.Dataset, launch.Args
		}
		sites.Each = append(sites.Each, site)
		targets = append(targets, cltune.Target{Device: scenario.Device, InPlace: f.inPlace && scenario.Device.Type == "cpu"})
	}
	mapper, err := cltune.NewMapper(tuner, targets...)
	if err != nil {
		return nil, err
	}
	task, err := mapper.PrepareSites(sites)
	if err != nil {
		return nil, err
	}
	return task.Explain(call)
}

func printSums(out io.Writer, sums cltune.Sums) error {
	if sums == nil {
		return nil
	}
	_, err := fmt.Fprintf(out, "\nChoice of a device\n  %s\n", strings.ReplaceAll(strings.TrimSpace(sums.String()), "\n", "\n  "))
	return err
}
