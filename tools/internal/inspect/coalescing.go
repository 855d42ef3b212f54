package inspect

import (
	"fmt"
	"math"
	"slices"

	"github.com/tunedb/tunedb/internal/clc/instrument"
)

// A request is wasteful if it needs wasteRatio times the sectors of neighbouring
// elements (every other element needs twice as many), and wasteSectors more than
// a whole warp of them (so that the few lanes of an edge or a halo never do).
const (
	wasteRatio   = 1.75
	wasteSectors = 2
	wasteShare   = 0.1 // of a site's requests, for a finding
)

// sectorsOf returns the sectors that a request touches, and the fewest that it
// would touch if each run of addresses were aligned. Findings rest on the
// second, since a stencil's shifted reads cannot be aligned and cost little.
func sectorsOf(s instrument.Site, lanes []Lane) (touched, ifAligned int) {
	addresses := make([]int64, 0, 64)
	for _, lane := range lanes {
		if !lane.OutOfBounds {
			addresses = append(addresses, lane.Value|int64(lane.Buffer)<<48)
		}
	}
	slices.Sort(addresses)
	var touchedEnd, alignedEnd int64
	for _, at := range addresses {
		end := at + int64(s.Bytes)
		for touchedEnd = max(touchedEnd, at/SectorBytes*SectorBytes); touchedEnd < end; touchedEnd += SectorBytes {
			touched++
		}
		for alignedEnd = max(alignedEnd, at); alignedEnd < end; alignedEnd += SectorBytes {
			ifAligned++
		}
	}
	return touched, ifAligned
}

func coalescingFindings(r *Result) (all []Finding) {
	type tally struct {
		requests, wasteful int64
		touched, ideal     int64 // by the wasteful
		buffer             uint8
	}
	bySite, warp := make([]tally, len(r.Sites)), min(r.Lanes, r.Local.Items())
	for request, site := range r.requests() {
		if site.Space != "global" {
			continue
		}
		touched, ifAligned := sectorsOf(*site, request.Lanes)
		t, ideal := &bySite[request.Site], IdealSectors(site, len(request.Lanes))
		if t.requests++; float64(ifAligned) >= wasteRatio*float64(ideal) && ifAligned >= IdealSectors(site, warp)+wasteSectors {
			t.wasteful, t.touched, t.ideal, t.buffer = t.wasteful+1, t.touched+int64(touched), t.ideal+int64(ideal), request.Lanes[0].Buffer
		}
	}
	for i, t := range bySite {
		if t.wasteful == 0 || float64(t.wasteful) < wasteShare*float64(t.requests) {
			continue
		}
		mean := func(sum int64) float64 { return math.Round(10*float64(sum)/float64(t.wasteful)) / 10 }
		f := r.newFinding(Uncoalesced, i)
		f.Count, f.Total, f.Sectors, f.IdealSectors, f.Buffer = t.wasteful, t.requests, mean(t.touched), mean(t.ideal), r.Buffers[t.buffer].Name
		f.Message = fmt.Sprintf("the %s %s touches %g sectors for each request, where neighbouring elements would take %g",
			r.Sites[i].Kind, r.Sites[i].Text, f.Sectors, f.IdealSectors)
		f.Cure = "Let neighbouring work-items along x use neighbouring elements: swap the ids, split structures into arrays, or stage the data in local memory."
		all = append(all, f)
	}
	return all
}

// IdealSectors returns the sectors that so many lanes would need for an access
// to neighbouring elements.
func IdealSectors(s *instrument.Site, lanes int) int {
	return (lanes*s.Bytes + SectorBytes - 1) / SectorBytes
}
