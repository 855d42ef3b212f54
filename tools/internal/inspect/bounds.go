package inspect

import (
	"fmt"

	"github.com/tunedb/tunedb/internal/clc/instrument"
)

// boundsFindings reads the faults that the kernel itself counted, in all groups.
func boundsFindings(r *Result, c control, layout instrument.Layout) (all []Finding) {
	for i, site := range r.Sites {
		fault := c[layout.Faults+i*instrument.FaultWords:]
		f := r.newFinding(OutOfBounds, i)
		if f.Count = fault.wide(instrument.FaultCount); f.Count == 0 {
			continue
		}
		b, item := r.Buffers[min(int(fault[instrument.FaultBuffer]), len(r.Buffers)-1)], fault[instrument.FaultItem:]
		size, offset := int64(b.ElemBytes), fault.wide(instrument.FaultOffset)
		if offset >= 0 { // a wide access may begin inside
			offset = max(offset, b.Bytes)
		} else {
			offset -= size - 1
		}
		f.Buffer = b.Name
		f.Message = fmt.Sprintf("the %s %s is outside %s, which has %d elements: global id %s reaches element %d",
			site.Kind, site.Text, b.Name, b.Bytes/size, r.describeID([3]int{int(item[0]), int(item[1]), int(item[2])}), offset/size)
		f.Cure = "Guard or clamp the index at the edges, or make the buffer longer."
		if b.Param >= 0 {
			f.Cure += " If the real buffer is longer, give its length with --arg."
		}
		all = append(all, f)
	}
	return all
}

// describeID spells the dimensions of an id that the launch uses.
func (r *Result) describeID(id [3]int) string {
	text := fmt.Sprint(id[0])
	for _, n := range id[1:r.Global.Dims()] {
		text += fmt.Sprint(",", n)
	}
	return "(" + text + ")"
}
