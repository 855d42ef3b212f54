package synth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/tunedb/tunedb/internal/corpus"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A plan says how much of a kind of device's time one kernel gets.
type plan struct {
	sizes, grids      int
	fewBits, manyBits float64       // the grids hold 2^fewBits to 2^manyBits items
	longest           time.Duration // a grid is shrunk until a middling size takes no longer
	bufferBytes       int64
	imageSize         tune.Size
	rounds            int // see [Timer]
	alone             bool
}

var (
	gpuPlan = plan{sizes: 104, grids: 6, fewBits: 15, manyBits: 26.3, longest: 450 * time.Microsecond, bufferBytes: 1 << 30, imageSize: tune.Size{4096, 2304}}
	// CPU drivers compile again for each size, which takes longer than timing it,
	// and the budget must be checked in between.
	cpuPlan = plan{sizes: 26, grids: 4, fewBits: 13, manyBits: 21, longest: 3 * time.Millisecond, bufferBytes: 64 << 20, imageSize: tune.Size{1280, 720}, rounds: 5, alone: true}
)

// forScale returns the plan for the kernels of one scale. A library's launches are
// short, so they are timed alone, and on fewer sizes and grids.
func (p plan) forScale(s scale, dims int) plan {
	switch s {
	case anyScale:
		return p
	case looping:
		p.fewBits, p.manyBits = p.fewBits/2+float64(3*dims), p.manyBits/2+float64(3*dims)
		return p
	case picturing:
		p.fewBits, p.manyBits = p.fewBits+1, min(p.manyBits, 23.3)
	case multiplying:
		p.fewBits, p.manyBits, p.longest = 14, min(p.manyBits, 21), 2*p.longest
	case walking:
		p.fewBits, p.manyBits, p.longest = 8.5, 14.5, 4*p.longest
	}
	p.sizes, p.grids, p.alone = min(p.sizes, 64), min(p.grids, 4), true
	return p
}

// errUnfit marks a kernel that the device cannot build, or has no images for.
var errUnfit = errors.New("the device cannot run it")

// fewestBits gives the grid that is small enough, however long it takes.
const fewestBits = 9

// A Bench times generated kernels on one device.
type Bench struct {
	// Turn, if set, is held while the device is in use, so that several
	// processes can compile at once and time in turn.
	Turn sync.Locker
	// PastKernelLimit also tries sizes above the kernel's reported maximum,
	// which NVIDIA's driver gives as 256 for kernels that run with 1024.
	PastKernelLimit bool

	plan
	queue  *opencl.Queue
	memory memory
}

