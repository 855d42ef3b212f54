package opencl

import (
	"fmt"
	"math"
	"reflect"
	"unsafe"
)

const (
	memReadWrite   = 1 << 0
	memCopyHostPtr = 1 << 5
)

// Memory is an [Image], or a [Buffer] of any element type.
type Memory interface {
	Handle() uintptr // the cl_mem
	Bytes() int
	Release()
}

// A Buffer is an array of T in device memory. Offsets and counts are in elements.
type Buffer[T any] struct {
	handle uintptr
	length int
}

// NewBuffer returns a buffer of n elements whose values are undefined.
func NewBuffer[T any](c *Context, n int) (*Buffer[T], error) {
	return newBuffer[T](c, n, memReadWrite, nil)
}

// BufferOf returns a buffer that holds a copy of data.
func BufferOf[T any](c *Context, data []T) (*Buffer[T], error) {
	return newBuffer(c, len(data), memReadWrite|memCopyHostPtr, unsafe.SliceData(data))
}

func newBuffer[T any](c *Context, n int, flags uintptr, data *T) (*Buffer[T], error) {
	element := reflect.TypeFor[T]()
	if !isPlain(element) || element.Size() == 0 {
		return nil, fmt.Errorf("a buffer cannot hold %v: elements must be numbers, or arrays or structs of them", element)
	}
	if n <= 0 || n > math.MaxInt/int(element.Size()) {
		return nil, fmt.Errorf("a buffer of %d elements: %w", n, InvalidBufferSize)
	}
	handle, err := clCreateBuffer.create(c.handle, flags, bytesOf[T](n), uintptr(unsafe.Pointer(data)))
	if err != nil {
		return nil, fmt.Errorf("a buffer of %d bytes: %w", bytesOf[T](n), err)
	}
	return &Buffer[T]{handle, n}, nil
}

// Part returns a sub-buffer, which shares n elements from offset on with the
// buffer. Devices ask for an offset of a multiple of some hundred bytes.
func (b *Buffer[T]) Part(offset, n int) (*Buffer[T], error) {
	if err := b.check(offset, n); err != nil {
		return nil, err
	}
	const byRegion = 0x1220 // CL_BUFFER_CREATE_TYPE_REGION
	region := [2]uintptr{bytesOf[T](offset), bytesOf[T](n)}
	handle, err := clCreateSubBuffer.create(b.handle, 0, byRegion, uintptr(unsafe.Pointer(&region)))
	if err != nil {
		return nil, fmt.Errorf("a sub-buffer at byte %d: %w", region[0], err)
	}
	return &Buffer[T]{handle, n}, nil
}

func bytesOf[T any](n int) uintptr {
	var element T
	return uintptr(n) * unsafe.Sizeof(element)
}

// Len returns the number of elements.
func (b *Buffer[T]) Len() int { return b.length }

// Bytes returns the buffer's size in bytes.
func (b *Buffer[T]) Bytes() int { return int(bytesOf[T](b.length)) }

// Handle returns the cl_mem, and zero for a nil buffer.
func (b *Buffer[T]) Handle() uintptr {
	if b == nil {
		return 0
	}
	return b.handle
}

// Release drops the buffer. Commands that are under way still finish.
func (b *Buffer[T]) Release() { release(clReleaseMemObject, &b.handle) }

func (b *Buffer[T]) check(offset, n int) error {
	if offset < 0 || n < 0 || n > b.length-offset {
		return fmt.Errorf("%d elements at offset %d lie outside a buffer of %d: %w", n, offset, b.length, InvalidValue)
	}
	return nil
}
