package layer

import (
	"encoding/csv"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/tunedb/tunedb/internal/cltest"
	"github.com/tunedb/tunedb/tools/internal/layer"
	"github.com/tunedb/tunedb/tools/internal/nativetest"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func TestMain(m *testing.M) { nativetest.Main(m) }

// A bench is a shell with tunedb, the layer and testdata/host.c at hand.
type bench struct {
	*nativetest.Shell
	tb           testing.TB
	tunedb, host string
}

func newBench(tb testing.TB, env ...string) *bench {
	tb.Helper()
	cltest.Device(tb)
	nativetest.Layer(tb)
	return &bench{nativetest.NewShell(tb, env...), tb, nativetest.Tunedb(tb), nativetest.C(tb, "host", "-lOpenCL")}
}

// under returns the command line that runs a program under "tunedb COMMAND".
func (b *bench) under(command string, program ...string) []string {
	return slices.Concat([]string{b.tunedb}, strings.Fields(command), []string{"--"}, program)
}

// same runs a program with and without tunedb, demands the same output and end,
// and returns what tunedb added to standard error.
func (b *bench) same(command string, program ...string) string {
	b.tb.Helper()
	plain, layered := b.Try(program...), b.Try(b.under(command, program...)...)
	added, keptErrors := strings.CutPrefix(layered.Err, plain.Err)
	if plain.Out == "" || layered.Out != plain.Out || layered.End != plain.End || !keptErrors {
		b.tb.Fatalf("%q gave\n%+v\nand under %s\n%+v", program, plain, command, layered)
	}
	return added
}

// gains is same for "run", with the summary decoded.
func (b *bench) gains(flags string, program ...string) layer.Gains {
	b.tb.Helper()
	return decodeGains(b.tb, b.same("run --json "+flags, program...))
}

func decodeGains(tb testing.TB, summary string) (g layer.Gains) {
	tb.Helper()
	if err := json.Unmarshal([]byte(summary), &g); err != nil {
		tb.Fatalf("%v in %s", err, summary)
	}
	return g
}

// launchesOf counts a kernel's launches in both lists.
func launchesOf(g layer.Gains, kernel string) (launches int) {
	for _, gain := range g.Tuned {
		if gain.Kernel == kernel {
			launches += gain.Launches
		}
	}
	return launches + leftAlone(g, kernel).Launches
}

func leftAlone(g layer.Gains, kernel string) layer.LeftAlone {
	if i := slices.IndexFunc(g.LeftAlone, func(left layer.LeftAlone) bool { return left.Kernel == kernel }); i >= 0 {
		return g.LeftAlone[i]
	}
	return layer.LeftAlone{}
}

func isTuned(g layer.Gains, kernel string) bool {
	return slices.ContainsFunc(g.Tuned, func(gain layer.Gain) bool { return gain.Kernel == kernel })
}

// stored returns what the database holds for a kernel.
func (b *bench) stored(kernel string) []tune.Result {
	b.tb.Helper()
	db, err := tunedb.Open(b.DB, tunedb.Options{ReadOnly: true})
	must(b.tb, err)
	defer db.Close()
	var results []tune.Result
	for result, err := range db.All() {
		must(b.tb, err)
		if result.Kernel.Name == kernel {
			results = append(results, result)
		}
	}
	return results
}

func (b *bench) timings(kernel string) (count int) {
	b.tb.Helper()
	for _, result := range b.stored(kernel) {
		for _, m := range result.Measurements {
			count += m.Timings()
		}
	}
	return count
}

// pin makes a size the answer for every version of a kernel.
func (b *bench) pin(kernel string, local ...int) {
	b.tb.Helper()
	db, err := tunedb.Open(b.DB, tunedb.Options{})
	must(b.tb, err)
	must(b.tb, db.Pin(tune.Scenario{Device: cltest.Device(b.tb).Describe(), Kernel: tune.Kernel{Name: kernel}}, tune.Local(local...)))
	must(b.tb, db.Close())
}

// spied runs a scenario of the host, and counts the launches that reached the
// driver by their "GLOBAL LOCAL".
func (b *bench) spied(command string, scenario ...string) map[string]int {
	b.tb.Helper()
	spy := nativetest.C(b.tb, "spy", "-shared", "-fPIC")
	b.Write("spy.log", "")
	script := `SPY_LOG=spy.log OPENCL_LAYERS="$0:$OPENCL_LAYERS" exec "$@"`
	layered := b.Run(b.under(command, append([]string{"sh", "-c", script, spy, b.host}, scenario...)...)...)
	if plain := b.Run(append([]string{b.host}, scenario...)...); layered.Out != plain.Out {
		b.tb.Fatalf("the output is %q, and without tunedb %q", layered.Out, plain.Out)
	}
	counts := map[string]int{}
	for line := range strings.Lines(b.Read("spy.log")) {
		counts[strings.TrimSpace(line)]++
	}
	return counts
}

// rows reads a profile's CSV.
func (b *bench) rows(name string) []map[string]string {
	b.tb.Helper()
	lines, err := csv.NewReader(strings.NewReader(b.Read(name))).ReadAll()
	must(b.tb, err)
	var rows []map[string]string
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, column := range lines[0] {
			row[column] = line[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func named(rows []map[string]string, name string) []map[string]string {
	return slices.DeleteFunc(slices.Clone(rows), func(row map[string]string) bool { return row["name"] != name })
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
