package measure

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// defaultTolerance is the relative error allowed, by the bytes of a floating-point number.
var defaultTolerance = map[int]float64{2: 1e-2, 4: 1e-4, 8: 1e-9}

// fewPerGroup is the most results for each group that may be a minimum or a maximum.
const fewPerGroup = 4

// A judge says whether two launches gave the same results.
type judge struct {
	tolerance  float64         // zero for the defaults
	atomics    bool            // so the order of additions and of appended results is free
	shapeBlind bool            // the kernel cannot tell the work-group size
	unchecked  map[string]bool // buffers, by name
	note       func(text string)
}

// check returns an error that wraps [tune.Wrong] if got differs from want.
func (j *judge) check(want, got *outcome) error {
	for i := range want.outputs {
		a, b := &want.outputs[i], &got.outputs[i]
		if j.unchecked[a.name] {
			continue
		}
		offset := j.firstDifference(a, b, false)
		switch {
		case offset < 0:
		case j.atomics && j.permuted(a, b):
			j.note(a.name + " is filled in an order that varies, so its values are compared in any order")
		case j.sameTotal(a, want.groups(), b, got.groups()):
			j.note(a.name + " holds results for each work-group, so their sum, minimum or maximum is compared")
		case want.config == got.config || j.shapeBlind && want.r.Global == got.r.Global && want.config.Defines() == got.config.Defines():
			j.unchecked[a.name] = true
			j.note(a.name + " depends on the order in which work-items run, so it is not checked")
		case offset == min(len(a.after), len(b.after)):
			return fmt.Errorf("%w: %s has another length than in the reference", tune.Wrong, a.name)
		case !b.changedAt(offset):
			return fmt.Errorf("%w: %s[%d] is not written", tune.Wrong, a.name, offset/a.size)
		default:
			return fmt.Errorf("%w: %s[%d] is %.9g, not %.9g", tune.Wrong, a.name, offset/a.size, b.valueAt(b.after, offset), a.valueAt(a.after, offset))
		}
	}
	return nil
}

// isPartOf reports whether got has nothing but some of want's results.
func (j *judge) isPartOf(want, got *outcome) bool {
	for i := range want.outputs {
		if !j.unchecked[want.outputs[i].name] && j.firstDifference(&want.outputs[i], &got.outputs[i], true) >= 0 {
			return false
		}
	}
	return true
}

// firstDifference returns the offset of the first lane that differs, or -1.
func (j *judge) firstDifference(want, got *output, writtenOnly bool) int {
	if bytes.Equal(want.after, got.after) {
		return -1
	}
	if len(want.after) != len(got.after) {
		return min(len(want.after), len(got.after))
	}
	near := j.nearness(want)
	for offset := range want.offsets() {
		n, a, b := want.numberAt(offset), want.after[offset:], got.after[offset:]
		if n.bits(a) == n.bits(b) || writtenOnly && !got.changedAt(offset) {
			continue
		}
		if n.kind != floating || !near(n.value(a), n.value(b)) {
			return offset
		}
	}
	return -1
}

// nearness returns the test of two values of an output. The error is relative to
// the value, or to a typical one, since a sum that cancels keeps its terms' error.
func (j *judge) nearness(want *output) func(a, b float64) bool {
	if want.kind != floating {
		return func(a, b float64) bool { return a == b }
	}
	tolerance, typical := j.tolerance, want.typical()
	if tolerance == 0 {
		if tolerance = defaultTolerance[want.bytes]; j.atomics {
			tolerance *= 10
		}
	}
	return func(a, b float64) bool {
		if math.IsNaN(a) || math.IsInf(a, 0) {
			return a == b || math.IsNaN(a) && math.IsNaN(b)
		}
		return math.Abs(a-b) <= tolerance*max(math.Abs(a), typical)
	}
}

// permuted reports whether two outputs hold the same values in another order.
func (j *judge) permuted(want, got *output) bool {
	if len(want.after) != len(got.after) {
		return false
	}
	// A value may equal what it overwrites, so a lane counts if either launch changed it.
	var a, b []float64
	for offset := range want.offsets() {
		if want.changedAt(offset) || got.changedAt(offset) {
			a, b = append(a, want.valueAt(want.after, offset)), append(b, got.valueAt(got.after, offset))
		}
	}
	slices.Sort(a)
	slices.Sort(b)
	return slices.EqualFunc(a, b, j.nearness(want))
}

// sameTotal recognises the first pass of a reduction: both launches wrote the
// same number of results for each group, and those reduce to the same value.
func (j *judge) sameTotal(want *output, wantGroups int, got *output, gotGroups int) bool {
	if j.shapeBlind || wantGroups == 0 || gotGroups == 0 {
		return false
	}
	a, wantSpan := want.written()
	b, gotSpan := got.written()
	each := (wantSpan + wantGroups - 1) / wantGroups
	// The last results may look unwritten, by being equal to what they replace.
	fills := func(span, groups int) bool { return span <= each*groups && 10*span >= 9*each*groups }
	if each == 0 || !fills(wantSpan, wantGroups) || !fills(gotSpan, gotGroups) {
		return false
	}
	near := j.nearness(want)
	if each <= fewPerGroup {
		return near(sum(a), sum(b)) || near(a[0], b[0]) || near(a[len(a)-1], b[len(b)-1])
	}
	// With as many groups, or with one output a part of the other, these are results for each work-item.
	return wantGroups != gotGroups && near(sum(a), sum(b)) &&
		j.firstDifference(want, got, true) >= 0 && j.firstDifference(got, want, true) >= 0
}

func sum(values []float64) (total float64) {
	for _, x := range values {
		total += x
	}
	return total
}
