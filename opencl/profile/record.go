package profile

import (
	"time"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Kind says what a [Record] describes.
type Kind string

// The kinds.
const (
	Launch   Kind = "launch"
	Transfer Kind = "transfer"
	Build    Kind = "build"
)

// A Record is one launch, transfer or build.
type Record struct {
	Kind Kind
	// Name is the kernel's name, or what was done, such as "read buffer" or
	// "build program".
	Name    string
	Device  string
	Process int
	Queue   int // counts from 1 in each process; zero for a build

	// The times count from the start of the profile.
	Queued, Start, End time.Duration
	// Failed marks a build that failed, and a command that the device ended
	// with an error. Such a command has no duration.
	Failed bool

	Bytes int64 // moved by a transfer

	Global, Local   tune.Size // Local is zero where the driver chose
	LocalMemBytes   int64     // for each work-group, __local arguments included
	PrivateMemBytes int64     // for each work-item
	Ops             Ops
	Advice          Advice
}

// Duration returns the time from start to end.
func (r *Record) Duration() time.Duration { return r.End - r.Start }

// Ops are the operations of one work-item, counted in the kernel's source and
// not on the device. They are zero where the source is not known.
type Ops struct {
	Arithmetic float64 `json:"arithmetic"`
	Loads      float64 `json:"loads"`
	Stores     float64 `json:"stores"`
}

// Advice is the work-group size that tunedb would have chosen for a launch. There
// is advice only where the size provably cannot change the kernel's results.
type Advice struct {
	Local tune.Size `json:"local"` // zero for the driver's choice
	// Source is "measured", "similar", "predicted", "default" or "pinned", and empty
	// where there is no advice.
	Source string `json:"source"`
	// Speedup is the expected time with the launch's own size over that with
	// Local, or zero where that is not known.
	Speedup float64 `json:"speedup,omitempty"`
	// ChangesShape marks advice for a kernel that may depend on its size, of which
	// no hint is made. This package gives no such advice, and so never sets it.
	ChangesShape bool `json:"changes_shape,omitempty"`
}

// sizeText returns a work-group size as people read it.
func sizeText(local tune.Size) string {
	if local.IsZero() {
		return "driver"
	}
	return local.String()
}

// bandwidth returns gigabytes a second, or zero where no time passed.
func bandwidth(bytes int64, elapsed time.Duration) float64 {
	if elapsed <= 0 {
		return 0
	}
	return float64(bytes) / float64(elapsed)
}
