package offline

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Limits on a space, far above what can be measured.
const (
	maxCombinations = 1 << 24 // before the constraints
	maxCandidates   = 1 << 20
)

var localNames = [...]string{"local_x", "local_y", "local_z"}

// A Space is the configurations of a job. The zero Space is every legal work-group size.
type Space struct {
	Parameters map[string][]tune.Value
	// Local gives the work-group size as expressions of the parameters, and
	// AutoLocal combines them with every legal size.
	Local       []*measure.Expr
	AutoLocal   bool
	Constraints []*measure.Expr
}

func (s *Space) searchesSizes() bool { return s.AutoLocal || len(s.Parameters)+len(s.Local) == 0 }

func (s *Space) hasDefines() bool {
	for name := range s.Parameters {
		if !slices.Contains(localNames[:], name) {
			return true
		}
	}
	return false
}

// settings returns the combinations of the parameters that meet the constraints
// on those alone, in a stable order.
func (s *Space) settings(grid tune.Size) ([]tune.Config, error) {
	names := slices.Sorted(maps.Keys(s.Parameters))
	combinations := 1
	for _, name := range names {
		if combinations *= len(s.Parameters[name]); combinations > maxCombinations {
			return nil, fmt.Errorf("the parameters have more than %d combinations", maxCombinations)
		}
	}
	// Each constraint is tested as soon as its last parameter has a value.
	due := make([][]*measure.Expr, len(names)+1)
	for _, constraint := range s.Constraints {
		if depth, early := depthOf(constraint, names); early {
			due[depth] = append(due[depth], constraint)
		}
	}
	var settings []tune.Config
	vars, params := measure.VarsOf(grid, tune.Config{}), make([]tune.Param, len(names))
	var extend func(depth int) error
	extend = func(depth int) error {
		if holds, err := allHold(due[depth], vars); !holds {
			return err
		}
		if depth == len(names) {
			if settings = append(settings, tune.NewConfig(params...)); len(settings) > maxCandidates {
				return errTooMany
			}
			return nil
		}
		for _, value := range s.Parameters[names[depth]] {
			params[depth] = tune.Param{Name: names[depth], Value: value}
			vars.Set(names[depth], value)
			if err := extend(depth + 1); err != nil {
				return err
			}
		}
		return nil
	}
	err := extend(0)
	return settings, err
}

var errTooMany = fmt.Errorf("more than %d configurations meet the constraints", maxCandidates)

// depthOf returns how many of the parameters a constraint needs, and false if it
// needs a work-group size that is derived from them.
func depthOf(constraint *measure.Expr, names []string) (depth int, early bool) {
	for _, name := range constraint.Names() {
		at := slices.Index(names, name)
		if at < 0 && slices.Contains(localNames[:], name) {
			return 0, false
		}
		depth = max(depth, at+1)
	}
	return depth, true
}

func allHold(constraints []*measure.Expr, vars measure.Vars) (bool, error) {
	for _, constraint := range constraints {
		if holds, err := constraint.Holds(vars); !holds {
			return false, err
		}
	}
	return true, nil
}

// candidates gives each setting its work-group sizes, and keeps the
// configurations that meet the constraints and the device's limits.
func (s *Space) candidates(settings []tune.Config, grid tune.Size, plan *measure.Plan, limits tune.Limits) ([]tune.Config, error) {
	var candidates []tune.Config
	for _, setting := range settings {
		configs, err := s.sized(setting, grid, plan, limits)
		if err != nil && !errors.Is(err, measure.ErrNotPositive) {
			return nil, err
		}
		for _, c := range configs {
			if admitted, err := s.admits(c, grid, plan, limits); err != nil {
				return nil, err
			} else if admitted {
				candidates = append(candidates, c)
			}
		}
		if len(candidates) > maxCandidates {
			return nil, errTooMany
		}
	}
	return candidates, nil
}

func (s *Space) sized(setting tune.Config, grid tune.Size, plan *measure.Plan, limits tune.Limits) ([]tune.Config, error) {
	if !s.searchesSizes() {
		c, err := s.withDerivedLocal(setting, grid)
		if err != nil {
			return nil, err
		}
		return []tune.Config{c}, nil
	}
	var configs []tune.Config
	for _, size := range limits.Sizes(grid) {
		if !size.IsZero() || !plan.UsesLocal() {
			configs = append(configs, withLocal(setting, size[:max(grid.Dims(), size.Dims())]))
		}
	}
	return configs, nil
}

// withDerivedLocal adds the work-group size that Local gives, if any.
func (s *Space) withDerivedLocal(setting tune.Config, grid tune.Size) (tune.Config, error) {
	extents := make([]int, len(s.Local))
	for i, extent := range s.Local {
		var err error
		if extents[i], err = extent.Count(measure.VarsOf(grid, setting)); err != nil {
			return setting, fmt.Errorf("local: %w", err)
		}
	}
	return withLocal(setting, extents), nil
}

func withLocal(setting tune.Config, extents []int) tune.Config {
	params := make([]tune.Param, len(extents))
	for i, extent := range extents {
		params[i] = tune.Param{Name: localNames[i], Value: tune.Int(extent)}
	}
	return setting.With(params...)
}

func (s *Space) admits(c tune.Config, grid tune.Size, plan *measure.Plan, limits tune.Limits) (bool, error) {
	if holds, err := allHold(s.Constraints, measure.VarsOf(grid, c)); !holds {
		return false, err
	}
	r, rangeErr := plan.Range(c)
	argBytes, bytesErr := plan.LocalBytes(c)
	if err := errors.Join(rangeErr, bytesErr); errors.Is(err, measure.ErrNotPositive) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if limits.LocalBytes != nil {
		argBytes += limits.LocalBytes(r.Local)
	}
	fits := limits.LocalMemBytes == 0 || argBytes <= limits.LocalMemBytes
	return fits && c.Validate() == nil && limits.Check(r.Local, r.Global) == nil, nil
}
