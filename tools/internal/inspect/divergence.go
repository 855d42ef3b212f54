package inspect

import (
	"fmt"
	"slices"

	"github.com/tunedb/tunedb/internal/clc/instrument"
)

// Nearly every kernel has a branch on which some warp splits: a check of bounds,
// a halo, the last steps of a reduction. Those idle the lanes to one side of an
// edge, and have no cure. These thresholds leave them out.
const (
	scatteredShare = 0.1   // of requests, where the lanes that go each way are mixed
	twoWayShare    = 0.25  // of requests, where both sides of an edge do real work
	minorityShare  = 0.125 // of lanes, which the smaller of those sides must exceed
	idleShare      = 0.25  // of the lanes of a loop's trips, which wait for longer-running ones
)

// way returns where a lane goes.
func way(s instrument.Site, lane Lane) int64 {
	if s.Cases != nil {
		return int64(slices.Index(s.Cases, lane.Value))
	}
	return lane.Value
}

// ways returns how many lanes go each way.
func ways(s instrument.Site, lanes []Lane) (counts []int) {
	seen := make([]int64, 0, 4)
	for _, lane := range lanes {
		i := slices.Index(seen, way(s, lane))
		if i < 0 {
			i, seen, counts = len(seen), append(seen, way(s, lane)), append(counts, 0)
		}
		counts[i]++
	}
	return counts
}

// scattered reports whether, along some row or column of the work-group, the way
// changes more often than at the two ends of a range.
func (r *Result) scattered(s instrument.Site, lanes []Lane) bool {
	type line struct {
		way     int64
		changes int
	}
	for d := range r.Local.Dims() {
		lines := map[[3]int]line{}
		for _, lane := range lanes {
			id := unflatten(int(lane.Item), r.Local)
			id[d] = 0
			l, begun := lines[id]
			if begun && l.way != way(s, lane) {
				if l.changes++; l.changes > 2 {
					return true
				}
			}
			lines[id] = line{way(s, lane), l.changes}
		}
	}
	return false
}

func branchFindings(r *Result) (all []Finding) {
	type tally struct{ requests, split, scattered, twoWay int64 }
	bySite := make([]tally, len(r.Sites))
	for request, site := range r.requests() {
		t := &bySite[request.Site]
		if t.requests++; site.Kind != instrument.Branch || site.Arms == 0 || request.Cost < 2 {
			continue
		}
		t.split++
		minority := len(request.Lanes) - slices.Max(ways(*site, request.Lanes))
		if r.scattered(*site, request.Lanes) {
			t.scattered++
		} else if site.Arms > 1 && float64(minority) > minorityShare*float64(len(request.Lanes)) {
			t.twoWay++
		}
	}
	for i, t := range bySite {
		if t.split == 0 || float64(t.scattered) < scatteredShare*float64(t.requests) && float64(t.twoWay) < twoWayShare*float64(t.requests) {
			continue
		}
		f := r.newFinding(Divergence, i)
		f.Count, f.Total = t.split, t.requests
		f.Message = fmt.Sprintf("the lanes of a warp go different ways on %s", r.Sites[i].Text)
		f.Cure = "Arrange the work so that neighbouring work-items decide alike, or compute both results and select one."
		all = append(all, f)
	}
	return all
}

// A loopRun is one warp's pass through a loop.
type loopRun struct {
	lanes, trips int
	whole        int // the trips that all lanes made
	busy         int // lanes, summed over the trips
}

func loopFindings(r *Result) (all []Finding) {
	type tally struct{ runs, uneven, slots, idle int64 }
	bySite := make([]tally, len(r.Sites))
	for _, g := range r.Groups {
		running := map[[2]int]loopRun{}
		for _, request := range g.Requests {
			site, key := r.Sites[request.Site], [2]int{request.Site, request.Warp}
			if site.Kind != instrument.Loop {
				continue
			}
			run, goOn := running[key], request.taken()
			if run.lanes = max(run.lanes, len(request.Lanes)); goOn == run.lanes {
				run.whole++
			}
			run.trips, run.busy = run.trips+min(goOn, 1), run.busy+goOn
			if running[key] = run; request.repeated || site.AtEnd && goOn > 0 {
				continue
			}
			delete(running, key)
			t := &bySite[request.Site]
			t.runs, t.slots = t.runs+1, t.slots+int64(run.trips*run.lanes)
			if run.trips-run.whole > 1 { // work that does not divide evenly leaves one trip over
				t.uneven, t.idle = t.uneven+1, t.idle+int64(run.trips*run.lanes-run.busy)
			}
		}
	}
	for i, t := range bySite {
		if t.uneven == 0 || float64(t.idle) < idleShare*float64(t.slots) {
			continue
		}
		f := r.newFinding(Divergence, i)
		f.Count, f.Total = t.uneven, t.runs
		f.Message = fmt.Sprintf("the lanes of a warp leave the loop on %s after different numbers of trips, and idle for %d%% of it",
			r.Sites[i].Text, 100*t.idle/t.slots)
		f.Cure = "Give neighbouring work-items similar amounts of work, by sorting the items or by sharing a long one among several."
		all = append(all, f)
	}
	return all
}
