package inspect

import (
	"cmp"
	"iter"
	"slices"

	"github.com/tunedb/tunedb/internal/clc/instrument"
)

// find adds the findings of the trace to those of bounds, and leaves one of each
// kind for each line.
func find(r *Result, faults []Finding) []Finding {
	all := slices.Concat(faults, raceFindings(r), unwrittenFindings(r), bankFindings(r), coalescingFindings(r), branchFindings(r), loopFindings(r), barrierFindings(r))
	slices.SortStableFunc(all, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.File, b.File), cmp.Compare(a.FileLine, b.FileLine),
			cmp.Compare(a.Kind, b.Kind), cmp.Compare(b.Degree, a.Degree), cmp.Compare(b.Sectors, a.Sectors), cmp.Compare(b.Count, a.Count))
	})
	merged := []Finding{}
	for _, f := range all {
		if len(merged) > 0 {
			if worst := &merged[len(merged)-1]; worst.Kind == f.Kind && worst.Line == f.Line && worst.File == f.File && worst.FileLine == f.FileLine {
				worst.Count, worst.Total, worst.Sites = worst.Count+f.Count, worst.Total+f.Total, append(worst.Sites, f.Sites...)
				continue
			}
		}
		merged = append(merged, f)
	}
	return merged
}

// newFinding begins a finding at a site.
func (r *Result) newFinding(kind FindingKind, site int) Finding {
	s := r.Sites[site]
	return Finding{Kind: kind, Line: s.Line, File: s.File, FileLine: s.FileLine, Sites: []int{site}}
}

// requests returns the requests of all groups, with their sites.
func (r *Result) requests() iter.Seq2[*Request, *instrument.Site] {
	return func(yield func(*Request, *instrument.Site) bool) {
		for _, g := range r.Groups {
			for i := range g.Requests {
				if !yield(&g.Requests[i], &r.Sites[g.Requests[i].Site]) {
					return
				}
			}
		}
	}
}
