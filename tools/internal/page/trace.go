package page

import (
	"math"
	"slices"

	"github.com/tunedb/tunedb/internal/clc/instrument"
	"github.com/tunedb/tunedb/tools/internal/inspect"
)

// A page holds about so many work-groups and events of a trace, evenly spaced.
const (
	maxGroups = 2048
	maxEvents = 4 << 20
)

// A trace is an inspection's requests in columns. A group is a run of steps, a
// step a run of requests, and a request a run of events, one for each active
// work-item. A run ends at its End, and starts where the previous one ended.
type trace struct {
	Groups  []group `json:"groups"`
	Columns struct {
		StepSite column `json:"stepSite"`
		StepEnd  column `json:"stepEnd"`

		RequestEnd column `json:"requestEnd"`
		Cost       column `json:"cost"`
		Least      column `json:"least"` // the cost once the site's finding is cured

		Item   column `json:"item"`
		Buffer column `json:"buffer"` // -1 for what is no access
		Value  column `json:"value"`  // as in inspect.Lane, but floats have the bits of a float32
		Fault  column `json:"fault"`  // as faultOf gives it
	} `json:"columns"`
}

// A place is a work-item in a step.
type place struct {
	Step int `json:"step"`
	Item int `json:"item"`
}

type group struct {
	ID  [3]int `json:"id"`
	End int    `json:"end"`
}

func requestOf(r *inspect.Result, a inspect.Access) *inspect.Request {
	return &r.Groups[a.Group].Requests[a.Request]
}

// fill returns the step of each request that a finding names as a rival.
func (t *trace) fill(r *inspect.Result) (steps map[*inspect.Request]int) {
	wasteful := make([]bool, len(r.Sites))
	steps = map[*inspect.Request]int{}
	for _, f := range r.Findings {
		for _, rival := range f.Rivals {
			steps[requestOf(r, rival)] = 0
		}
		for _, site := range f.Sites {
			wasteful[site] = wasteful[site] || f.Kind != inspect.OutOfBounds && f.Kind != inspect.Race && f.Kind != inspect.Uninitialized
		}
	}
	c := &t.Columns
	for _, g := range groupsToShow(r) {
		for _, s := range stepsOf(g) {
			for _, request := range s {
				t.addRequest(request, &r.Sites[request.Site], wasteful[request.Site])
				if _, isRival := steps[request]; isRival {
					steps[request] = c.StepSite.length
				}
			}
			c.StepSite.add(int64(s[0].Site))
			c.StepEnd.add(int64(c.RequestEnd.length))
		}
		t.Groups = append(t.Groups, group{g.ID, c.StepEnd.length})
	}
	return steps
}

func (t *trace) addRequest(request *inspect.Request, site *instrument.Site, wasteful bool) {
	c := &t.Columns
	for _, lane := range request.Lanes {
		buffer := int64(-1)
		if site.Kind.IsAccess() {
			buffer = int64(lane.Buffer)
		}
		if site.Float {
			lane.Value = int64(math.Float32bits(float32(math.Float64frombits(uint64(lane.Value)))))
		}
		c.Item.add(int64(lane.Item))
		c.Buffer.add(buffer)
		c.Value.add(lane.Value)
		c.Fault.add(faultOf(lane))
	}
	// Only findings call a cost waste, so that the page and the text agree.
	least := request.Cost
	if wasteful && site.Space == "global" {
		least = min(least, inspect.IdealSectors(site, len(request.Lanes)))
	} else if wasteful {
		least = min(least, 1)
	}
	c.RequestEnd.add(int64(c.Item.length))
	c.Cost.add(int64(request.Cost))
	c.Least.add(int64(least))
}

// faultOf numbers what is wrong with an access, as faultKinds in trace.js lists them.
func faultOf(lane inspect.Lane) int64 {
	return int64(1 + slices.Index([]bool{lane.OutOfBounds, lane.Racing, lane.Unwritten}, true))
}

// groupsToShow thins out the groups that did something, but keeps those that
// show a race or an uninitialized read, and the first that went out of bounds at each site.
func groupsToShow(r *inspect.Result) []*inspect.Group {
	every := max((len(r.Groups)-1)/maxGroups, (r.Sampling.Records-1)/maxEvents) + 1
	seenOutside := make([]bool, len(r.Sites))
	var groups []*inspect.Group
	for i := range r.Groups {
		keep := i%every == 0 && len(r.Groups[i].Requests) > 0 ||
			slices.ContainsFunc(r.Findings, func(f inspect.Finding) bool { return len(f.Rivals) > 0 && f.Rivals[0].Group == i })
		for _, request := range r.Groups[i].Requests {
			if !seenOutside[request.Site] && slices.ContainsFunc(request.Lanes, func(l inspect.Lane) bool { return l.OutOfBounds }) {
				seenOutside[request.Site], keep = true, true
			}
		}
		if keep {
			groups = append(groups, &r.Groups[i])
		}
	}
	return groups
}
