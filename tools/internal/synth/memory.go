package synth

import (
	"fmt"
	"math/rand/v2"
	"unsafe"

	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// memory holds the buffers and images that all generated kernels work on.
type memory struct {
	buffers   []*opencl.Buffer[float32]
	images    map[*imageFormat][]*opencl.Image // made when a kernel first needs them
	imageSize tune.Size
}

// noise returns floats from 0 up to 1, in a pattern whose length no row's divides.
func noise(count int) []float32 {
	const period = 1<<22 - 3
	values, random := make([]float32, count), rand.New(rand.NewPCG(1, 1))
	for i := range values {
		if i < period {
			values[i] = random.Float32()
		} else {
			values[i] = values[i-period]
		}
	}
	return values
}

func (m *memory) allocate(cl *opencl.Context, largeBytes, smallBytes int) error {
	values := noise(largeBytes / 4)
	for i := range allBuffers {
		if i == largeBuffers {
			values = values[:smallBytes/4]
		}
		buffer, err := opencl.BufferOf(cl, values)
		if err != nil {
			return fmt.Errorf("allocating a buffer of %d MiB: %w", len(values)>>18, err)
		}
		m.buffers = append(m.buffers, buffer)
	}
	return nil
}

func (m *memory) allocateImages(cl *opencl.Context, k *Kernel) error {
	const image2D = 0x10F1 // CL_MEM_OBJECT_IMAGE2D
	for _, p := range k.params {
		if p.image == nil || len(m.images[p.image]) == imagesOfAFormat {
			continue
		}
		if m.images == nil {
			m.images = map[*imageFormat][]*opencl.Image{}
		}
		values := noise(m.imageSize.Items() * p.image.bytes / 4)
		spec := opencl.ImageSpec{Type: image2D, Order: p.image.order, Channel: p.image.channel, Width: m.imageSize[0], Height: m.imageSize[1]}
		for len(m.images[p.image]) < imagesOfAFormat {
			image, err := opencl.NewImage(cl, spec, unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), 4*len(values)))
			if err != nil {
				return fmt.Errorf("%w: %w", errUnfit, err)
			}
			m.images[p.image] = append(m.images[p.image], image)
		}
	}
	return nil
}

// holds reports whether a problem fits the memory that the kernel uses.
func (m *memory) holds(k *Kernel, problem tune.Size) bool {
	for _, p := range k.params {
		switch {
		case p.image != nil && (problem[0] > m.imageSize[0] || problem[1] > m.imageSize[1]):
			return false
		case p.image == nil && p.number == nil && !p.local && k.BufferBytes(problem) > m.buffers[p.memory].Bytes():
			return false
		}
	}
	return true
}

// bind sets all of a kernel's arguments but its local memory.
func (m *memory) bind(kernel *opencl.Kernel, k *Kernel, problem tune.Size) error {
	for i, p := range k.params {
		var value any
		switch {
		case p.local:
			continue
		case p.number != nil:
			value = p.number(problem)
		case p.image != nil:
			value = m.images[p.image][p.memory]
		default:
			value = m.buffers[p.memory]
		}
		if err := kernel.SetArg(i, value); err != nil {
			return err
		}
	}
	return nil
}

func (m *memory) release() {
	for _, buffer := range m.buffers {
		buffer.Release()
	}
	for _, images := range m.images {
		for _, image := range images {
			image.Release()
		}
	}
}
