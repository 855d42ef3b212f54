package browsertest

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/tunedb/tunedb/internal/cltest"
	"github.com/tunedb/tunedb/tools/internal/inspect"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tools/internal/page"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// inspectFile runs a kernel on the real device.
func inspectFile(tb testing.TB, path string, grid, local tune.Size, args map[string]string) page.Inspection {
	tb.Helper()
	launch, err := measure.LaunchOfFile(path, "", "")
	if err != nil {
		tb.Fatal(err)
	}
	launch.Grid, launch.Args = grid, args
	result, err := inspect.Run(cltest.Queue(tb), launch, local, inspect.Options{NoCopy: true})
	if err != nil {
		tb.Fatal(err)
	}
	return page.Inspection{Label: filepath.Base(path) + " at " + local.String(), Result: result}
}

func inspectTranspose(tb testing.TB, name string) page.Inspection {
	return inspectFile(tb, "../../../examples/transpose/"+name, tune.Size{128, 128}, tune.Size{32, 32}, map[string]string{"w": "x", "h": "y"})
}

func inspectMillion(tb testing.TB) page.Inspection {
	return inspectFile(tb, "testdata/long.cl", tune.Size{256}, tune.Size{256}, map[string]string{"in": "random:256001"})
}

func openExplorer(tb testing.TB, inspections ...page.Inspection) *tab {
	return open(tb, func(w io.Writer) error { return page.Explorer(w, inspections...) })
}

const selected = ".steps [role=status]"

func TestExplorerLinksItsViews(t *testing.T) {
	transpose := inspectTranspose(t, "transpose.cl")
	transpose.Stored = bowl("transpose", tune.Grid(128, 128))
	transpose.Stored.Measurements = append(transpose.Stored.Measurements, tune.Measurement{Config: tune.Local(32, 32), Reported: 1800})
	tab := openExplorer(t, transpose)

	// It opens on the finding.
	tab.shows(".finding[aria-pressed=true]", "bank-conflict", "Line 11")
	tab.shows(".verdict", "32-way conflict")
	tab.shows(".line[aria-current]", "tile[lx][ly]")
	tab.count("td.current[aria-label^='32×32']", 1)
	tab.checkLook("explorer")

	pictures := func() []string {
		return []string{tab.picture(".banks"), tab.picture(".addresses"), tab.picture(".paths")}
	}
	for _, c := range []struct {
		name string
		act  func()
		want string
	}{
		{"keys", func() { tab.press(".banks", kb.ArrowRight+kb.ArrowRight+kb.PageDown) }, "(2, 1) reads tile[65]"},
		{"a line", func() { tab.click(".line[data-line='9']") }, "(0, 0) reads in[0]"},
		{"the slider", func() { tab.press(".steps input", kb.ArrowRight) }, "(0, 0) writes tile[0]"},
		{"the paths", func() { tab.run(chromedp.MouseClickXY(tab.point(".paths", 0.6, 0.03))) }, "reads in["},
		{"a finding", func() { tab.click(".finding") }, "(0, 0) reads tile[0]"},
		{"a bank", func() { tab.run(chromedp.MouseClickXY(tab.point(".banks", 0.09, 0.983))) }, "(31, 0) reads tile[992]"},
		{"an address", func() { tab.run(chromedp.MouseClickXY(tab.point(".addresses", 0.99, 0.1))) }, ") reads tile["},
	} {
		before := pictures()
		c.act()
		tab.shows(selected, c.want)
		for i, picture := range pictures() {
			if picture == before[i] {
				t.Errorf("selecting by %s left chart %d as it was", c.name, i)
			}
		}
	}
	tab.press(".paths", kb.Home+"n"+strings.Repeat(kb.PageUp, 33))
	tab.shows(selected, "(0, 0) reads in[32]")
	tab.shows(".verdict", "4 sectors of 32 bytes.")
	tab.press(".listing", kb.ArrowDown)
	tab.shows(selected, "Line 10", "waits at the barrier")
}

