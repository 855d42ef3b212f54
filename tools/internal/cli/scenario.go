package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// openTuner opens the database for lookups.
func (a *app) openTuner(options ...lookup.Option) (*lookup.Tuner, error) {
	return lookup.Open(a.dbFlag, append([]lookup.Option{lookup.WithLogger(a.log)}, options...)...)
}

// closeTuner closes a tuner and, if it wrote anything and that is due, brings the
// mirror up to date, which a library's host leaves undone.
func (a *app) closeTuner(tuner *lookup.Tuner) error {
	if err := tuner.Close(); err != nil || tuner.Counters().Written == 0 {
		return err
	}
	db, err := tunedb.Open(a.dbFlag, tunedb.Options{Logger: a.log})
	if err != nil {
		return err
	}
	return errors.Join(db.FoldIfDue(context.Background()), db.Close())
}

// scenarioFlags name a scenario for the commands that launch nothing.
type scenarioFlags struct {
	device, kernel, source, options, dataset, tag string
	types                                         []string
	features                                      map[string]string
}

func (f *scenarioFlags) register(a *app, cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.device, "device", "", "a device's `name` or JSON file (default the first GPU, else the first device)")
	flags.StringVar(&f.kernel, "kernel", "", "the kernel's `name`")
	flags.StringVar(&f.source, "source", "", "the kernel's source `file` (default the version that was last measured)")
	flags.StringVar(&f.options, "options", "", "the build `options` that go with --source")
	flags.StringVar(&f.dataset, "dataset", "", "`extents` such as 1920x1080, or any other text as a tag")
	flags.StringVar(&f.tag, "tag", "", "the dataset's `tag`, if its host gives one beside the extents")
	flags.StringSliceVar(&f.types, "types", nil, "the dataset's element `types`, if its host gives them")
	flags.StringToStringVar(&f.features, "feature", nil, "a feature of the input, as `name=number`")
	_ = cmd.MarkFlagRequired("kernel")
	_ = cmd.MarkFlagFilename("source", "cl")
	_ = cmd.RegisterFlagCompletionFunc("kernel", a.completeStored(func(p tunedb.Pair) string { return p.Kernel.Name }))
	_ = cmd.RegisterFlagCompletionFunc("device", a.completeStored(func(p tunedb.Pair) string { return p.Device.Name }))
}

// completeStored completes a flag with names from the database.
func (a *app) completeStored(name func(tunedb.Pair) string) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		db, err := tunedb.Open(a.dbFlag, tunedb.Options{ReadOnly: true, Logger: a.log})
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		defer db.Close()
		pairs, _ := db.Pairs("")
		var names []string
		for _, pair := range pairs {
			names = append(names, name(pair))
		}
		slices.Sort(names)
		return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
	}
}

// scenario resolves the flags. Without --source, the kernel is its name alone.
func (f *scenarioFlags) scenario(db *tunedb.DB) (s tune.Scenario, err error) {
	if s.Dataset, err = f.parseDataset(); err != nil {
		return s, err
	}
	s.Kernel = tune.Kernel{Name: f.kernel, Options: f.options}
	if f.source != "" {
		if s.Kernel.Source, err = measure.ReadSource(f.source); errors.Is(err, measure.ErrEmptySource) {
			fmt.Fprintf(os.Stderr, "warning: %v, so the kernel is known by its name alone\n", err)
		} else if err != nil {
			return s, fmt.Errorf("--source: %w", err)
		}
		s.Kernel.Headers = clc.Headers(s.Kernel.Source, f.options, filepath.Dir(f.source))
	}
	if s.Device, err = f.findDevice(db); err == nil && len(f.types) == 0 {
		s.Dataset = withStoredTypes(db, &s)
	}
	return s, err
}

// withStoredTypes returns the scenario's dataset with the element types under
// which it is stored, if that is in one way only.
func withStoredTypes(db *tunedb.DB, s *tune.Scenario) tune.Dataset {
	const mostTypes = 8
	var stored []tune.Dataset
	pairs, _ := db.Pairs(s.Kernel.Name)
	for _, pair := range pairs {
		if !pair.Device.Matches(s.Device) {
			continue
		}
		near, _ := db.Near(pair, s.Dataset, mostTypes)
		for _, result := range near {
			if typed := result.Dataset.WithArgs(nil); typed.WithTypes() == s.Dataset && !slices.Contains(stored, typed) {
				stored = append(stored, typed)
			}
		}
	}
	if len(stored) == 1 {
		return stored[0]
	}
	return s.Dataset
}

func (f *scenarioFlags) parseDataset() (tune.Dataset, error) {
	dataset, err := tune.ParseDataset(f.dataset)
	if err != nil {
		return dataset, err
	}
	features := map[string]float64{}
	for name, text := range f.features {
		if features[name], err = strconv.ParseFloat(text, 64); err != nil {
			return dataset, fmt.Errorf("--feature %s: %q is not a number", name, text)
		}
	}
	dataset = dataset.WithTag(cmp.Or(f.tag, dataset.Tag())).WithTypes(f.types...).WithFeatures(features)
	return dataset, dataset.Validate()
}

// findDevice completes a name from the database, so that no driver is needed,
// or else from the driver. A name that neither knows stands alone.
func (f *scenarioFlags) findDevice(db *tunedb.DB) (tune.Device, error) {
	if f.device == "" {
		return f.defaultDevice(db)
	}
	named, err := describedDevice(f.device)
	if err != nil || isDeviceFile(f.device) {
		return named, err
	}
	for _, kernel := range []string{f.kernel, ""} {
		pairs, err := db.Pairs(kernel)
		if err != nil {
			return named, err
		}
		if pairs = slices.DeleteFunc(pairs, func(p tunedb.Pair) bool { return !named.Matches(p.Device) }); len(pairs) > 0 {
			return latestDevice(pairs, kernel != ""), nil
		}
	}
	_, notIndex := strconv.Atoi(f.device)
	isPlace := f.device == "gpu" || f.device == "cpu" || notIndex == nil
	if live, err := opencl.Select(f.device); err == nil && (isPlace || named.Matches(live.Describe())) {
		return live.Describe(), nil
	}
	return named, nil
}

// defaultDevice is the driver's default, or with no driver the only device on
// which the kernel was measured.
func (f *scenarioFlags) defaultDevice(db *tunedb.DB) (tune.Device, error) {
	live, err := opencl.Select("")
	if err == nil {
		return live.Describe(), nil
	}
	pairs, _ := db.Pairs(f.kernel)
	if len(pairs) > 0 && !slices.ContainsFunc(pairs, func(p tunedb.Pair) bool { return !p.Device.Matches(pairs[0].Device) }) {
		return pairs[0].Device, nil
	}
	return tune.Device{}, errors.Join(errors.New("name a device with --device, since there is no default one"), err)
}
