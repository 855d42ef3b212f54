package page

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tunedb/tunedb/internal/clc/rewrite"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Bounds on one scenario's part of a page. What is left out is the slowest.
const (
	maxAxis   = 40 // values along x or y of a heat map, or of one parameter
	maxPlanes = 8  // values of z
	maxParams = 32
	maxRanked = 8
)

// A scenario is the measurements of one device, kernel, dataset and parameter
// set, reduced to what sizemap.js and report.js draw.
type scenario struct {
	Device  string `json:"device"`
	Version string `json:"driver"`
	Kernel  string `json:"kernel"`
	Dataset string `json:"dataset"`
	Items   int    `json:"items"` // in the dataset, to sort by
	Timer   string `json:"timer"`
	Tried   int    `json:"tried"`
	Failed  int    `json:"failed"`

	Chosen *entry `json:"chosen"` // nil if all failed
	Pinned bool   `json:"pinned"`
	// Own is the time of the size that the program asked for, Driver that of the driver's
	// choice, and Median that of the middle configuration. Each is zero if there is none.
	Own    time.Duration `json:"own_ns"`
	Driver time.Duration `json:"driver_ns"`
	Median time.Duration `json:"median_ns"`
	// Gain is over the first of those that there is, which Over names.
	Gain    float64 `json:"gain"`
	Over    string  `json:"over"`
	Awkward bool    `json:"awkward"` // see Summary.OverDriverUsual

	// Cells has x, y, z and the best time of each size; -1 for one that only
	// failed, and 0 for a winner without a time.
	Cells   [][4]int64  `json:"cells"`
	Omitted int         `json:"omitted"` // sizes beyond maxAxis and maxPlanes
	Params  []parameter `json:"params"`
	Ranked  []entry     `json:"ranked"`
}

type entry struct {
	Config  string        `json:"config"`
	Size    tune.Size     `json:"size"`
	Time    time.Duration `json:"time_ns"`
	Timings int           `json:"timings"`
}

// A parameter has the best time that each of its values reached, as in Cells.
type parameter struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
	Times  []int64  `json:"times_ns"`
	Chosen int      `json:"chosen"` // an index into Values, or -1
}

// newScenario reduces one parameter set's standings, which are in tune.Rank's order.
func newScenario(s tune.Scenario, standings []tune.Standing, pin, own tune.Config) *scenario {
	out := &scenario{
		Device: s.Device.Name, Version: s.Device.Driver, Kernel: s.Kernel.Name, Dataset: s.Dataset.String(), Items: s.Dataset.Extents().Items(),
		Timer: standings[0].Timer.String(), Tried: len(standings),
	}
	limits := tune.LimitsOf(s.Device, s.Kernel)
	var chosen tune.Config
	var times []time.Duration
	for _, standing := range standings {
		if standing.Failure != "" {
			out.Failed++
			continue
		}
		e := entry{standing.Config.String(), standing.Group, standing.Time, standing.Timings}
		if (out.Chosen == nil || standing.Config == pin) && limits.Check(standing.Group, tune.Size{}) == nil {
			out.Chosen, out.Pinned, chosen = &e, standing.Config == pin, standing.Config
		}
		if standing.Config.IsLocal() && standing.Group.IsZero() {
			out.Driver = standing.Time
		}
		if standing.Config == own {
			out.Own = standing.Time
		}
		if len(out.Ranked) < maxRanked {
			out.Ranked = append(out.Ranked, e)
		}
		if standing.Time > 0 {
			times = append(times, standing.Time)
		}
	}
	if len(times) > 1 {
		out.Median = tune.Median(times)
	}
	out.setGain(s.Dataset.Extents())
	out.addCells(standings)
	if !standings[0].Config.IsLocal() {
		out.addParams(standings, chosen)
	}
	return out
}

func cellTime(standing tune.Standing) int64 {
	if standing.Failure != "" {
		return -1
	}
	return int64(standing.Time)
}

func (s *scenario) addCells(standings []tune.Standing) {
	seen := map[tune.Size]bool{}
	var axes [3][]int
	for _, standing := range standings {
		size := tune.Size{max(standing.Group[0], 1), max(standing.Group[1], 1), max(standing.Group[2], 1)}
		if standing.Group.IsZero() || seen[size] {
			continue
		}
		seen[size] = true
		fits := true
		for axis, most := range []int{maxAxis, maxAxis, maxPlanes} {
			fits = fits && (len(axes[axis]) < most || slices.Contains(axes[axis], size[axis]))
		}
		if !fits && (s.Chosen == nil || standing.Group != s.Chosen.Size) {
			s.Omitted++
			continue
		}
		for axis, extent := range size {
			if !slices.Contains(axes[axis], extent) {
				axes[axis] = append(axes[axis], extent)
			}
		}
		s.Cells = append(s.Cells, [4]int64{int64(size[0]), int64(size[1]), int64(size[2]), cellTime(standing)})
	}
}

// addParams lists the parameters that took more than one value.
func (s *scenario) addParams(standings []tune.Standing, chosen tune.Config) {
	type reached struct {
		value tune.Value
		time  int64
	}
	byName := map[string][]reached{}
	for _, standing := range standings {
		for name, value := range standing.Config.All() {
			if known := byName[name]; len(known) < maxAxis && !slices.ContainsFunc(known, func(r reached) bool { return r.value == value }) {
				byName[name] = append(known, reached{value, cellTime(standing)})
			}
		}
	}
	for _, name := range standings[0].Config.Names() {
		values := byName[name]
		if len(values) < 2 || len(s.Params) == maxParams {
			continue
		}
		slices.SortFunc(values, func(a, b reached) int {
			x, _ := a.value.Float()
			y, _ := b.value.Float()
			return cmp.Or(cmp.Compare(x, y), cmp.Compare(a.value.String(), b.value.String()))
		})
		p := parameter{Name: name, Chosen: -1}
		for i, r := range values {
			p.Values, p.Times = append(p.Values, r.value.String()), append(p.Times, r.time)
			if value, _ := chosen.Get(name); value == r.value {
				p.Chosen = i
			}
		}
		s.Params = append(s.Params, p)
	}
}

// scenariosOf returns a scenario for each parameter set of a result.
func scenariosOf(result tune.Result, pin tune.Config) []*scenario {
	// The rewrites that were only timed have not passed their checks, so none of them is a gain.
	checked, trials := rewrite.Datasets(result.Dataset.Extents(), "")
	if strings.HasPrefix(result.Dataset.Tag(), trials.Tag()) {
		return nil
	}
	isRewrite := strings.HasPrefix(result.Dataset.Tag(), checked.Tag())
	var scenarios []*scenario
	for _, set := range tune.BySet(result.Measurements) {
		if standings := tune.Rank(set); len(standings) > 0 {
			s := newScenario(result.Scenario, standings, pin, ownOf(set, isRewrite))
			if isRewrite {
				s.Median = 0 // only the original and the winner are here
			}
			scenarios = append(scenarios, s)
		}
	}
	return scenarios
}

// ownOf returns the size that a program most lately asked for, the plan that leaves its launch unchanged, or the zero Config.
func ownOf(measurements []tune.Measurement, isRewrite bool) (own tune.Config) {
	var latest int64
	for i := range measurements {
		if m := &measurements[i]; (m.IsOwn() || isRewrite && isUnchanged(m.Config)) && m.Updated >= latest {
			own, latest = m.Config, m.Updated
		}
	}
	return own
}

func isUnchanged(config tune.Config) bool {
	plan, err := rewrite.PlanOf(config)
	return err == nil && !plan.Changes()
}
