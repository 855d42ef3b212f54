package profile

import (
	"encoding/binary"
	"math"
	"sync"

	"github.com/tunedb/tunedb/internal/clc/proof"
	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// maxCached bounds each cache; a full one starts afresh.
const maxCached = 1024

// A Kernel fills in what can be said of a launch without running it: its
// operation counts, and the advice. It is not safe for concurrent use.
type Kernel struct {
	tuner  *lookup.Tuner
	device tune.Device
	kernel tune.Kernel

	analysis func() clc.Analysis
	verdict  func() proof.Verdict
	site     func() (*lookup.Site, error)
	ops      map[string]clc.Ops // by the buckets of the arguments
	advice   map[adviceKey]Advice
	duels    map[[2]tune.Size]*lookup.Site // by the two sizes
}

type adviceKey struct {
	global, local tune.Size
	buckets       string
}

// NewKernel returns a kernel on a device. With a nil tuner there is no advice.
// Nothing is written to the tuner's database.
func NewKernel(tuner *lookup.Tuner, device tune.Device, kernel tune.Kernel) *Kernel {
	return &Kernel{
		tuner: tuner, device: device, kernel: kernel,
		analysis: sync.OnceValue(func() clc.Analysis { return clc.Analyze(kernel) }),
		verdict:  sync.OnceValue(func() proof.Verdict { return proof.Of(kernel) }),
		site:     sync.OnceValues(func() (*lookup.Site, error) { return tuner.Prepare(device, kernel, lookup.InMode(lookup.Frozen)) }),
		ops:      map[string]clc.Ops{}, advice: map[adviceKey]Advice{}, duels: map[[2]tune.Size]*lookup.Site{},
	}
}

// Describe makes a record with a global and a local size a launch of the kernel.
func (k *Kernel) Describe(r *Record) { k.DescribeWithArgs(r, nil) }

// DescribeWithArgs is [Kernel.Describe] for a launch whose arguments are known,
// which makes the counts and the advice better. Each is the bytes that
// clSetKernelArg was given, or empty.
func (k *Kernel) DescribeWithArgs(r *Record, args []string) {
	launch, buckets := k.launchOf(r, args)
	ops := k.analysis().Ops
	if buckets != "" {
		ops = cached(k.ops, buckets, func() clc.Ops { return clc.AnalyzeLaunch(k.kernel, launch).Ops })
	}
	r.Kind, r.Name, r.Device = Launch, k.kernel.Name, k.device.Name
	r.Ops = Ops{Arithmetic: ops.Arithmetic, Loads: ops.Loads, Stores: ops.Stores}
	if k.tuner != nil {
		r.Advice = cached(k.advice, adviceKey{r.Global, r.Local, buckets}, func() Advice { return k.advise(launch) })
	}
}

// launchOf also returns the buckets of the arguments that matter, as a key.
func (k *Kernel) launchOf(r *Record, args []string) (launch tune.Launch, buckets string) {
	launch = tune.Launch{Dataset: tune.Grid(r.Global.Slice()...), Own: r.Local, HasOwn: true}
	declared := k.analysis().Arguments
	var key []byte
	for i := range min(len(args), len(declared)) {
		launch.Args = append(launch.Args, declared[i].Number([]byte(args[i])))
		if declared[i].Strides || declared[i].Work {
			key = binary.NativeEndian.AppendUint64(key, math.Float64bits(tune.Bucket(launch.Args[i])))
		}
	}
	return launch, string(key)
}

func (k *Kernel) advise(launch tune.Launch) Advice {
	global, local := launch.Dataset.Extents(), launch.Own
	if !k.verdict().Allows(global, local, local) {
		return Advice{} // another size might change the results, or write out of bounds
	}
	site, err := k.site()
	if err != nil {
		return Advice{} // the profile is of use without advice
	}
	explanation := site.ExplainFor(launch)
	best := explanation.Answer
	if !k.verdict().Allows(global, local, best.Local()) {
		return Advice{}
	}
	advice := Advice{Local: best.Local(), Source: best.Source().String()}
	own := tune.Local(local[:global.Dims()]...)
	if ratioOf(own, explanation) == 0 {
		// The worst sizes are not among the usual candidates, so they are ranked in a pair.
		duel := cached(k.duels, [2]tune.Size{advice.Local, local}, func() *lookup.Site {
			pair, _ := k.tuner.Prepare(k.device, k.kernel, lookup.InMode(lookup.Frozen), lookup.Candidates(best.Config(), own)) // nil if neither is legal
			return pair
		})
		if duel != nil {
			explanation = duel.ExplainFor(launch)
		}
	}
	if base := ratioOf(best.Config(), explanation); base > 0 && best.Source() != lookup.Default {
		advice.Speedup = ratioOf(own, explanation) / base
	}
	return advice
}

// ratioOf returns a configuration's time over the answer's, or zero if it is not ranked.
func ratioOf(config tune.Config, explanation lookup.Explanation) float64 {
	for _, ranked := range explanation.Ranking {
		if ranked.Config == config {
			return ranked.Ratio
		}
	}
	return 0
}

func cached[K comparable, V any](cache map[K]V, key K, compute func() V) V {
	value, found := cache[key]
	if !found {
		if len(cache) >= maxCached {
			clear(cache)
		}
		value = compute()
		cache[key] = value
	}
	return value
}
