package skel

import (
	"errors"
	"runtime"

	"github.com/tunedb/tunedb/opencl/cltune"
	"github.com/tunedb/tunedb/skel/internal/array"
	"github.com/tunedb/tunedb/skel/internal/engine"
	"github.com/tunedb/tunedb/skel/internal/gen"
)

var (
	errNoContent = errors.New("a container is nil, or has no elements yet")
	errNoRuntime = errors.New("a container's runtime is nil")
)

// An operand is a container of any element type.
type operand interface {
	content() *content // nil for a nil or zero container
}

// A content is a container without its Go type.
type content struct {
	rt *Runtime
	shape
	input        gen.Input
	array        *array.Array  // nil for an index container
	distribution Distribution  // guarded by rt.mu
	chain        *cltune.Chain // of the calls that have used these elements, if the runtime chooses
}

// newContent returns a stored content that takes over host, which is nil for zeros.
func newContent(rt *Runtime, s shape, t gen.Type, host []byte) *content {
	c := newScratch(rt, s, t, host)
	if rt != nil {
		// Cleanups run one after another, so this one must not wait for the lock.
		runtime.AddCleanup(c, func(a *array.Array) { go rt.free(a) }, c.array)
	}
	return c
}

// newScratch is newContent for use within one call, which must free its array.
func newScratch(rt *Runtime, s shape, t gen.Type, host []byte) *content {
	return &content{rt: rt, shape: s, input: gen.Input{Type: t}, array: array.New(s.units(), s.unitLen()*t.Bytes, host)}
}

func (rt *Runtime) free(a *array.Array) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	a.Set(nil)
}

func contentOf(o operand) *content {
	if o == nil {
		return nil
	}
	return o.content()
}

func (c *content) extents() shape {
	if c == nil {
		return shape{}
	}
	return c.shape
}

func (c *content) check() error {
	switch {
	case c == nil:
		return errNoContent
	case c.rt == nil:
		return errNoRuntime
	}
	return c.shape.check()
}

// use calls f with the content's runtime locked.
func (c *content) use(operation string, f func() error) error {
	if err := c.check(); err != nil {
		return failed(operation, err)
	}
	return c.rt.locked(operation, f)
}

// set replaces the elements. It takes over host.
func (c *content) set(host []byte) {
	c.array.Set(host)
	c.chain = nil
}

// copyTo waits for queued work, and fills into, which holds zeros, with the elements.
func (c *content) copyTo(into []byte) error {
	if err := c.rt.wait(); err != nil {
		return err
	}
	if chooser := c.rt.chooser; chooser != nil {
		chooser.downloading = c.chain
		defer func() { chooser.downloading = nil }()
	}
	return c.array.CopyTo(into)
}

// read returns a buffer for each part of a layout; an index container's are nil.
func (c *content) read(layout array.Layout) ([]*engine.Buffer, error) {
	if c == nil || c.array == nil {
		return make([]*engine.Buffer, len(layout)), nil
	}
	return c.array.Read(layout)
}
