package inspect

import (
	"math"

	"github.com/tunedb/tunedb/internal/clc/instrument"
)

// valueRanges summarises each variable that an annotation records.
func valueRanges(r *Result) (all []ValueRange) {
	bySite := make([]ValueRange, len(r.Sites))
	for request, site := range r.requests() {
		if site.Kind != instrument.Value {
			continue
		}
		v := &bySite[request.Site]
		for _, lane := range request.Lanes {
			x := float64(lane.Value)
			if site.Float {
				x = math.Float64frombits(uint64(lane.Value))
			}
			switch v.Count++; {
			case math.IsNaN(x) || math.IsInf(x, 0):
				v.NonFinite++
			case v.Count == v.NonFinite+1:
				v.Min, v.Max = x, x
			default:
				v.Min, v.Max = min(v.Min, x), max(v.Max, x)
			}
		}
	}
	for i, v := range bySite {
		if site := r.Sites[i]; site.Kind == instrument.Value {
			v.Name, v.Line = site.Text, site.Line
			all = append(all, v)
		}
	}
	return all
}
