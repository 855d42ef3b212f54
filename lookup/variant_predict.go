package lookup

import (
	"slices"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// predict is the short way to decide, for a frozen function that has nothing to
// go by but its selector. Inputs seldom repeat, so the scenario that the site would
// make for each costs more than the prediction, and would never be used again.
func (f *Func[In, Out]) predict(in In) (decision[In], bool) {
	site, selector := f.current()
	k := site.knowledge.Load()
	if selector == nil || site.mode != Frozen || site.misses || site.failed.Load() || len(k.pins)+len(k.failed) > 0 {
		return decision[In]{}, false
	}
	scores := make([]float32, len(selector.Configs()))
	if !selector.Rank(func(name string) float64 { return f.feature(in, name) }, scores) {
		return decision[In]{}, false
	}
	const ruledOut = 1e30
	var barred []int
	for range scores {
		best := slices.Index(scores, slices.Min(scores))
		scores[best] = ruledOut
		slot := slices.Index(site.candidates, selector.Configs()[best])
		if slot < 0 || slices.Contains(barred, site.points[slot].Variant) {
			continue
		}
		if variant := site.points[slot].Variant; !f.allows(variant, in) {
			barred = append(barred, variant)
			continue
		}
		// Any scenario will do to name the candidate: all of them list the same ones.
		choice := Choice{scenario: site.scenarioFor(tune.Launch{}), answer: answerOf(slot, Predicted)}
		return decision[In]{in: in, site: site, choice: choice, bare: true}, true
	}
	return decision[In]{}, false
}
