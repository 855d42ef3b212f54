package worker

import (
	"errors"

	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Requests and replies are lines of JSON on the worker's standard input and
// output. Kernels and drivers print there too, so a reply starts with this mark.
const replyMark = "\x1etunedb "

// A request has one field set.
type request struct {
	Open      *opening           `json:",omitempty"`
	Calibrate *measure.Reference `json:",omitempty"`
	Run       *tune.Config       `json:",omitempty"`
	Replay    *replaying         `json:",omitempty"`
	Inspect   *inspecting        `json:",omitempty"`
}

type opening struct {
	Device int // an index into opencl.Devices
	Launch measure.Launch
	First  tune.Config
}

// A reply with Starting, Note or Part is news, after which more follows. Any other ends its request.
type reply struct {
	Starting *tune.Config `json:",omitempty"`
	Note     string       `json:",omitempty"`
	Part     []byte       `json:",omitempty"` // of an answer that is too long for one reply

	Error  *remoteError   `json:",omitempty"`
	Loaded measure.Loaded `json:",omitzero"`
	Macros []string       `json:",omitempty"`
	Limits tune.Kernel    `json:",omitzero"`
	Params []clc.Param    `json:",omitempty"`
	Config tune.Config    `json:",omitzero"`
	Timing measure.Timing `json:",omitzero"`
}

// A remoteError is an error's text, and those of its causes that callers look for.
type remoteError struct {
	Text        string
	Failure     tune.Failure
	NoConsensus bool
}

func remote(err error) *remoteError {
	if err == nil {
		return nil
	}
	failure, _ := errors.AsType[tune.Failure](err)
	text := err.Error()
	return &remoteError{text[:min(len(text), maxErrorBytes)], failure, errors.Is(err, measure.ErrNoConsensus)}
}

func (e *remoteError) Error() string { return e.Text }

func (e *remoteError) Unwrap() error {
	switch {
	case e.NoConsensus:
		return measure.ErrNoConsensus
	case e.Failure != "":
		return e.Failure
	}
	return nil
}
