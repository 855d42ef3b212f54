package lookup

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tunedb/tunedb/lookup/internal/learn"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb/model"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// An Explanation says how a site came to its answer for a dataset.
type Explanation struct {
	Answer Choice `json:"answer"`

	// The key.
	Device   tune.Device `json:"device"`
	DeviceID tune.ID     `json:"device_id"`
	Kernel   string      `json:"kernel"`
	KernelID tune.ID     `json:"kernel_id"`
	Dataset  string      `json:"dataset"`

	// Ranking holds the legal candidates that have not failed: the answer, then
	// the timed ones by their time, then the others by what is expected of them.
	Ranking []Ranked `json:"ranking"`
	// Excluded holds the configurations that failed, or are stored but not legal.
	Excluded []Exclusion `json:"excluded,omitempty"`
	// Similar holds the scenarios that the expectations rest on.
	Similar []Neighbour `json:"similar,omitempty"`
	// Missed says why each better source had no answer.
	Missed []Miss `json:"missed,omitempty"`
	// OtherParams lists the parameter sets that are stored for the scenario
	// besides the answer's, each as names joined by commas.
	OtherParams []string `json:"other_params,omitempty"`

	Features map[string]float64 `json:"kernel_features,omitempty"` // what the model knows of the kernel
	// Arguments says which of the kernel's arguments were given, which were guessed and which matter.
	Arguments []clc.Argument `json:"arguments,omitempty"`
	Reasons   []model.Reason `json:"input_features,omitempty"` // the input's features that decided
	Notes     []string       `json:"notes,omitempty"`
}

// A Ranked is one candidate in an [Explanation].
type Ranked struct {
	Config tune.Config `json:"config"`
	// Time and Timings are zero for a candidate that was not timed in this scenario.
	Time    time.Duration `json:"time_ns,omitempty"`
	Timings int           `json:"timings,omitempty"`
	// Ratio is its time over the answer's: measured if both have one, else expected.
	Ratio float64 `json:"ratio"`
}

// An Exclusion is a configuration that may not be chosen.
type Exclusion struct {
	Config tune.Config `json:"config"`
	Reason string      `json:"reason"`
}

// A Neighbour is a scenario like the one that was asked for.
type Neighbour struct {
	Device  string      `json:"device"`
	Driver  string      `json:"driver,omitempty"`
	Dataset string      `json:"dataset"`
	Best    tune.Config `json:"best"`
	Weight  float64     `json:"weight"`
}

// A Miss says why a source had no answer.
type Miss struct {
	Source Source `json:"source"`
	Reason string `json:"reason"`
}

// Explain returns the evidence behind [Site.Best]. It is not for the launch path.
func (s *Site) Explain(dataset tune.Dataset) Explanation {
	return s.ExplainFor(tune.Launch{Dataset: dataset})
}

// ExplainFor returns the evidence behind [Site.BestFor].
func (s *Site) ExplainFor(launch tune.Launch) Explanation {
	sc := s.mostTimed(s.scenarioFor(launch))
	dataset := sc.dataset
	s.mu.Lock()
	defer s.mu.Unlock()
	s.update(sc)
	x := Explanation{
		Answer: sc.published().choice(sc), Device: s.device, DeviceID: s.device.ID(), Kernel: s.kernel.Name,
		KernelID: s.kernelID, Dataset: dataset.String(), Features: sc.analysis.Features, Notes: slices.Clone(sc.analysis.Notes),
		Arguments: s.explainArguments(launch.Args),
	}
	if sc.hostSize.given && sc.hostSize.slotIn(sc.space) == x.Answer.answer.slot() && x.Answer.Source() < Measured {
		x.Notes = append(x.Notes, "the answer is the host's own size, since no other is expected to gain more than the model's doubt")
	}
	if conflict := s.requiredSizeConflict(); conflict != "" {
		x.Notes = append(x.Notes, conflict)
	}
	x.rank(sc)
	x.exclude(sc)
	for _, near := range sc.neighbours.all() {
		device := cmp.Or(near.from.Device, s.device)
		x.Similar = append(x.Similar, Neighbour{device.Name, device.Driver, near.dataset.String(), near.standings[0].Config, float64(near.weight)})
	}
	for _, e := range sc.knowledge.exact(sc) {
		if names := joinedNames(e.standings[0].Config); names != joinedNames(x.Answer.Config()) && !slices.Contains(x.OtherParams, names) {
			x.OtherParams = append(x.OtherParams, names)
		}
	}
	if selector := sc.knowledge.selector; selector != nil {
		x.Reasons = selector.Reasons(dataset)
	}
	if pin := sc.knowledge.pin(dataset); !pin.IsZero() && sc.pinned == learn.None {
		x.Missed = append(x.Missed, Miss{Pinned, fmt.Sprintf("%v is pinned, but is no legal candidate here or has failed", pin)})
	}
	for _, source := range []Source{Measured, Similar, Predicted} {
		if source > x.Answer.Source() {
			x.Missed = append(x.Missed, Miss{source, whyNot(source, sc)})
		}
	}
	return x
}

