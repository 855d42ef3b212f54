package lookup

import (
	"encoding/json"
	"time"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Source says what an answer rests on.
type Source uint8

// The sources.
const (
	Default   Source = iota // nothing but the limits
	Predicted               // a model
	Similar                 // timings of this kernel on another dataset, driver or device
	Measured                // timings of this device, kernel and dataset
	Trial                   // the wish to learn
	Pinned                  // the user's order, given with "tunedb pin"
)

var sourceNames = [...]string{"default", "predicted", "similar", "measured", "trial", "pinned"}

// String returns the source's name in lower case.
func (s Source) String() string {
	if int(s) >= len(sourceNames) {
		return "unknown"
	}
	return sourceNames[s]
}

// MarshalText implements [encoding.TextMarshaler].
func (s Source) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// A Choice is an answer. It is a small value that never changes, so it can be
// kept and recorded later, from any goroutine. The zero Choice leaves the size
// to the driver, and recording it does nothing.
type Choice struct {
	scenario *scenario
	time     time.Duration
	answer   answer // one word, so that a Choice stays in registers
}

var noCandidate = candidate{index: -1}

func (c Choice) candidate() *candidate {
	if c.scenario == nil {
		return &noCandidate
	}
	return c.scenario.space.candidates[c.answer.slot()]
}

// Config returns the chosen parameters.
func (c Choice) Config() tune.Config { return c.candidate().config }

// Index returns the choice's place among the site's [Candidates]. It is -1 if
// the site has none, or if they are work-group sizes of which none is legal for
// the dataset, so that the choice is left to the driver, or if the choice is the
// host's own size and that is not among them.
func (c Choice) Index() int { return c.candidate().index }

// Local returns the work-group size to launch with. If it is zero, pass NULL.
func (c Choice) Local() tune.Size {
	if c.scenario == nil {
		return tune.Size{}
	}
	return inDims(c.candidate().local, c.scenario.dataset.Dims())
}

// Global returns the global size to launch with: the dataset's extents, rounded
// up to a multiple of Local if the kernel is padded.
func (c Choice) Global() tune.Size {
	if c.scenario == nil {
		return tune.Size{}
	}
	extents := c.scenario.dataset.Extents()
	if chosen := c.candidate(); c.scenario.site.kernel.Padded || chosen.foreign {
		return extents.RoundUp(chosen.local)
	}
	return extents
}

// Dataset returns the dataset that the choice's timing is stored under: the
// host's, with [tune.Dataset.Args] for the arguments that matter.
func (c Choice) Dataset() tune.Dataset {
	if c.scenario == nil {
		return tune.Dataset{}
	}
	return c.scenario.dataset
}

// Source returns what the choice rests on.
func (c Choice) Source() Source { return c.answer.source() }

// Time returns the choice's measured time in this scenario, or zero.
func (c Choice) Time() time.Duration { return c.time }

// Settled reports that little is left to learn. A host for which timing has a
// cost may then time and record only some of its launches; see [Choice.ShouldTime].
func (c Choice) Settled() bool { return c.answer&isSettled != 0 }

// MarshalJSON writes the choice as an object of config, source and time_ns.
func (c Choice) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Config tune.Config   `json:"config"`
		Source Source        `json:"source"`
		Time   time.Duration `json:"time_ns,omitempty"`
	}{c.Config(), c.Source(), c.time})
}

// inDims gives a size that is not zero exactly dims extents, as far as adding
// and dropping ones can.
func inDims(size tune.Size, dims int) tune.Size {
	if size.IsZero() || dims == 0 {
		return size
	}
	for i := len(size) - 1; i >= dims && size[i] <= 1; i-- {
		size[i] = 0
	}
	for i := range dims {
		size[i] = max(size[i], 1)
	}
	return size
}
