package skel

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/opencl/cltune"
	"github.com/tunedb/tunedb/skel/internal/array"
	"github.com/tunedb/tunedb/skel/internal/engine"
	"github.com/tunedb/tunedb/skel/internal/gen"
	"github.com/tunedb/tunedb/tunedb/tune"
)

var (
	mostElements = flag.Float64("elements", 0, "BenchmarkMapping's largest size (default 1e8 with a GPU, else 1e7)")
	printCases   = flag.Bool("cases", false, "BenchmarkMapping prints each case's times, and its last sums")
)

// The indexes of [unlikeDevices].
const cpu, gpu = 0, 1

// unlikeDevices returns a CPU and a GPU. With no GPU, a CPU device with more
// threads plays its part: it is faster, and slower to start.
func unlikeDevices(tb testing.TB) []*opencl.Device {
	all, err := opencl.Devices()
	if err != nil {
		tb.Skip(err)
	}
	cpus := slices.DeleteFunc(all, func(d *opencl.Device) bool { return d.Describe().Type != "cpu" })
	slices.SortStableFunc(cpus, func(a, b *opencl.Device) int { return a.Describe().ComputeUnits - b.Describe().ComputeUnits })
	if graphics, err := opencl.Select("gpu"); err == nil && len(cpus) > 0 {
		return []*opencl.Device{cpus[len(cpus)-1], graphics}
	}
	if len(cpus) < 2 || cpus[0].Name() == cpus[len(cpus)-1].Name() {
		tb.Skip(`there are no two unlike devices; PoCL gives them with POCL_DEVICES="basic pthread"`)
	}
	return []*opencl.Device{cpus[0], cpus[len(cpus)-1]}
}

const (
	leastElements, large = 100, 1e7
	chainCalls           = 16
	productDepth         = 16
)

// A mappedSkeleton makes a call from x to dst. Y is its second input, if it has one.
type mappedSkeleton struct {
	name   string
	shapes func(n int) (x, y shape)
	call   func(dst, x, y Container[float32]) error
}

func mappedSkeletons() []mappedSkeleton {
	vector := func(n int) (x, y shape) { return shape{rows: 1, columns: n}, y }
	square := func(n int) (x, y shape) {
		side := int(math.Sqrt(float64(n)))
		return shape{side, side, true}, y
	}
	scale, saxpy := NewMap[float32, float32]("2*x + 1"), NewZip[float32, float32, float32]("a*x + y")
	sum, peak := NewReduce[float32]("x + y", 0), NewScan[float32]("x > y ? x : y", 0)
	heat, mean := NewStencil(fivePoints, Radius(1), Nearest[float32]()), NewMapOverlap[float32, float32](boxMean, 1, Constant[float32](0))
	product := NewZipReduce[float32, float32, float32]("x * y", "x + y", 0)
	return []mappedSkeleton{
		{"Map", vector, func(dst, x, _ Container[float32]) error { return scale.Apply(dst, x) }},
		{"Zip", func(n int) (x, y shape) { return shape{rows: 1, columns: n}, shape{rows: 1, columns: n} },
			func(dst, x, y Container[float32]) error { return saxpy.Apply(dst, x, y, float32(2)) }},
		{"Reduce", vector, func(dst, x, _ Container[float32]) error { return sum.Into(dst.(*Vector[float32]), x) }},
		{"Scan", vector, func(dst, x, _ Container[float32]) error { return peak.Inclusive(dst, x) }},
		{"Stencil", square, func(dst, x, _ Container[float32]) error { return heat.Apply(dst, x) }},
		{"MapOverlap", square, func(dst, x, _ Container[float32]) error { return mean.Apply(dst, x) }},
		{"AllPairs", func(n int) (x, y shape) {
			return shape{n / productDepth, productDepth, true}, shape{productDepth, productDepth, true}
		}, func(dst, x, y Container[float32]) error {
			return product.Apply(dst.(*Matrix[float32]), x.(*Matrix[float32]), y.(*Matrix[float32]))
		}},
	}
}

// A mappingCase is a skeleton at one size. Data on the host must also end there;
// data on the GPU may end anywhere. In a chain, each call reads the last one's
// result, and a Reduce the same input again.
type mappingCase struct {
	mappedSkeleton
	elements, calls int
	onHost          bool
}

func (c mappingCase) String() string {
	return fmt.Sprintf("%s/%d/%s/%d", c.name, c.elements, map[bool]string{true: "host", false: "device"}[c.onHost], c.calls)
}

