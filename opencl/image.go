package opencl

import (
	"fmt"
	"runtime"
	"unsafe"
)

// The values of cl_mem_object_type that need more than a width, a height and a depth.
const (
	image2DArray  = 0x10F3
	image1DArray  = 0x10F5
	image1DBuffer = 0x10F6
)

// An ImageSpec is the shape and format of an image, with the values of OpenCL's
// own constants. Extents that its type does not use are zero.
type ImageSpec struct {
	Type    uint32 // cl_mem_object_type
	Order   uint32 // cl_channel_order
	Channel uint32 // cl_channel_type

	Width, Height, Depth, Layers int
}

// An Image is an image in device memory.
type Image struct {
	handle  uintptr
	bytes   int
	region  [3]int
	backing *Buffer[byte] // of an image1d_buffer_t
}

// imageDescription is cl_image_desc.
type imageDescription struct {
	kind                                               uint32
	width, height, depth, layers, rowPitch, slicePitch uintptr
	levels, samples                                    uint32
	buffer                                             uintptr
}

// NewImage returns an image that holds a copy of data. That must hold every
// pixel, row after row with no gaps.
func NewImage(c *Context, spec ImageSpec, data []byte) (*Image, error) {
	bytes := spec.pixelBytes()
	for _, extent := range [...]int{spec.Width, spec.Height, spec.Depth, spec.Layers} {
		if bytes *= max(extent, 1); extent < 0 || extent > len(data) || bytes == 0 || bytes > len(data) {
			return nil, fmt.Errorf("%d bytes are not an image of %+v: %w", len(data), spec, InvalidValue)
		}
	}
	format := [2]uint32{spec.Order, spec.Channel}
	description := imageDescription{
		kind: spec.Type, width: uintptr(spec.Width), height: uintptr(spec.Height), depth: uintptr(spec.Depth), layers: uintptr(spec.Layers),
	}
	image := &Image{bytes: bytes, region: [3]int{spec.Width, spec.Height, spec.Depth}}
	flags, pixels := uintptr(memReadWrite|memCopyHostPtr), &data[0]
	var err error
	switch spec.Type {
	case image1DArray:
		image.region[1] = spec.Layers
	case image2DArray:
		image.region[2] = spec.Layers
	case image1DBuffer:
		if image.backing, err = BufferOf(c, data); err != nil {
			return nil, err
		}
		description.buffer, flags, pixels = image.backing.handle, memReadWrite, nil
	}
	image.handle, err = clCreateImage.create(c.handle, flags,
		uintptr(unsafe.Pointer(&format)), uintptr(unsafe.Pointer(&description)), uintptr(unsafe.Pointer(pixels)))
	if err != nil {
		image.Release()
		return nil, fmt.Errorf("an image of %+v: %w", spec, err)
	}
	return image, nil
}

// whole puts an origin of zeros and the image's region in a frame, and returns their addresses.
func (m *Image) whole(f *frame) (origin, region uintptr) {
	for axis, extent := range m.region {
		f.sizes[0][axis], f.sizes[1][axis] = 0, uintptr(max(extent, 1))
	}
	return address(&f.sizes[0]), address(&f.sizes[1])
}

// Read copies all pixels into data, and waits until they are there.
func (m *Image) Read(q *Queue, data []byte, after ...Event) error {
	if len(data) < m.bytes {
		return fmt.Errorf("%d bytes cannot hold an image of %d: %w", len(data), m.bytes, InvalidValue)
	}
	f := newFrame()
	defer f.free()
	defer runtime.KeepAlive(data)
	const blocking = 1
	origin, region := m.whole(f)
	_, err := q.submit(f, &Activity{Op: OpRead, Bytes: m.bytes}, after, false,
		clEnqueueReadImage, m.handle, blocking, origin, region, 0, 0, address(&onHeap(data)[0]))
	return err
}

// CopyFrom queues a copy of all pixels of an image of the same format and size.
func (m *Image) CopyFrom(q *Queue, src *Image, after ...Event) (Event, error) {
	f := newFrame()
	defer f.free()
	origin, region := m.whole(f)
	return q.submit(f, &Activity{Op: OpCopy, Bytes: m.bytes}, after, true, clEnqueueCopyImage, src.handle, m.handle, origin, origin, region)
}

// pixelBytes returns the size of one pixel, or zero for a format that is not OpenCL's own.
func (s ImageSpec) pixelBytes() int {
	const firstOrder, firstChannel = 0x10B0, 0x10D0 // CL_R and CL_SNORM_INT8; the rest follow as in cl.h
	channels := [...]int{1, 1, 2, 2, 3, 4, 4, 4, 1, 1, 2, 3, 4, 1, 0, 3, 4, 4, 4, 4}
	// A negative size is that of a whole packed pixel.
	sizes := [...]int{1, 2, 1, 2, -2, -2, -4, 1, 2, 4, 1, 2, 4, 2, 4, 0, -4}
	order, channel := s.Order-firstOrder, s.Channel-firstChannel
	if order >= uint32(len(channels)) || channel >= uint32(len(sizes)) {
		return 0
	}
	return max(channels[order]*sizes[channel], -sizes[channel])
}

// Handle returns the cl_mem.
func (m *Image) Handle() uintptr { return m.handle }

// Bytes returns the size of all the image's pixels.
func (m *Image) Bytes() int { return m.bytes }

// Release drops the image. Commands that are under way still finish.
func (m *Image) Release() {
	if release(clReleaseMemObject, &m.handle); m.backing != nil {
		m.backing.Release()
	}
}

// A Sampler says how a kernel reads an image.
type Sampler struct{ handle uintptr }

// NewSampler returns a sampler with a cl_addressing_mode and a cl_filter_mode.
func NewSampler(c *Context, normalized bool, addressing, filter uint32) (*Sampler, error) {
	var flag uintptr
	if normalized {
		flag = 1
	}
	handle, err := clCreateSampler.create(c.handle, flag, uintptr(addressing), uintptr(filter))
	if err != nil {
		return nil, err
	}
	return &Sampler{handle}, nil
}

// Release drops the sampler.
func (s *Sampler) Release() { release(clReleaseSampler, &s.handle) }
