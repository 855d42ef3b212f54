package opencl

import (
	"fmt"
	"unsafe"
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
	handle uintptr
	bytes  int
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
	handle, err := clCreateImage.create(c.handle, memReadWrite|memCopyHostPtr,
		uintptr(unsafe.Pointer(&format)), uintptr(unsafe.Pointer(&description)), uintptr(unsafe.Pointer(&data[0])))
	if err != nil {
		return nil, fmt.Errorf("an image of %+v: %w", spec, err)
	}
	return &Image{handle, bytes}, nil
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
func (m *Image) Release() { release(clReleaseMemObject, &m.handle) }