// A mappingRig runs cases on one runtime.
type mappingRig struct {
	tb             testing.TB
	rt             *Runtime
	values, result []float32
	x, y, dst      Container[float32]
	sites          map[gen.Spec]cltune.Sites
}

// newMappingRig leaves each skeleton one configuration, and charges nothing for
// compiling it, which no contender's time includes. So only the choice of a device is timed.
func newMappingRig(tb testing.TB, mode lookup.Mode, values, result []float32) *mappingRig {
	rt := openWith(tb, Options{Devices: unlikeDevices(tb), ChooseDevice: true, Tuner: newTuner(tb, tb.TempDir(), mode)})
	rt.chooser.compileCost = 0
	for _, device := range rt.devices {
		device.Candidates = func(s *gen.Spec, d tune.Device) []gen.Config { return s.Candidates(d)[:1] }
	}
	return &mappingRig{tb: tb, rt: rt, values: values, result: result, sites: map[gen.Spec]cltune.Sites{}}
}

func (r *mappingRig) container(s shape) Container[float32] {
	if s.matrix {
		return must(NewMatrix[float32](r.rt, s.rows, s.columns, nil))
	}
	return &Vector[float32]{stored[float32]{newContent(r.rt, s, typeOf[float32](), nil)}}
}

// prepare makes the containers of a skeleton at one size.
func (r *mappingRig) prepare(s mappedSkeleton, elements int) {
	for _, old := range []Container[float32]{r.x, r.y, r.dst} {
		if old != nil {
			r.rt.free(old.content().array)
		}
	}
	x, y := s.shapes(elements)
	r.x, r.y, r.dst = r.container(x), r.container(y), r.container(x)
	if s.name == "Reduce" {
		r.dst = r.container(shape{rows: 1, columns: 1})
	}
}

// place puts the inputs where the case has them, as new data. No call writes to
// them, so all share one slice, which spares the benchmark most of its time.
func (r *mappingRig) place(c mappingCase, d Distribution) {
	r.rt.mu.Lock()
	defer r.rt.mu.Unlock()
	for _, in := range []*content{r.x.content(), r.y.content()} {
		in.distribution, in.chain = d, nil
		device := r.rt.devices[gpu]
		if in.len() == 0 || !c.onHost && in.array.HeldBy(device) && !in.array.HeldBy(r.rt.devices[cpu]) && !in.array.OnHost() {
			continue
		}
		in.set(bytesOf(r.values[:in.len()]))
		if !c.onHost {
			layout := r.rt.layout(Single(gpu), in.shape)
			meter := device.Meter
			device.Meter = nil
			must(in.read(layout))
			device.Meter = meter
			ok(r.tb, in.array.Write(array.Overwrite{Layout: layout}, func(int, *engine.Buffer) error { return nil })) // drops the host's copy
		}
	}
	// A GPU takes 0.1 ms to turn from the other rig's context, which is no part of a case.
	if device := r.rt.devices[gpu]; !device.InPlace {
		word := must(device.Alloc(4))
		ok(r.tb, device.Zero(word))
		device.Free(word)
	}
	ok(r.tb, r.rt.wait())
}

// forget makes the runtime forget the chains that it has seen, but not the dataset,
// which the fixed contenders have met too.
func (r *mappingRig) forget() {
	ch, x := r.rt.chooser, r.x.content()
	for _, tasks := range ch.tasks {
		task := tasks[0]
		spec := task.spec
		if r.sites[spec].Each == nil {
			r.sites[spec] = must(ch.sitesOf(&spec))
		}
		dataset := tune.Grid(x.len())
		if spec.Kind == gen.ZipReduce {
			dataset = engine.PairsDataset(x.rows, productDepth, productDepth)
		} else if x.matrix {
			dataset = tune.Grid(x.columns, x.rows)
		}
		task.Task = must(ch.mapper.PrepareSites(r.sites[spec]))
		must(task.Explain(cltune.Call{Dataset: dataset}))
	}
}

// time runs a case once, under a distribution that fixes the device or leaves it free.
func (r *mappingRig) time(c mappingCase, d Distribution) time.Duration {
	r.place(c, d)
	start := time.Now()
	from := r.x
	var err error
	for range c.calls {
		if err = errors.Join(err, c.call(r.dst, from, r.y)); c.name != "Reduce" {
			from = r.dst
		}
	}
	if out := r.dst.content(); c.onHost {
		// This is Values without its allocation, which would add as much to every contender.
		err = errors.Join(err, out.use("Values", func() error { return out.copyTo(bytesOf(r.result[:out.len()])) }))
	} else {
		err = errors.Join(err, r.rt.Wait())
	}
	elapsed := time.Since(start)
	ok(r.tb, err)
	return elapsed
}

