package measure

import (
	"bytes"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// An outcome is what one launch left in the buffers that it may write.
type outcome struct {
	config  tune.Config
	r       opencl.Range
	outputs []output
}

// An output is one buffer before and after a launch, without its guard.
type output struct {
	name string
	element
	before, after []byte
}

// outputs reads the buffers back. A write past a buffer's end is an error that wraps [tune.Wrong].
func (a *Arguments) outputs() ([]output, error) {
	var outputs []output
	for _, b := range a.writable() {
		after, end := make([]byte, b.size()), b.length*b.element.size
		if err := b.memory.read(a.queue, after); err != nil {
			return nil, err
		}
		if !bytes.Equal(after[end:], b.initial[end:len(after)]) {
			return nil, fmt.Errorf("%w: it writes past the %d elements of %s; check the buffer's count, and that a padded kernel tests its bounds",
				tune.Wrong, b.length, b.Name)
		}
		outputs = append(outputs, output{b.Name, b.element, b.initial[:end], after[:end]})
	}
	return outputs, nil
}

// groups returns the number of work-groups, and zero where the driver chose.
func (o *outcome) groups() int {
	if o.r.Local.IsZero() {
		return 0
	}
	return o.r.Global.RoundUp(o.r.Local).Items() / o.r.Local.Items()
}

// offsets yields where each lane starts, leaving out the padding of a three-lane vector.
func (o *output) offsets() iter.Seq[int] {
	fields := withoutSpare(o.layout())
	return func(yield func(int) bool) {
		for start := 0; start < len(o.after); start += o.size {
			for i := range fields {
				if !yield(start + fields[i].offset) {
					return
				}
			}
		}
	}
}

func (o *output) changedAt(offset int) bool {
	n := o.numberAt(offset)
	return n.bits(o.before[offset:]) != n.bits(o.after[offset:])
}

// written returns the values that the launch changed, sorted, and the number of
// elements up to the last of them.
func (o *output) written() (values []float64, span int) {
	for offset := range o.offsets() {
		if o.changedAt(offset) {
			values, span = append(values, o.valueAt(o.after, offset)), offset/o.size+1
		}
	}
	slices.Sort(values)
	return values, span
}

// typical returns the median magnitude of a sample of the values that the launch changed.
func (o *output) typical() float64 {
	const samples = 1024
	var magnitudes []float64
	fields := o.layout()
	first := fields[slices.IndexFunc(fields, func(f field) bool { return f.number == o.number })].offset
	for offset, step := first, (len(o.after)/o.size/samples|1)*o.size; offset < len(o.after); offset += step {
		if x := math.Abs(o.value(o.after[offset:])); o.changedAt(offset) && x < math.Inf(1) {
			magnitudes = append(magnitudes, x)
		}
	}
	if len(magnitudes) == 0 {
		return 0
	}
	slices.Sort(magnitudes)
	return magnitudes[len(magnitudes)/2]
}
