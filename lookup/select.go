package lookup

import (
	"slices"

	"github.com/tunedb/tunedb/tunedb/model"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// loadSelector gives k the selector that was trained for the site's device and
// kernel, if there is one. It keeps old's while that is current.
func (s *Site) loadSelector(k, old *knowledge) {
	for _, r := range k.relatives {
		if !r.same && r.distance > otherDriver {
			return
		}
		name := model.SelectorName(r.Device.ID(), r.Kernel.ID())
		if k.selectorVersion = s.tuner.db.ModelVersion(name); k.selectorVersion == 0 {
			continue
		}
		if old != nil && old.selectorVersion == k.selectorVersion {
			k.selector = old.selector
		} else {
			k.selector = storedModel(s.tuner, name, model.DecodeSelector)
		}
		return
	}
}

// selected writes the selector's expectation of each candidate to prior, and
// reports false if there is none for this scenario.
func (sc *scenario) selected(prior []float32) bool {
	selector := sc.knowledge.selector
	if selector == nil {
		return false
	}
	configs := selector.Configs()
	means := make([]float32, len(configs))
	if len(configs) == 0 || setOf(configs[0]) != sc.space.set || !selector.Mean(sc.dataset, means) {
		return false
	}
	worst, known := slices.Max(means), false
	for slot := range prior {
		prior[slot] = worst
	}
	for i, config := range configs {
		local, _ := config.Local()
		if slot, found := sc.space.find(config, local); found {
			prior[slot], known = means[i], true
		}
	}
	return known
}

// selects reports whether the selector will rank the host's candidates for a
// dataset, so that there is no need to read its neighbours.
func (k *knowledge) selects(s *Site, dataset tune.Dataset) bool {
	return k.selector != nil && slices.Contains(s.candidates, k.selector.Configs()[0]) && k.selector.Covers(dataset)
}

// fetchExact reads the evidence of the dataset itself, if that was not loaded.
// An error is a miss.
func (k *knowledge) fetchExact(s *Site, dataset tune.Dataset) []*evidence {
	group := k.unloaded[0]
	if !group[0].same {
		return nil
	}
	var results []tune.Result
	for _, r := range group {
		if measurements, _ := s.tuner.db.Get(r.Pair, dataset); len(measurements) > 0 {
			results = append(results, tune.Result{Scenario: tune.Scenario{Dataset: dataset}, Measurements: measurements})
		}
	}
	return evidenceOf(k.origin, &group[0], results)
}
