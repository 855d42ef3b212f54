package skel

import (
	"fmt"

	"github.com/tunedb/tunedb/skel/internal/array"
)

// A Distribution says how a container is spread over a runtime's devices. It
// changes where the work is done, never the result. The zero value is [Block].
type Distribution struct {
	kind   distributionKind
	device int
	halo   int
}

type distributionKind uint8

const (
	inBlocks distributionKind = iota
	onOne
	onAll
)

// Single puts all elements on one device, by its index in [Options].Devices.
func Single(device int) Distribution { return Distribution{kind: onOne, device: device} }

// Copy puts all elements on every device.
func Copy() Distribution { return Distribution{kind: onAll} }

// Block gives each device a run of a vector's elements or a matrix's rows, in
// proportion to its speed. With [Options].ChooseDevice, it leaves the device to the runtime.
func Block() Distribution { return Distribution{} }

// Overlap is [Block] where each device also holds a halo of that many elements
// or rows on both sides. Stencils widen the halo to their borders by themselves.
func Overlap(halo int) Distribution { return Distribution{halo: halo} }

func (c *content) distribute(d Distribution) error {
	return c.use("Distribute", func() error {
		if d.device < 0 || d.device >= len(c.rt.devices) {
			return fmt.Errorf("there is no device %d among the runtime's %d", d.device, len(c.rt.devices))
		}
		if d.halo < 0 {
			return fmt.Errorf("the halo %d is negative", d.halo)
		}
		d.halo = min(d.halo, c.units())
		c.distribution = d
		return nil
	})
}

// withHalo returns the distribution with another halo, if it is in blocks.
func (d Distribution) withHalo(halo int) Distribution {
	if d.kind == inBlocks {
		d.halo = halo
	}
	return d
}

// layout returns where a container of the given shape lies. An empty one lies nowhere.
func (rt *Runtime) layout(d Distribution, s shape) array.Layout {
	switch {
	case s.len() == 0:
		return nil
	case d.kind == onOne:
		return array.Whole(s.units(), rt.devices[d.device])
	case d.kind == onAll:
		return array.Whole(s.units(), rt.devices...)
	}
	return array.Split(s.units(), d.halo, rt.devices, rt.shares)
}
