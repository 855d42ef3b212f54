package cli

import (
	"cmp"
	"slices"

	"github.com/tunedb/tunedb/internal/clc/proof"
	"github.com/tunedb/tunedb/tools/internal/layer"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// verdictOn says whether "run" may change a kernel's size. Without a source, it
// takes the version that was last measured, else the last that a run left alone.
// The verdict is zero if there is neither.
func verdictOn(db *tunedb.DB, s *tune.Scenario) layer.Verdict {
	kernel := s.Kernel
	if kernel.Source == "" {
		pairs, _ := db.Pairs(kernel.Name) // the answer has warned of what cannot be read
		slices.SortFunc(pairs, func(a, b tunedb.Pair) int { return cmp.Compare(b.Updated, a.Updated) })
		if i := slices.IndexFunc(pairs, func(p tunedb.Pair) bool { return p.Device.Matches(s.Device) }); len(pairs) > 0 {
			kernel, _, _ = db.Kernel(pairs[max(i, 0)].Kernel.ID())
		}
	}
	if kernel.Source != "" {
		return layer.VerdictOf(proof.Of(kernel))
	}
	verdict, _ := layer.CacheBeside(db, true).Verdict(s.Kernel.Name)
	return verdict
}
