package profile

import "time"

// maxSpans keeps a timeline small enough for a browser.
const maxSpans = 50_000

// A Span is a bar of the timeline: one record, or several neighbours on one
// track where the profile has too many to show apart.
type Span struct {
	Track int `json:"track"` // an index into Report.Tracks
	// Row is an index into Report.Rows. Of several records, it is the longest one's.
	Row    int           `json:"row"`
	Queued time.Duration `json:"queued_ns"`
	Start  time.Duration `json:"start_ns"`
	End    time.Duration `json:"end_ns"`
	Count  int           `json:"count"`           // the number of records
	Busy   time.Duration `json:"busy_ns"`         // the sum of their durations
	Bytes  int64         `json:"bytes,omitempty"` // the sum of what they moved
	Mixed  bool          `json:"mixed,omitempty"` // they are not all of one row
	// Longest is the duration of the longest record.
	Longest time.Duration `json:"longest_ns"`
}

type spanSet struct {
	all []Span
	// resolution is the length up to which neighbours merge. It doubles
	// whenever there are too many spans, so long commands and gaps stay whole.
	resolution time.Duration
	latest     map[int]int // the index of each track's last span
}

func (s *spanSet) add(r *Record, track, row int) {
	s.put(Span{
		Track: track, Row: row, Queued: r.Queued, Start: r.Start, End: r.End,
		Count: 1, Busy: r.Duration(), Bytes: r.Bytes, Longest: r.Duration(),
	})
	if len(s.all) <= maxSpans {
		return
	}
	for len(s.all) > maxSpans*3/4 {
		finer := s.all
		s.all, s.resolution, s.latest = s.all[:0], max(2*s.resolution, time.Microsecond), nil
		for _, span := range finer {
			s.put(span)
		}
	}
}

func (s *spanSet) put(span Span) {
	if i, found := s.latest[span.Track]; found {
		last := &s.all[i]
		if max(last.End, span.End)-min(last.Start, span.Start) < s.resolution {
			last.merge(span)
			return
		}
	}
	if s.latest == nil {
		s.latest = map[int]int{}
	}
	s.latest[span.Track] = len(s.all)
	s.all = append(s.all, span)
}

func (s *Span) merge(next Span) {
	s.Start, s.End = min(s.Start, next.Start), max(s.End, next.End)
	s.Count += next.Count
	s.Busy += next.Busy
	s.Bytes += next.Bytes
	s.Mixed = s.Mixed || next.Mixed || s.Row != next.Row
	if next.Longest > s.Longest {
		s.Row, s.Longest = next.Row, next.Longest
	}
}
