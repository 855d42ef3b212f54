// Package inspect runs an instrumented kernel on a device, and finds what makes
// it slow or wrong.
//
// A first launch checks every access of every work-item, and counts. A second
// records as many work-groups as the trace holds. The work-items' records are
// then put in lock step, warp by warp, as [Request] values, from which all
// findings but those of bounds are computed. The warps and banks are a [Model],
// so a CPU can show what a GPU would suffer.
package inspect

import (
	"time"

	"github.com/tunedb/tunedb/internal/clc/instrument"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Model is the hardware that findings are about.
type Model struct {
	Lanes int `json:"lanes"` // work-items that run in lock step
	Banks int `json:"banks"` // of local memory, each [BankBytes] wide
}

// The fixed parts of the model.
const (
	BankBytes   = 4
	SectorBytes = 32 // the unit in which global memory is moved
)

// A Result is an inspection. Its JSON leaves out the source and the trace.
type Result struct {
	Kernel string    `json:"kernel"`
	Device string    `json:"device"`
	Global tune.Size `json:"global"`
	Local  tune.Size `json:"local"`
	Model

	Findings    []Finding        `json:"findings"` // by line
	NotFollowed []instrument.Gap `json:"not_followed,omitempty"`
	Notes       []string         `json:"notes,omitempty"`
	Counts      Counts           `json:"counts"`
	Timing      *Timing          `json:"timing,omitempty"` // nil if the original kernel is not safe to run
	Sampling    Sampling         `json:"sampling"`
	Values      []ValueRange     `json:"values,omitempty"`

	// Compared is the launch of [Options.Versus]. Comparison is nil unless both were timed.
	Compared   *Result     `json:"compared,omitempty"`
	Comparison *Comparison `json:"comparison,omitempty"`

	Buffers []instrument.Buffer `json:"buffers"`
	// Sites includes kinds that no request has: Call, Repeat and Stored.
	Sites  []instrument.Site `json:"-"`
	Source string            `json:"-"`
	Groups []Group           `json:"-"` // the trace
}

// Counts are totals over the whole launch, whatever was recorded. Constant
// memory counts as global. An update is a load and a store.
type Counts struct {
	Global   Traffic `json:"global"`
	Local    Traffic `json:"local"`
	Atomics  int64   `json:"atomics"`
	Barriers int64   `json:"barriers"` // once for each work-item that reaches one
}

// Traffic is the accesses to one kind of memory.
type Traffic struct {
	Loads      int64 `json:"loads"`
	Stores     int64 `json:"stores"`
	LoadBytes  int64 `json:"load_bytes"`
	StoreBytes int64 `json:"store_bytes"`
}

// Timing describes the kernel as the user wrote it.
type Timing struct {
	Time time.Duration `json:"time_ns"`
	// Half of the launches took from Low to High.
	Low  time.Duration `json:"low_ns"`
	High time.Duration `json:"high_ns"`
	// Bandwidth is the global bytes that the kernel asks for, each second. Caches
	// may serve them, so Share may exceed 1.
	Bandwidth     float64 `json:"bytes_per_second"`
	CopyBandwidth float64 `json:"copy_bytes_per_second"` // read and written by a plain copy
	Share         float64 `json:"share_of_copy"`
	// SameOutput says that it left the same bytes in its buffers as the instrumented kernel.
	SameOutput bool `json:"same_output"`
}

// Sampling says how much of the launch the trace holds.
type Sampling struct {
	Groups         int  `json:"groups"`
	RecordedGroups int  `json:"recorded_groups"`
	Records        int  `json:"records"`
	MaxRecords     int  `json:"max_records"`
	Sampled        bool `json:"sampled"`   // the cap left groups out
	Truncated      bool `json:"truncated"` // the cap cut work-items short
}

// A ValueRange summarises what "#pragma tunedb value" recorded of one variable.
type ValueRange struct {
	Name      string  `json:"name"`
	Line      int     `json:"line"`
	Count     int     `json:"count"`
	Min       float64 `json:"min"` // of the finite values
	Max       float64 `json:"max"`
	NonFinite int     `json:"non_finite,omitempty"`
}

// A Group is the trace of one work-group.
type Group struct {
	ID [3]int
	// Requests are in an order in which they could have run: from one barrier to
	// the next, warp after warp. A request's index is its step.
	Requests []Request
}

// A Request is one site, executed together by some lanes of a warp.
type Request struct {
	Site     int // in [Result.Sites]
	Warp     int
	Interval int // the barriers that the warp has passed
	// Cost is the degree of bank conflict of a local access (1 for none), the
	// sectors of a global one, or the ways in which a branch or a loop's test went.
	Cost  int
	Lanes []Lane // those that are active

	repeated bool   // of a loop's test: some lane came back to it
	stored   []Lane // of a local store: what each lane wrote, where known
}

// A Lane is one work-item's part in a request.
type Lane struct {
	// Value is the offset in bytes of an access; 0 or 1 for a condition; the
	// subject of a switch; or a variable's value, which is the bits of a float64
	// where the site says Float.
	Value       int64
	Item        int32 // the linear local id: x varies fastest
	Buffer      uint8 // of an access, in [Result.Buffers]
	OutOfBounds bool
	Racing      bool // it is one side of a race
	Unwritten   bool // it reads local memory that nothing wrote
}

// A FindingKind is a class of fault.
type FindingKind string

// The kinds of finding.
const (
	BankConflict FindingKind = "bank-conflict"
	Uncoalesced  FindingKind = "uncoalesced"
	Divergence   FindingKind = "divergence"
	OutOfBounds  FindingKind = "out-of-bounds"
	Race         FindingKind = "race"
	// Uninitialized is a read of local memory that nothing wrote.
	Uninitialized FindingKind = "uninitialized"
)

// A Finding is one kind of fault on one line.
type Finding struct {
	Kind     FindingKind `json:"kind"`
	Line     int         `json:"line"`
	File     string      `json:"file,omitempty"` // as in [instrument.Site]
	FileLine int         `json:"file_line,omitempty"`
	Buffer   string      `json:"buffer,omitempty"`

	Degree       int     `json:"degree,omitempty"`              // of the worst bank conflict
	Sectors      float64 `json:"sectors_per_request,omitempty"` // of the uncoalesced requests,
	IdealSectors float64 `json:"ideal_sectors,omitempty"`       // and what neighbouring elements would take
	OtherLine    int     `json:"other_line,omitempty"`          // of the earlier access of a race

	// Count is how many of Total recorded requests or loops have the fault. For
	// bounds, races and uninitialized reads it counts accesses, and there is no Total.
	Count int64 `json:"count"`
	Total int64 `json:"total,omitempty"`

	Message string `json:"message"`
	Cure    string `json:"cure"`
	Sites   []int  `json:"-"` // the worst first
	// Rivals are the two accesses of the race that the message tells of, or the one uninitialized read.
	Rivals []Access `json:"-"`
}

// An Access is one work-item's part in the trace.
type Access struct {
	Group   int // in [Result.Groups]
	Request int // in [Group.Requests]
	Item    int
}
