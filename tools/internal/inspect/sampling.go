package inspect

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/tunedb/tunedb/internal/clc/instrument"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// collect launches the kernel again, and fills in the result's trace. Longest is
// the most records that a work-item makes.
func (s *session) collect(r *Result, longest, maxRecords int) error {
	items, all := tune.Size(s.local).Items(), tune.Size(s.groups).Items()
	if maxRecords < items {
		return fmt.Errorf("a trace of %d records is too small for a work-group of %d items", maxRecords, items)
	}
	stride := max(min(longest, maxRecords/items), 1)
	asked, err := s.askedGroups()
	if err != nil {
		return err
	}
	wanted := all
	if asked != nil {
		wanted = len(asked)
	}
	groups := sample(wanted, maxRecords/(items*stride))
	for i, n := range groups[:min(len(groups), len(asked))] {
		groups[i] = asked[n]
	}
	_, trace, err := s.launch(groups, stride)
	if err != nil {
		return err
	}

	r.Sampling = Sampling{Groups: all, RecordedGroups: len(groups), MaxRecords: maxRecords, Sampled: len(groups) < wanted}
	slots := trace[instrument.TraceStart:]
	for _, n := range groups {
		tapes := make([]tape, items)
		for item := range tapes {
			made := int(slots[0])
			tapes[item] = tape{item: int32(item), words: slots[2 : 2+2*min(made, stride)], truncated: made > stride}
			r.Sampling.Records += min(made, stride)
			r.Sampling.Truncated = r.Sampling.Truncated || made > stride
			slots = slots[2*(stride+1):]
		}
		r.Groups = append(r.Groups, Group{ID: unflatten(int(n), s.groups), Requests: inLockStep(r, tapes)})
	}
	if r.Sampling.Sampled {
		r.note("the trace holds a sample of %d of %d work-groups, since its cap is %d records; bounds and counts cover all groups",
			len(groups), wanted, maxRecords)
	}
	if r.Sampling.Truncated {
		r.note("the trace holds only the first %d records of a work-item, of up to %d; narrow it with #pragma tunedb, or raise its cap",
			stride, longest)
	}
	return nil
}

// askedGroups returns the linear ids of the annotated groups in order, or nil.
func (s *session) askedGroups() (linear []uint32, err error) {
	for _, id := range s.program.Groups {
		if id[0] >= s.groups[0] || id[1] >= s.groups[1] || id[2] >= s.groups[2] {
			return nil, fmt.Errorf("#pragma tunedb group %d, %d, %d is outside the launch's %v groups", id[0], id[1], id[2], tune.Size(s.groups))
		}
		linear = append(linear, uint32((id[2]*s.groups[1]+id[1])*s.groups[0]+id[0]))
	}
	slices.Sort(linear)
	return slices.Compact(linear), nil
}

// sample picks at most n numbers below all, in order: the first, and one at
// random from each further stretch. Equal steps could fall on one column.
func sample(all, n int) []uint32 {
	random := rand.New(rand.NewPCG(0, 0))
	picked := make([]uint32, min(n, all))
	for i := 1; i < len(picked); i++ {
		from, to := int64(i)*int64(all)/int64(len(picked)), int64(i+1)*int64(all)/int64(len(picked))
		picked[i] = uint32(from + random.Int64N(to-from))
	}
	return picked
}

// unflatten turns a linear id into one for each dimension.
func unflatten(linear int, extents [3]int) (id [3]int) {
	for d, extent := range extents {
		extent = max(extent, 1)
		id[d], linear = linear%extent, linear/extent
	}
	return id
}
