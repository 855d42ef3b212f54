package cltune

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/tunedb/tunedb/internal/clc/rewrite"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Rewritten is a [Kernel] with the rewrites that "tunedb optimize" or "tunedb
// tune --rewrite" stored for it. Each launch takes the first whose conditions it
// meets, and is otherwise the Kernel's own.
type Rewritten struct {
	// Unused says why a stored rewrite was left out, such as one that did not build.
	Unused []error

	original *Kernel
	plans    []plan
}

type plan struct {
	*rewrite.Recipe
	kernel *opencl.Kernel // nil if only the size changes
	name   string
}

// Rewritten opts in to the rewrites that were checked on this device with this
// driver. It builds them now, so that no launch waits for a compiler. The
// kernel's arguments must all be set through its [opencl.Kernel].
func (k *Kernel) Rewritten() (*Rewritten, error) {
	db, device := k.queue.tuner.DB(), k.queue.queue.Device().Describe()
	results, err := db.Near(tunedb.Pair{Device: device, Kernel: k.described}, rewrite.FirstDataset, rewrite.MostDatasets)
	if err != nil {
		return nil, err
	}
	r := &Rewritten{original: k}
	for _, recipe := range rewrite.Recipes(k.described, results, func(err error) { r.Unused = append(r.Unused, err) }) {
		if own := k.next.HasOwn && k.next.Own == recipe.Own; !recipe.AnyOwn && !own && k.described.RequiredSize.IsZero() {
			r.Unused = append(r.Unused, errors.New("the kernel depends on its size, and the option Own does not give the one that was checked"))
		} else if p, err := r.build(recipe); err != nil {
			r.Unused = append(r.Unused, err)
		} else {
			r.plans = append(r.plans, p)
		}
	}
	return r, nil
}

func (r *Rewritten) build(recipe *rewrite.Recipe) (plan, error) {
	p := plan{Recipe: recipe, name: recipe.String()}
	if recipe.Source == "" {
		return p, nil
	}
	program, err := r.original.queue.queue.Context().Build(recipe.Source, recipe.Options)
	if err != nil {
		return p, err
	}
	defer program.Release()
	p.kernel, err = program.Kernel(r.original.kernel.Name())
	return p, err
}

// Launch is [Kernel.Launch]. It names what was applied, and returns "" if the launch was the Kernel's own.
func (r *Rewritten) Launch(dataset tune.Dataset, after ...opencl.Event) (applied string, err error) {
	if kernel, launched, name := r.prepare(dataset); kernel != nil && r.original.queue.queue.Enqueue(kernel, launched, after...) == nil {
		return name, nil
	}
	_, err = r.original.Launch(dataset, after...)
	return "", err
}

// LaunchEvent is Launch for a host that needs the launch's event, and releases it.
func (r *Rewritten) LaunchEvent(dataset tune.Dataset, after ...opencl.Event) (applied string, event opencl.Event, err error) {
	if kernel, launched, name := r.prepare(dataset); kernel != nil {
		if event, err = r.original.queue.queue.Launch(kernel, launched, after...); err == nil {
			return name, event, nil
		}
	}
	_, event, err = r.original.LaunchEvent(dataset, after...)
	return "", event, err
}

// prepare returns the kernel of the first plan that fits, with its arguments set, or nil.
func (r *Rewritten) prepare(dataset tune.Dataset) (*opencl.Kernel, opencl.Range, string) {
	k := r.original
	for i := range r.plans {
		p, grid := &r.plans[i], dataset.Extents()
		if k.described.Padded {
			grid = grid.RoundUp(p.Own)
		}
		launched := opencl.Range{Global: p.Rewrite.Grid(grid, p.Group), Local: p.Group}
		divides := (p.Rewrite.Tail || p.Rewrite.Divides(grid)) && launched.Global.RoundUp(p.Group) == launched.Global
		if !p.Covers(grid, tune.Size{}) || !divides || !p.admits(k.kernel) {
			continue
		}
		if kernel, err := p.setArgs(k, grid); err == nil {
			return kernel, launched, p.name
		}
	}
	return nil, opencl.Range{}, ""
}

// admits reports whether a kernel's arguments meet the plan's conditions.
func (p *plan) admits(kernel *opencl.Kernel) bool {
	handle := func(i int) uintptr {
		if value := kernel.ArgBytes(i); p.Accesses[i] != rewrite.NoMemory && len(value) == binary.Size(uint64(0)) {
			return uintptr(binary.NativeEndian.Uint64(value))
		}
		return 0
	}
	for i, value := range p.Values {
		if value != nil && !bytes.Equal(value, kernel.ArgBytes(i)) {
			return false
		}
		for j := range i {
			written := p.Accesses[i] == rewrite.Writes || p.Accesses[j] == rewrite.Writes
			if p.Distinct && written && handle(i) != 0 && handle(j) != 0 && opencl.Overlap(handle(i), handle(j)) {
				return false
			}
		}
	}
	return true
}

func (p *plan) setArgs(k *Kernel, grid tune.Size) (kernel *opencl.Kernel, err error) {
	for _, arg := range k.localArgs {
		if p.Group.IsZero() {
			return nil, errNoSize
		}
		err = errors.Join(err, k.kernel.SetLocal(arg.index, arg.bytesFor(p.Group)))
	}
	if p.kernel == nil {
		return k.kernel, err
	}
	err = errors.Join(err, p.kernel.CopyArgs(k.kernel))
	for dim := 0; dim < grid.Dims() && p.PassesGrid(p.Rewrite); dim++ {
		err = errors.Join(err, opencl.SetScalar(p.kernel, k.kernel.NumArgs()+dim, uint64(grid[dim])))
	}
	return p.kernel, err
}

// Release drops the rewritten kernels. The original stays the caller's.
func (r *Rewritten) Release() {
	for _, p := range r.plans {
		if p.kernel != nil {
			p.kernel.Release()
		}
	}
	r.plans = nil
}
