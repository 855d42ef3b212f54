package tune

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"
)

// enoughTimings is how many recent timings of a configuration outvote all older
// ones, so that a winner that has become slower loses its place.
const enoughTimings = 8

// clockSlack is how far ahead of this machine's clock a timing may be dated. One
// that is later comes from a wrong clock, and counts as older than all others.
const clockSlack = 10 * time.Minute

// A Standing is all that is known of one configuration in one scenario.
type Standing struct {
	Config   Config        `json:"config"`
	Timer    Timer         `json:"timer"`
	Time     time.Duration `json:"time_ns,omitempty"` // zero if it was never timed
	Timings  int           `json:"timings"`
	Failure  Failure       `json:"failure,omitempty"` // one that failed must not be chosen
	Group    Size          `json:"group,omitzero"`    // its work-group size, if known
	Accuracy *float64      `json:"accuracy,omitempty"`
	// Reported says that Time is a file's own figure or a host's estimate, and no mere sample.
	Reported bool `json:"reported,omitempty"`
	// Imported says that all its timings come from files, and Own that Time rests on
	// those of the origin given to [RankFor]. Scale is the factor that brought
	// others' timings to that origin's speed, or zero.
	Imported bool    `json:"-"`
	Own      bool    `json:"-"`
	Scale    float64 `json:"-"`

	winner int // -1 if a file named it the best, which decides a tie
}

// Rank is the one definition of "best". It returns a standing for each
// configuration: the timed ones, fastest first; then winners without a time;
// then the failed ones. The order of the measurements does not matter.
//
// A configuration's time is a median, since a minimum keeps lucky noise. Only
// one timer's timings count: that which covers more configurations, and Event
// in a tie. Callers that want one parameter set pick it first; see [BySet].
//
// A wrong output rules a configuration out for good. Any other failure is weighed
// against the origins for which it works, and does not count if its origin's
// device seems to have been out of order.
func Rank(measurements []Measurement) []Standing { return RankFor("", measurements) }

// A ranking is what one call of RankFor works with.
type ranking struct {
	measurements []Measurement
	origin       string
	latest       int64 // the last date that is believed
	histories    map[string]*history
}

func (r *ranking) isOwn(m *Measurement) bool { return r.origin != "" && m.Origin == r.origin }

func (r *ranking) dateOf(m *Measurement) int64 {
	if m.Updated > r.latest {
		return 1
	}
	return m.Updated
}

// RankFor is [Rank] as one origin sees it. Its own timings of a configuration
// replace all others'. Configurations that only others have timed keep their ratio
// to the fastest one that both have.
func RankFor(origin string, measurements []Measurement) []Standing {
	r := &ranking{measurements: measurements, origin: origin, latest: time.Now().Add(clockSlack).UnixNano()}
	ordered := make([]*Measurement, len(measurements))
	for i := range measurements {
		ordered[i] = &measurements[i]
	}
	slices.SortFunc(ordered, func(a, b *Measurement) int {
		if order := strings.Compare(a.Config.text, b.Config.text); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(r.dateOf(b), r.dateOf(a)), strings.Compare(a.Origin, b.Origin), cmp.Compare(a.Timer, b.Timer))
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
	var fastestOwn, itsForeign time.Duration
	for _, group := range groups {
		standing, foreign := r.standingOf(group, timer)
		if standing.Own && foreign > 0 && (fastestOwn == 0 || standing.Time < fastestOwn) {
			fastestOwn, itsForeign = standing.Time, foreign
		}
		if standing.Time > 0 || standing.Failure != "" || standing.winner != 0 {
			standings = append(standings, standing)
		}
	}
	for i := range standings {
		if s := &standings[i]; fastestOwn > 0 && !s.Own && s.Time > 0 {
			s.Scale = float64(fastestOwn) / float64(itsForeign)
			s.Time = time.Duration(min(math.Ceil(float64(s.Time)*s.Scale), float64(MaxTime)))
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

// standingOf combines one configuration's measurements, given newest first. It also
// returns the time that other origins give.
func (r *ranking) standingOf(group []*Measurement, timer Timer) (standing Standing, foreign time.Duration) {
	standing = Standing{Config: group[0].Config, Timer: timer, Failure: r.failureOf(group), Imported: true}
	standing.Group, _ = standing.Config.Local()
	var room [enoughTimings]time.Duration
	votes := room[:0]
	var own *Measurement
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
		standing.Imported = standing.Imported && m.Updated == 0
		if r.isOwn(m) && own == nil {
			own = m
		} else if len(votes) < enoughTimings || m.Updated == oldestVote {
			standing.Reported = m.Reported > 0 && (len(votes) == 0 || standing.Reported)
			elapsed := m.Time()
			for range min(m.Timings(), enoughTimings) {
				votes = append(votes, elapsed)
			}
			oldestVote = m.Updated
		}
	}
	foreign = Median(votes)
	if standing.Time = foreign; own != nil {
		standing.Time, standing.Reported, standing.Own = own.Time(), own.Reported > 0, true
	}
	return standing, foreign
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
