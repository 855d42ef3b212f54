package cltune

import (
	"fmt"
	"slices"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Kernel is an OpenCL kernel whose work-group size is tuned. Set its arguments
// on the OpenCL kernel, as ever. Only one goroutine may use it at a time.
type Kernel struct {
	queue       *Queue
	kernel      *opencl.Kernel
	described   tune.Kernel
	localArgs   []localArg
	siteOptions []lookup.SiteOption
	site        *lookup.Site
	timer       tune.Timer  // the site's
	next        tune.Launch // with the host's own size, and room for the arguments
	// Working out a choice's range costs more than choosing, so the last is kept.
	last      lookup.Choice
	lastRange opencl.Range
}

type localArg struct {
	index int
	bytes func(local tune.Size) int
}

func (a localArg) bytesFor(local tune.Size) int {
	return a.bytes(tune.Size{max(local[0], 1), max(local[1], 1), max(local[2], 1)})
}

// An Option configures [Queue.Prepare].
type Option func(*Kernel)

// Padded says that the kernel checks its bounds, so that the global size may be
// rounded up. Without it, only sizes that divide the dataset are chosen.
func Padded() Option { return func(k *Kernel) { k.described.Padded = true } }

// Own gives the work-group size that the host would use without tuning, zero for
// NULL. It is always a candidate, and is left only for a gain that is likely.
func Own(size tune.Size) Option { return func(k *Kernel) { k.next.Own, k.next.HasOwn = size, true } }

// LocalArg makes each launch size a __local argument for the chosen group, and
// rules out groups for which the device has too little local memory. Dimensions
// that are not used are passed as 1. The function may be called from any goroutine.
func LocalArg(index int, bytes func(local tune.Size) int) Option {
	return func(k *Kernel) { k.localArgs = append(k.localArgs, localArg{index, bytes}) }
}

// Site passes options, such as a mode or candidate sizes, on to [lookup.Tuner.Prepare].
func Site(options ...lookup.SiteOption) Option {
	return func(k *Kernel) { k.siteOptions = append(k.siteOptions, options...) }
}

// Prepare describes a kernel and loads what is known of it. Set any __local
// argument of a fixed size first, so that it counts. The kernel stays the caller's to release.
func (q *Queue) Prepare(kernel *opencl.Kernel, options ...Option) (*Kernel, error) {
	k := &Kernel{queue: q, kernel: kernel}
	for _, option := range options {
		option(k)
	}
	for _, arg := range k.localArgs {
		// The driver counts what they were last set to, and rejects zero.
		if err := kernel.SetLocal(arg.index, 1); err != nil {
			return nil, err
		}
	}
	described, err := Describe(kernel, q.queue.Device())
	if err != nil {
		return nil, err
	}
	described.Padded = k.described.Padded
	described.LocalMemBytes = max(described.LocalMemBytes-int64(len(k.localArgs)), 0)
	k.described = described
	if err := k.prepareSite(); err != nil {
		return nil, err
	}
	return k, nil
}

func (k *Kernel) prepareSite() error {
	device, timer := k.queue.queue.Device().Describe(), k.queue.Timer()
	options := []lookup.SiteOption{lookup.SwitchCost(SwitchCost(device))}
	if len(k.localArgs) > 0 {
		options = append(options, lookup.LocalBytes(k.localBytes))
	}
	site, err := k.queue.tuner.Prepare(device, k.described, slices.Concat(options, k.siteOptions, []lookup.SiteOption{lookup.TimedBy(timer)})...)
	if err != nil {
		return fmt.Errorf("kernel %s: %w", k.kernel.Name(), err)
	}
	k.site, k.timer, k.next.Args = site, timer, make([]float64, len(site.Arguments()))
	return nil
}

// launchOver describes a launch with the arguments that are set now.
func (k *Kernel) launchOver(dataset tune.Dataset) tune.Launch {
	arguments := k.site.Arguments()
	for i := range arguments {
		k.next.Args[i] = arguments[i].Number(k.kernel.ArgBytes(i))
	}
	k.next.Dataset = dataset
	return k.next
}

// Explain returns the evidence behind the best size for a dataset, with the arguments that are set now.
func (k *Kernel) Explain(dataset tune.Dataset) lookup.Explanation {
	return k.site.ExplainFor(k.launchOver(dataset))
}

func (k *Kernel) localBytes(local tune.Size) (total int64) {
	for _, arg := range k.localArgs {
		total += int64(arg.bytesFor(local))
	}
	return total
}

// Site returns the kernel's site, for [lookup.Site.Best] and [lookup.Site.Explain].
func (k *Kernel) Site() *lookup.Site { return k.site }
