package page

import (
	"cmp"
	"io"
	"iter"
	"slices"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// A report draws at most so many scenarios and cells. Its totals cover all.
const (
	maxScenarios = 5000
	maxCells     = 600_000
)

// A Summary is the totals of a report.
type Summary struct {
	Devices   int `json:"devices"`
	Kernels   int `json:"kernels"`
	Scenarios int `json:"scenarios"`
	Drawn     int `json:"drawn"` // the scenarios that the page has room for
	Tried     int `json:"tried"` // configurations
	// OverDriver compares the chosen configurations with the driver's own size,
	// and OverMedian with the median of those that were tried.
	OverDriver Gain `json:"over_driver"`
	OverMedian Gain `json:"over_median"`
	// OverDriverUsual leaves out the awkward grids: those, such as primes, which
	// the driver cannot divide well and the chosen size pads.
	OverDriverUsual Gain          `json:"over_driver_usual"`
	OverOwn         Gain          `json:"over_own"` // the size that the program asked for
	ByKernel        []*KernelGain `json:"by_kernel"`
}

// Report writes a heat map of sizes for each scenario, with the chosen one
// marked and the gain so far. Pin returns a scenario's pinned configuration, or
// the zero Config. Results of one device and kernel must come together.
func Report(w io.Writer, results iter.Seq2[tune.Result, error], pin func(tune.Scenario) (tune.Config, error)) (Summary, error) {
	var (
		summary          Summary
		drawn            selection
		devices, kernels = map[tune.ID]bool{}, map[tune.ID]bool{}
		pair             [2]tune.ID
		turn             int
		byKernel         = kernelGains{}
	)
	for result, err := range results {
		if err != nil {
			return summary, err
		}
		pinned, err := pin(result.Scenario)
		if err != nil {
			return summary, err
		}
		if next := [2]tune.ID{result.Device.ID(), result.Kernel.ID()}; next != pair {
			pair, turn, devices[next[0]], kernels[next[1]] = next, 0, true, true
		}
		for _, s := range scenariosOf(result, pinned) {
			summary.add(s)
			byKernel.add(s)
			drawn.offer(s, turn)
			turn++
		}
	}
	scenarios := drawn.scenarios()
	summary.Devices, summary.Kernels, summary.Drawn = len(devices), len(kernels), len(scenarios)
	summary.ByKernel = byKernel.sorted()
	shown := summary
	shown.ByKernel = shown.ByKernel[:min(len(shown.ByKernel), maxScenarios)]
	data := map[string]any{"summary": shown, "scenarios": scenarios}
	return summary, render(w, "Tuning report", data, "sizemap.css", "report.css", "sizemap.js", "report-gains.js", "report.js")
}

func (s *Summary) add(scenario *scenario) {
	s.Scenarios++
	s.Tried += scenario.Tried
	s.OverOwn.add(scenario.over(scenario.Own))
	s.OverDriver.add(scenario.over(scenario.Driver))
	s.OverMedian.add(scenario.over(scenario.Median))
	if !scenario.Awkward {
		s.OverDriverUsual.add(scenario.over(scenario.Driver))
	}
}

// A selection keeps the scenarios that fit a page, taking them from each device
// and kernel in turn, so that one with many datasets does not crowd out the rest.
type selection struct {
	kept []offered
	cost int
}

type offered struct {
	*scenario
	turn int
}

func (s *scenario) cost() int { return len(s.Cells) + maxAxis*len(s.Params) }

func (s *selection) offer(scenario *scenario, turn int) {
	s.kept, s.cost = append(s.kept, offered{scenario, turn}), s.cost+scenario.cost()
	if len(s.kept) > 2*maxScenarios || s.cost > 2*maxCells {
		s.trim()
	}
}

func (s *selection) trim() {
	slices.SortStableFunc(s.kept, func(a, b offered) int { return cmp.Compare(a.turn, b.turn) })
	for len(s.kept) > maxScenarios || s.cost > maxCells {
		s.cost -= s.kept[len(s.kept)-1].cost()
		s.kept = s.kept[:len(s.kept)-1]
	}
}

func (s *selection) scenarios() []*scenario {
	s.trim()
	scenarios := make([]*scenario, len(s.kept))
	for i, o := range s.kept {
		scenarios[i] = o.scenario
	}
	slices.SortStableFunc(scenarios, func(a, b *scenario) int {
		return cmp.Or(cmp.Compare(a.Kernel, b.Kernel), cmp.Compare(a.Device, b.Device), cmp.Compare(a.Items, b.Items))
	})
	return scenarios
}
