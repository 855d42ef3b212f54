package inspect

import (
	"fmt"
	"slices"

	"github.com/tunedb/tunedb/internal/clc/instrument"
)

// conflictDegree returns the most distinct words that one bank must serve, and
// whether a better layout would need fewer. Lanes that share a word share its
// turn: a broadcast is no conflict. Wider accesses are served for proportionally
// fewer lanes at a time, so neighbouring doubles do not conflict either.
func (m Model) conflictDegree(s instrument.Site, lanes []Lane) (degree int, conflict bool) {
	width := int64(max((s.Bytes&-s.Bytes)/BankBytes, 1)) // a structure moves in pieces of its alignment
	width = min(width, 4)
	together := max(m.Lanes/int(width), 1)
	words, loads := make([]int64, 0, 128), make([]int, m.Banks)
	for len(lanes) > 0 {
		n, phase := 0, int(lanes[0].Item)%m.Lanes/together
		for words = words[:0]; n < len(lanes) && int(lanes[n].Item)%m.Lanes/together == phase; n++ {
			for i := int64(0); i < width && !lanes[n].OutOfBounds; i++ {
				// Where one buffer lies in relation to another is unknown: each begins at bank 0.
				words = append(words, (lanes[n].Value/BankBytes+i)&(1<<48-1)|int64(lanes[n].Buffer)<<48)
			}
		}
		lanes = lanes[n:]
		slices.Sort(words)
		words = slices.Compact(words)
		clear(loads)
		for _, word := range words {
			loads[word&(1<<48-1)%int64(m.Banks)]++
		}
		most := slices.Max(loads)
		degree, conflict = max(degree, most), conflict || most > (len(words)+m.Banks-1)/m.Banks
	}
	return max(degree, 1), conflict
}

func bankFindings(r *Result) (all []Finding) {
	bySite := make([]Finding, len(r.Sites))
	for request, site := range r.requests() {
		if site.Space != "local" {
			continue
		}
		f := &bySite[request.Site]
		if f.Total++; request.Cost == 1 {
			continue
		}
		if degree, conflict := r.conflictDegree(*site, request.Lanes); conflict {
			f.Count, f.Degree, f.Buffer = f.Count+1, max(f.Degree, degree), r.Buffers[request.Lanes[0].Buffer].Name
		}
	}
	for i, counted := range bySite {
		if counted.Count == 0 {
			continue
		}
		f := r.newFinding(BankConflict, i)
		f.Count, f.Total, f.Degree, f.Buffer = counted.Count, counted.Total, counted.Degree, counted.Buffer
		f.Message = fmt.Sprintf("the %s %s is a %d-way bank conflict", r.Sites[i].Kind, r.Sites[i].Text, f.Degree)
		f.Cure = "Pad each row of the array by one element, or index it so that neighbouring work-items use neighbouring elements."
		all = append(all, f)
	}
	return all
}