func TestExplorerLinksSizes(t *testing.T) {
	transpose := inspectTranspose(t, "transpose.cl")
	transpose.Stored = bowl("transpose", tune.Grid(128, 128))
	for _, size := range []tune.Config{tune.Local(4, 8), tune.Local(2, 8), tune.Local(4, 4)} {
		transpose.Stored.Measurements = append(transpose.Stored.Measurements, tune.Measurement{Config: size, Reported: 2500})
	}
	tab := openExplorer(t, transpose)
	tab.shows(".outlook", "Select a regular access to global memory")

	// A row of 32 floats is 4 sectors, and each row that a warp spans starts a new one.
	tab.click(".line[data-line='9']")
	for size, sectors := range map[string]string{"32,4,1": "4", "8,8,1": "4", "4,8,1": "8", "2,8,1": "16", "4,4,1": "8"} {
		tab.expect(`document.querySelector("td[data-size='` + size + `'] small").textContent == "` + sectors + `"`)
	}
	before := []string{tab.picture(".addresses"), tab.picture(".paths")}
	tab.click("td[data-size='4,8,1']")
	tab.shows(".outlook", "At 4×8 that is 8, against 4 now")
	tab.count("td[aria-selected=true]", 1)
	if tab.picture(".addresses") == before[0] || tab.picture(".paths") == before[1] {
		t.Error("selecting a size left a chart as it was")
	}
	tab.press("td[aria-selected=true]", kb.ArrowLeft)
	tab.shows(".outlook", "At 2×8 that is 16")
	tab.checkLook("explorer-sizes")
}

func TestExplorerShowsBothSidesOfRace(t *testing.T) {
	tab := openExplorer(t, inspectFile(t, "testdata/race.cl", tune.Size{256}, tune.Size{64}, nil))
	tab.shows(selected, "Line 7", "Global id (197), local id (5) reads part[40], racing with local id (40) on line 5")
	tab.shows(".verdict", "A race: local id (40)")
	tab.checkLook("explorer-race")
	tab.click(".finding")
	tab.shows(selected, "Line 5", "(40) writes part[40], racing with local id (5) on line 7")
	tab.press(".addresses", "r")
	tab.shows(selected, "Line 7", "(5) reads")
}

func TestExplorerMarksEveryFaultyAccess(t *testing.T) {
	tab := openExplorer(t, inspectFile(t, "testdata/halves.cl", tune.Size{128}, tune.Size{64}, nil))
	for _, line := range []string{"5", "6"} {
		tab.shows(".line[data-line='"+line+"'] .flags", "race")
	}
	for _, keys := range []string{kb.ArrowLeft, kb.PageDown, "n", "r", kb.ArrowRight} {
		tab.press(".banks", keys)
		tab.shows(".verdict .bad", "A race: local id")
	}
	tab.save("explorer-races")
	tab.shows(".line[data-line='8'] .flags", "uninitialized")
	tab.click(".finding:last-child")
	tab.shows(selected, "local id (32) reads table[64], which nothing wrote")
	tab.shows(".verdict .bad", "nothing wrote is read by 32 lanes")
}

func TestExplorerColoursOnlyClearDifferences(t *testing.T) {
	launch, err := measure.LaunchOfFile("testdata/race.cl", "", "")
	if err != nil {
		t.Fatal(err)
	}
	launch.Grid = tune.Size{256}
	a, err := inspect.Run(cltest.Queue(t), launch, tune.Size{64}, inspect.Options{Versus: &inspect.Versus{Launch: launch, Local: tune.Size{64}}})
	if err != nil {
		t.Fatal(err)
	}
	if a.Comparison.Rounds < 6 || a.Timing.CopyBandwidth != a.Compared.Timing.CopyBandwidth {
		t.Errorf("%+v, with copies of %v and %v", a.Comparison, a.Timing.CopyBandwidth, a.Compared.Timing.CopyBandwidth)
	}
	a.Compared.Timing.Time = a.Timing.Time * 8 / 5
	for clear, want := range map[bool]string{false: "no clear difference (0.90× to 1.90×", true: "B is 1.60× A"} {
		a.Comparison = &inspect.Comparison{Ratio: 1.6, Low: 0.9, High: 1.9, Rounds: 41, Clear: clear}
		tab := openExplorer(t, page.Inspection{Result: a}, page.Inspection{Result: a.Compared})
		tab.shows(".figures", want, "half of A took")
		if tab.count(".figures .card:first-child .bad", map[bool]int{true: 1}[clear]); !clear {
			tab.count(".figures :is(.good, .bad)", 0)
			tab.save("explorer-noise")
		}
	}
}

