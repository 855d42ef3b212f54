package lookup

import (
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tunedb/tunedb/internal/variantspace"
	"github.com/tunedb/tunedb/tunedb/model"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A funcSite is a function's site, with the point for each of its candidates.
// The first is the default.
type funcSite struct {
	*Site
	points []variantspace.Point
	failed atomic.Bool                    // whether a variant has failed in a call
	covers atomic.Pointer[model.Selector] // whose configurations are among them
}

// prepare makes a site for the listed part of the space, and more configurations.
func (f *Func[In, Out]) prepare(more []tune.Config) (*funcSite, error) {
	first := []tune.Config{f.space.Config(f.space.First(f.spec.defaultIndex()))}
	var configs []tune.Config
	s := &funcSite{}
	for _, config := range slices.Concat(first, f.space.Configs(), more) {
		if p, found := f.space.Point(config); found && !slices.Contains(configs, config) {
			configs, s.points = append(configs, config), append(s.points, p)
		}
	}
	key := f.spec.Scenario(nil)
	own := func(s *siteSettings) { s.candidates, s.timer, s.resident = configs, tune.Wall, true }
	var err error
	s.Site, err = f.tuner.Prepare(key.Device, key.Kernel, append(slices.Clip(f.options), own)...)
	return s, err
}

// current returns the site and its selector, if there is one. A space that is too
// large to list gets a new site for each selector, to add its configurations.
func (f *Func[In, Out]) current() (*funcSite, *model.Selector) {
	s := f.site.Load()
	selector := s.knowledge.Load().selector
	if selector == nil || s.covers.Load() == selector || !f.preparing.TryLock() {
		return s, selector
	}
	defer f.preparing.Unlock()
	if f.space.Size() > variantspace.MaxListed {
		if wider, err := f.prepare(selector.Configs()); err == nil { // else the tuner is closed
			s, selector = wider, wider.knowledge.Load().selector
			f.site.Store(s)
		}
	}
	s.covers.Store(selector)
	return s, selector
}

// A decision is the choice for one input, and what led to it.
type decision[In any] struct {
	in      In
	site    *funcSite
	dataset tune.Dataset
	barred  []string // the variants whose constraints have failed
	choice  Choice
	// bare says that the site has not seen the input, so that dataset is not set.
	bare bool
}

func (f *Func[In, Out]) decide(in In) decision[In] {
	if d, ok := f.predict(in); ok {
		return d
	}
	d := f.describe(in)
	// A trial of an approximate variant could spoil a result that the host needs.
	d.choice = f.choose(&d, f.spec.Accuracy == nil)
	return d
}

// describe computes the features that the selector asks for or, until one is
// trained, all of them at their cheapest level.
func (f *Func[In, Out]) describe(in In) decision[In] {
	site, selector := f.current()
	d := decision[In]{in: in, site: site}
	if selector != nil {
		d.dataset = selector.Describe(d.dataset, func(name string) float64 { return f.feature(in, name) })
		return d
	}
	features := make(map[string]float64, len(f.spec.Features))
	for _, feature := range f.spec.Features {
		features[feature.Names()[0]] = feature.Of(in, 0)
	}
	d.dataset = d.dataset.WithFeatures(features)
	return d
}

func (f *Func[In, Out]) feature(in In, name string) float64 {
	if compute := f.features[name]; compute != nil {
		return compute(in)
	}
	return math.NaN() // it was removed after training
}

// choose asks the site until it names a variant that is allowed. Constraints can
// be costly, so only those of its answers are checked.
//
// Two inputs with equal features may differ in their constraints. So the
// variants that are ruled out go into the dataset's tag, and are recorded as
// invalid for that dataset alone.
func (f *Func[In, Out]) choose(d *decision[In], trials bool) Choice {
	for range len(d.site.points) + 1 {
		var choice Choice
		if trials {
			choice = d.site.Choose(d.dataset)
		} else {
			choice = d.site.Best(d.dataset)
		}
		// Similar inputs say what is fast, but not what is accurate.
		if f.spec.Accuracy != nil && choice.Source() == Similar {
			break
		}
		variant := d.site.points[choice.Index()].Variant
		name := f.space[variant].Name
		if slices.Contains(d.barred, name) {
			break // all that are allowed have failed
		}
		if f.allows(variant, d.in) {
			return choice
		}
		d.barred = slices.Sorted(slices.Values(append(d.barred, name)))
		d.dataset = d.dataset.WithTag("without " + strings.Join(d.barred, ", "))
		for i, p := range d.site.points {
			if slices.Contains(d.barred, f.space[p.Variant].Name) {
				barred, _ := d.site.Insist(d.dataset, d.site.candidates[i]) // every candidate is legal
				d.site.Record(barred, 0, tune.Invalid)
			}
		}
	}
	return d.fallback()
}

// fallback returns the choice of the default.
func (d *decision[In]) fallback() Choice {
	choice, _ := d.site.Insist(d.dataset, d.site.candidates[0]) // every candidate is legal
	choice.answer = answerOf(choice.answer.slot(), Default)
	return choice
}
