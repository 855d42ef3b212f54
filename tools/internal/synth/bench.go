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
	rounds            int // see [Timer]
	alone             bool
}

var (
	gpuPlan = plan{sizes: 104, grids: 6, fewBits: 15, manyBits: 26.3, longest: 450 * time.Microsecond, bufferBytes: 1 << 30}
	// CPU drivers compile again for each size, which takes longer than timing it,
	// and the budget must be checked in between.
	cpuPlan = plan{sizes: 26, grids: 4, fewBits: 13, manyBits: 21, longest: 3 * time.Millisecond, bufferBytes: 64 << 20, rounds: 5, alone: true}
)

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
	queue   *opencl.Queue
	buffers []*opencl.Buffer[float32]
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
	if err := b.allocate(); err != nil {
		b.Close()
		return nil, fmt.Errorf("allocating buffers of %d MiB: %w", b.bufferBytes>>20, err)
	}
	return b, nil
}

func (b *Bench) allocate() error {
	random := rand.New(rand.NewPCG(1, 1))
	noise := make([]float32, 1<<22-3) // no row's length divides it
	for i := range noise {
		noise[i] = random.Float32()
	}
	for range 3 {
		buffer, err := opencl.NewBuffer[float32](b.queue.Context(), int(b.bufferBytes/4))
		if err != nil {
			return err
		}
		b.buffers = append(b.buffers, buffer)
		for at := 0; at < buffer.Len(); at += len(noise) {
			if err := buffer.Write(b.queue, at, noise[:min(len(noise), buffer.Len()-at)]); err != nil {
				return err
			}
		}
	}
	return nil
}

// Close releases the device's memory.
func (b *Bench) Close() {
	for _, buffer := range b.buffers {
		buffer.Release()
	}
	cl := b.queue.Context()
	b.queue.Release()
	cl.Release()
}

// Sweep times a kernel on some grids and sizes, which follow from its name. If
// ctx ends, it returns the grids that were done and ctx's error. A kernel that
// the device cannot build gives an *opencl.BuildError.
func (b *Bench) Sweep(ctx context.Context, k *Kernel) (corpus.Sweep, error) {
	device := b.queue.Device()
	sweep := corpus.Sweep{Device: device.Describe(), Kernel: k.Describe(), Family: k.Family}
	program, err := b.queue.Context().Build(k.Source, "")
	if err != nil {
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
	t := Timer{Queue: b.queue, Kernel: kernel, Rounds: b.rounds, Alone: b.alone}
	if k.TileBytes != nil {
		limits.LocalBytes = func(local tune.Size) int64 { return int64(k.TileBytes(local)) + info.LocalMemBytes + 64 }
		t.Before = func(local tune.Size) error { return kernel.SetLocal(7, k.TileBytes(local)) }
	}
	random := rand.New(rand.NewPCG(xxhash.Sum64String(k.Name), 0))
	sweep.Sizes = drawSizes(random, limits, k.Dims, b.sizes)
	if k.TileBytes != nil {
		sweep.Sizes = slices.DeleteFunc(sweep.Sizes, tune.Size.IsZero)
	}
	if len(sweep.Sizes) == 0 {
		return sweep, nil
	}
	for i := range b.grids {
		// One grid from each stretch of the range, so that every kernel has small and large ones.
		bits := b.fewBits + (b.manyBits-b.fewBits)*math.Pow((float64(i)+random.Float64())/float64(b.grids), 0.85)
		if k.longLoops {
			bits = bits/2 + float64(3*k.Dims)
		}
		grid, err := b.affordableGrid(ctx, &t, k, random, bits, middling(sweep.Sizes))
		if err != nil {
			return sweep, fmt.Errorf("%s: %w", k.Name, err)
		}
		times, err := t.Race(ctx, grid, sweep.Sizes)
		if err != nil {
			return sweep, fmt.Errorf("%s on %v: %w", k.Name, grid, err)
		}
		sweep.Grids = append(sweep.Grids, corpus.Grid{Extents: grid, Times: times})
	}
	return sweep, nil
}

// affordableGrid draws grids of 2^bits items or fewer until one fits the
// buffers and the plan. It leaves the kernel's arguments set for that grid.
func (b *Bench) affordableGrid(ctx context.Context, t *Timer, k *Kernel, random *rand.Rand, bits float64, probe tune.Size) (tune.Size, error) {
	for ; bits > 0; bits -= 0.5 + 1.5*random.Float64() {
		grid := drawGrid(random, k.Dims, bits)
		if int64(k.BufferBytes(grid)) > b.bufferBytes {
			continue
		}
		if err := setArgs(t.Kernel, k, grid, b.buffers); err != nil {
			return grid, err
		}
		times, err := t.Round(ctx, grid, []tune.Size{probe, probe})
		if err != nil || min(times[0], times[1]) <= b.longest || bits <= fewestBits {
			return grid, err
		}
		bits -= math.Log2(float64(min(times[0], times[1])) / float64(b.longest))
		bits = max(bits, fewestBits)
	}
	return tune.Size{}, errors.New("no grid fits the device's memory")
}

// setArgs sets all arguments but the tile.
func setArgs(kernel *opencl.Kernel, k *Kernel, grid tune.Size, buffers []*opencl.Buffer[float32]) error {
	for i, value := range []any{
		buffers[0], buffers[1], buffers[2], int32(grid[0]), int32(max(grid[1], 1)), int32(max(grid[2], 1)), int32(k.Trips),
	} {
		if err := kernel.SetArg(i, value); err != nil {
			return err
		}
	}
	return nil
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
