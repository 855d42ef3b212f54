package inspect

import (
	"slices"

	"github.com/tunedb/tunedb/internal/clc/instrument"
)

// barrierFindings finds barriers that only a part of a work-group reaches, which
// OpenCL leaves undefined. It looks at the branches before them too, because
// PoCL sends the whole group the way of its first item, and Intel's driver
// abandons the items that wait, which then leave no record.
func barrierFindings(r *Result) (all []Finding) {
	if r.Sampling.Truncated {
		return nil
	}
	hasBarrier := slices.ContainsFunc(r.Sites, func(s instrument.Site) bool { return s.Kind == instrument.Barrier })
	partial, met := make([]int64, len(r.Sites)), make([]int64, len(r.Sites))
	for _, g := range r.Groups {
		items := map[int]int{} // that reach a barrier, or take a branch
		barriers := g.barriers(r)
		abandoned := barriers == 0 && hasBarrier && g.recordedItems() < r.Local.Items()
		for _, request := range g.Requests {
			switch site := r.Sites[request.Site]; {
			case site.Kind == instrument.Barrier:
				items[request.Site] += len(request.Lanes)
			case site.Uniform && request.Interval < barriers:
				items[request.Site] += request.taken()
			case site.Uniform && abandoned:
				items[request.Site] += len(request.Lanes)
			}
		}
		for site, n := range items {
			if met[site]++; n%r.Local.Items() != 0 {
				partial[site]++
			}
		}
	}
	for i, n := range partial {
		if n == 0 {
			continue
		}
		f := r.newFinding(Divergence, i)
		f.Count, f.Total = n, met[i]
		f.Message = "only some work-items of a group reach this barrier"
		if r.Sites[i].Uniform {
			f.Message = "the work-items of a group disagree on " + r.Sites[i].Text + ", so only some reach a barrier"
		}
		f.Message += "; what follows is undefined, and may cause other findings"
		f.Cure = "Move the barrier out of the condition, and return only after the last barrier."
		all = append(all, f)
	}
	return all
}

// barriers returns the most barriers that a warp of the group passed.
func (g Group) barriers(r *Result) (n int) {
	for _, request := range g.Requests {
		if r.Sites[request.Site].Kind == instrument.Barrier {
			n = request.Interval + 1
		}
	}
	return n
}

// recordedItems returns the number of work-items that are in any request.
func (g Group) recordedItems() int {
	seen := map[int32]bool{}
	for _, request := range g.Requests {
		for _, lane := range request.Lanes {
			seen[lane.Item] = true
		}
	}
	return len(seen)
}

// taken returns the number of lanes whose condition held.
func (r *Request) taken() (n int) {
	for _, lane := range r.Lanes {
		n += int(lane.Value)
	}
	return n
}
