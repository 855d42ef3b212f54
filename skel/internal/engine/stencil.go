package engine

import (
	"encoding/binary"
	"fmt"

	"github.com/tunedb/tunedb/skel/internal/gen"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Grid is the part of a stencil's input that one device holds.
type Grid struct {
	In, Initial           *Buffer
	Fill                  any // the value of a constant edge
	Columns, Rows         int
	FirstColumn, FirstRow int // where the part lies in the whole
}

// StencilDataset returns what a stencil's timings are stored under.
func StencilDataset(spec *gen.Spec, columns, rows int) tune.Dataset {
	if spec.Flat {
		return tune.Grid(columns)
	}
	return tune.Grid(columns, rows)
}

// Stencil queues a Stencil or a MapOverlap. The output may not be an input.
func (d *Device) Stencil(call Call, out *Buffer, g Grid) error {
	if d.fault.buffer == nil {
		if err := d.allocFault(); err != nil {
			return err
		}
	}
	dataset := StencilDataset(call.Spec, g.Columns, g.Rows)
	err := d.tuned(call, dataset, func(r *run) error {
		return r.launch(r.build.kernel, dataset.Extents(), out, g.In, g.Initial, g.Fill,
			int32(g.Columns), int32(g.Rows), int32(g.FirstColumn), int32(g.FirstRow), d.fault.buffer)
	})
	if err != nil {
		return err
	}
	d.fault.possible = true
	// Most functions read the same offsets every time, so waiting once blames
	// the right call. Later faults are found at the next wait.
	if p := d.programs[*call.Spec]; !p.inBounds {
		err = d.checkFault()
		p.inBounds = err == nil
	}
	return err
}

// A fault is where stencils report a read past their borders, as three ints: 1, dx and dy.
type fault struct {
	buffer   *Buffer
	possible bool // a stencil has been queued since the last check
}

const faultBytes = 12

func (d *Device) allocFault() error {
	buffer, err := d.Alloc(faultBytes)
	if err != nil {
		return err
	}
	if err := d.Zero(buffer); err != nil {
		d.Free(buffer)
		return err
	}
	d.fault.buffer = buffer
	return nil
}

func (d *Device) checkFault() error {
	if !d.fault.possible {
		return nil
	}
	d.fault.possible = false
	report := make([]byte, faultBytes)
	word := func(i int) int32 { return int32(binary.NativeEndian.Uint32(report[4*i:])) }
	if err := d.read(d.fault.buffer, 0, report); err != nil || word(0) == 0 {
		return err
	}
	if err := d.Zero(d.fault.buffer); err != nil {
		return err
	}
	return fmt.Errorf("a stencil's function read the offset (%d, %d), which is outside its borders", word(1), word(2))
}
