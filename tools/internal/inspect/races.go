package inspect

import (
	"fmt"
	"iter"
	"slices"

	"github.com/tunedb/tunedb/internal/clc/instrument"
)

// A touch is one work-item's access to a byte of local memory.
type touch struct {
	site    int32
	request int32 // its index in the group
	item    int32
	fence   int32 // the item's count of barriers then, plus one; zero for no touch
	known   bool  // stored is what a store wrote
	stored  int64
}

// touches keeps two touches by different work-items, so that any item finds
// another's if there was one.
type touches [2]touch

func (t *touches) add(now touch) {
	if t[0].item != now.item {
		t[1] = t[0]
	}
	t[0] = now
}

// A history is the latest accesses to a piece of local memory.
type history struct{ loads, stores, atomics touches }

// A race is two touches of one place by different work-items, with no barrier
// between them that fences local memory. One of them must write. Two atomics do
// not race, and neither do two stores of one value. That the items may share a
// warp is no excuse: OpenCL promises no lock step.
type race struct {
	count          int64
	earlier, later touch
	group          int
	buffer         uint8
	offset         int64
}

// A raceFinder follows one group after another.
type raceFinder struct {
	*Result
	grain     int64       // the bytes of a piece, which divides all sizes and offsets
	pieces    [][]history // by buffer
	fences    []int32     // by work-item
	newest    int32
	group     int    // that is being followed
	backwards bool   // races are marked, and not counted
	races     []race // by the later site
}

func raceFindings(r *Result) (all []Finding) {
	f := raceFinder{Result: r, grain: 16, pieces: make([][]history, len(r.Buffers)), fences: make([]int32, r.Local.Items()), races: make([]race, len(r.Sites))}
	for request, site := range r.requests() {
		for _, lane := range request.Lanes {
			if site.Space == "local" && !lane.OutOfBounds {
				sizes := f.grain | lane.Value | int64(site.Bytes)
				f.grain = sizes & -sizes
			}
		}
	}
	for i, b := range r.Buffers {
		if b.Space == "local" {
			f.pieces[i] = make([]history, b.Bytes/f.grain)
		}
	}
	for i, g := range r.Groups {
		f.group = i
		// A history keeps few accesses, so one pass is sure to mark only the later access of a race. A pass backwards marks the earlier.
		if f.backwards = false; f.follow(slices.All(g.Requests)) {
			f.backwards = true
			f.follow(slices.Backward(g.Requests))
		}
	}
	for site, found := range f.races {
		if found.count > 0 {
			all = append(all, f.describe(site, found))
		}
	}
	return all
}

// follow replays a group, and reports whether it has a race.
func (f *raceFinder) follow(requests iter.Seq2[int, Request]) (raced bool) {
	f.newest++ // as if a barrier lay between groups
	for item := range f.fences {
		f.fences[item] = f.newest
	}
	for index, request := range requests {
		site := &f.Sites[request.Site]
		for i := range request.Lanes {
			if f.backwards {
				i = len(request.Lanes) - 1 - i
			}
			lane := request.Lanes[i]
			if site.Kind == instrument.Barrier && lane.Value&instrument.LocalFence != 0 {
				f.fences[lane.Item]++
				f.newest = max(f.newest, f.fences[lane.Item])
			} else if site.Space == "local" && !lane.OutOfBounds {
				now := touch{site: int32(request.Site), request: int32(index), item: lane.Item, fence: f.fences[lane.Item]}
				if request.stored != nil {
					now.known, now.stored = true, request.stored[i].Value
				}
				if f.touch(site, lane, now) {
					request.Lanes[i].Racing, raced = true, true
				}
			}
		}
	}
	return raced
}

func (f *raceFinder) touch(site *instrument.Site, lane Lane, now touch) (raced bool) {
	pieces := f.pieces[lane.Buffer]
	first := min(max(lane.Value/f.grain, 0), int64(len(pieces)))
	for i := first; i < min(first+int64(site.Bytes)/f.grain, int64(len(pieces))); i++ {
		c := &pieces[i]
		own, rivals := &c.stores, [...]*touches{&c.stores, &c.atomics, &c.loads}
		switch site.Kind {
		case instrument.Load:
			own, rivals[2] = &c.loads, &c.stores
		case instrument.Atomic:
			own, rivals[1] = &c.atomics, &c.stores
		}
		for _, rival := range rivals {
			for _, then := range rival {
				if !raced && then.fence == now.fence && then.item != now.item && (!then.known || !now.known || then.stored != now.stored) {
					raced = true
					f.count(then, now, lane)
				}
			}
		}
		own.add(now)
	}
	return raced
}

// count files a race under the access that comes later in the code. Warps are
// replayed one after another, so the order in the trace says little.
func (f *raceFinder) count(a, b touch, lane Lane) {
	if f.backwards {
		return
	}
	if f.Sites[a.site].Line > f.Sites[b.site].Line || f.Sites[a.site].Line == f.Sites[b.site].Line && a.site > b.site {
		a, b = b, a
	}
	found := &f.races[b.site]
	if found.count++; found.count == 1 {
		*found = race{1, a, b, f.group, lane.Buffer, lane.Value}
	}
}

func (f *raceFinder) describe(site int, found race) Finding {
	b, earlier, later := f.Buffers[found.buffer], f.Sites[found.earlier.site], f.Sites[site]
	finding := f.newFinding(Race, site)
	finding.Count, finding.Buffer, finding.OtherLine = found.count, b.Name, earlier.Line
	if int(found.earlier.site) != site {
		finding.Sites = append(finding.Sites, int(found.earlier.site))
	}
	for _, t := range []touch{found.later, found.earlier} {
		finding.Rivals = append(finding.Rivals, Access{found.group, int(t.request), int(t.item)})
	}
	finding.Message = fmt.Sprintf("no barrier separates the %s %s by local id %s from the %s %s on line %d by local id %s, both at element %d of %s",
		later.Kind, later.Text, f.describeID(unflatten(int(found.later.item), f.Local)),
		earlier.Kind, earlier.Text, earlier.Line, f.describeID(unflatten(int(found.earlier.item), f.Local)),
		found.offset/int64(b.ElemBytes), b.Name)
	finding.Cure = "Put barrier(CLK_LOCAL_MEM_FENCE) between the two, at the end of the trip too if they are in a loop, or use atomics."
	return finding
}
