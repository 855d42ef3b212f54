package optimize

import (
	"context"
	"slices"
	"time"

	"github.com/tunedb/tunedb/internal/clc/rewrite"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	// warp is the stride at which neighbouring work-items of a GPU still touch neighbouring memory.
	warp = 32
	// firstUnroll is above what compilers choose by themselves, which is at most 8.
	firstUnroll, mostUnroll = 16, 64
	mostFactor, mostCopies  = 16, 32
	// climbs bounds the stages that vary the leader. Each costs a compile.
	climbs = 3
)

// explore times candidates in stages. Their order depends on nothing but the
// timings, so a search that is given those of an earlier one repeats none.
func (s *search) explore(ctx context.Context) error {
	if err := s.try(ctx, []rewrite.Plan{s.original}); err != nil {
		return err
	}
	core, err := s.core(ctx)
	if err != nil {
		return err
	}
	// The core holds most of the usual gain, so it is timed however short the budget.
	if !s.deadline.IsZero() {
		s.race.Deadline = time.Now().Add(time.Duration(tryingShare * float64(time.Until(s.deadline))))
	}
	if err := s.try(ctx, s.atSizes(core, s.likelySizes())); err != nil {
		return err
	}
	// Where time is short, the rewrites are worth more than the plain kernel's sizes.
	var plans []rewrite.Plan
	for _, r := range slices.Concat(s.variations(core), s.cores()) {
		plans = append(plans, s.atSizes(r, s.bestSizes())...)
	}
	if err := s.try(ctx, plans); err != nil {
		return err
	}
	if !s.costly && !s.isLong() {
		if err := s.try(ctx, s.atSizes(rewrite.Rewrite{}, s.likelySizes())); err != nil {
			return err
		}
	}
	return s.climb(ctx)
}

// cores lists the combinations of restrict and constants, from the most to none.
// Floating-point constants come later: they seldom gain, and often differ from run to run.
func (s *search) cores() []rewrite.Rewrite {
	restrict, constants := s.original.Distinct && s.kernel.MayRestrict(), s.kernel.Constants(s.steady, false)
	return distinct([]rewrite.Rewrite{{Restrict: restrict, Constants: constants}, {Restrict: restrict}, {Constants: constants}, {}})
}

// core returns the first of the cores whose output is right, on which the other rewrites build.
func (s *search) core(ctx context.Context) (rewrite.Rewrite, error) {
	cores := s.cores()
	if !slices.ContainsFunc(s.timed(), func(t timed) bool { return t.Rewrite.Remaps() || t.Rewrite.Unroll > 0 }) {
		// The first is nearly always right, so its variations share its program.
		if err := s.compile(ctx, append(s.variations(cores[0]), cores...)...); err != nil && !isFailure(err) {
			return rewrite.Rewrite{}, err
		}
	}
	for _, r := range cores[:len(cores)-1] {
		p := s.plan(r, s.launch.Own)
		if right, err := s.isRight(ctx, p); err != nil {
			return r, err
		} else if right {
			return r, s.try(ctx, []rewrite.Plan{p})
		}
	}
	return rewrite.Rewrite{}, nil
}

// variations returns the first unrolled and coarsened forms of a rewrite, the most promising first.
func (s *search) variations(core rewrite.Rewrite) []rewrite.Rewrite {
	all := []rewrite.Rewrite{core.Coarsened(1, 4, 1), core.Coarsened(0, 4, 1), core.Coarsened(2, 4, 1), core}
	if unrolled := core; s.kernel.MayUnroll() {
		unrolled.Unroll = firstUnroll
		all = slices.Insert(all, 0, unrolled)
	}
	if s.device.Type == "gpu" {
		all = append(all, core.Coarsened(0, 4, warp), core.Coarsened(1, 2, 1), core.Coarsened(0, 2, warp), core.Coarsened(0, 2, 1))
	}
	return s.fitted(all)
}

// fitted drops the rewrites that the kernel or the grid rules out, and guards the tails of those that need it.
func (s *search) fitted(rewrites []rewrite.Rewrite) (fit []rewrite.Rewrite) {
	grid := s.launch.Grid
	for _, r := range rewrites {
		r.Tail = false
		fits := r.Copies() <= mostCopies && r.Unroll <= mostUnroll
		for dim, factor := range r.Factor {
			fits = fits && (factor == 0 || factor <= mostFactor && factor*r.Stride[dim] <= grid[dim])
		}
		r.Tail = s.mayRemap() && (r.Copies() > 1 && (s.original.GridVaries() || !r.Divides(grid)) || s.dividesPoorly(r))
		if fits && (!r.Remaps() || s.mayRemap()) {
			fit = append(fit, r)
		}
	}
	return distinct(fit)
}

// climb varies the leader until that gains no more, and then tries it at every likely size.
func (s *search) climb(ctx context.Context) error {
	var varied []rewrite.Rewrite
	for {
		leader, err := s.leader(ctx)
		if err != nil {
			return err
		}
		if err := s.try(ctx, s.atSizes(leader.Rewrite, s.likelySizes())); err != nil {
			return err
		}
		if leader, err = s.leader(ctx); err != nil || len(varied) == climbs || slices.Contains(varied, leader.Rewrite) {
			return err
		}
		varied = append(varied, leader.Rewrite)
		var plans []rewrite.Plan
		for _, r := range s.neighbours(leader.Rewrite, len(varied) == 1) {
			plans = append(plans, s.atSizes(r, s.bestSizes())...)
		}
		if err := s.try(ctx, plans); err != nil {
			return err
		}
	}
}

// neighbours returns the rewrites that go one step further than r. The first
// time, it adds those with one condition fewer, and with floating-point constants.
func (s *search) neighbours(r rewrite.Rewrite, first bool) []rewrite.Rewrite {
	var all []rewrite.Rewrite
	with := func(change func(*rewrite.Rewrite)) {
		changed := r
		change(&changed)
		all = append(all, changed)
	}
	if s.kernel.MayUnroll() && r != (rewrite.Rewrite{}) {
		with(func(r *rewrite.Rewrite) { r.Unroll = max(2*r.Unroll, firstUnroll) })
		with(func(r *rewrite.Rewrite) { r.Unroll *= 4 })
	}
	for dim := range s.launch.Grid.Dims() {
		switch factor := r.Factor[dim]; {
		case factor > 0:
			all = append(all, r.Coarsened(dim, 2*factor, r.Stride[dim]))
		case r.Copies() > 1 || r.Unroll > 0:
			all = append(all, r.Coarsened(dim, 2, 1), r.Coarsened(dim, 4, 1))
			if dim == 0 && s.device.Type == "gpu" && r.Copies() > 1 {
				all = append(all, r.Coarsened(dim, 2, warp))
			}
		}
	}
	if first && r.Constants != "" {
		with(func(r *rewrite.Rewrite) { r.Constants = "" })
	}
	if first {
		with(func(r *rewrite.Rewrite) { r.Constants = s.kernel.Constants(s.steady, true) })
	}
	return slices.DeleteFunc(s.fitted(all), func(other rewrite.Rewrite) bool { return other == r })
}

// bestSizes returns the sizes of the fastest plans so far.
func (s *search) bestSizes() []tune.Size {
	count := 4
	if s.costly || s.isLong() {
		count = 1
	}
	var sizes []tune.Size
	for _, t := range s.timed() {
		sizes = append(sizes, t.Group)
	}
	sizes = distinct(append(sizes, s.launch.Own))
	return sizes[:min(count, len(sizes))]
}