// NewBench allocates and fills the kernels' buffers on a device.
func NewBench(device *opencl.Device) (*Bench, error) {
	b := &Bench{plan: gpuPlan}
	if device.Describe().Type == "cpu" {
		b.plan = cpuPlan
	}
	b.bufferBytes = min(b.bufferBytes, device.MaxBufferBytes(), device.Describe().GlobalMemBytes/8)
	cl, err := opencl.NewContext(device)
	if err != nil {
		return nil, err
	}
	if b.queue, err = cl.NewQueue(device); err != nil {
		cl.Release()
		return nil, err
	}
	b.memory.imageSize = b.imageSize
	if err := b.memory.allocate(cl, int(b.bufferBytes), int(b.bufferBytes/4)); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Close releases the device's memory.
func (b *Bench) Close() {
	b.memory.release()
	cl := b.queue.Context()
	b.queue.Release()
	cl.Release()
}

// Sweep times a kernel on some grids and sizes, which follow from its name. If
// ctx ends, it returns the grids that were done and ctx's error.
func (b *Bench) Sweep(ctx context.Context, k *Kernel) (corpus.Sweep, error) {
	device := b.queue.Device()
	sweep := corpus.Sweep{Device: device.Describe(), Kernel: k.Describe(), Family: k.Family}
	program, err := b.queue.Context().Build(k.Source, "")
	if _, failed := errors.AsType[*opencl.BuildError](err); failed {
		err = fmt.Errorf("%w: %w", errUnfit, err)
	}
	if err != nil {
		return sweep, fmt.Errorf("%s: %w", k.Name, err)
	}
	if err := b.memory.allocateImages(b.queue.Context(), k); err != nil {
		program.Release()
		return sweep, fmt.Errorf("%s: %w", k.Name, err)
	}
	if b.Turn != nil {
		b.Turn.Lock()
		defer b.Turn.Unlock()
	}
	defer program.Release()
	kernel, err := program.Kernel(k.Name)
	if err != nil {
		return sweep, err
	}
	defer kernel.Release()
	info, err := kernel.WorkGroupInfo(device)
	if err != nil {
		return sweep, err
	}
	limits := tune.LimitsOf(sweep.Device, sweep.Kernel)
	if !b.PastKernelLimit {
		limits.MaxItems = min(limits.MaxItems, info.MaxSize)
	}
	p := b.forScale(k.scale, k.Dims)
	t := Timer{Queue: b.queue, Kernel: kernel, Rounds: p.rounds, Alone: p.alone}
	if k.TileBytes != nil {
		limits.LocalBytes = func(local tune.Size) int64 { return int64(k.TileBytes(local)) + info.LocalMemBytes + 64 }
		t.Before = func(local tune.Size) error { return kernel.SetLocal(len(k.params)-1, k.TileBytes(local)) }
	}
	random := rand.New(rand.NewPCG(xxhash.Sum64String(k.Name), 0))
	sweep.Sizes = drawSizes(random, limits, k.Dims, p.sizes)
	if k.TileBytes != nil {
		sweep.Sizes = slices.DeleteFunc(sweep.Sizes, tune.Size.IsZero)
	}
	if len(sweep.Sizes) == 0 {
		return sweep, nil
	}
	for i := range p.grids {
		// One grid from each stretch of the range, so that every kernel has small and large ones.
		bits := p.fewBits + (p.manyBits-p.fewBits)*math.Pow((float64(i)+random.Float64())/float64(p.grids), 0.85)
		problem, err := b.affordableProblem(ctx, &t, k, random, bits, middling(sweep.Sizes))
		if err != nil {
			return sweep, fmt.Errorf("%s: %w", k.Name, err)
		}
		grid := k.Grid(problem)
		times, err := t.Race(ctx, grid, sweep.Sizes)
		if err != nil {
			return sweep, fmt.Errorf("%s on %v: %w", k.Name, grid, err)
		}
		sweep.Grids = append(sweep.Grids, corpus.Grid{Extents: grid, Args: k.Args(problem), Times: times})
	}
	return sweep, nil
}

// affordableProblem draws problems of 2^bits points or fewer until one fits the
// buffers and the plan. It leaves the kernel's arguments set for that problem.
func (b *Bench) affordableProblem(ctx context.Context, t *Timer, k *Kernel, random *rand.Rand, bits float64, probe tune.Size) (tune.Size, error) {
	longest := b.forScale(k.scale, k.Dims).longest
	for ; bits > 0; bits -= 0.5 + 1.5*random.Float64() {
		problem := drawGrid(random, k.Dims, bits, k.scale < picturing)
		if !b.memory.holds(k, problem) {
			continue
		}
		if err := b.memory.bind(t.Kernel, k, problem); err != nil {
			return problem, err
		}
		times, err := t.Round(ctx, k.Grid(problem), []tune.Size{probe, probe})
		if err != nil || min(times[0], times[1]) <= longest || bits <= fewestBits {
			return problem, err
		}
		bits -= math.Log2(float64(min(times[0], times[1])) / float64(longest))
		bits = max(bits, fewestBits)
	}
	return tune.Size{}, errors.New("no grid fits the device's memory")
}

// middling returns the size that is nearest to a cube of 256 items.
func middling(sizes []tune.Size) tune.Size {
	distance := func(size tune.Size) (sum float64) {
		if size.IsZero() {
			return math.Inf(1)
		}
		for _, extent := range size.Slice() {
			sum += math.Abs(math.Log2(float64(extent)) - 8/float64(size.Dims()))
		}
		return sum
	}
	return slices.MinFunc(sizes, func(a, b tune.Size) int { return cmp.Compare(distance(a), distance(b)) })
}
