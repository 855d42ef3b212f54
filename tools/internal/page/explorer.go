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
	Facts    []fact              `json:"facts"`
	Buffers  []instrument.Buffer `json:"buffers"`
	Sites    []instrument.Site   `json:"sites"`
	Findings []finding           `json:"findings"`
	Notes    []string            `json:"notes"`
	Sizes    *scenario           `json:"sizes"`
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
	Better int     `json:"better"` // 1 if more is better, -1 if less is
}

func newRun(inspection Inspection) *run {
	r := inspection.Result
	out := &run{
		Label: inspection.Label, Source: r.Source, Local: r.Local, Model: r.Model,
		About:   fmt.Sprintf("%s on %s: grid %v, groups of %v, %d lanes, %d banks", r.Kernel, r.Device, r.Global, r.Local, r.Lanes, r.Banks),
		Buffers: r.Buffers, Sites: slices.Clone(r.Sites), Facts: factsOf(r), Notes: slices.Clone(r.Notes),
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
		facts = append(facts, fact{"Time", float64(t.Time), "ns", -1}, fact{"Bandwidth", t.Bandwidth / 1e9, "GB/s", 1})
		if t.Share > 0 {
			facts = append(facts, fact{"Of the device's copy", t.Share, "share", 1})
		}
	}
	global, local := r.Counts.Global, r.Counts.Local
	return append(facts,
		fact{"Global loads", float64(global.Loads), "", -1}, fact{"Global stores", float64(global.Stores), "", -1},
		fact{"Global traffic", float64(global.LoadBytes + global.StoreBytes), "bytes", -1},
		fact{"Local accesses", float64(local.Loads + local.Stores), "", 0})
}