// The contenders of BenchmarkMapping.
var mappingUnits = [...]string{"%always-cpu", "%always-gpu", "%best-empty", "%best"}

// timeCase returns each contender's median time, from rounds in which they take turns.
func timeCase(c mappingCase, frozen, learning *mappingRig) (times [len(mappingUnits)]time.Duration) {
	// Short cases get many rounds, and those of a tenth of a second one. Learning
	// needs two runs to see that a case recurs, three trials, and two runs after them.
	const budget, mostRounds, settling, hopeless = 40 * time.Millisecond, 31, 7, 3
	contenders := [...]func() time.Duration{
		func() time.Duration { return frozen.time(c, Single(cpu)) },
		func() time.Duration { return frozen.time(c, Single(gpu)) },
		func() time.Duration {
			frozen.forget()
			return frozen.time(c, Block())
		},
		func() time.Duration { return learning.time(c, Block()) },
	}
	if c.elements == leastElements { // it compiles
		contenders[cpu]()
		contenders[gpu]()
	}
	for run, start := 0, time.Now(); run < settling || run < 2*mostRounds && time.Since(start) < budget/4; run++ {
		learning.time(c, Block())
	}
	var samples [len(contenders)][]time.Duration
	for round, start := 0, time.Now(); round < 2 || round < mostRounds && time.Since(start) < budget; round++ {
		if round == 1 && c.elements < large {
			start = time.Now() // PoCL may have compiled again, for a larger grid
		}
		for i := range contenders {
			if round%2 == 1 { // a contender finds the device warm if it follows one that used it too
				i = len(contenders) - 1 - i
			}
			run := contenders[i]
			if round > 0 && c.elements >= large && i <= gpu && times[i] > budget && times[i] > hopeless*times[1-i] {
				continue
			}
			if samples[i] = append(samples[i], run()); round > 0 && times[i] < budget/mostRounds {
				samples[i][len(samples[i])-1] = run() // after itself, as a program would run it
			}
			if times[i] = tune.Median(samples[i]); len(samples[i]) == 2 {
				times[i] = slices.Min(samples[i]) // the first was cold
			}
		}
	}
	return times
}

// BenchmarkMapping reports, as a geometric mean over its cases, the whole time on the
// better device over each contender's. %best is a runtime that chooses, once it has
// run the case a few times. %best-empty is one that has no timings at all, and does
// not know how long a chain will be.
func BenchmarkMapping(b *testing.B) {
	devices, most := unlikeDevices(b), int(*mostElements)
	if most == 0 {
		most = map[bool]int{true: 1e8, false: 1e7}[devices[gpu].Describe().Type == "gpu"]
	}
	b.Logf("%s and %s, up to %d elements", devices[cpu].Name(), devices[gpu].Name(), most)
	values, result := randomFloats(max(most, 1<<16)), make([]float32, most)
	frozen, learning := newMappingRig(b, lookup.Frozen, values, result), newMappingRig(b, lookup.Learn, values, result)
	var logs [len(mappingUnits)]float64
	cases := 0
	for b.Loop() {
		for elements := leastElements; elements <= most; elements *= 10 {
			for _, s := range mappedSkeletons() {
				for _, rig := range []*mappingRig{frozen, learning} {
					rig.prepare(s, elements)
				}
				clear(frozen.rt.chooser.tasks)
				for _, c := range []mappingCase{{s, elements, 1, true}, {s, elements, chainCalls, true}, {s, elements, 1, false}, {s, elements, chainCalls, false}} {
					times := timeCase(c, frozen, learning)
					best := min(times[cpu], times[gpu])
					for i, elapsed := range times {
						logs[i] += math.Log(float64(best) / float64(elapsed))
					}
					cases++
					if *printCases {
						fmt.Printf("%v %d %d %d %d\n", c, times[0], times[1], times[2], times[3])
						fmt.Printf("    %s\n", strings.ReplaceAll(learning.rt.Explain().String(), "\n", "\n    "))
					}
				}
			}
		}
	}
	for i, unit := range mappingUnits {
		b.ReportMetric(100*math.Exp(logs[i]/float64(cases)), unit)
	}
}
