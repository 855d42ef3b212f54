package measure

import (
	"fmt"

	"github.com/tunedb/tunedb/opencl"
)

// A memory is a buffer or an image on the device.
type memory interface {
	opencl.Memory
	read(q *opencl.Queue, data []byte) error
	// copyFrom queues a copy of a memory of the same kind and size.
	copyFrom(q *opencl.Queue, from memory) error
}

func (a *argument) newMemory(c *opencl.Context, data []byte, vars Vars) (memory, error) {
	if a.image == nil {
		buffer, err := opencl.BufferOf(c, data)
		if err != nil {
			return nil, err
		}
		return bufferMemory{buffer}, nil
	}
	size, err := a.image.size(vars)
	if err != nil {
		return nil, err
	}
	if a.form == formFile && len(a.file) != len(data) {
		return nil, fmt.Errorf("its file holds %d pixels, which is not %v", len(a.file)/a.element.size, size)
	}
	image, err := opencl.NewImage(c, a.image.spec(size), data)
	if err != nil {
		return nil, err
	}
	return imageMemory{image}, nil
}

type bufferMemory struct{ *opencl.Buffer[byte] }

func (b bufferMemory) read(q *opencl.Queue, data []byte) error { return b.Read(q, 0, data) }

func (b bufferMemory) copyFrom(q *opencl.Queue, from memory) error {
	event, err := b.CopyFrom(q, 0, from.(bufferMemory).Buffer, 0, b.Len())
	event.Release()
	return err
}

type imageMemory struct{ *opencl.Image }

func (i imageMemory) read(q *opencl.Queue, data []byte) error { return i.Read(q, data) }

func (i imageMemory) copyFrom(q *opencl.Queue, from memory) error {
	event, err := i.CopyFrom(q, from.(imageMemory).Image)
	event.Release()
	return err
}
