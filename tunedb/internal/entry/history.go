package entry

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// MaxOrigins bounds a history. Ranking listens to the newest few timings only, so
// more origins would add size and no knowledge.
const MaxOrigins = 32

// A Summary is one origin's measurement. Config and Timer are in the key.
type Summary struct {
	tune.Measurement
	// Seq counts the reports that were added up in it. Of two summaries from
	// one origin, the later includes the earlier.
	Seq int64
}

// A History is the summaries of one scenario, configuration and timer: at most one
// for each origin, the highest by [Summary.Compare] first.
type History []Summary

// NewSummary returns the summary of a single report.
func NewSummary(m tune.Measurement, origin string, updated int64) Summary {
	// A file's figure stands for a timing. A host's estimate only restates earlier ones.
	if m.Count = max(m.Count, len(m.Samples)); updated == 0 {
		m.Count = m.Timings()
	}
	m.Samples = latest(m.Samples)
	m.Origin, m.Updated = origin, updated
	return Summary{Measurement: m, Seq: 1}
}

func latest(samples []time.Duration) []time.Duration {
	return samples[max(len(samples)-tune.MaxSamples, 0):]
}

// Compare orders summaries by what matters most: a wrong output, then
// freshness. Adding a report never lowers a summary. One order decides both
// which version of an origin stays and which origins stay, and that is what
// makes [History.Join] associative in spite of the bound.
//
// Time comes before Seq for the sake of a directory that was rolled back or
// forgot the scenario: what it measures afterwards must replace what it once shared.
func (s *Summary) Compare(other *Summary) int {
	return cmp.Or(cmp.Compare(s.wrong(), other.wrong()), cmp.Compare(s.Updated, other.Updated),
		cmp.Compare(s.Seq, other.Seq), strings.Compare(other.Origin, s.Origin))
}

func (s *Summary) wrong() int {
	if s.Failure == tune.Wrong {
		return 1
	}
	return 0
}

// Join merges two histories. It is commutative, associative and idempotent.
func (c History) Join(other History) History {
	all := slices.Concat(c, other)
	slices.SortFunc(all, func(a, b Summary) int {
		if order := b.Compare(&a); order != 0 {
			return order
		}
		return bytes.Compare(History{b}.Encode(), History{a}.Encode())
	})
	joined := all[:0]
	for _, s := range all {
		if len(joined) < MaxOrigins && joined.index(s.Origin) < 0 {
			joined = append(joined, s)
		}
	}
	return joined
}

func (c History) index(origin string) int {
	return slices.IndexFunc(c, func(s Summary) bool { return s.Origin == origin })
}

// Add counts later reports into the history. It is not idempotent.
func (c History) Add(later History) History {
	sum := slices.Clone(c)
	for _, s := range later {
		if i := sum.index(s.Origin); i >= 0 {
			sum[i] = sum[i].add(s)
		} else {
			sum = append(sum, s)
		}
	}
	return sum.Join(nil)
}

func (s Summary) add(later Summary) Summary {
	imported := later.Updated == 0
	switch {
	case s.Failure == tune.Wrong:
	case imported && s.Failure == "" && later.Failure != tune.Wrong:
		// The rows of a file are equally new, and then success counts.
	default:
		s.Failure = later.Failure
	}
	// A tool that lists a configuration twice shows its users the better row.
	if later.Reported > 0 && (!imported || s.Reported == 0 || later.Reported < s.Reported) {
		s.Reported = later.Reported
	} else if !imported && len(later.Samples) > 0 {
		s.Reported = 0 // the estimate does not know of these
	}
	s.Samples = latest(slices.Concat(s.Samples, later.Samples))
	s.Count += min(later.Count, math.MaxInt-s.Count)
	s.Seq += min(later.Seq, math.MaxInt64-s.Seq)
	s.Updated = max(s.Updated, later.Updated)
	s.Winner = s.Winner || later.Winner
	s.Group = cmp.Or(later.Group, s.Group)
	s.Accuracy = cmp.Or(later.Accuracy, s.Accuracy)
	return s
}

