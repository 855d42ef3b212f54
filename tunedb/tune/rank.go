package tune

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// enoughTimings is how many recent timings of a configuration outvote all older
// ones, so that a winner that has become slower loses its place.
const enoughTimings = 8

// A Standing is all that is known of one configuration in one scenario.
type Standing struct {
	Config   Config        `json:"config"`
	Timer    Timer         `json:"timer"`
	Time     time.Duration `json:"time_ns,omitempty"` // zero if it was never timed
	Timings  int           `json:"timings"`
	Failure  Failure       `json:"failure,omitempty"` // one that failed must not be chosen
	Group    Size          `json:"group,omitzero"`    // its work-group size, if known
	Accuracy *float64      `json:"accuracy,omitempty"`
	// Reported says that Time is a file's own figure, and no mere sample.
	Reported bool `json:"reported,omitempty"`

	winner int // -1 if a file named it the best, which decides a tie
}

// Rank is the one definition of "best". It returns a standing for each
// configuration: the timed ones, fastest first; then winners without a time;
// then the failed ones. The order of the measurements does not matter.
//
// A configuration's time is a median, since a minimum keeps lucky noise. Only
// one timer's timings count: that which covers more configurations, and Event
// in a tie. Callers that want one parameter set pick it first; see [BySet].
func Rank(measurements []Measurement) []Standing {
	ordered := make([]*Measurement, len(measurements))
	for i := range measurements {
		ordered[i] = &measurements[i]
	}
	slices.SortFunc(ordered, func(a, b *Measurement) int {
		if order := strings.Compare(a.Config.text, b.Config.text); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(b.Updated, a.Updated), strings.Compare(a.Origin, b.Origin), cmp.Compare(a.Timer, b.Timer))
	})
	var groups [][]*Measurement
	var covered [2]int
	for rest := ordered; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Config == rest[0].Config {
			n++
		}
		for _, timer := range []Timer{Event, Wall} {
			if slices.ContainsFunc(rest[:n], func(m *Measurement) bool { return m.Timer == timer && m.Timings() > 0 }) {
				covered[timer]++
			}
		}
		groups, rest = append(groups, rest[:n]), rest[n:]
	}
	timer := Event
	if covered[Wall] > covered[Event] {
		timer = Wall
	}
	standings := make([]Standing, 0, len(groups))
	for _, group := range groups {
		if standing, known := standingOf(group, timer); known {
			standings = append(standings, standing)
		}
	}
	standings = withoutReplacedWinners(standings, measurements)
	slices.SortFunc(standings, func(a, b Standing) int {
		if order := cmp.Or(cmp.Compare(a.class(), b.class()), cmp.Compare(a.Time, b.Time), a.winner-b.winner); order != 0 {
			return order
		}
		return a.Config.Compare(b.Config)
	})
	return standings
}

func (s *Standing) class() int {
	switch {
	case s.Failure != "":
		return 2
	case s.Time == 0:
		return 1
	}
	return 0
}

// standingOf combines one configuration's measurements, given newest first.
func standingOf(group []*Measurement, timer Timer) (Standing, bool) {
	standing := Standing{Config: group[0].Config, Timer: timer, Failure: failureOf(group)}
	standing.Group, _ = standing.Config.Local()
	var room [enoughTimings]time.Duration
	votes := room[:0]
	var oldestVote int64
	for _, m := range group {
		if m.Winner {
			standing.winner = -1
		}
		if !m.Group.IsZero() {
			standing.Group = m.Group
		}
		if standing.Accuracy == nil {
			standing.Accuracy = m.Accuracy
		}
		if m.Timer != timer || m.Timings() == 0 {
			continue
		}
		standing.Timings += m.Timings()
		if len(votes) < enoughTimings || m.Updated == oldestVote {
			standing.Reported = m.Reported > 0 && (len(votes) == 0 || standing.Reported)
			elapsed := m.Time()
			for range min(m.Timings(), enoughTimings) {
				votes = append(votes, elapsed)
			}
			oldestVote = m.Updated
		}
	}
	standing.Time = Median(votes)
	return standing, standing.Time > 0 || standing.Failure != "" || standing.winner != 0
}

// failureOf returns Wrong if any origin saw a wrong output, and else the newest
// outcome. Of equally new outcomes, success counts.
func failureOf(group []*Measurement) Failure {
	failure := group[0].Failure
	for _, m := range group {
		if m.Failure == Wrong {
			return Wrong
		}
		if m.Failure == "" && m.Updated == group[0].Updated {
			failure = ""
		}
	}
	return failure
}

// BySet splits measurements by the names of their parameters, the set with the
// most measurements first. Different sets must not be ranked together: one
// device, kernel name and size can stand for different programs.
func BySet(measurements []Measurement) [][]Measurement {
	var sets [][]Measurement
	index := map[string]int{}
	var key []byte
	for _, m := range measurements {
		key = key[:0]
		for name := range m.Config.All() {
			key = append(append(key, name...), 0)
		}
		i, seen := index[string(key)]
		if !seen {
			i, index[string(key)], sets = len(sets), len(sets), append(sets, nil)
		}
		sets[i] = append(sets[i], m)
	}
	slices.SortFunc(sets, func(a, b []Measurement) int {
		return cmp.Or(cmp.Compare(len(b), len(a)), slices.Compare(a[0].Config.Names(), b[0].Config.Names()))
	})
	return sets
}
