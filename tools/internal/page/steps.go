package page

import (
	"cmp"
	"slices"

	"github.com/tunedb/tunedb/tools/internal/inspect"
)

// A step is the requests that a group's warps make at one place in their runs.
// A trace has warp after warp, but people read a kernel a line at a time.
type step []*inspect.Request

// order compares places in the code. Sites are numbered in the order in which they run.
func order(a, b *inspect.Request) int {
	return cmp.Or(cmp.Compare(a.Interval, b.Interval), cmp.Compare(a.Site, b.Site))
}

// stepsOf aligns a group's warps. Each keeps its own order.
func stepsOf(group *inspect.Group) []step {
	var warps [][]*inspect.Request
	for i := range group.Requests {
		request := &group.Requests[i]
		for len(warps) <= request.Warp {
			warps = append(warps, nil)
		}
		warps[request.Warp] = append(warps[request.Warp], request)
	}
	var steps []step
	for _, warp := range warps {
		steps = align(steps, warp)
	}
	return steps
}

// align joins one more warp to the steps of the others.
func align(others []step, warp []*inspect.Request) []step {
	aligned := make([]step, 0, max(len(others), len(warp)))
	returns := nextReturns(warp)
	for i, request := range warp {
		var passed int
		if i > 0 && order(request, warp[i-1]) <= 0 {
			passed = restOfTrip(others, warp[i-1], request)
		} else {
			// Others may go round a loop that this warp has left, but not round one that it is in.
			for passed < len(others) && order(others[passed][0], request) < 0 &&
				(i == 0 || others[passed][0].Site != returns[i] || returns[i] > warp[i-1].Site) {
				passed++
			}
		}
		aligned, others = append(aligned, others[:passed]...), others[passed:]
		if len(others) > 0 && order(others[0][0], request) == 0 {
			aligned, others = append(aligned, append(others[0], request)), others[1:]
		} else {
			aligned = append(aligned, step{request})
		}
	}
	return append(aligned, others...)
}

// nextReturns gives, for each request, the site to which the warp next goes back, or -1.
func nextReturns(warp []*inspect.Request) []int {
	returns, next := make([]int, len(warp)), -1
	for i, request := range slices.Backward(warp) {
		returns[i] = next
		if i > 0 && order(request, warp[i-1]) <= 0 {
			next = request.Site
		}
	}
	return returns
}

// restOfTrip counts the steps that others take before they go back, as a warp
// does from previous to request. It is zero if they leave the loop instead.
func restOfTrip(others []step, previous, request *inspect.Request) int {
	for n, s := range others {
		if order(s[0], request) == 0 {
			return n
		}
		if order(s[0], previous) <= 0 || s[0].Interval != request.Interval {
			break
		}
		previous = s[0]
	}
	return 0
}
