package tune

import (
	"fmt"
	"slices"
	"time"
)

// A Failure says why a configuration gave no timing. It is an error, so that a
// host can report it as one, or wrap it. The empty Failure is success.
type Failure string

// The failures.
const (
	Refused Failure = "refused" // the driver would not launch it
	Wrong   Failure = "wrong"   // it ran and gave the wrong output
	Compile Failure = "compile" // it did not build
	Crashed Failure = "crashed" // it took its process down
	Timeout Failure = "timeout" // it did not end in time
	Invalid Failure = "invalid" // it breaks a constraint, and was not run
	Failed  Failure = "failed"  // any other error

	// Inaccurate is an approximate result that missed the host's accuracy on
	// this input. Unlike Wrong, it says nothing of other inputs.
	Inaccurate Failure = "inaccurate"
)

var failures = []Failure{Refused, Wrong, Compile, Crashed, Timeout, Invalid, Failed, Inaccurate}

// Error implements the error interface.
func (f Failure) Error() string { return string(f) }

// ParseFailure returns the failure with the given name.
func ParseFailure(name string) (Failure, error) {
	if !slices.Contains(failures, Failure(name)) {
		return "", fmt.Errorf("failure %.40q is none of %q", name, failures)
	}
	return Failure(name), nil
}

// Lasting reports whether the failure lies in the configuration itself, whatever
// the state of the device. Any other may pass.
func (f Failure) Lasting() bool { return f == Wrong || f == Invalid || f == Inaccurate }

// What an origin's latest outcome weighs against those of others. A machine's own
// counts most, but not more than two others'. A file counts least, since nothing
// says how old it is.
const importWeight, liveWeight, ownWeight = 1, 2, 3

// failureOf weighs the outcomes of one configuration, given newest first.
func (r *ranking) failureOf(group []*Measurement) Failure {
	if slices.ContainsFunc(group, func(m *Measurement) bool { return m.Failure == Wrong }) {
		return Wrong
	}
	var newest Failure
	var ownSeen bool
	balance := 0
	for _, m := range group {
		weight := liveWeight
		switch {
		case r.isOwn(m) && !ownSeen:
			weight, ownSeen = ownWeight, true
		case m.Updated == 0:
			weight = importWeight
		}
		switch {
		case m.Failure.Lasting() && m.Updated == group[0].Updated && m.Updated != 0:
			return m.Failure
		case m.Failure != "" && !r.inOutage(m):
			if balance -= weight; newest == "" {
				newest = m.Failure
			}
		case m.Failure != "" && m.Timings() == 0:
		case weight == ownWeight:
			return ""
		default:
			balance += weight
		}
	}
	if balance >= 0 {
		return ""
	}
	return newest
}

const (
	// A driver may come to refuse a configuration or two that it once ran. If
	// outageProven of them fail within outageSpan, the device was out of order.
	outageProven, outageSpan = 3, time.Minute
	// So it was if outageUnproven configurations have failed, and none has ever run.
	outageUnproven = 8
	// knownGood timings show that a configuration's successes were no accident.
	knownGood = 3
)

// A history is what one origin has seen of a scenario, as far as it shows outages.
type history struct {
	lastSuccess    int64
	failures       int
	lastKnownGood  int64   // when a configuration last failed that had run often
	provenFailures []int64 // when configurations failed that had run before
}

// mayBeOutage reports whether a device that is out of order would give the measurement's failure.
func mayBeOutage(m *Measurement) bool {
	return m.Updated != 0 && (m.Failure == Refused || m.Failure == Failed || m.Failure == Timeout)
}

// inOutage reports whether a failure is better explained by the state of its
// origin's device than by its configuration.
func (r *ranking) inOutage(m *Measurement) bool {
	if !mayBeOutage(m) {
		return false
	}
	h, near := r.historyOf(m.Origin), 0
	if min(h.lastKnownGood, m.Updated) > h.lastSuccess {
		return true // the known good failed too, and nothing has worked since
	}
	for _, at := range h.provenFailures {
		if time.Duration(at-m.Updated).Abs() <= outageSpan {
			near++
		}
	}
	return near >= outageProven || h.lastSuccess == 0 && h.failures >= outageUnproven
}

func (r *ranking) historyOf(origin string) *history {
	if h := r.histories[origin]; h != nil {
		return h
	}
	h := new(history)
	for i := range r.measurements {
		switch m := &r.measurements[i]; {
		case m.Origin != origin:
		case m.Failure == "":
			h.lastSuccess = max(h.lastSuccess, m.Updated)
		case mayBeOutage(m):
			if h.failures++; m.Timings() > 0 {
				h.provenFailures = append(h.provenFailures, m.Updated)
			}
			if m.Timings() >= knownGood {
				h.lastKnownGood = max(h.lastKnownGood, m.Updated)
			}
		}
	}
	if r.histories == nil {
		r.histories = map[string]*history{}
	}
	r.histories[origin] = h
	return h
}
