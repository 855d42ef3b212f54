package intake

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// Duration converts a time, and reports whether it can be believed.
func Duration(value float64, unit time.Duration) (time.Duration, bool) {
	ns := math.Round(value * float64(unit))
	if ns >= 1 && ns <= float64(tune.MaxTime) { // false for NaN
		return time.Duration(ns), true
	}
	return 0, false
}

// Number returns a decoded JSON value that is a number, or a string that holds one.
func Number(value any) (float64, bool) {
	if text, isText := value.(string); isText {
		x, err := strconv.ParseFloat(text, 64)
		return x, err == nil
	}
	x, isNumber := value.(float64)
	return x, isNumber
}

// Durations converts samples, leaving out those that cannot be believed.
func Durations(values []float64, unit time.Duration) []time.Duration {
	if len(values) == 0 {
		return nil
	}
	samples := make([]time.Duration, 0, len(values))
	for _, value := range values {
		if sample, ok := Duration(value, unit); ok {
			samples = append(samples, sample)
		}
	}
	return samples
}

// Unit reads the name of a unit of time.
func Unit(name string) (time.Duration, bool) {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "ns", "nsec", "nanosecond", "nanoseconds":
		return time.Nanosecond, true
	case "us", "usec", "µs", "μs", "microsecond", "microseconds":
		return time.Microsecond, true
	case "ms", "msec", "millisecond", "milliseconds", "miliseconds": // the last as Kernel Tuner writes it
		return time.Millisecond, true
	case "s", "sec", "second", "seconds":
		return time.Second, true
	}
	return 0, false
}
