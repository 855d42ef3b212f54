// Package space cuts results into what other tuners' files hold: one scenario,
// one set of parameters and one timer, with one measurement of each configuration.
package space

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Space is the measurements of a scenario that may be ranked together.
type Space struct {
	tune.Scenario
	Names        []string // of the parameters
	Timer        tune.Timer
	Measurements []tune.Measurement // in the order of tune.Rank
	Origins      []string           // of the measurements, sorted

	// For formats in which the order and spelling of parameters count; see format.Writer.
	Order     []string
	Notations [][]byte
}

// Split returns a result's spaces, that with the most measurements first.
func Split(result tune.Result) []Space {
	var spaces []Space
	for _, set := range tune.BySet(result.Measurements) {
		standings := tune.Rank(set)
		if len(standings) == 0 {
			continue
		}
		s := Space{Scenario: result.Scenario, Names: set[0].Config.Names(), Timer: standings[0].Timer}
		for _, m := range set {
			if i, found := slices.BinarySearch(s.Origins, m.Origin); !found {
				s.Origins = slices.Insert(s.Origins, i, m.Origin)
			}
		}
		byConfig := map[tune.Config]tune.Measurement{}
		for _, m := range Combine(set) {
			if m.Timer == s.Timer {
				byConfig[m.Config] = m
			} else if _, found := byConfig[m.Config]; !found {
				byConfig[m.Config] = tune.Measurement{Winner: m.Winner, Group: m.Group, Accuracy: m.Accuracy}
			}
		}
		for _, standing := range standings {
			m := byConfig[standing.Config]
			m.Config, m.Failure = standing.Config, standing.Failure
			s.Measurements = append(s.Measurements, m)
		}
		spaces = append(spaces, s)
	}
	return spaces
}

// Sorted returns measurements in an order that does not depend on how they
// reached the database: by configuration, timer, age and origin.
func Sorted(measurements []tune.Measurement) []tune.Measurement {
	return slices.SortedFunc(slices.Values(measurements), func(a, b tune.Measurement) int {
		return cmp.Or(a.Config.Compare(b.Config), cmp.Compare(a.Timer, b.Timer),
			cmp.Compare(a.Updated, b.Updated), strings.Compare(a.Origin, b.Origin))
	})
}

// Combine returns one measurement for each configuration and timer, in the
// order of [Sorted]. It has the samples of all origins, and the time and failure
// that [tune.Rank] derives from them, so that an import, which has no origins
// or ages to go by, ranks the same.
func Combine(measurements []tune.Measurement) []tune.Measurement {
	// Whether a failure counts, and whether a winner was replaced, shows only beside the other configurations.
	standings := make(map[tune.Config]tune.Standing, len(measurements))
	for _, set := range tune.BySet(measurements) {
		for _, standing := range tune.Rank(set) {
			standings[standing.Config] = standing
		}
	}
	var combined []tune.Measurement
	for rest := Sorted(measurements); len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Config == rest[0].Config {
			n++
		}
		overall, ranked := standings[rest[0].Config]
		if m := rest[0]; n > 1 {
			combined = append(combined, combineConfig(rest[:n], overall, ranked)...)
		} else if m.Failure = overall.Failure; ranked || m.Timings() > 0 {
			combined = append(combined, m)
		}
		rest = rest[n:]
	}
	return combined
}

// combineConfig takes the measurements of one configuration, and its standing if it has one.
func combineConfig(group []tune.Measurement, overall tune.Standing, ranked bool) []tune.Measurement {
	var combined []tune.Measurement
	for _, timer := range []tune.Timer{tune.Event, tune.Wall} {
		timed := slices.DeleteFunc(slices.Clone(group), func(m tune.Measurement) bool { return m.Timer != timer })
		if len(timed) == 0 {
			continue
		}
		m := tune.Measurement{
			Config: group[0].Config, Timer: timer, Failure: overall.Failure, Accuracy: overall.Accuracy,
			Winner: ranked && slices.ContainsFunc(group, func(m tune.Measurement) bool { return m.Winner }),
		}
		for _, standing := range tune.Rank(timed) { // one at most
			m.Reported, m.Count = standing.Time, standing.Timings
		}
		for _, origin := range timed {
			m.Samples = append(m.Samples, origin.Samples...)
		}
		if local, _ := m.Config.Local(); overall.Group != local {
			m.Group = overall.Group
		}
		if m.Reported > 0 || m.Failure != "" || m.Winner {
			combined = append(combined, m)
		}
	}
	return combined
}

// Milliseconds converts a time to the unit of most tuners.
func Milliseconds(elapsed time.Duration) float64 { return float64(elapsed) / float64(time.Millisecond) }

// ProblemSize returns the extents as a list that is never null.
func (s *Space) ProblemSize() []int { return append([]int{}, s.Dataset.Extents().Slice()...) }
