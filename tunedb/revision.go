package tunedb

import (
	"slices"
	"time"

	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func isUntimedWinner(m tune.Measurement) bool { return m.Winner && m.Timings() == 0 && m.Failure == "" }

// revisionOf returns the Updated of an imported result's winners without a time.
// Nothing but their age can rank such winners, so where they differ from the stored
// ones it is the present. Elsewhere it is zero, and the order of imports does not matter.
func revisionOf(stored reader, r *tune.Result) int64 {
	first := slices.IndexFunc(r.Measurements, isUntimedWinner)
	if first < 0 {
		return 0
	}
	winner := r.Measurements[first].Config
	var rivals []tune.Measurement
	for part, p := range stored.pairs(entry.NamePart(r.Kernel.Name)) {
		if p.Device.Matches(r.Device) && p.Kernel.ID() == r.Kernel.ID() {
			rivals = append(rivals, stored.measurements(entry.KindHistory.Key(part, entry.DatasetPart(r.Dataset)))...)
		}
	}
	rivals = slices.DeleteFunc(rivals, func(m tune.Measurement) bool {
		return !isUntimedWinner(m) || !slices.Equal(m.Config.Names(), winner.Names())
	})
	if !slices.ContainsFunc(tune.Rank(rivals), func(s tune.Standing) bool {
		return !slices.ContainsFunc(r.Measurements, func(m tune.Measurement) bool { return m.Config == s.Config })
	}) {
		return 0
	}
	revision := time.Now().UnixNano()
	for _, m := range rivals {
		revision = max(revision, m.Updated+1)
	}
	return revision
}
