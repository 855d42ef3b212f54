package cltune

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tunedb/tunedb/internal/cltest"
	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const source = `
__kernel void twice(__global uint *x, __global int *sum, int n) {
	if (get_global_id(0) < n) { x[get_global_id(0)] *= 2; atomic_inc(sum); }
}
__kernel void mirror(__global int *x, __local int *tile) {
	__local int fixed[64];
	size_t i = get_local_id(0), n = get_local_size(0);
	fixed[i % 64] = 0;
	tile[i] = x[get_global_id(0)];
	barrier(CLK_LOCAL_MEM_FENCE);
	x[get_global_id(0)] = tile[i] + tile[n - 1 - i] + fixed[(i + 1) % min(n, (size_t)64)];
}`

var (
	few    = Site(lookup.Candidates(tune.Local(16), tune.Local(32), tune.Local(64)))
	search = Site(lookup.InMode(lookup.Search))
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func open(tb testing.TB, dir string) *lookup.Tuner {
	tuner, err := lookup.Open(dir, lookup.WithMode(lookup.Learn))
	check(tb, err)
	tb.Cleanup(func() { check(tb, tuner.Close()) })
	return tuner
}

// A host launches twice over n ones.
type host struct {
	*Kernel
	tb      testing.TB
	dataset tune.Dataset
	x       *opencl.Buffer[uint32]
	sum     *opencl.Buffer[int32]
}

func newHost(tb testing.TB, q *Queue, n int, options ...Option) *host {
	h := &host{tb: tb, dataset: tune.Grid(n)}
	h.x, h.sum = cltest.Buffer(tb, q.queue, slices.Repeat([]uint32{1}, n)), cltest.Buffer(tb, q.queue, []int32{0})
	kernel := cltest.Kernel(tb, q.queue, source, "", "twice")
	check(tb, kernel.SetArgs(h.x, h.sum, int32(n)))
	var err error
	h.Kernel, err = q.Prepare(kernel, options...)
	check(tb, err)
	return h
}

func (h *host) frames(n int) (choices []lookup.Choice) {
	h.tb.Helper()
	for range n {
		choice, err := h.Launch(h.dataset)
		check(h.tb, errors.Join(err, h.queue.Finish()))
		choices = append(choices, choice)
	}
	return choices
}

func (h *host) ranExactly(times int) {
	h.tb.Helper()
	x, sum := cltest.Read(h.tb, h.queue.queue, h.x), cltest.Read(h.tb, h.queue.queue, h.sum)
	if slices.Min(x) != 1<<times || slices.Max(x) != 1<<times || int(sum[0]) != times*len(x) {
		h.tb.Errorf("after %d launches x is %d to %d, and the sum %d", times, slices.Min(x), slices.Max(x), sum[0])
	}
}

func (h *host) stored() []tune.Standing {
	check(h.tb, h.queue.tuner.Flush())
	db := h.queue.tuner.DB()
	pairs, err := db.Pairs("twice")
	if check(h.tb, err); len(pairs) == 0 {
		return nil
	}
	measurements, err := db.Get(pairs[0], h.dataset)
	check(h.tb, err)
	return tune.Rank(measurements)
}

func TestTrialsRunOnceOnTheCallersData(t *testing.T) {
	h := newHost(t, NewQueue(open(t, t.TempDir()), cltest.Queue(t)), 1000, Padded(), few, search)
	h.frames(20)
	h.ranExactly(20)
	if standings := h.stored(); len(standings) < 2 {
		t.Errorf("no trials were made: %v", standings)
	}
}

func TestGoroutinesShareAQueue(t *testing.T) {
	q := NewQueue(open(t, t.TempDir()), cltest.Queue(t))
	hosts := []*host{newHost(t, q, 1024, few, search), newHost(t, q, 512, few)}
	var running sync.WaitGroup
	for _, h := range hosts {
		running.Go(func() {
			for i := range 30 {
				_, err := h.Launch(h.dataset)
				if i%4 == 0 {
					err = errors.Join(err, q.Finish())
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	running.Wait()
	check(t, q.Finish())
	for _, h := range hosts {
		h.ranExactly(30)
	}
}

func TestAnswerIsMeasuredAfterARestart(t *testing.T) {
	dir, q := t.TempDir(), cltest.Queue(t)
	first := newHost(t, NewQueue(open(t, dir), q), 1024, few)
	if choice := first.frames(4)[0]; choice.Source() == lookup.Measured {
		t.Errorf("the first launch is %v", choice.Source())
	}
	check(t, first.queue.tuner.Flush())
	second := newHost(t, NewQueue(open(t, dir), q), 1024, few, Site(lookup.InMode(lookup.Frozen)))
	if choice := second.frames(1)[0]; choice.Source() != lookup.Measured || choice.Time() <= 0 {
		t.Errorf("after the restart: %v in %v", choice.Source(), choice.Time())
	}
}

func TestLaunchDoesNotWaitForTheDevice(t *testing.T) {
	q := cltest.Queue(t)
	h := newHost(t, NewQueue(open(t, t.TempDir()), q), 64, few)
	gate, err := q.Context().NewUserEvent()
	check(t, err)
	defer gate.Release()
	for range maxPending + 10 { // none can run until the gate opens
		_, err := h.Launch(h.dataset, gate)
		check(t, err)
	}
	if len(h.stored()) != 0 {
		t.Error("a launch that has not run was recorded")
	}
	check(t, errors.Join(gate.Complete(), h.queue.Finish()))
	if sum := cltest.Read(t, q, h.sum)[0]; sum != 64*(maxPending+10) || len(h.stored()) == 0 {
		t.Errorf("the sum is %d, and %v is stored", sum, h.stored())
	}
}

// overstate makes a site that believes in far larger groups than the driver takes.
func (h *host) overstate(candidates ...tune.Config) {
	device, kernel := h.queue.queue.Device().Describe(), h.described
	device.MaxWorkGroupSize, device.MaxItemSizes, kernel.MaxWorkGroupSize = 0, tune.Size{}, 0
	var err error
	h.site, err = h.queue.tuner.Prepare(device, kernel, lookup.Candidates(candidates...))
	check(h.tb, err)
}

func TestRefusedSizeGivesWayAndIsRemembered(t *testing.T) {
	h := newHost(t, NewQueue(open(t, t.TempDir()), cltest.Queue(t)), 1000, Padded())
	huge := tune.Local(1 << 16)
	h.overstate(huge, tune.Local(64))
	choice, _ := h.site.InsistFor(h.launchOver(h.dataset), huge)
	h.site.Record(choice, time.Nanosecond, nil) // as if it had won under another driver
	if choices := h.frames(3); choices[0].Config() != tune.Local(64) {
		t.Errorf("launched %v", choices[0].Config())
	}
	h.ranExactly(3)
	if last := h.stored()[1]; last.Config != huge || last.Failure != tune.Refused {
		t.Errorf("stored %+v", h.stored())
	}
}

func TestOtherErrorsAreNotTheSizes(t *testing.T) {
	q := NewQueue(open(t, t.TempDir()), cltest.Queue(t))
	k, err := q.Prepare(cltest.Kernel(t, q.queue, source, "", "twice"))
	check(t, err)
	if _, err := k.Launch(tune.Grid(64)); !errors.Is(err, opencl.InvalidKernelArgs) {
		t.Errorf("with no arguments: %v", err)
	}
	if _, err := k.Launch(tune.Tag("large")); err == nil || !strings.Contains(err.Error(), "no extents") {
		t.Errorf("with a tag: %v", err)
	}
	if _, err := k.Launch(tune.Grid(0)); err != nil {
		t.Errorf("with no items: %v", err)
	}
	if standings := (&host{Kernel: k, tb: t, dataset: tune.Grid(64)}).stored(); len(standings) > 0 {
		t.Errorf("stored %v", standings)
	}
}

func TestWallClockStandsIn(t *testing.T) {
	timed := cltest.Queue(t)
	untimed, err := timed.Context().NewUntimedQueue(timed.Device())
	check(t, err)
	defer untimed.Release()
	dead := NewQueue(open(t, t.TempDir()), timed)
	dead.elapsed = func(opencl.Event) (time.Duration, error) { return 0, nil }
	for name, q := range map[string]*Queue{"no profiling": NewQueue(open(t, t.TempDir()), untimed), "dead timer": dead} {
		h := newHost(t, q, 1024, few)
		h.frames(zerosOfDeadTimer + 4)
		h.ranExactly(zerosOfDeadTimer + 4)
		if standings := h.stored(); len(standings) == 0 || standings[0].Timer != tune.Wall || standings[0].Time <= 0 {
			t.Errorf("%s: stored %+v", name, standings)
		}
	}
}

func TestLocalArgumentsFollowAndLimitTheGroup(t *testing.T) {
	q := NewQueue(open(t, t.TempDir()), cltest.Queue(t))
	kernel := cltest.Kernel(t, q.queue, source, "", "mirror")
	x := cltest.Buffer(t, q.queue, slices.Repeat([]int32{1}, 256))
	check(t, kernel.SetArgs(x, opencl.Local(1<<14)))
	perItem := int(q.queue.Device().Describe().LocalMemBytes) / 64 // so that 64 items leave no room for the fixed array
	k, err := q.Prepare(kernel, few, search, LocalArg(1, func(l tune.Size) int { return perItem * l[0] * l[1] }))
	check(t, err)
	if fixed := k.described.LocalMemBytes; fixed < 256 || fixed > 1024 {
		t.Errorf("fixed local memory is %d bytes", fixed)
	}
	for range 10 {
		choice, err := k.Launch(tune.Grid(256))
		if check(t, errors.Join(err, q.Finish())); choice.Local()[0] > 32 {
			t.Errorf("%v does not fit", choice.Local())
		}
	}
	if got := cltest.Read(t, q.queue, x); slices.Min(got) != 1<<10 || slices.Max(got) != 1<<10 {
		t.Errorf("got %v", got)
	}
}

func TestTrackRecordsAnyChoice(t *testing.T) {
	h := newHost(t, NewQueue(open(t, t.TempDir()), cltest.Queue(t)), 64)
	twoPasses := tune.NewConfig(tune.Param{Name: "PASSES", Value: tune.Int(2)})
	site, err := h.queue.tuner.Prepare(h.queue.queue.Device().Describe(), h.described, lookup.Candidates(twoPasses))
	check(t, err)
	var events [2]opencl.Event
	var total time.Duration
	for i := range events {
		events[i], err = h.queue.queue.Launch(h.kernel, opencl.Range{Global: tune.Size{64}, Local: tune.Size{64}})
		check(t, err)
		defer events[i].Release()
	}
	h.queue.Track(site, site.Choose(h.dataset), events[:]...)
	check(t, h.queue.Finish())
	for _, event := range events {
		elapsed, err := event.Elapsed()
		check(t, err)
		total += elapsed
	}
	if standings := h.stored(); len(standings) != 1 || standings[0].Config != twoPasses || standings[0].Time != total {
		t.Errorf("stored %+v, want a time of %v", standings, total)
	}
}

func TestHeadersArePartOfTheIdentity(t *testing.T) {
	q, dir := cltest.Queue(t), t.TempDir()
	var ids []tune.ID
	for _, header := range []string{"#define N 1\n", "#define N 2\n"} {
		check(t, os.WriteFile(filepath.Join(dir, "n.h"), []byte(header), 0o600))
		described, err := Describe(cltest.Kernel(t, q, "#include \"n.h\"\n__kernel void n(__global int *x) { *x = N; }", "-I "+dir, "n"), q.Device())
		check(t, err)
		ids = append(ids, described.ID())
	}
	if ids[0] == ids[1] {
		t.Error("a changed header is the same kernel")
	}
}

func TestSettledLaunchesAreSampledAndDoNotAllocate(t *testing.T) {
	h := newHost(t, NewQueue(open(t, t.TempDir()), cltest.Queue(t)), 64, Site(lookup.Candidates(tune.Local(64))))
	for i := 0; !h.frames(1)[0].Settled(); i++ {
		if i == 10_000 {
			t.Fatal("one candidate never settles")
		}
	}
	choice, timed := h.frames(1)[0], 0
	const draws = 1_000_000
	for range draws {
		if ShouldTime(h.site, choice) {
			timed++
		}
	}
	want := draws / float64(choice.TimeOneIn())
	if want == draws || float64(timed) < want/2 || float64(timed) > want*2 {
		t.Errorf("%d launches of %v are timed, want about %.0f", timed, choice.Time(), want)
	}
	allocs := testing.AllocsPerRun(2000, func() {
		_, err := h.Launch(h.dataset)
		check(t, errors.Join(err, h.queue.Finish()))
	})
	if allocs != 0 && !cltest.Race {
		t.Errorf("%v allocations", allocs)
	}
}