func TestExplorerComparesVariants(t *testing.T) {
	tab := openExplorer(t, inspectTranspose(t, "transpose.cl"), inspectTranspose(t, "padded.cl"))
	tab.shows(".steps + .steps [role=status]", "tile[lx][ly]")
	tab.expect(`[...document.querySelectorAll(".verdict")].map((e) => e.textContent.slice(0, 11)).join() == "32-way conf,No bank con"`)
	tab.press(".banks", kb.ArrowRight+kb.ArrowRight)
	tab.shows(selected, "reads tile[64]")
	tab.shows(".steps + .steps [role=status]", "reads tile[66]")
	tab.checkLook("explorer-compared")
	tab.press(".steps + .steps input", kb.Home)
	tab.shows(selected, "reads in[2]")
}

func TestExplorerShowsFaultsAndHostileText(t *testing.T) {
	faulty := inspectFile(t, "testdata/faulty.cl", tune.Size{256}, tune.Size{64}, nil)
	faulty.Label = hostile
	tab := openExplorer(t, faulty)
	tab.shows(".line[data-line='1']", `</script><img src=x onerror="window.hacked=1"><!-- stays a comment`)
	tab.shows(".findings", "divergence", "uncoalesced", "out-of-bounds")
	tab.click(".line[data-line='6']")
	tab.press(".banks", strings.Repeat(kb.ArrowRight, 3))
	tab.shows(selected, "has 0.75")
	tab.save("explorer-value")
	tab.click(".line[data-line='8']")
	tab.checkLook("explorer-faulty")
	tab.click(".line[data-line='9']")
	tab.shows(".verdict", "16 of 32 active lanes", "both ways")
	all := tab.picture(".paths")
	if tab.click("input[type=checkbox]"); tab.picture(".paths") == all {
		t.Error("the paths still show every step")
	}
	tab.click(".finding:last-child")
	tab.shows(selected, "writes out[256], out of bounds")
	tab.shows(".verdict", "2 accesses out of bounds")
}

func TestExplorerOfMillionAccesses(t *testing.T) {
	long := inspectMillion(t)
	if loads := long.Result.Counts.Global.Loads; loads < 1e6 || long.Result.Sampling.Truncated {
		t.Fatalf("%d loads, sampled as %+v", loads, long.Result.Sampling)
	}
	tab := openExplorer(t, long)
	tab.press(".addresses", kb.End+kb.ArrowUp+kb.ArrowUp)
	tab.shows(".steps", "Step 5,000 of 5,002", "reads in[999]")
	tab.press(".addresses", kb.ArrowUp)
	tab.save("explorer-million")
}

func TestExplorerOfNoTrace(t *testing.T) {
	idle := page.Inspection{Result: &inspect.Result{Source: "__kernel void idle() {}", Local: tune.Size{1}, Model: inspect.Model{Lanes: 32, Banks: 32}}}
	openExplorer(t, idle, idle).shows("main", "No access, branch or barrier was recorded", "void idle")
}

func BenchmarkExplorerStep(b *testing.B) {
	openExplorer(b, inspectMillion(b)).benchmarkKeys(b, ".addresses", "ArrowDown", "ArrowRight")
}
