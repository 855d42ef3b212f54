package page

import (
	"fmt"
	"io"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/tunedb/tunedb/internal/clc/instrument"
	"github.com/tunedb/tunedb/tools/internal/inspect"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// An Inspection is one launch for [Explorer].
type Inspection struct {
	Label  string // tells it from the launch that it is compared with
	Result *inspect.Result
	Stored tune.Result // the database's measurements of its kernel, if any
}

// Explorer writes linked views of an inspected launch, or of two side by side.
func Explorer(w io.Writer, inspections ...Inspection) error {
	if len(inspections) != 1 && len(inspections) != 2 {
		return fmt.Errorf("the explorer shows one or two launches, not %d", len(inspections))
	}
	var runs []*run
	for _, inspection := range inspections {
		runs = append(runs, newRun(inspection))
	}
	title := inspections[0].Label
	if len(runs) == 2 {
		title += " and " + inspections[1].Label
	}
	return render(w, title, runs, "sizemap.css", "explorer.css", "sizemap.js", "canvas.js", "trace.js", "cursor.js",
		"view-source.js", "view-addresses.js", "view-banks.js", "view-paths.js", "view-sizes.js", "explorer.js")
}

// A run is an inspection as the scripts take it.
type run struct {
	Label  string    `json:"label"`
	About  string    `json:"about"`
	Source string    `json:"source"`
	Local  tune.Size `json:"local"`
	inspect.Model
	Comparison *inspect.Comparison `json:"comparison"` // in the first of two
	Facts      []fact              `json:"facts"`
	Buffers    []instrument.Buffer `json:"buffers"`
	Sites      []instrument.Site   `json:"sites"`
	Findings   []finding           `json:"findings"`
	Notes      []string            `json:"notes"`
	Sizes      *scenario           `json:"sizes"`
	trace
}

type finding struct {
	inspect.Finding
	Sites  []int   `json:"sites"`
	Rivals []place `json:"rivals"`
}

type fact struct {
	Name   string  `json:"name"`
	Value  float64 `json:"value"`
	Unit   string  `json:"unit"`
	Low    float64 `json:"low,omitempty"` // the quartiles of a time
	High   float64 `json:"high,omitempty"`
	Timed  bool    `json:"timed"`  // it rests on the time, and so has its noise
	Better int     `json:"better"` // 1 if more is better, -1 if less is
}

func newRun(inspection Inspection) *run {
	r := inspection.Result
	out := &run{
		Label: inspection.Label, Source: r.Source, Local: r.Local, Model: r.Model,
		About:   fmt.Sprintf("%s on %s: grid %v, groups of %v, %d lanes, %d banks", r.Kernel, r.Device, r.Global, r.Local, r.Lanes, r.Banks),
		Buffers: r.Buffers, Sites: slices.Clone(r.Sites), Facts: factsOf(r), Comparison: r.Comparison, Notes: slices.Clone(r.Notes),
	}
	for i, site := range out.Sites {
		if site.Cases != nil {
			out.Sites[i].Kind = "switch" // whose events hold its subject, and not true or false
		}
	}
	steps := out.fill(r)
	for _, f := range r.Findings {
		var rivals []place
		for _, rival := range f.Rivals {
			rivals = append(rivals, place{steps[requestOf(r, rival)], rival.Item})
		}
		out.Findings = append(out.Findings, finding{f, f.Sites, rivals})
	}
	for _, gap := range r.NotFollowed {
		out.Notes = append(out.Notes, fmt.Sprintf("line %d was not followed: %s", gap.Line, gap.What))
	}
	if scenarios := scenariosOf(inspection.Stored, tune.Config{}); len(scenarios) > 0 {
		out.Sizes = scenarios[0]
	}
	out.Notes = append(out.Notes, fmt.Sprintf("the views show %d of %d work-groups, with %s events; the figures at the top count all",
		len(out.Groups), r.Sampling.Groups, humanize.Comma(int64(out.Columns.Item.length))))
	return out
}

func factsOf(r *inspect.Result) []fact {
	var facts []fact
	if t := r.Timing; t != nil {
		facts = append(facts,
			fact{Name: "Time", Value: float64(t.Time), Low: float64(t.Low), High: float64(t.High), Unit: "ns", Timed: true, Better: -1},
			fact{Name: "Bandwidth", Value: t.Bandwidth / 1e9, Unit: "GB/s", Timed: true, Better: 1})
		if t.Share > 0 {
			facts = append(facts, fact{Name: "Of the device's copy", Value: t.Share, Unit: "share", Timed: true, Better: 1})
		}
	}
	global, local := r.Counts.Global, r.Counts.Local
	return append(facts,
		fact{Name: "Global loads", Value: float64(global.Loads), Better: -1}, fact{Name: "Global stores", Value: float64(global.Stores), Better: -1},
		fact{Name: "Global traffic", Value: float64(global.LoadBytes + global.StoreBytes), Unit: "bytes", Better: -1},
		fact{Name: "Local accesses", Value: float64(local.Loads + local.Stores)})
}
