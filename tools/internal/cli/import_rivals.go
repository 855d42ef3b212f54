package cli

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/format"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// rivalWarnings says how a table of winners bears on those that are stored. It comes before the import.
func rivalWarnings(db *tunedb.DB, file *format.File) ([]string, error) {
	if file.Format != format.TunableOp && file.Format != format.VLLM && file.Winners == 0 {
		return nil, nil
	}
	replaced, mixed, versions := 0, 0, map[string]bool{}
	for result, err := range file.Results() {
		if err != nil {
			return nil, err
		}
		pairs, err := db.Pairs(result.Kernel.Name)
		if err != nil {
			return nil, err
		}
		var stored []tune.Measurement
		for _, pair := range pairs {
			if pair.Device.Model() != result.Device.Model() || pair.Kernel.ID() != result.Kernel.ID() {
				continue
			} else if !pair.Device.Matches(result.Device) {
				versions[pair.Device.Driver] = true
				continue
			}
			more, err := db.Get(pair, result.Dataset)
			if err != nil {
				return nil, err
			}
			stored = append(stored, more...)
		}
		ours := tune.Rank(result.Measurements)[0]
		isOurs := func(m tune.Measurement) bool { return m.Origin == file.Origin }
		stored = slices.DeleteFunc(stored, func(m tune.Measurement) bool { return !slices.Equal(m.Config.Names(), ours.Config.Names()) })
		switch theirs := tune.Rank(stored); {
		case len(theirs) == 0 || theirs[0].Config == ours.Config:
		case theirs[0].Time == 0 && ours.Time == 0:
			replaced++
		case !slices.ContainsFunc(stored, isOurs):
			mixed++
		}
	}
	var warnings []string
	if replaced > 0 {
		warnings = append(warnings, fmt.Sprintf("its winners replace those that an earlier table gave for %d of its datasets", replaced))
	}
	if mixed > 0 {
		warnings = append(warnings, fmt.Sprintf("another winner is stored for %d of its datasets, and the lowest time decides; "+
			"if that one is out of date, remove it with `tunedb forget`", mixed))
	}
	if len(versions) > 0 {
		warnings = append(warnings, fmt.Sprintf("it is kept apart from what is stored for this device under %q", slices.Sorted(maps.Keys(versions))))
	}
	return warnings, nil
}
