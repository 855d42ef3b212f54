package tunedb

import (
	"cmp"
	"context"
	"slices"

	"github.com/tunedb/tunedb/tunedb/internal/engine"
	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Tally counts what a call took out or wrote.
type Tally struct {
	Measurements int `json:"measurements"`
	Pins         int `json:"pins"`
	Misses       int `json:"misses"`
}

// A selection copies a part of the database, with the descriptors that the part
// needs and no others. Damage is an error, since a copy would hide it.
type selection struct {
	filter  Filter
	invert  bool            // copy what the filter does not match
	sources bool            // copy the kernels' source
	misses  bool            // copy the misses that still have no timing
	whole   []entry.Kind    // copy all entries of these kinds
	origins map[string]bool // unless nil, gets those that match, to mark them as forgotten

	from    reader
	to      *stack.Sorter
	matched Tally
	copied  map[tune.ID]bool // kernels
	err     error
}

func (s *selection) run(ctx context.Context, from reader, to *stack.Sorter) error {
	from.report = func(err error) { s.err = cmp.Or(s.err, engine.RunRepair(err)) }
	s.from, s.to, s.copied = from, to, map[tune.ID]bool{}
	described := map[string]bool{}
	for part, p := range from.pairs(nil) {
		described[string(part)] = true
		if s.copyPair(part, p); cmp.Or(s.err, ctx.Err()) != nil {
			break
		}
	}
	if s.invert {
		s.copyUndescribed(described)
	}
	if s.misses {
		s.copyMisses()
	}
	for _, kind := range s.whole {
		for scan := range from.scan(kind.Key()) {
			to.Add(scan.Key(), scan.Value())
		}
	}
	for origin := range s.origins {
		key := entry.ForgottenKey(origin)
		to.Add(key, entry.Register{Rank: rankAbove(from.register(key)), Data: []byte{1}}.Encode())
	}
	return cmp.Or(s.err, to.Err(), ctx.Err())
}

// wants counts a match, and reports whether to copy it.
func (s *selection) wants(matches bool, count *int) bool {
	if matches {
		*count++
	}
	return matches != s.invert
}

func (s *selection) copyPair(part []byte, p Pair) {
	matches := s.filter.MatchesPair(p)
	if !matches && !s.invert {
		return
	}
	datasets := s.copyHistories(part, matches)
	if pinned := s.copyPins(part, matches); pinned || len(datasets) > 0 {
		description := entry.Register{Rank: p.Updated, Data: entry.Describe(p.Device, p.Kernel)}
		s.to.Add(entry.KindPair.Key(part), entry.Pair{Description: description, Datasets: datasets}.Encode())
		s.copyKernel(p.Kernel)
	}
}

// copyUndescribed copies the measurements and pins of pairs whose description
// was lost to damage. They come back when their pair is written again, so a
// rewrite drops them only if the filter matches them on every device.
func (s *selection) copyUndescribed(described map[string]bool) {
	for _, kind := range []entry.Kind{entry.KindHistory, entry.KindPin} {
		for scan := range s.from.scan(kind.Key()) {
			if place, err := entry.ParsePlace(scan.Key()); s.from.ok(err) && !described[string(place.Pair)] {
				described[string(place.Pair)] = true
				matches := s.filter.MatchesPair(Pair{Kernel: tune.Kernel{Name: entry.KernelName(scan.Key())}})
				s.copyHistories(place.Pair, matches)
				s.copyPins(place.Pair, matches)
			}
		}
	}
}

func (s *selection) copyHistories(part []byte, pairMatches bool) (datasets entry.Sketch) {
	for scan := range s.from.scan(entry.KindHistory.Key(part)) {
		place, keyErr := entry.ParsePlace(scan.Key())
		history, err := entry.DecodeHistory(scan.Value())
		if !s.from.ok(cmp.Or(keyErr, err)) {
			break
		}
		matches := pairMatches && s.filter.matchesDataset(place.Dataset)
		history = slices.DeleteFunc(history, func(summary entry.Summary) bool {
			matched := matches && s.filter.matchesMeasurement(&summary.Measurement)
			if matched && s.origins != nil {
				s.origins[summary.Origin] = true
			}
			return !s.wants(matched, &s.matched.Measurements)
		})
		if len(history) > 0 {
			s.to.Add(scan.Key(), history.Encode())
			datasets.Add(place.DatasetPart())
		}
	}
	return datasets
}

// copyPins also copies the marks of pins that were taken out, which may be
// hiding those of a base.
func (s *selection) copyPins(part []byte, pairMatches bool) (copied bool) {
	for scan := range s.from.scan(entry.KindPin.Key(part)) {
		place, keyErr := entry.ParsePlace(scan.Key())
		config, err := entry.DecodePin(scan.Value())
		count := &s.matched.Pins
		if config.IsZero() {
			count = new(int)
		}
		if s.from.ok(cmp.Or(keyErr, err)) && s.wants(pairMatches && s.matchesWhole(place.Dataset), count) {
			s.to.Add(scan.Key(), scan.Value())
			copied = true
		}
	}
	return copied
}

func (s *selection) matchesWhole(d tune.Dataset) bool {
	return s.filter.matchesDataset(d) && s.filter.matchesMeasurement(nil)
}

func (s *selection) copyMisses() {
	for scan, miss := range s.from.misses() {
		matches := s.filter.MatchesPair(Pair{Device: miss.Device, Kernel: miss.Kernel}) && s.matchesWhole(miss.Dataset)
		if s.wants(matches, &s.matched.Misses) {
			s.to.Add(scan.Key(), scan.Value())
			s.copyKernel(miss.Kernel)
		}
	}
}

func (s *selection) copyKernel(brief tune.Kernel) {
	id := brief.ID()
	if s.copied[id] {
		return
	}
	s.copied[id] = true
	var value []byte
	if s.sources {
		value = s.from.get(entry.KernelKey(id))
	}
	if value == nil {
		value = entry.EncodeKernel(brief)
	}
	s.to.Add(entry.KernelKey(id), value)
}
