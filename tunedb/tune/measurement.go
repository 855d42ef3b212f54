package tune

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
)

const (
	// MaxSamples is the number of recent timings kept for a configuration.
	MaxSamples = 32
	// MaxTime is the longest timing that is believed. A wrapped counter or a
	// clock that was set gives far longer ones.
	MaxTime = time.Hour
	// lastingChange is how many timings in a row are no longer outliers.
	lastingChange = 5
)

// A Timer says how a timing was taken. Timings of different timers are never
// ranked together.
type Timer uint8

// The timers.
const (
	Event Timer = iota // the device's own clock, from start to end of the launch
	Wall               // the host's clock, around the launch and the wait
)

// String returns "event" or "wall".
func (t Timer) String() string {
	if t == Wall {
		return "wall"
	}
	return "event"
}

// MarshalText implements [encoding.TextMarshaler].
func (t Timer) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (t *Timer) UnmarshalText(text []byte) error {
	switch string(text) {
	case "event":
		*t = Event
	case "wall":
		*t = Wall
	default:
		return fmt.Errorf("timer %.40q is neither event nor wall", text)
	}
	return nil
}

// A Measurement is a bounded summary of how one configuration fared in one
// scenario, according to one origin.
type Measurement struct {
	Config Config `json:"config"`
	Timer  Timer  `json:"timer"`
	// Samples are the latest timings, oldest first. At most MaxSamples are stored.
	Samples []time.Duration `json:"samples_ns,omitempty"`
	// Count is the number of timings ever taken, where that is more than Samples holds.
	Count int `json:"count,omitempty"`
	// Reported outranks Samples. It is the time that an imported file gives, so that
	// users see the winner that their tool showed them, or a host's estimate where
	// the samples of its configurations cannot be compared as they are.
	Reported time.Duration `json:"reported_ns,omitempty"`
	// Failure is the latest outcome. A later timing clears any but Wrong.
	Failure Failure `json:"failure,omitempty"`
	// Winner marks the configuration that a file names as its best. It needs no time.
	Winner bool `json:"winner,omitempty"`
	// Group is the true work-group size, where a file gives it and Config does not.
	Group Size `json:"group,omitzero"`
	// Accuracy is the host's own score of an approximate result; higher is better.
	Accuracy *float64 `json:"accuracy,omitempty"`

	// Origin names the database or the imported file that the measurement came
	// from. Updated is the time of its latest timing in Unix nanoseconds, and
	// zero for an import. The database sets both.
	Origin  string `json:"origin,omitempty"`
	Updated int64  `json:"updated,omitempty"`
}

// Time returns the reported time, else the typical sample, else zero. That is
// the median, with two exceptions. Of two samples the faster counts, since a
// first launch is often cold. And if the latest few all lie far to one side, the
// speed has changed, and their median counts.
func (m *Measurement) Time() time.Duration {
	if m.Reported > 0 {
		return m.Reported
	}
	if len(m.Samples) == 2 {
		return min(m.Samples[0], m.Samples[1])
	}
	median := Median(m.Samples)
	for _, changed := range []func(time.Duration) bool{
		func(t time.Duration) bool { return t > median+median/5 },
		func(t time.Duration) bool { return t+t/5 < median },
	} {
		start := len(m.Samples)
		for start > 0 && changed(m.Samples[start-1]) {
			start--
		}
		if len(m.Samples)-start >= lastingChange {
			return Median(m.Samples[start:])
		}
	}
	return median
}

// Timings returns the number of timings that the measurement stands for.
func (m *Measurement) Timings() int {
	if m.Reported > 0 {
		return max(m.Count, len(m.Samples), 1)
	}
	return max(m.Count, len(m.Samples))
}

// Validate reports what makes the measurement unfit to store.
func (m *Measurement) Validate() error {
	if err := m.Config.Validate(); err != nil {
		return err
	}
	if m.Failure != "" {
		if _, err := ParseFailure(string(m.Failure)); err != nil {
			return err
		}
	}
	for _, sample := range m.Samples {
		if !Plausible(sample) {
			return implausible(sample)
		}
	}
	switch {
	case m.Reported != 0 && !Plausible(m.Reported):
		return implausible(m.Reported)
	case m.Timer > Wall || m.Count < 0 || slices.Min(m.Group[:]) < 0 || slices.Max(m.Group[:]) > MaxLocalExtent:
		return errors.New("a measurement's timer, count or group is out of range")
	case m.Accuracy != nil && (math.IsNaN(*m.Accuracy) || math.IsInf(*m.Accuracy, 0)):
		return errors.New("an accuracy is not a finite number")
	case m.Reported == 0 && len(m.Samples) == 0 && m.Failure == "" && !m.Winner:
		return errors.New("a measurement has neither a time nor a failure")
	}
	return nil
}

// Plausible reports whether a timing is above zero and at most [MaxTime].
func Plausible(elapsed time.Duration) bool { return elapsed > 0 && elapsed <= MaxTime }

func implausible(elapsed time.Duration) error {
	return fmt.Errorf("a time of %d ns is not above zero and at most %v", elapsed, MaxTime)
}

// Median returns the middle timing, the mean of the middle two, or zero if
// there are none. It leaves samples as they are.
func Median(samples []time.Duration) time.Duration {
	if len(samples) == 0 {
		return 0
	}
	var room [MaxSamples]time.Duration
	sorted := append(room[:0], samples...)
	slices.Sort(sorted)
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// A Scenario is a kernel run on a device with a dataset.
type Scenario struct {
	Device  Device
	Kernel  Kernel
	Dataset Dataset
}

// Validate reports what makes the scenario unfit to store.
func (s *Scenario) Validate() error {
	if s.Dataset.Empty() {
		return fmt.Errorf("dataset %s is empty", s.Dataset.Name())
	}
	return errors.Join(s.Device.Validate(), s.Kernel.Validate(), s.Dataset.Validate())
}

// A Result is what is known of one scenario.
type Result struct {
	Scenario
	Measurements []Measurement
}
