package lookup

import (
	"math"
	"slices"
	"sync"

	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Arguments returns the kernel's parameters, with what each bears on. It is nil
// if the source is not known or could not be followed. Do not change it.
func (s *Site) Arguments() []clc.Argument { return s.analysis.Arguments }

// A launchKey tells apart the launches that a site answers separately.
type launchKey struct {
	dataset tune.Dataset // the host's
	// detail is a hash of the host's own size and of the buckets of the
	// arguments that matter. It is zero for a launch that gives neither.
	detail uint64
}

func mix(hash, word uint64) uint64 { return (hash ^ hash>>29 ^ word) * 0x9e3779b97f4a7c15 }

func (t *target) detailOf(launch *tune.Launch) uint64 {
	detail := t.hashArgs(launch.Args)
	if launch.HasOwn {
		own := &launch.Own
		detail = mix(detail, ^(uint64(own[0]) + uint64(own[1])<<21 + uint64(own[2])<<42))
	}
	return detail
}

func (t *target) hashArgs(args []float64) (hash uint64) {
	if len(args) == 0 || len(t.analysis.Arguments) == 0 {
		return 0
	}
	hash = 1
	for _, i := range t.mattering {
		if i < len(args) {
			hash = hash*0x9e3779b97f4a7c15 + bucketBits(args[i])
		}
	}
	return mix(hash, 0)
}

// bucketBits tells numbers apart as [tune.Bucket] does, in a few instructions.
func bucketBits(x float64) uint64 {
	const fractionBits, exponentMask, ofAQuarter = 52, 0x7ff, 1021
	if bits := math.Float64bits(x) >> fractionBits; bits&exponentMask >= ofAQuarter {
		return bits
	}
	return 0
}

// matteringOf returns the positions of the arguments that bear on strides or on work.
func matteringOf(arguments []clc.Argument) (positions []int) {
	for i, a := range arguments {
		if a.Strides || a.Work {
			positions = append(positions, i)
		}
	}
	return positions
}

// storedDatasetOf returns the dataset that a launch's timings are stored under.
func (t *target) storedDatasetOf(launch *tune.Launch) tune.Dataset {
	if t.hashArgs(launch.Args) == 0 {
		return launch.Dataset
	}
	args := map[string]float64{}
	for _, i := range t.mattering {
		if a := &t.analysis.Arguments[i]; i < len(launch.Args) && (a.Work || !isPitch(launch.Args[i], launch.Dataset)) {
			args[a.Name] = launch.Args[i]
		}
	}
	return launch.Dataset.WithArgs(args)
}

// isPitch reports whether a stride is about the length of one of the grid's rows.
// The grid says that much already, so such a stride makes no scenario of its own.
func isPitch(stride float64, dataset tune.Dataset) bool {
	// A row has from a quarter of an element for each work-item, where the grid
	// is padded, to 32 bytes. Below 64, strides differ in how they coalesce.
	const least, fewestPerItem, mostPerItem = 64, 0.25, 32
	stride = tune.Bucket(stride)
	return stride >= least && slices.ContainsFunc(dataset.Extents().Slice(), func(extent int) bool {
		perItem := stride / tune.Bucket(float64(extent))
		return fewestPerItem <= perItem && perItem <= mostPerItem
	})
}

// maxAnalyses bounds the analyses that a site keeps for launches yet to come.
const maxAnalyses = 64

// launchAnalyses are a kernel's analyses with real arguments. One takes about a
// millisecond, so launches whose arguments and extents agree in their buckets share it.
type launchAnalyses struct {
	mu    sync.Mutex
	byKey map[uint64]*clc.Analysis
}

func (a *launchAnalyses) clear() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.byKey = nil
}

// analysisOf returns the analysis of the kernel with a launch's arguments.
func (s *Site) analysisOf(launch *tune.Launch) *clc.Analysis {
	key := s.hashArgs(launch.Args)
	if key == 0 {
		return &s.analysis
	}
	for _, extent := range launch.Dataset.Extents() {
		key = mix(key, uint64(tune.Bucket(float64(extent))))
	}
	cache := &s.analyses
	cache.mu.Lock()
	analysis := cache.byKey[key]
	cache.mu.Unlock()
	if analysis != nil {
		return analysis
	}
	if analysis = new(clc.AnalyzeLaunch(s.analysed, *launch)); len(analysis.Features) == 0 {
		analysis = &s.analysis
	}
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.byKey == nil || len(cache.byKey) >= maxAnalyses {
		cache.byKey = map[uint64]*clc.Analysis{}
	}
	cache.byKey[key] = analysis
	return analysis
}

// standsFor reports whether timings stored for another dataset answer for one
// that has none: they do where the two differ only in that one lacks arguments.
func standsFor(stored, asked tune.Dataset) bool {
	return stored != asked && stored.Extents() == asked.Extents() && (stored.WithArgs(nil) == asked || stored == asked.WithArgs(nil))
}

// mostTimed answers a question about a dataset alone from the launches over it
// that were timed most, if those gave arguments or an own size.
func (s *Site) mostTimed(asked *scenario) *scenario {
	if asked.key.detail != 0 || !s.detailed.Load() {
		return asked
	}
	most := asked
	for sc := range s.table.Load().scenarios() {
		if sc.key.dataset == asked.key.dataset && sc.records.Load() > most.records.Load() {
			most = sc
		}
	}
	return most
}

// argsDistance returns the doublings by which two datasets' arguments differ.
func argsDistance(a, b map[string]float64) (doublings float32) {
	const missing, most = 1, 6 // a missing argument may be any; beyond 64 times, all are unlike
	if len(a) == 0 && len(b) == 0 {
		return 0
	}
	for name, x := range a {
		if y, both := b[name]; both {
			doublings += float32(min(math.Abs(math.Log2((math.Abs(x)+0.25)/(math.Abs(y)+0.25))), most))
		} else {
			doublings += missing
		}
	}
	for name := range b {
		if _, both := a[name]; !both {
			doublings += missing
		}
	}
	return doublings
}
