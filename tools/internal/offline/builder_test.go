package offline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tunedb/tunedb/internal/cltest"
	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tools/internal/measure/worker"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// TestMain lets the test binary be a worker, or a build that kills itself.
func TestMain(m *testing.M) {
	var err error
	switch {
	case len(os.Args) == 2 && os.Args[1] == "worker":
		err = worker.Serve(os.Stdin, os.Stdout)
	case len(os.Args) == 3 && os.Args[1] == "doomed":
		_, err = build(os.Args[2], Shard{}, &observer{killAt: 50})
	default:
		m.Run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

type observer struct {
	killAt int
	causes []string
}

func (o *observer) Progress(phase string, done, _ int) {
	if self, _ := os.FindProcess(os.Getpid()); phase == "trying" && done == o.killAt && done > 0 {
		_ = self.Kill()
		select {}
	}
}
func (o *observer) Failed(_ tune.Config, cause error) { o.causes = append(o.causes, cause.Error()) }
func (o *observer) Note(string)                       {}

// build runs every scenario of dir/jobs.yaml into dir/db, and returns the last outcome.
func build(dir string, shard Shard, o *observer) (outcome Outcome, err error) {
	jobs, err := ReadJobs(filepath.Join(dir, "jobs.yaml"))
	if err != nil {
		return outcome, err
	}
	device, err := opencl.Select(os.Getenv("TUNEDB_TEST_DEVICE"))
	if err != nil {
		return outcome, err
	}
	tuner, err := lookup.Open(filepath.Join(dir, "db"))
	if err != nil {
		return outcome, err
	}
	b := Builder{Tuner: tuner, Worker: []string{os.Args[0], "worker"}, Shard: shard, Observer: o}
	for _, job := range jobs {
		for _, dataset := range job.Scenarios() {
			if err == nil {
				outcome, err = b.Run(context.Background(), &job, device, dataset)
			}
		}
	}
	return outcome, errors.Join(err, tuner.Close())
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// A project is a directory with a kernel, a jobs file and a database.
type project struct {
	t   *testing.T
	dir string
}

// newProject takes the body of a kernel of (x, n), and lines of its job.
func newProject(t *testing.T, body string, lines ...string) project {
	cltest.Device(t)
	p := project{t, t.TempDir()}
	p.write("k.cl", "__kernel void k(volatile __global int *x, int n) { int i = get_global_id(0); "+body+" }")
	p.job(lines...)
	return p
}

func (p project) write(name, text string) {
	check(p.t, os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o600))
}

func (p project) job(lines ...string) {
	p.write("jobs.yaml", "jobs:\n- source: k.cl\n  datasets: 64\n  "+strings.Join(lines, "\n  "))
}

func (p project) build() Outcome {
	p.t.Helper()
	outcome, err := build(p.dir, Shard{}, &observer{})
	check(p.t, err)
	return outcome
}

// timings returns the number of stored timings of each configuration that has a result.
func (p project) timings() map[tune.Config]int {
	db, err := tunedb.Open(filepath.Join(p.dir, "db"), tunedb.Options{ReadOnly: true})
	check(p.t, err)
	defer db.Close()
	counts := map[tune.Config]int{}
	for result, err := range db.All() {
		check(p.t, err)
		for _, standing := range tune.Rank(result.Measurements) {
			counts[standing.Config] += standing.Timings
		}
	}
	return counts
}

// byArgument returns a job's lines for candidates 1 to n that differ in an
// argument, so that the driver compiles once and not n times.
func byArgument(n int) []string {
	values := make([]string, n)
	for i := range values {
		values[i] = fmt.Sprint(i + 1)
	}
	return []string{"args: {n: N}", "local: 16", "parameters: {N: [" + strings.Join(values, ",") + "]}"}
}

const spin = "for (int j = 0; j < 100 * n; j++) x[i] = 1;"

func TestKilledBuildResumes(t *testing.T) {
	p := newProject(t, spin, append(byArgument(100), "rounds: 2")...)
	output, err := exec.Command(os.Args[0], "doomed", p.dir).CombinedOutput()
	if stored := len(p.timings()); err == nil || stored != 50 {
		t.Fatalf("%d candidates are stored after %v: %s", stored, err, output)
	}
	if outcome := p.build(); outcome.Tried != 50 || len(p.timings()) != 100 {
		t.Errorf("%d more were tried, and %d are stored", outcome.Tried, len(p.timings()))
	}
	if outcome := p.build(); outcome.Tried != 0 || outcome.Answer.Source() != lookup.Measured {
		t.Errorf("a finished build tried %d, and answers from %v", outcome.Tried, outcome.Answer.Source())
	}
}

func TestOnlyANewCandidateAndTheIncumbentAreMeasured(t *testing.T) {
	p := newProject(t, spin, byArgument(20)...)
	first := p.build()
	incumbent, before := first.Standings[0].Config, p.timings()
	if again := p.build(); again.Launches != 0 {
		t.Errorf("with nothing new there were %d launches", again.Launches)
	}
	p.job(byArgument(21)...)
	if outcome := p.build(); outcome.Tried != 1 {
		t.Errorf("%d were tried", outcome.Tried)
	}
	after := p.timings()
	for c, timings := range before {
		if after[c] != timings && c != incumbent {
			t.Errorf("%v had %d timings, and now %d", c, timings, after[c])
		}
	}
	if len(after) != 21 {
		t.Errorf("%d candidates are stored", len(after))
	}
}

func TestFailuresAreStoredAndTheBuildGoesOn(t *testing.T) {
	p := newProject(t, `
		if (n == 2) x[i + (1L << 44)] = 1;
		while (n == 3) x[i] = 1;
		if (n == 4 && i % 2) return;
		if (i == 0) printf("{\"Note\": \"a kernel may print\"}");
		for (int j = 0; j < 10000; j++) x[i] = -1;`,
		append(byArgument(5), "timeout: 8s", "rounds: 2", "reference: {config: {N: 1}}")...)
	o := &observer{}
	outcome, err := build(p.dir, Shard{}, o)
	check(t, err)
	want := []tune.Failure{1: "", tune.Crashed, tune.Timeout, tune.Wrong, ""}
	for _, standing := range outcome.Standings {
		value, _ := standing.Config.Get("N")
		if n, _ := value.Int(); standing.Failure != want[n] {
			t.Errorf("%v: %q, want %q; causes %q", standing.Config, standing.Failure, want[n], o.causes)
		}
	}
	if again := p.build(); len(again.Standings) != 5 || again.Launches != 0 {
		t.Errorf("a second build launched %d times, and knows %v", again.Launches, again.Standings)
	}
}

func TestReferenceSurvivesAPanelMemberThatCrashes(t *testing.T) {
	p := newProject(t, "x[i + (n == 1 ? 1L << 44 : 0)] = 1;", append(byArgument(3), "rounds: 1")...)
	if got := p.build().Standings; len(got) != 3 || got[1].Failure != "" || got[2].Failure != tune.Crashed {
		t.Errorf("%+v", got)
	}
}

func TestTimeBudgetEndsTheSearch(t *testing.T) {
	p := newProject(t, spin, append(byArgument(20), "budget: {time: 1ns}")...)
	if outcome := p.build(); !outcome.OutOfTime || outcome.Launches != 0 {
		t.Errorf("out of time: %v, after %d launches", outcome.OutOfTime, outcome.Launches)
	}
}

func TestStrategiesKeepToTheirTrials(t *testing.T) {
	for _, strategy := range []Strategy{Exhaustive, Random, Guided} {
		p := newProject(t, spin)
		for _, trials := range []int{3, 7} { // the second build adds four
			p.job(append(byArgument(20), "rounds: 2", fmt.Sprintf("strategy: %s\n  budget: {trials: %d}", strategy, trials))...)
			outcome, stored := p.build(), p.timings()
			if len(stored) != trials {
				t.Errorf("%s: %d of %d trials are stored", strategy, len(stored), trials)
			}
			for _, standing := range outcome.Standings {
				if stored[standing.Config] != standing.Timings {
					t.Errorf("%s: %d timings of %v were taken, and %d stored", strategy, standing.Timings, standing.Config, stored[standing.Config])
				}
			}
		}
	}
}

func TestShardsCoverTheSpaceOnce(t *testing.T) {
	p := newProject(t, spin, append(byArgument(20), "rounds: 1")...)
	for _, text := range []string{"1/3", "2/3", "3/3"} {
		shard, err := ParseShard(text)
		check(t, err)
		outcome, err := build(p.dir, shard, &observer{})
		if check(t, err); outcome.Tried != outcome.Candidates || outcome.Tried < 6 || outcome.Tried > 7 {
			t.Errorf("shard %s tried %d of %d", text, outcome.Tried, outcome.Candidates)
		}
	}
	if whole := p.build(); whole.Launches != 0 || len(whole.Standings) != 20 {
		t.Errorf("the shards left %d launches, and %d results", whole.Launches, len(whole.Standings))
	}
}

func TestMissesCanBeBuilt(t *testing.T) {
	p := newProject(t, "")
	kernel := tune.Kernel{
		Name: "fill", Padded: true, Options: "-DVALUE=3", Headers: map[string]string{"lib/value.h": "#define GET VALUE\n"},
		Source: "\ufeff#include \"lib/value.h\" \r\n// caf\xe9\r\n__attribute__((reqd_work_group_size(16, 1, 1)))\r\n" +
			"__kernel void fill(__global int *x, int n) { if (get_global_id(0) < n) x[get_global_id(0)] = GET; }",
	}
	datasets := []tune.Dataset{tune.Grid(100), tune.Grid(200).WithTag("a: b").WithTypes("int").WithFeatures(map[string]float64{"density": 0.1})}
	production := func() (sources []lookup.Source, misses []tunedb.Miss) {
		tuner, err := lookup.Open(filepath.Join(p.dir, "db"), lookup.WithMode(lookup.Frozen), lookup.WithMisses())
		check(t, err)
		defer tuner.Close()
		site, err := tuner.Prepare(cltest.Device(t).Describe(), kernel)
		check(t, err)
		for _, dataset := range datasets {
			sources = append(sources, site.Choose(dataset).Source())
		}
		check(t, tuner.Flush())
		misses, err = tuner.DB().Misses()
		check(t, err)
		return sources, misses
	}
	_, misses := production()
	var jobs bytes.Buffer
	check(t, WriteMisses(&jobs, misses, MissesOptions{}))
	p.write("jobs.yaml", jobs.String())
	p.build()
	if sources, left := production(); len(misses) != 2 || len(left) != 0 || sources[0] != lookup.Measured || sources[1] != lookup.Measured {
		t.Errorf("%d misses, then %d; answers from %v; jobs:\n%s", len(misses), len(left), sources, &jobs)
	}
}

func TestInterruptEndsAHungLaunch(t *testing.T) {
	p := newProject(t, "while (n) x[i] = 1;", append(byArgument(1), "timeout: 1h")...)
	jobs, err := ReadJobs(filepath.Join(p.dir, "jobs.yaml"))
	check(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	tuner, err := lookup.Open(filepath.Join(p.dir, "db"))
	check(t, err)
	b := Builder{Tuner: tuner, Worker: []string{os.Args[0], "worker"}, Observer: &observer{}}
	_, err = b.Run(ctx, &jobs[0], cltest.Device(t), jobs[0].Datasets[0])
	if check(t, tuner.Close()); !errors.Is(err, context.DeadlineExceeded) || len(p.timings()) != 0 {
		t.Errorf("%v, with %v stored", err, p.timings())
	}
}