// Versions returns the history with nothing but what [Summary.Compare] reads.
func (c History) Versions() History {
	versions := make(History, len(c))
	for i, s := range c {
		versions[i].Origin, versions[i].Updated, versions[i].Seq = s.Origin, s.Updated, s.Seq
		if s.Failure == tune.Wrong {
			versions[i].Failure = tune.Wrong
		}
	}
	return versions
}

// Beyond returns the summaries that would change known if they were joined to it.
func (c History) Beyond(known History) History {
	joined := known.Join(c.Versions())
	return slices.DeleteFunc(slices.Clone(c), func(s Summary) bool {
		i := known.index(s.Origin)
		return i >= 0 && s.Compare(&known[i]) <= 0 || joined.index(s.Origin) < 0
	})
}

// AppendMeasurements appends the history as callers see it.
func (c History) AppendMeasurements(to []tune.Measurement, config tune.Config, timer tune.Timer) []tune.Measurement {
	for _, s := range c {
		m := s.Measurement
		m.Config, m.Timer, m.Count = config, timer, 0
		if m.Timings() < s.Count {
			m.Count = s.Count
		}
		to = append(to, m)
	}
	return to
}

const summaryFields = 10

// Encode returns the history's stored form.
func (c History) Encode() []byte {
	e := newEncoder()
	e.array(len(c))
	for i := range c {
		s := &c[i]
		e.array(summaryFields)
		e.string(s.Origin)
		e.int(s.Updated)
		e.int(s.Seq)
		e.int(int64(s.Count))
		e.string(string(s.Failure))
		e.bool(s.Winner)
		e.array(s.Group.Dims())
		for _, extent := range s.Group.Slice() {
			e.int(int64(extent))
		}
		if s.Accuracy == nil {
			e.array(0)
		} else {
			e.array(1)
			e.float(*s.Accuracy)
		}
		e.int(int64(s.Reported))
		e.array(len(s.Samples))
		for _, sample := range s.Samples {
			e.int(int64(sample))
		}
	}
	return e.finish()
}

// DecodeHistory reads what Encode wrote.
func DecodeHistory(value []byte) (History, error) {
	d := newDecoder(value)
	c := make(History, d.array(MaxOrigins))
	for i := range c {
		s := &c[i]
		s.decodeHead(d)
		s.Winner = d.bool()
		for axis := range d.array(len(s.Group)) {
			s.Group[axis] = int(d.int())
		}
		if d.array(1) == 1 {
			s.Accuracy = new(d.float())
		}
		s.Reported = time.Duration(d.int())
		if n := d.array(tune.MaxSamples); n > 0 {
			s.Samples = make([]time.Duration, n)
			for j := range s.Samples {
				s.Samples[j] = time.Duration(d.int())
			}
		}
	}
	return c, d.finish()
}

// decodeHead reads the first fields, which hold all that [Summary.Compare] reads.
func (s *Summary) decodeHead(d *decoder) {
	d.fields(summaryFields)
	s.Origin, s.Updated, s.Seq, s.Count = string(d.bytes()), d.int(), d.int(), int(d.int())
	s.Failure = tune.Failure(d.bytes())
}

// joinHistories is [History.Join] on stored histories. Most often they are two versions of
// one origin's summary, and then the higher is the result as it stands.
func joinHistories(earlier, later []byte) ([]byte, error) {
	var a, b Summary
	if a.decodeLone(earlier) && b.decodeLone(later) && a.Origin == b.Origin {
		if order := a.Compare(&b); order > 0 {
			return earlier, nil
		} else if order < 0 {
			return later, nil
		}
	}
	return combine(DecodeHistory, History.Join, earlier, later)
}

// decodeLone reads the head of a history's summary, and reports whether it has just that one.
func (s *Summary) decodeLone(history []byte) bool {
	d := newDecoder(history)
	lone := d.array(MaxOrigins) == 1
	s.decodeHead(d)
	d.rest.Reset(nil)
	return d.finish() == nil && lone
}
