package offline

import (
	"context"
	"errors"
	"slices"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// maxRepeats is how often in a row the model may ask again for known candidates.
// The race that follows does that work better.
const maxRepeats = 2

// strategy returns the function that enters the next new candidate into the race.
func (s *search) strategy(ctx context.Context) (next func() error, err error) {
	switch s.job.Strategy {
	case Guided:
		return s.guided(ctx)
	case Random:
		return s.inOrder(ctx, shuffled(s.own, s.job.Launch.Seed+2)), nil // seeds 0 and 1 deal shards and panels
	}
	site, err := s.site(lookup.Frozen, s.own)
	if err != nil {
		return nil, err
	}
	// The driver's choice and the usual size come first: users compare with those.
	baselines := slices.DeleteFunc(slices.Clone(s.own), func(c tune.Config) bool {
		size, _ := c.Local()
		return !c.IsLocal() || !size.IsZero() && c != s.outcome.Reference
	})
	ranking := s.ranking(site)
	return s.inOrder(ctx, slices.Concat(ranking[:1], baselines, ranking)), nil
}

// ranking returns all of the shard's candidates, from the site's favourite to those that it rules out.
func (s *search) ranking(site *lookup.Site) []tune.Config {
	var order []tune.Config
	own := make(map[tune.Config]bool, len(s.own))
	for _, c := range s.own {
		own[c] = true
	}
	for _, ranked := range site.ExplainFor(s.launch).Ranking {
		if own[ranked.Config] {
			order = append(order, ranked.Config)
		}
	}
	return distinct(append(order, s.own...))
}

func (s *search) inOrder(ctx context.Context, order []tune.Config) func() error {
	return func() error {
		at := slices.IndexFunc(order, s.isNew)
		if at < 0 {
			return errNoneLeft
		}
		order = order[at:]
		return s.race.Enter(ctx, order[0])
	}
}

var errNoneLeft = errors.New("no candidate is left to try")

func (s *search) isNew(c tune.Config) bool { return !s.race.Knows(c) }

// guided lets a searching site pick each candidate, and gives it each result.
func (s *search) guided(ctx context.Context) (func() error, error) {
	site, err := s.site(lookup.Search, s.own)
	if err != nil {
		return nil, err
	}
	enter := func(choice lookup.Choice) error {
		s.record = func(m tune.Measurement) {
			if m.Failure != "" {
				site.Record(choice, 0, m.Failure)
			} else {
				site.Record(choice, m.Time(), nil)
			}
		}
		defer func() { s.record = s.keep }()
		return s.race.Enter(ctx, choice.Config())
	}
	return func() error {
		for range maxRepeats + 1 {
			choice := site.ChooseFor(s.launch)
			if choice.Index() < 0 || choice.Source() != lookup.Trial && !s.isNew(choice.Config()) {
				break
			}
			isNew := s.isNew(choice.Config())
			if err := enter(choice); isNew || err != nil {
				return err
			}
		}
		ranking := s.ranking(site)
		if at := slices.IndexFunc(ranking, s.isNew); at >= 0 {
			if choice, legal := site.InsistFor(s.launch, ranking[at]); legal {
				return enter(choice)
			}
		}
		return s.inOrder(ctx, ranking)()
	}, nil
}
