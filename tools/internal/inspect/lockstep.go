package inspect

import (
	"cmp"
	"math"
	"slices"

	"github.com/tunedb/tunedb/internal/clc/instrument"
)

// A tape is the records of one work-item that are yet to be read.
type tape struct {
	item      int32
	words     []uint64
	truncated bool
}

// A warp replays tapes as a GPU would run them. Pairing each lane's nth visit to
// a site would join accesses from different trips of a loop. Instead the lanes
// that are least far on in the code always go next, so those that are ahead wait
// where the ways meet: after a branch, at the end of a trip, or after a call.
type warp struct {
	*Result
	number   int
	interval int
	requests []Request
	tests    map[int]int // each loop's latest request
	spare    []Lane
	stopped  bool // a truncated tape has run out, so what follows is incomplete
}

// inLockStep returns the requests of one work-group.
func inLockStep(r *Result, tapes []tape) []Request {
	w := warp{Result: r, tests: map[int]int{}}
	for lanes := range slices.Chunk(tapes, r.Lanes) {
		all := make([]*tape, len(lanes))
		for i := range lanes {
			all[i] = &lanes[i]
		}
		w.interval, w.stopped = 0, false
		w.run(all, 0)
		w.number++
	}
	slices.SortStableFunc(w.requests, func(a, b Request) int { return cmp.Compare(a.Interval, b.Interval) })
	return w.requests
}

// next returns the site of a tape's next record, if that is in the function.
func (w *warp) next(t *tape, function int) (site int, ok bool) {
	if len(t.words) == 0 {
		w.stopped = w.stopped || t.truncated
		return 0, false
	}
	// A kernel that writes where it is not checked can damage the trace.
	site = int(uint32(t.words[0]))
	return site, site < len(w.Sites) && (w.Sites[site].Function == function || function < 0)
}

// run replays lanes until all have left the function.
func (w *warp) run(lanes []*tape, function int) {
	var active []*tape
	for {
		lowest := math.MaxInt
		active = active[:0]
		for _, t := range lanes {
			if site, ok := w.next(t, function); ok && site < lowest {
				lowest, active = site, append(active[:0], t)
			} else if ok && site == lowest {
				active = append(active, t)
			}
		}
		if len(active) == 0 || w.stopped {
			return
		}
		w.execute(lowest, active)
		if site := w.Sites[lowest]; site.Kind == instrument.Call {
			w.run(active, w.callee(site, active[0]))
		}
	}
}

// callee returns the function that a call entered. Among overloads, the driver
// may have picked another than the parser.
func (w *warp) callee(call instrument.Site, t *tape) int {
	if site, ok := w.next(t, -1); ok && slices.Contains(call.Targets, w.Sites[site].Function) {
		return w.Sites[site].Function
	}
	return call.Targets[0]
}

func (w *warp) execute(site int, active []*tape) {
	if len(w.spare) < len(active) {
		w.spare = make([]Lane, max(4096, len(active)))
	}
	request := Request{Site: site, Warp: w.number, Interval: w.interval, Lanes: w.spare[:len(active):len(active)]}
	s := w.Sites[site]
	for i, t := range active {
		head, value := t.words[0], t.words[1]
		if t.words = t.words[2:]; s.Single {
			value = math.Float64bits(float64(math.Float32frombits(uint32(value))))
		}
		buffer := min(uint8(head>>instrument.BufferShift), uint8(max(len(w.Buffers)-1, 0)))
		request.Lanes[i] = Lane{Value: int64(value), Item: t.item, Buffer: buffer, OutOfBounds: head&instrument.OutsideBit != 0}
	}
	last := len(w.requests) - 1
	switch s.Kind {
	case instrument.Call:
		return
	case instrument.Repeat:
		if i, recorded := w.tests[s.Targets[0]]; recorded && w.requests[i].Warp == w.number {
			w.requests[i].repeated = true
		}
		return
	case instrument.Stored:
		if last >= 0 && w.requests[last].Site == site-1 && len(w.requests[last].Lanes) == len(active) {
			w.requests[last].stored, w.spare = request.Lanes, w.spare[len(active):]
		}
		return
	case instrument.Loop:
		w.tests[site] = last + 1
	case instrument.Barrier:
		w.interval++
	}
	request.Cost = w.cost(s, request.Lanes)
	w.requests, w.spare = append(w.requests, request), w.spare[len(active):]
}

func (r *Result) cost(s instrument.Site, lanes []Lane) int {
	switch {
	case s.Kind == instrument.Branch || s.Kind == instrument.Loop:
		return len(ways(s, lanes))
	case s.Space == "local":
		degree, _ := r.conflictDegree(s, lanes)
		return degree
	case s.Kind.IsAccess():
		sectors, _ := sectorsOf(s, lanes)
		return sectors
	}
	return 0
}
