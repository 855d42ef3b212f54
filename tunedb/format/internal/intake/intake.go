// Package intake is where every parser delivers. It applies the caller's
// overrides, validates, joins repeated configurations and keeps count, so that
// a parser need know only its own format.
package intake

import (
	"cmp"
	"time"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// maxHeld is about the most memory that waiting measurements take.
const maxHeld = 32 << 20

// FailureMark is below the times that stand for a failure: Kernel Tuner writes 1e20, and CLBlast the largest float32.
const FailureMark = 1e19

// A Sink gathers a file's measurements by scenario.
type Sink struct {
	Overrides Overrides
	// Emit receives the results whenever they fill maxHeld, and from Flush.
	Emit func([]tune.Result) error
	// Join makes one measurement of two with one configuration and timer.
	// It is [Faster] if nil.
	Join func(earlier, later tune.Measurement) tune.Measurement
	// Libraries names the versions that the following times hold for. It is
	// stored as the driver of a device that has none.
	Libraries string
	Notes

	results []tune.Result
	byKey   map[scenarioKey]int // index in results
	slots   map[slot]int        // index in that result's measurements
	held    int

	stated  scenarioKey   // what the file says the current scenario is
	current tune.Scenario // what it is stored as
	index   int           // of current in results, or -1
	chosen  bool
}

type scenarioKey struct {
	device  tune.Device
	kernel  string
	digest  tune.ID
	dataset tune.Dataset
}

func keyOf(s *tune.Scenario) scenarioKey {
	return scenarioKey{s.Device, s.Kernel.Name, s.Kernel.Digest, s.Dataset}
}

type slot struct {
	result int
	config tune.Config
	timer  tune.Timer
}

// Scenario says what the following measurements belong to, as the file has it.
func (s *Sink) Scenario(scenario tune.Scenario) error {
	stated := keyOf(&scenario)
	stated.device.Driver += s.Libraries
	if s.chosen && stated == s.stated {
		return nil
	}
	if err := s.Overrides.apply(&scenario, &s.Notes); err != nil {
		return err
	}
	scenario.Device.Driver = cmp.Or(scenario.Device.Driver, s.Libraries)
	if err := scenario.Validate(); err != nil {
		return err
	}
	s.stated, s.current, s.index, s.chosen = stated, scenario, -1, true
	return nil
}

// Add takes a measurement of the current scenario.
func (s *Sink) Add(m tune.Measurement) error {
	if err := m.Validate(); err != nil {
		return err
	}
	if s.byKey == nil {
		s.byKey, s.slots = map[scenarioKey]int{}, map[slot]int{}
	}
	if s.index < 0 {
		key, seen := keyOf(&s.current), false
		if s.index, seen = s.byKey[key]; !seen {
			s.index, s.byKey[key] = len(s.results), len(s.results)
			s.results = append(s.results, tune.Result{Scenario: s.current})
			s.held += 1024 + len(key.device.Name) + len(key.kernel) + len(key.dataset.Tag())
		}
	}
	result, at := &s.results[s.index], slot{s.index, m.Config, m.Timer}
	if i, repeated := s.slots[at]; repeated {
		join := s.Join
		if join == nil {
			join = Faster
		}
		result.Measurements[i] = bounded(join(result.Measurements[i], m))
		return nil
	}
	s.slots[at] = len(result.Measurements)
	result.Measurements = append(result.Measurements, bounded(m))
	s.held += 256 + 8*tune.MaxSamples
	for name, value := range m.Config.All() {
		s.held += len(name) + len(value.String())
	}
	if s.held > maxHeld {
		return s.Flush()
	}
	return nil
}

// Flush emits the results that are waiting.
func (s *Sink) Flush() error {
	results := s.results
	s.results, s.byKey, s.slots, s.held, s.index = nil, nil, nil, 0, -1
	if len(results) == 0 {
		return nil
	}
	return s.Emit(results)
}

// AddTimed takes a measurement from another tool, with the time that the tool
// reported, in the given unit. Such a file cannot be mended by its user, so an
// entry that cannot be believed is skipped and named.
func (s *Sink) AddTimed(m tune.Measurement, reported float64, unit time.Duration, line func() int) error {
	if m.Failure == "" && reported >= FailureMark {
		m.Failure = tune.Failed
	}
	if m.Failure == "" {
		var ok bool
		if m.Reported, ok = Duration(reported, unit); !ok {
			s.Skip("the time is not a number between 1 ns and 1 hour", line)
			return nil
		}
	} else {
		m.Samples = nil
	}
	if local, _ := m.Config.Local(); min(local[0], local[1], local[2]) < 0 {
		s.Skip("the work-group size is negative", line)
		return nil
	}
	return s.Add(m)
}

// Faster joins two measurements of one configuration as tuners do: they report
// the fastest entry, however often a configuration was run.
func Faster(earlier, later tune.Measurement) tune.Measurement {
	kept := earlier
	if later.Reported > 0 && (earlier.Reported == 0 || later.Reported < earlier.Reported) {
		kept = later
	}
	kept.Winner = earlier.Winner || later.Winner
	if earlier.Failure == tune.Wrong || later.Failure == tune.Wrong {
		kept.Failure = tune.Wrong
	}
	return kept
}

func bounded(m tune.Measurement) tune.Measurement {
	if extra := len(m.Samples) - tune.MaxSamples; extra > 0 {
		m.Count = m.Timings()
		m.Samples = append([]time.Duration(nil), m.Samples[extra:]...)
	}
	return m
}
