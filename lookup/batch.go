package lookup

import (
	"slices"
	"time"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A batch is notes summed up by scenario and configuration.
type batch struct {
	results   []tune.Result
	scenarios map[*scenario]int // that the notes came from, with their place in results
	misses    []tunedb.Miss
	records   uint64

	places  map[resultKey]int // in results
	configs map[configKey]int // in a result's measurements
}

type resultKey struct {
	site    *Site
	dataset tune.Dataset
}

type configKey struct {
	result    int
	candidate *candidate
}

func (b *batch) add(n note) bool {
	if n.kind == missNote {
		if len(b.misses) < maxUnwritten {
			b.misses = append(b.misses, tunedb.Miss{Scenario: n.scenario.identity(), Args: n.scenario.firstArgs})
		}
		return true
	}
	at, fits := b.resultOf(n.scenario)
	if !fits {
		return false
	}
	if n.kind == doubtNote {
		return true
	}
	m := b.measurementOf(at, n.scenario, int(n.slot))
	if m == nil {
		return false
	}
	if m.Failure != tune.Wrong {
		m.Failure = n.failure
	}
	if n.failure == "" {
		m.Samples = append(slices.Delete(m.Samples, 0, len(m.Samples)/tune.MaxSamples), n.elapsed)
		m.Count++
	}
	b.records++
	return true
}

func (sc *scenario) identity() tune.Scenario {
	return tune.Scenario{Device: sc.site.device, Kernel: sc.site.kernel, Dataset: sc.dataset}
}

// resultOf returns the place of a scenario's result, or false if the batch is full.
func (b *batch) resultOf(sc *scenario) (at int, fits bool) {
	if at, known := b.scenarios[sc]; known {
		return at, true
	}
	if b.places == nil {
		b.scenarios, b.places, b.configs = map[*scenario]int{}, map[resultKey]int{}, map[configKey]int{}
	}
	key := resultKey{sc.site, sc.dataset}
	at, known := b.places[key]
	if !known {
		if max(len(b.configs), len(b.results)) >= maxUnwritten {
			return 0, false
		}
		at, b.places[key], b.results = len(b.results), len(b.results), append(b.results, tune.Result{Scenario: sc.identity()})
	}
	b.scenarios[sc] = at
	return at, true
}

// measurementOf returns a candidate's measurement in a result, or nil if the batch is full.
func (b *batch) measurementOf(at int, sc *scenario, slot int) *tune.Measurement {
	key, result := configKey{at, sc.space.candidates[slot]}, &b.results[at]
	i, known := b.configs[key]
	if !known {
		if len(b.configs) >= maxUnwritten {
			return nil
		}
		m := tune.Measurement{Config: key.candidate.config, Timer: sc.site.timer}
		if sc.hostSize.slotIn(sc.space) == slot {
			m.MarkOwn()
		}
		i, b.configs[key], result.Measurements = len(result.Measurements), len(result.Measurements), append(result.Measurements, m)
	}
	return &result.Measurements[i]
}

// addConclusions adds what the learners make of the notes: the failures that are
// a configuration's own, and estimates where the raw timings would mislead.
func (b *batch) addConclusions() {
	for sc, at := range b.scenarios {
		sc.site.mu.Lock()
		if !sc.retired && !sc.borrowed {
			sc.learner.Estimates(func(slot int, estimate time.Duration) {
				if m := b.measurementOf(at, sc, slot); m != nil {
					m.Reported = estimate
				}
			})
		}
		sc.learner.Unstored(func(slot int, failure tune.Failure) {
			if m := b.measurementOf(at, sc, slot); m != nil && m.Failure != tune.Wrong {
				m.Failure = failure
				b.records++
			}
		})
		sc.site.mu.Unlock()
	}
}
