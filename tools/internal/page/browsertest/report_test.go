package browsertest

import (
	"fmt"
	"io"
	"iter"
	"math"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/tunedb/tunedb/internal/testenv"
	"github.com/tunedb/tunedb/tools/internal/page"
	"github.com/tunedb/tunedb/tunedb/format"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const scenarioRows = "table[aria-label=Scenarios] tbody tr"

func noPins(tune.Scenario) (tune.Config, error) { return tune.Config{}, nil }

func listed(results ...tune.Result) iter.Seq2[tune.Result, error] {
	return func(yield func(tune.Result, error) bool) {
		for _, result := range results {
			if !yield(result, nil) {
				return
			}
		}
	}
}

func openReport(tb testing.TB, results iter.Seq2[tune.Result, error], pin func(tune.Scenario) (tune.Config, error)) *tab {
	return open(tb, func(w io.Writer) error {
		_, err := page.Report(w, results, pin)
		return err
	})
}

// bowl has its best time, 1 µs, at 32x8. The driver takes 3 µs.
func bowl(kernel string, dataset tune.Dataset) tune.Result {
	r := tune.Result{Scenario: tune.Scenario{Device: tune.Device{Name: "Example GPU"}, Kernel: tune.Kernel{Name: kernel}, Dataset: dataset}}
	r.Measurements = []tune.Measurement{{Config: tune.Local(0, 0), Reported: 3000}, {Config: tune.Local(128, 16), Failure: tune.Refused}}
	for x := 8; x <= 64; x *= 2 {
		for y := 1; y <= 16; y *= 2 {
			distance := math.Abs(math.Log2(float64(x)/32)) + math.Abs(math.Log2(float64(y)/8))
			r.Measurements = append(r.Measurements, tune.Measurement{Config: tune.Local(x, y), Reported: time.Duration(1000 + 250*distance)})
		}
	}
	return r
}

func TestReport(t *testing.T) {
	tiles := tune.Result{Scenario: tune.Scenario{Device: tune.Device{Name: hostile}, Kernel: tune.Kernel{Name: "z" + hostile}, Dataset: tune.Tag(hostile)}}
	for i, layout := range []string{"rows", hostile} {
		config := tune.NewConfig(tune.Param{Name: "block_size_x", Value: tune.Int(64)}, tune.Param{Name: "layout", Value: tune.Text(layout)})
		tiles.Measurements = append(tiles.Measurements, tune.Measurement{Config: config, Reported: time.Duration(9000 - 1000*i)})
	}
	limited := bowl("limited", tune.Grid(64, 64))
	limited.Kernel.MaxWorkGroupSize = 8
	pin := func(s tune.Scenario) (tune.Config, error) {
		return map[string]tune.Config{"pinned": tune.Local(16, 4)}[s.Kernel.Name], nil
	}
	tab := openReport(t, listed(bowl("blur", tune.Grid(640, 480)), limited, bowl("pinned", tune.Grid(64, 64)), tiles), pin)

	tab.shows(".tiles", "2.00×", "mean of 3; at most 3.00×") // the cube root of 3 * 1.33 * 2
	tab.shows("#scenario", "blur · 640x480", "32×8", "3.00×")
	tab.count("#scenario td.chosen[aria-label^='32×8: 1.00 µs']", 1)
	tab.count("#scenario td.failed", 1)
	tab.press("#scenario td.chosen", kb.ArrowRight+kb.ArrowUp)
	tab.shows(".sizemap", "64×4: 1.50 µs, 1.50× the best")

	tab.press(".scenarios tr[tabindex='0']", kb.ArrowDown)
	tab.shows("#scenario .facts", "Chosen8×1")
	tab.press(".scenarios tr[tabindex='0']", kb.ArrowDown)
	tab.shows("#scenario .facts", "Pinned16×4")
	tab.click(".scenarios tbody tr:last-child")
	tab.shows("#scenario h2", hostile)
	tab.shows("#scenario .values td.chosen", hostile)
	tab.checkLook("report-hostile")

	tab.press("button[aria-label='Sort by Gain']", kb.Enter+kb.Enter)
	tab.shows(".scenarios tbody tr:nth-child(2)", "limited")
	tab.press("input[type=search]", "PINNED 64×64")
	tab.count(scenarioRows, 1)
	tab.shows("#scenario h2", "pinned")

	tab.click("#theme")
	tab.expect(`document.documentElement.style.colorScheme == "dark"`)
}

func TestReportGainsAreInSightAndHonest(t *testing.T) {
	prime, hosted, driverless := bowl("blur", tune.Grid(4093, 4099)), bowl("hosted", tune.Grid(64, 64)), bowl("imported", tune.Grid(64, 64))
	prime.Measurements[0].Reported = 300_000
	hosted.Measurements = hosted.Measurements[1:]
	for i := range hosted.Measurements {
		if m := &hosted.Measurements[i]; m.Config == tune.Local(16, 8) {
			m.MarkOwn()
			m.Updated = 1
		}
	}
	driverless.Measurements, driverless.Device.Name = driverless.Measurements[1:], "A second device with a rather long name"
	driverless.Kernel.Name += "_kernel_with_a_rather_long_name"
	tab := openReport(t, listed(bowl("blur", tune.Grid(640, 480)), prime, hosted, driverless), noPins)

	tab.inSight(".scenarios th.gain")
	for row, want := range []string{"3.00×driver", "300×driver*", "1.25×own", "1.50×median"} {
		gain := fmt.Sprintf(".scenarios tbody tr:nth-child(%d) td.gain", row+1)
		tab.shows(gain, want)
		tab.inSight(gain)
	}
	tab.shows(".tiles", "own size1.25×", "choice3.00×geometric mean of 1; 30.0× with 1 awkward grid")
	tab.shows(".scenarios", "comes from padding")
	tab.save("report-gains")
	tab.click("button[aria-label$='each kernel']")
	tab.shows("table[aria-label=Kernels] tbody tr", "blur3.00×driver", "300×")
	tab.click("table[aria-label=Kernels] tbody tr:last-child")
	tab.shows("#scenario", "hosted", "Over the program's size (1.25 µs)1.25×")
}

func TestReportOfNothing(t *testing.T) {
	openReport(t, listed(), noPins).shows("main", "Nothing is measured yet")
}

func TestReportOfOddScenarios(t *testing.T) {
	with := func(kernel string, measurements ...tune.Measurement) tune.Result {
		return tune.Result{Scenario: tune.Scenario{Device: tune.Device{Name: "d"}, Kernel: tune.Kernel{Name: kernel}}, Measurements: measurements}
	}
	var wide []tune.Measurement
	for x := 1; x <= 100; x++ {
		wide = append(wide, tune.Measurement{Config: tune.Local(x), Reported: time.Duration(x)})
	}
	tab := openReport(t, listed(
		with("a", tune.Measurement{Config: tune.Local(8), Failure: tune.Wrong}),
		with("b", tune.Measurement{Config: tune.NewConfig(tune.Param{Name: "warps", Value: tune.Int(4)}), Winner: true}),
		with("c", tune.Measurement{Config: tune.Local(4, 4, 1), Reported: 9}, tune.Measurement{Config: tune.Local(4, 2, 8), Reported: 5}),
		with("d", wide...),
	), noPins)
	for _, want := range []string{"Chosennone", "Chosenwarps=4", "z = 8", "60 slower sizes did not fit"} {
		tab.shows("#scenario", want)
		tab.press(".scenarios tr[tabindex='0']", kb.ArrowDown)
	}
}

func TestReportOfLargeDatabase(t *testing.T) {
	results := func(yield func(tune.Result, error) bool) {
		for n := 1; n <= 12_000 && yield(bowl("crowded", tune.Grid(n, n)), nil); {
			n++
		}
		yield(bowl("rare", tune.Grid(8, 8)), nil)
	}
	tab := openReport(t, results, noPins)
	tab.shows(".scenarios [role=status]", "5,000 of 12,001 scenarios")
	tab.count(scenarioRows, 200)
	tab.click(".more")
	tab.count(scenarioRows, 400)
	tab.eval(`document.querySelector("button[aria-label='Sort by Dataset']").click()`)
	tab.expect(`document.querySelector(".scenarios .scroll").scrollTop == 0`)
	tab.press("input[type=search]", "rare")
	tab.count(scenarioRows, 1)
}

func TestReportOfRealMeasurements(t *testing.T) {
	for name, c := range map[string]struct{ file, want string }{
		"report":            {"sweeps/h100.csv.gz", "24 kernels on 1 device"},
		"report-parameters": {"caches/kerneltuner/convolution/A100.json.gz", "block_size_x=32, block_size_y=4"},
	} {
		t.Run(name, func(t *testing.T) {
			file, err := format.Open(testenv.Shared(t, c.file), format.Options{})
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			tab := openReport(t, file.Results(), noPins)
			tab.shows("main", c.want, fmt.Sprint(file.Scenarios))
			tab.press("button[aria-label='Sort by Gain']", kb.Enter)
			tab.click(".scenarios tbody tr")
			tab.inSight(".scenarios td.gain")
			tab.checkLook(name)
			tab.click("button[aria-label$='each kernel']")
			tab.save(name + "-kernels")
		})
	}
}
