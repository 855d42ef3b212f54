package lookup

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tunedb/tunedb/lookup/internal/learn"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// maxCandidates is far above the largest published search spaces that were measured whole.
const maxCandidates = 1 << 20

// A target is what a site tunes, and within which bounds: the kernel, the device and
// the host's options. It says which candidates are legal and which launches are alike.
type target struct {
	siteSettings
	device    tune.Device
	kernel    tune.Kernel
	kernelID  tune.ID
	analysed  tune.Kernel  // the same, with the stored source if the host gave none
	analysis  clc.Analysis // without a launch's arguments
	mattering []int        // the positions of the arguments that tell scenarios apart
	limits    tune.Limits
	given     []*candidate // for siteSettings.candidates
}

func (s *siteSettings) validate() (err error) {
	switch {
	case len(s.candidates) > maxCandidates:
		return fmt.Errorf("%d candidates are more than the limit of %d", len(s.candidates), maxCandidates)
	case len(s.candidates) > 0 && s.stored:
		return errors.New("a site takes either candidates or stored parameters, not both")
	case s.timer != tune.Event && s.timer != tune.Wall:
		return fmt.Errorf("timer %d is neither event nor wall", s.timer)
	}
	s.mode, err = ParseMode(string(s.mode))
	return err
}

// setLimits decides which sizes are legal, from what the host and the source say.
func (t *target) setLimits() {
	k := &t.kernel
	if cmp.Or(k.Language, t.analysis.Language) == tune.CUDA {
		k.Language, k.Padded = tune.CUDA, true
	}
	if bound := t.analysis.MaxItems; bound > 0 {
		k.MaxWorkGroupSize = min(cmp.Or(k.MaxWorkGroupSize, bound), bound)
	}
	if t.limits = tune.LimitsOf(t.device, *k); t.dividing {
		k.Padded, t.limits.Ragged = false, false
	}
	if t.localBytes != nil {
		t.limits.LocalBytes = func(local tune.Size) int64 { return k.LocalMemBytes + t.localBytes(local) }
	}
}

func (t *target) acceptCandidates() error {
	seen := make(map[tune.Config]bool, len(t.candidates))
	var illegal error
	legal := len(t.candidates) == 0
	for i, config := range t.candidates {
		if err := config.Validate(); err != nil {
			return fmt.Errorf("candidate %d: %w", i+1, err)
		}
		if seen[config] {
			continue
		}
		seen[config] = true
		c := newCandidate(config, i)
		t.given = append(t.given, c)
		if err := t.check(c, tune.Size{}); err == nil {
			legal = true
		} else if illegal == nil {
			illegal = fmt.Errorf("no candidate is legal for kernel %s on %s; of %v, %w", t.kernel.Name, t.device.Name, config, err)
		}
	}
	if !legal {
		return illegal
	}
	return nil
}

// check returns why a candidate may not be launched on a grid, or nil.
func (t *target) check(c *candidate, grid tune.Size) error {
	switch {
	case !c.sized:
		return t.checkGroup(impliedGroup(c.config))
	case c.foreign:
		grid = tune.Size{}
	case c.local.IsZero() && t.localBytes != nil && t.given == nil:
		return errLocalUnknown
	}
	return t.limits.Check(c.local, grid)
}

const errLocalUnknown tune.Illegal = "its local memory depends on a size that only the driver would know"

func (t *target) markIllegal(sc *scenario) {
	copy(sc.learner.Marks, sc.space.marks)
	grid := sc.dataset.Extents()
	for slot, candidate := range sc.space.candidates {
		// Legality depends on the extents only where a size must divide the grid, and in CUDA.
		if sc.recordable && (t.limits.CUDA || !t.limits.Ragged && grid.RoundUp(candidate.local) != grid || candidate.local.Dims() > sc.space.dims) && t.check(candidate, grid) != nil {
			sc.learner.Marks[slot] = learn.Illegal
		}
		if t.allows != nil && candidate.index >= 0 && !t.allows(sc.key.dataset, candidate.index) {
			sc.learner.Marks[slot] = learn.Illegal
		}
	}
	if last := sc.space.lastResort; last != learn.None {
		sc.learner.Mark(last, learn.LastResort)
	}
}
