package layer

import (
	"cmp"
	"slices"
	"time"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// maxSamples bounds the timings that a scenario keeps of each size, for the summary.
const maxSamples = 16

// A scenario follows the launches that agree in kernel, device, grid, own size and
// the buckets of the arguments that matter.
type scenario struct {
	*planner
	launch  tune.Launch  // the first
	dataset tune.Dataset // as it is stored

	counts      // of the slots that are closed
	earlier int // launches in earlier runs
	lastRun int // of those, in the last that had any

	standing tune.Size     // the size of the launches that are not timed
	source   lookup.Source // what that rests on
	trial    lookup.Choice // the learner's, until its outcome comes
	lost     time.Duration // on trials in this run, by the times known when each came in
	compiled int           // sizes that were launched for the first time, besides the program's own

	timed   map[tune.Size]int
	samples []sample
}

type counts struct {
	launches int
	resized  int // of those, the ones that did not have the program's own size
}

func (c *counts) add(more counts) {
	c.launches += more.launches
	c.resized += more.resized
}

// A sample is a timed launch.
type sample struct {
	local tune.Size
	time  time.Duration
	// work is a hash of the exact arguments that matter, so only samples that
	// agree in it can be compared. It is zero if those were not yet known.
	work uint64
}

func (p *planner) newScenario(launch tune.Launch) *scenario {
	return &scenario{planner: p, launch: launch, dataset: p.site.BestFor(launch).Dataset(), standing: launch.Own, timed: map[tune.Size]int{}}
}

func (s *scenario) config(local tune.Size) tune.Config {
	return tune.Local(local[:s.dataset.Dims()]...)
}

// choiceOf returns the choice that a launch with a size is recorded under.
func (s *scenario) choiceOf(local tune.Size) lookup.Choice {
	if trial := s.trial; trial.Source() == lookup.Trial && trial.Local() == local {
		s.trial = lookup.Choice{}
		return trial
	}
	choice, _ := s.site.InsistFor(s.launch, s.config(local)) // else the zero Choice, which records nothing
	return choice
}

func (s *scenario) addTiming(timing sample) {
	choice := s.choiceOf(timing.local)
	if timing.local != s.launch.Own && choice.Time() == 0 && s.timed[timing.local] == 0 {
		s.compiled++
	}
	if best := s.site.BestFor(s.launch).Time(); best > 0 && timing.local != s.standing && timing.local != s.launch.Own {
		s.lost += max(timing.time-best, 0)
	}
	s.site.Record(choice, timing.time, nil)
	if s.timed[timing.local]++; s.timed[timing.local] > maxSamples {
		oldest := slices.IndexFunc(s.samples, func(old sample) bool { return old.local == timing.local })
		s.samples = slices.Delete(s.samples, oldest, oldest+1)
	}
	s.samples = append(s.samples, timing)
}

func (s *scenario) addRefusal(local tune.Size) { s.site.Record(s.choiceOf(local), 0, tune.Refused) }

// median returns the typical time of the samples that a function accepts, or zero.
func (s *scenario) median(accepts func(sample) bool) time.Duration {
	var times []time.Duration
	for _, timing := range s.samples {
		if accepts(timing) {
			times = append(times, timing.time)
		}
	}
	return tune.Median(times)
}

// kernelTime estimates the time of all this run's launches, and is zero if it is unknown.
func (s *scenario) kernelTime() time.Duration {
	best := s.site.BestFor(s.launch).Time()
	own := s.median(func(timing sample) bool { return timing.local == s.launch.Own })
	resized := cmp.Or(s.median(func(timing sample) bool { return timing.local == s.standing }), best, own)
	return time.Duration(s.launches-s.resized)*cmp.Or(own, resized) + time.Duration(s.resized)*resized
}
