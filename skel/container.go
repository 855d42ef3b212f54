package skel

import (
	"bytes"
	"errors"
	"fmt"
)

// A Source gives elements to a [Map] or a [Zip]: it is a [Container], an
// [*IndexVector] or an [*IndexMatrix].
type Source[T Element] interface {
	operand
	element() T
}

// A Container is a [*Vector] or a [*Matrix].
type Container[T Scalar] interface {
	Source[T]
	// Values returns a copy of the elements.
	Values() ([]T, error)
	adopt(*content)
	isMatrix() bool
}

// stored is what Vector and Matrix share.
type stored[T Scalar] struct{ c *content }

func (s *stored[T]) element() (zero T) { return zero }
func (s *stored[T]) adopt(c *content)  { s.c = c } //nolint:unused // called through Container

// Values waits for queued work and returns a copy of the elements, row by row.
func (s *stored[T]) Values() (values []T, err error) {
	if s.c == nil {
		return nil, nil
	}
	err = s.c.use("Values", func() error {
		values, err = valuesOf[T](s.c)
		return err
	})
	return values, err
}

func valuesOf[T Scalar](c *content) ([]T, error) {
	values := make([]T, c.len())
	if err := c.copyTo(bytesOf(values)); err != nil {
		return nil, err
	}
	return values, nil
}

// Set replaces the elements by a copy of as many values.
func (s *stored[T]) Set(values []T) error {
	return s.c.use("Set", func() error {
		if len(values) != s.c.len() {
			return fmt.Errorf("%w: %d values for %v", ErrShape, len(values), s.c.shape)
		}
		s.c.set(bytes.Clone(bytesOf(values)))
		return nil
	})
}

// Distribute sets how the elements are spread over the devices when they are
// next used. A result has the distribution of its first input.
func (s *stored[T]) Distribute(d Distribution) error { return s.c.distribute(d) }

// Release frees the elements now, and leaves a zero container. Without it they
// are freed when the container is garbage, or at [Runtime.Close].
func (s *stored[T]) Release() {
	if s.c != nil && s.c.rt != nil {
		s.c.rt.free(s.c.array)
	}
	s.c = nil
}

// A Vector is a sequence of elements. The zero Vector has no shape yet, and
// takes that of the first result written to it.
type Vector[T Scalar] struct{ stored[T] }

// NewVector returns a vector that holds a copy of values.
func NewVector[T Scalar](rt *Runtime, values []T) *Vector[T] {
	return &Vector[T]{stored[T]{newContent(rt, shape{rows: 1, columns: len(values)}, typeOf[T](), bytes.Clone(bytesOf(values)))}}
}

// Len returns the number of elements.
func (v *Vector[T]) Len() int { return v.content().extents().len() }

func (v *Vector[T]) isMatrix() bool { return false } //nolint:unused // called through Container

func (v *Vector[T]) content() *content {
	if v == nil {
		return nil
	}
	return v.c
}

// A Matrix is rows of elements. The zero Matrix has no shape yet, and takes that
// of the first result written to it.
type Matrix[T Scalar] struct{ stored[T] }

// NewMatrix returns a matrix that holds a copy of values, row by row, or zeros
// if values is nil.
func NewMatrix[T Scalar](rt *Runtime, rows, columns int, values []T) (*Matrix[T], error) {
	s := shape{rows: rows, columns: columns, matrix: true}
	err := s.check()
	switch {
	case rt == nil:
		err = errors.Join(err, errNoRuntime)
	case err == nil && values != nil && len(values) != s.len():
		err = fmt.Errorf("%w: %d values for %v", ErrShape, len(values), s)
	}
	if err != nil {
		return nil, failed("NewMatrix", err)
	}
	return &Matrix[T]{stored[T]{newContent(rt, s, typeOf[T](), bytes.Clone(bytesOf(values)))}}, nil
}

// Rows returns the number of rows.
func (m *Matrix[T]) Rows() int { return m.content().extents().rows }

// Columns returns the number of columns.
func (m *Matrix[T]) Columns() int { return m.content().extents().columns }

func (m *Matrix[T]) isMatrix() bool { return true } //nolint:unused // called through Container

func (m *Matrix[T]) content() *content {
	if m == nil {
		return nil
	}
	return m.c
}
