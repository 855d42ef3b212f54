package devicecost

import (
	"cmp"
	"time"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Line predicts a time, in nanoseconds, as Fixed + Each * amount.
type Line struct{ Fixed, Each float64 }

// A Model is what a device's properties say of its speed.
type Model struct {
	Launch   Line // of a number of launches and the wait for them, less the kernels' own times
	Transfer Line // of a number of bytes, to or from the host
	Kernel   Line // of a kernel, whose amount is [Model.Busy]

	operationsPerNs, bytesPerNs float64
	cacheBytes                  float64 // a CPU's
}

// ShortestLaunch is what a host spends on a launch, however short its kernel.
const ShortestLaunch = 5 * time.Microsecond

const microsecond = float64(time.Microsecond)

// For a description that leaves them out.
const (
	typicalCPUCores = 8
	typicalGPUUnits = 32
	typicalMHz      = 2000
)

const (
	gpuLanes         = 64 // AMD's compute unit; NVIDIA's has twice as many
	gpuBytesPerCycle = 8  // for each compute unit; an H100 has 11
	busBytesPerNs    = 12 // PCIe, from memory that is not pinned; an H200 moves 10 to 15

	cpuLanes           = 8  // what compilers get from vector units on average
	coreBytesPerNs     = 12 // one core cannot fill the memory bus
	socketBytesPerNs   = 80
	hostCopyBytesPerNs = 8
	cacheGain          = 2.5 // over memory, for data that fits the last cache
)

// Predict returns a device's model. An accelerator counts as a GPU.
func Predict(d tune.Device) Model {
	cyclesPerNs := float64(cmp.Or(max(d.ClockMHz, 0), typicalMHz)) / 1000
	if d.Type != "cpu" {
		units := float64(cmp.Or(max(d.ComputeUnits, 0), typicalGPUUnits))
		return Model{
			Launch:          Line{6 * microsecond, 5 * microsecond},
			Transfer:        Line{8 * microsecond, 1.0 / busBytesPerNs},
			Kernel:          Line{3 * microsecond, 1},
			operationsPerNs: units * cyclesPerNs * gpuLanes,
			bytesPerNs:      units * cyclesPerNs * gpuBytesPerCycle,
		}
	}
	cores := float64(cmp.Or(max(d.ComputeUnits, 0), typicalCPUCores))
	// A driver wakes a thread on each core for each command, unless it has only
	// one. These lines go through PoCL's times on 2 cores and on 16.
	wake, each := (20+2*cores)*microsecond, (4+1.5*cores)*microsecond
	if cores == 1 {
		wake, each = microsecond, 5*microsecond
	}
	return Model{
		Launch:          Line{wake, each},
		Transfer:        Line{wake, 1.0 / hostCopyBytesPerNs},
		Kernel:          Line{wake / 3, 1},
		operationsPerNs: cores * cyclesPerNs * cpuLanes,
		bytesPerNs:      min(cores*coreBytesPerNs, socketBytesPerNs),
		cacheBytes:      float64(d.CacheBytes),
	}
}

// HostCopy predicts a copy of a number of bytes within the host's memory.
var HostCopy = Line{microsecond / 2, 1.0 / hostCopyBytesPerNs}

// Work is what a kernel does: simple arithmetic operations, and bytes of memory read or written.
type Work struct{ Operations, Bytes float64 }

// Times returns n times the work.
func (w Work) Times(n float64) Work { return Work{w.Operations * n, w.Bytes * n} }

// Busy returns the nanoseconds that work keeps the device's arithmetic units or
// its memory busy, whichever is longer.
func (m *Model) Busy(w Work) float64 {
	rate := m.bytesPerNs
	if w.Bytes <= m.cacheBytes {
		rate *= cacheGain
	}
	return max(w.Operations/m.operationsPerNs, w.Bytes/rate)
}

// operationWeights are the simple operations that each counted feature is worth,
// roughly by the instructions that it compiles to.
var operationWeights = []struct {
	feature string
	weight  float64
}{
	{"arithmetic", 1}, {"reads", 1}, {"writes", 1}, {"local_reads", 1}, {"local_writes", 1},
	{"double_ops", 2}, {"float_div", 8}, {"int_div", 20}, {"transcendental", 40}, {"atomics", 40},
}

// ItemWork returns one work-item's work from a kernel's features. With none, it
// is that of a copy of one float.
func ItemWork(features map[string]float64) Work {
	if len(features) == 0 {
		return Work{Operations: 2, Bytes: 8}
	}
	var w Work
	for _, o := range operationWeights {
		w.Operations += o.weight * features[o.feature]
	}
	// What the work-items of a group share comes from memory only once.
	const groupItems, sectorBytes = 256, 32
	group := "_group_sectors_256x1"
	if features["dims"] > 1 {
		group = "_group_sectors_16x16"
	}
	w.Bytes = (features["read"+group] + features["write"+group]) * sectorBytes / groupItems
	return w
}
