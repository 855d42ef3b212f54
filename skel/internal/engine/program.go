package engine

import (
	"errors"
	"fmt"
	"time"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/skel/internal/gen"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// CompileCost is about what building one configuration takes, on PoCL and on
// NVIDIA's driver alike, when the driver's own cache does not have it.
const CompileCost = 300 * time.Millisecond

// A program is one skeleton on one device.
type program struct {
	spec     gen.Spec
	source   string
	site     *lookup.Site
	configs  []gen.Config          // one for each of the site's candidates
	built    map[gen.Config]*build // those that have been chosen
	builds   map[string]*build     // the same by options, which several configurations may share
	calls    map[tune.Dataset]int  // up to firstCalls
	inBounds bool                  // a stencil that has run without reading past its borders
}

type build struct {
	kernel *opencl.Kernel
	reduce *opencl.Kernel // Scan's first pass
	err    error
}

// program returns a skeleton's program, with nothing built at first.
func (d *Device) program(spec *gen.Spec) (*program, error) {
	if p := d.programs[*spec]; p != nil {
		return p, nil
	}
	configs := d.Candidates(spec, d.info)
	if len(configs) == 0 {
		return nil, fmt.Errorf("no configuration fits the local memory of %s", d.info.Name)
	}
	source, err := spec.Source(configs[0])
	if err != nil {
		return nil, err
	}
	p := &program{spec: *spec, source: source, calls: map[tune.Dataset]int{}, configs: configs, built: map[gen.Config]*build{}, builds: map[string]*build{}}
	candidates := make([]tune.Config, len(configs))
	for i, c := range configs {
		candidates[i] = spec.Params(c)
	}
	kernel := tune.Kernel{Name: string(spec.Kind), Source: source, Padded: true}
	if p.site, err = d.tuner.Prepare(d.info, kernel, lookup.Candidates(candidates...), lookup.SwitchCost(CompileCost)); err != nil {
		return nil, err
	}
	d.programs[*spec] = p
	return p, nil
}

// Site returns the site that chooses and records a skeleton's launches. It builds nothing.
func (d *Device) Site(spec *gen.Spec) (*lookup.Site, error) {
	p, err := d.program(spec)
	if err != nil {
		return nil, err
	}
	return p.site, nil
}

// isNew counts a call, and reports whether it is among the first with its dataset.
// Comparing devices takes more timings than settling a clear choice of configuration does.
func (p *program) isNew(dataset tune.Dataset) bool {
	const firstCalls, maxDatasets = 12, 1024
	if p.site.Mode() == lookup.Frozen || p.calls[dataset] == firstCalls {
		return false
	}
	if len(p.calls) == maxDatasets {
		clear(p.calls)
	}
	p.calls[dataset]++
	return true
}

// build returns a configuration's kernels, ready to launch. The error is a
// [*gen.Mistake], or wraps [tune.Compile] if another configuration may build.
func (p *program) build(context *opencl.Context, c gen.Config) (*build, error) {
	b := p.built[c]
	if b == nil {
		options := p.spec.Options(c)
		if b = p.builds[options]; b == nil {
			b = &build{}
			b.err = p.compile(context, options, b)
			p.builds[options] = b
		}
		p.built[c] = b
	}
	return b, b.err
}

func (p *program) compile(context *opencl.Context, options string, b *build) error {
	compiled, err := context.Build(p.source, options)
	if failure, ok := errors.AsType[*opencl.BuildError](err); ok {
		if mistake := p.spec.Diagnose(p.source, failure.Log); mistake != nil {
			return mistake
		}
		return fmt.Errorf("%w: %w", tune.Compile, err)
	}
	if err != nil {
		return err
	}
	defer compiled.Release()
	if b.kernel, err = compiled.Kernel(string(p.spec.Kind)); err == nil && p.spec.Kind == gen.Scan {
		b.reduce, err = compiled.Kernel(string(gen.Reduce))
	}
	return err
}

func (p *program) release() {
	for _, b := range p.builds {
		for _, kernel := range []*opencl.Kernel{b.kernel, b.reduce} {
			if kernel != nil {
				kernel.Release()
			}
		}
	}
}
