package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/tools/internal/page"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// exploreFlags are the flags of inspect that ask for its page and for a second launch.
type exploreFlags struct {
	out                          string
	path, local, kernel, options string // of the second launch, where they differ
}

func (e *exploreFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&e.out, "out", "", "write an interactive page to this HTML `file`")
	flags.StringVar(&e.path, "compare", "", "also inspect this `file`, with the same flags")
	flags.StringVar(&e.local, "compare-local", "", "also inspect this work-group `size`")
	flags.StringVar(&e.kernel, "compare-kernel", "", "also inspect the kernel of this `name`")
	flags.StringVar(&e.options, "compare-options", "", "also inspect a build with these `options`")
	cobra.CheckErr(errors.Join(cmd.MarkFlagFilename("out", "html"), cmd.MarkFlagFilename("compare", "cl")))
}

// An inspected is a launch that inspect was asked for.
type inspected struct {
	inspectFlags
	path string
	page.Inspection
}

// inspectAll runs the launch that the flags describe, and the one to compare it with, if any.
func (e *exploreFlags) inspectAll(ctx context.Context, f inspectFlags, path string) (launches []inspected, err error) {
	launches = []inspected{{inspectFlags: f, path: path}}
	if e.path+e.local+e.kernel+e.options != "" {
		f.local, f.kernel, f.options = cmp.Or(e.local, f.local), cmp.Or(e.kernel, f.kernel), cmp.Or(e.options, f.options)
		launches = append(launches, inspected{inspectFlags: f, path: cmp.Or(e.path, path)})
		versus, _, err := launches[1].target(launches[1].path)
		if err != nil {
			return nil, err
		}
		launches[0].Versus = &versus
	}
	if launches[0].Result, err = launches[0].inspect(ctx, path, e.out != ""); err != nil {
		return nil, err
	}
	for i := range launches {
		l := &launches[i]
		if i > 0 {
			l.Result = launches[0].Result.Compared
		}
		l.Label = strings.Join(strings.Fields(strings.Join([]string{filepath.Base(l.path), l.kernel, l.options, "at", l.local}, " ")), " ")
	}
	return launches, nil
}

func (a *app) writeExplorer(path string, launches []inspected) error {
	db, err := a.openDB(true)
	if err != nil {
		return err
	}
	defer db.Close()
	var inspections []page.Inspection
	for _, l := range launches {
		launch, err := l.launch(l.path)
		if err != nil {
			return err
		}
		scenario := tune.Scenario{Device: tune.Device{Name: l.Result.Device}, Kernel: launch.Kernel, Dataset: tune.Grid(launch.Grid.Slice()...)}
		if l.Stored, err = closestStored(db, scenario); err != nil {
			return err
		}
		inspections = append(inspections, l.Inspection)
	}
	return writePage(path, func(w io.Writer) error { return page.Explorer(w, inspections...) })
}

// closestStored returns measurements of a scenario's kernel, on its device if
// there are any, and for the dataset that is nearest in size.
func closestStored(db *tunedb.DB, s tune.Scenario) (tune.Result, error) {
	pairs, err := db.Pairs(s.Kernel.Name)
	if err != nil {
		return tune.Result{}, err
	}
	pairs = slices.DeleteFunc(pairs, func(p tunedb.Pair) bool { return p.Kernel.ID() != s.Kernel.ID() && !p.Kernel.NameOnly() })
	if i := slices.IndexFunc(pairs, func(p tunedb.Pair) bool { return p.Device.Matches(s.Device) }); i >= 0 {
		pairs = pairs[i:]
	}
	if len(pairs) == 0 {
		return tune.Result{}, nil
	}
	near, err := db.Near(pairs[0], s.Dataset, 1)
	if len(near) == 0 {
		return tune.Result{}, err
	}
	distance := func(r tune.Result) (sum float64) {
		for axis, extent := range r.Dataset.Extents() {
			sum += math.Abs(math.Log(float64(extent+1) / float64(s.Dataset.Extents()[axis]+1)))
		}
		return sum
	}
	return slices.MinFunc(near, func(a, b tune.Result) int { return cmp.Compare(distance(a), distance(b)) }), err
}
