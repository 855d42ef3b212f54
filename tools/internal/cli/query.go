package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// questionFlags are those of query and explain.
type questionFlags struct {
	scenarioFlags
	padded, asJSON bool
	kernelMax      int
	params, args   []string
	own            string
}

func (f *questionFlags) register(a *app, cmd *cobra.Command) {
	f.scenarioFlags.register(a, cmd)
	cmd.Flags().BoolVar(&f.padded, "padded", false, "the kernel checks its bounds, so the global size may be rounded up")
	cmd.Flags().IntVar(&f.kernelMax, "kernel-max", 0, "the most work-`items` that the kernel allows in a group")
	cmd.Flags().StringSliceVar(&f.params, "params", nil, "the `names` of the parameters to answer with, where several sets are stored")
	cmd.Flags().StringArrayVar(&f.args, "arg", nil, "a scalar argument, as `NAME=VALUE`; the value is a number, or x, y or z for that extent")
	cmd.Flags().StringVar(&f.own, "own", "", "the work-group `size` that the program would use, or 0 for NULL")
	cmd.Flags().BoolVar(&f.asJSON, "json", false, "print JSON")
}

// ask puts the question to a frozen site, so that asking changes nothing. It
// shows the scenario to each of the functions while the database is open.
func (f *questionFlags) ask(a *app, show ...func(*tunedb.DB, *tune.Scenario)) (x lookup.Explanation, err error) {
	tuner, err := a.openTuner(lookup.WithMode(lookup.Frozen))
	if err != nil {
		return x, err
	}
	defer tuner.Close()
	scenario, err := f.scenario(tuner.DB())
	if err != nil {
		return x, err
	}
	for _, to := range show {
		to(tuner.DB(), &scenario)
	}
	scenario.Kernel.Padded, scenario.Kernel.MaxWorkGroupSize = f.padded, f.kernelMax
	site, err := tuner.Prepare(scenario.Device, scenario.Kernel, lookup.StoredParams(f.params...))
	if err != nil {
		return x, err
	}
	for _, warning := range site.Warnings() {
		a.log.Warn(warning)
	}
	launch, err := f.launch(scenario.Dataset, site.Arguments())
	if err != nil {
		return x, err
	}
	x = site.ExplainFor(launch)
	if i := slices.IndexFunc(x.Excluded, func(e lookup.Exclusion) bool { return e.Config == x.Answer.Config() }); i >= 0 {
		a.log.Warn("no stored configuration can be used, and neither can this answer", "reason", x.Excluded[i].Reason)
	}
	names := x.Answer.Config().Names()
	if len(f.params) > 0 && !slices.Equal(names, slices.Sorted(slices.Values(f.params))) {
		return x, fmt.Errorf("nothing legal is stored for kernel %s with the parameters %s; the scenario has %q",
			f.kernel, strings.Join(f.params, ","), x.OtherParams)
	}
	if len(f.params) == 0 && len(x.OtherParams) > 0 {
		a.log.Warn("several parameter sets are stored; --params picks another", "answered", strings.Join(names, ","),
			"others", strings.Join(x.OtherParams, " or "))
	}
	return x, nil
}

// launch resolves --arg and --own.
func (f *questionFlags) launch(dataset tune.Dataset, params []clc.Argument) (launch tune.Launch, err error) {
	launch.Dataset, launch.HasOwn = dataset, f.own != ""
	if launch.HasOwn {
		if launch.Own, err = tune.ParseSize(f.own); err != nil {
			return launch, fmt.Errorf("--own: %w", err)
		}
	}
	if len(f.args) > 0 {
		launch.Args = slices.Repeat([]float64{math.NaN()}, len(params))
	}
	for _, arg := range f.args {
		name, text, _ := strings.Cut(arg, "=")
		i := slices.IndexFunc(params, func(p clc.Argument) bool { return p.Name == name })
		switch axis := slices.Index([]string{"x", "y", "z"}, text); {
		case params == nil:
			return launch, errors.New("--arg needs a source that can be followed; give --source")
		case i < 0:
			return launch, fmt.Errorf("--arg %s: kernel %s has no such argument", name, f.kernel)
		case !params[i].Guessed: // a buffer, as tune takes it
		case axis >= 0:
			launch.Args[i] = float64(max(dataset.Extents()[axis], 1))
		default:
			if launch.Args[i], err = strconv.ParseFloat(text, 64); err != nil {
				return launch, fmt.Errorf("--arg %s: %q is not a number, x, y or z", name, text)
			}
		}
	}
	return launch, nil
}

func queryCommand(a *app) *cobra.Command {
	var f questionFlags
	cmd := &cobra.Command{
		Use:     "query --kernel NAME",
		Short:   "Print the best known configuration for a device, kernel and dataset",
		Example: "  tunedb query --kernel heat --source heat.cl --dataset 1920x1080 --padded",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			x, err := f.ask(a)
			if err != nil {
				return err
			}
			if f.asJSON {
				return a.printJSON(x.Answer)
			}
			_, err = fmt.Fprintln(a.out, describeAnswer(x.Answer))
			return err
		},
	}
	f.register(a, cmd)
	return cmd
}

// describeAnswer returns an answer as one line for people.
func describeAnswer(answer lookup.Choice) string {
	if answer.Time() == 0 {
		return fmt.Sprintf("%v (%v)", answer.Config(), answer.Source())
	}
	return fmt.Sprintf("%v (%v, %v)", answer.Config(), answer.Source(), answer.Time())
}
