package cltune

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/tunedb/tunedb/internal/devicecost"
	"github.com/tunedb/tunedb/internal/human"
	"github.com/tunedb/tunedb/lookup"
)

// A Term is one expected time in a [Sum]. Its source is [lookup.Predicted],
// [lookup.Similar] or [lookup.Measured]. The zero Term stands for nothing to do.
type Term struct {
	Time   time.Duration `json:"time_ns"`
	Source lookup.Source `json:"source"`
}

var sourceOf = [...]lookup.Source{devicecost.Predicted: lookup.Predicted, devicecost.Similar: lookup.Similar, devicecost.Measured: lookup.Measured}

// longest is beyond any real time, and leaves room to add many such without overflow.
const longest = 10_000 * time.Hour

func termOf(nanoseconds float64, basis devicecost.Basis) Term {
	return Term{time.Duration(min(nanoseconds, float64(longest))), sourceOf[basis]}
}

// plus returns the sum of two terms, which is as sure as the less sure of them.
func (t Term) plus(other Term) Term {
	if t == (Term{}) || other != (Term{}) && other.Source < t.Source {
		t.Source = other.Source
	}
	t.Time = min(t.Time+other.Time, longest)
	return t
}

func (t Term) isSure() bool { return t == Term{} || t.Source == lookup.Measured }

func (t Term) text() string {
	if t == (Term{}) {
		return "-"
	}
	return fmt.Sprintf("%s %v", shortTime(t.Time), t.Source)
}

// shortTime returns a time with three digits, or a dash for zero.
func shortTime(d time.Duration) string {
	if d == 0 {
		return "-"
	}
	return human.Duration(d)
}

// A Sum is what a call is expected to cost on one device.
type Sum struct {
	Device string `json:"device"`

	Upload   Term `json:"upload,omitzero"` // of the inputs that it lacks, from wherever they lie
	Launch   Term `json:"launch"`
	Kernel   Term `json:"kernel"`
	Download Term `json:"download,omitzero"`
	// Later is the rest of the chain: the calls that are known to follow, or else
	// what followed the last times that a chain began like this, downloads included.
	Later time.Duration `json:"later_ns,omitempty"`
	// Compile is the part of a first call's stall that has not been repaid.
	Compile time.Duration `json:"compile_ns,omitempty"`
	// Credit is what earlier calls would have saved on this device. While its
	// times are unsure, it is what they might have saved, which leads to a trial.
	Credit time.Duration `json:"credit_ns,omitempty"`
	// Total is all of these, less the credit.
	Total time.Duration `json:"total_ns"`

	Resting bool   `json:"resting,omitempty"` // it failed a call lately, so it comes last
	Failure string `json:"failure,omitempty"` // how it failed this call
	Chosen  bool   `json:"chosen,omitempty"`
}

// Sums holds a [Sum] for each device of a mapper.
type Sums []Sum

// cheapest returns the device to try next.
func (s Sums) cheapest() int {
	best := -1
	for i := range s {
		if s[i].Failure == "" && (best < 0 || s[best].Resting && !s[i].Resting || s[best].Resting == s[i].Resting && s[i].Total < s[best].Total) {
			best = i
		}
	}
	return best
}

// String returns the sums as a table, with a column for each device.
func (s Sums) String() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(name string, cell func(*Sum) string) {
		line, empty := name, true
		for i := range s {
			line += "\t" + cell(&s[i])
			empty = empty && cell(&s[i]) == "-"
		}
		if !empty {
			fmt.Fprintln(w, line)
		}
	}
	row("device", func(s *Sum) string { return s.Device })
	row("upload", func(s *Sum) string { return s.Upload.text() })
	row("launch", func(s *Sum) string { return s.Launch.text() })
	row("kernel", func(s *Sum) string { return s.Kernel.text() })
	row("download", func(s *Sum) string { return s.Download.text() })
	row("later calls", func(s *Sum) string { return shortTime(s.Later) })
	row("compile", func(s *Sum) string { return shortTime(s.Compile) })
	row("credit", func(s *Sum) string { return shortTime(-s.Credit) })
	row("total", func(s *Sum) string { return shortTime(s.Total) })
	row("outcome", (*Sum).outcome)
	_ = w.Flush() // a Builder takes every write
	return text.String()
}

func (s *Sum) outcome() string {
	switch {
	case s.Failure != "":
		return "failed"
	case s.Chosen:
		return "chosen"
	case s.Resting:
		return "resting"
	}
	return "-"
}
