package lookup

import (
	"slices"

	"github.com/tunedb/tunedb/lookup/internal/learn"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// groupParams lists the parameters that are the extents of a work-group in CLBlast's
// kernels, from their reqd_work_group_size and their tuners, and in CLTune's and KTT's examples.
var groupParams = [][]string{
	{"COPY_DIMX", "COPY_DIMY"}, {"PAD_DIMX", "PAD_DIMY"}, {"TRA_DIM", "TRA_DIM"}, {"PADTRA_TILE", "PADTRA_TILE"},
	{"MDIMC", "NDIMC"}, {"MDIMCD", "NDIMCD"}, {"TMMWGSX", "TMMWGSY"}, {"INTERNAL_BLOCK_SIZE"}, {"TRSV_BLOCK_SIZE"},
	{"WGS"}, {"WGS1"}, {"WGS2"}, {"WGS3"}, {"TBX", "TBY"},
}

var isGroupParam = func() map[string]bool {
	names := map[string]bool{}
	for _, name := range slices.Concat(groupParams...) {
		names[name] = true
	}
	return names
}()

// impliedGroup returns the largest work-group that a configuration's parameters
// form, or zero. Hosts launch such kernels by their own rules, so it is only checked, and never passed on.
func impliedGroup(config tune.Config) (largest tune.Size) {
	var values map[string]int // most configurations need none
	for name, value := range config.All() {
		if !isGroupParam[name] {
			continue
		}
		if n, isInt := value.Int(); isInt && n > 0 {
			if values == nil {
				values = map[string]int{}
			}
			values[name] = min(n, tune.MaxLocalExtent)
		}
	}
	if values == nil {
		return largest
	}
	// Xger, which alone has WPT beside them, launches WGS1 by WGS2. In Xdot they belong to two launches.
	if _, hasWPT := config.Get("WPT"); hasWPT && values["WGS1"] > 0 && values["WGS2"] > 0 {
		return tune.Size{values["WGS1"], values["WGS2"]}
	}
	for _, names := range groupParams {
		var group tune.Size
		for axis, name := range names {
			group[axis] = max(values[name], 1)
		}
		if values[names[0]] > 0 && (largest.IsZero() || group.Items() > largest.Items()) {
			largest = group
		}
	}
	return largest
}

// checkGroup checks a work-group that is no parameter of the launch against the
// limits. A required size in the source is left out, since the parameters define it anew.
func (t *target) checkGroup(group tune.Size) error {
	if group.IsZero() {
		return nil
	}
	limits := tune.Limits{MaxItems: t.limits.MaxItems, MaxExtents: t.limits.MaxExtents}
	return limits.Check(group, tune.Size{})
}

// markOversized marks the candidates that a file has seen launched in groups above the limits.
func (t *target) markOversized(k *knowledge, sp *space) {
	for _, e := range k.evidence {
		for i := 0; i < len(e.standings) && e.set == sp.set; i++ {
			if standing := &e.standings[i]; t.checkGroup(standing.Group) != nil {
				if slot, found := sp.byConfig[standing.Config]; found && !sp.candidates[slot].sized {
					sp.marks[slot] = learn.Illegal
				}
			}
		}
	}
}

// checkStanding returns why a stored configuration may not be launched on a grid, or nil.
func (t *target) checkStanding(standing *tune.Standing, grid tune.Size) error {
	stored := newCandidate(standing.Config, -1)
	if err := t.check(stored, grid); err != nil || stored.sized {
		return err
	}
	return t.checkGroup(standing.Group)
}