// explainArguments gives this launch's values, where a shared analysis has those of an earlier one.
func (t *target) explainArguments(args []float64) []clc.Argument {
	all := slices.Clone(t.analysis.Arguments)
	for i, value := range args[:min(len(args), len(all))] {
		if a := &all[i]; a.Guessed && !math.IsNaN(tune.Bucket(value)) {
			a.Value, a.Given, a.Guessed = value, true, false
		}
	}
	return all
}

func (x *Explanation) rank(sc *scenario) {
	stored := make([]*tune.Standing, len(sc.space.candidates))
	if sc.stored != nil {
		for i, standing := range slices.Backward(sc.stored.standings) {
			if slot, found := sc.space.find(standing.Config, standing.Group); found {
				stored[slot] = &sc.stored.standings[i]
			}
		}
	}
	best := x.Answer.answer.slot()
	for slot, candidate := range sc.space.candidates {
		if sc.learner.Marks[slot] > learn.Avoided && slot != best {
			continue
		}
		ranked := Ranked{Config: candidate.config, Time: sc.learner.Time(slot), Timings: sc.learner.Timings(slot)}
		if standing := stored[slot]; standing != nil {
			ranked.Time, ranked.Timings = cmp.Or(ranked.Time, standing.Time), max(ranked.Timings, standing.Timings)
		}
		ranked.Ratio = math.Exp(min(float64(sc.learner.Prior[slot]-sc.learner.Prior[best]), 20))
		if ranked.Time > 0 && x.Answer.time > 0 {
			ranked.Ratio = float64(ranked.Time) / float64(x.Answer.time)
		}
		x.Ranking = append(x.Ranking, ranked)
	}
	answer := x.Answer.Config()
	slices.SortStableFunc(x.Ranking, func(a, b Ranked) int {
		return cmp.Or(compareBool(b.Config == answer, a.Config == answer), compareBool(a.Time == 0, b.Time == 0),
			cmp.Compare(a.Time, b.Time), cmp.Compare(a.Ratio, b.Ratio))
	})
}

func (x *Explanation) exclude(sc *scenario) {
	listed := map[tune.Config]bool{}
	for _, e := range sc.knowledge.exact(sc) {
		if e.set != sc.space.set {
			continue
		}
		for _, standing := range e.standings {
			reason := string(standing.Failure)
			if err := sc.site.checkStanding(&standing, sc.dataset.Extents()); err != nil {
				reason = err.Error()
			}
			if reason != "" && !listed[standing.Config] {
				listed[standing.Config], x.Excluded = true, append(x.Excluded, Exclusion{standing.Config, reason})
			}
		}
	}
	for slot, mark := range sc.learner.Marks {
		if config := sc.space.candidates[slot].config; (mark == learn.Failed || mark == learn.Wrong) && !listed[config] {
			x.Excluded = append(x.Excluded, Exclusion{config, string(tune.Failed)})
		}
	}
}

func whyNot(source Source, sc *scenario) string {
	k := sc.knowledge
	switch {
	case !sc.recordable:
		return "the dataset is empty or invalid"
	case source == Predicted && sc.space.ranker != nil:
		return "no candidate that the model ranks can be launched"
	case source == Predicted:
		return "no model has been trained for these parameters"
	case source == Similar && k.selector != nil && sc.guessSource == Predicted:
		return "a model trained on the inputs' features comes first"
	case source == Similar && len(k.evidence)+len(sc.fetched) > 0:
		return "the scenarios stored for this kernel timed none of the candidates"
	case source == Similar:
		return "no other scenario of this kernel is stored"
	case len(k.exact(sc)) > 0:
		return "what is stored for this scenario has failed, is not legal here, or is not among the candidates"
	case len(k.relatives) == 0:
		return "nothing is stored for this kernel with this source and these options"
	}
	switch nearest := k.relatives[0]; {
	case nearest.same:
		return "this device and kernel were timed on other datasets only"
	case nearest.Device.Matches(sc.site.device):
		return "this device has timed the kernel only with another source, other options or none given"
	case nearest.distance == otherDriver:
		return fmt.Sprintf("this device has timed the kernel only with driver %q", nearest.Device.Driver)
	}
	return "the kernel was timed on other devices only"
}
