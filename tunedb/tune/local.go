package tune

import (
	"slices"
	"strings"
)

// localNames are this project's names for the extents of a work-group.
var localNames = [3]string{"local_x", "local_y", "local_z"}

// groupAxes gives, in lower case, the names that tuners use for the extents of
// a work-group, and the dimension of each.
var groupAxes = func() map[string]int {
	axes := map[string]int{
		"block_size": 0, "threads_per_block": 0, "work_group_size": 0, "workgroup_size": 0, "local_size": 0,
	}
	for _, stem := range []string{"local", "local_size", "block_size", "block_dim", "work_group_size", "workgroup_size"} {
		for axis, suffix := range []string{"_x", "_y", "_z"} {
			axes[stem+suffix] = axis
		}
	}
	return axes
}()

// Local returns the configuration that is a work-group size alone, with one
// extent for each dimension. Zeros leave the choice to the driver.
func Local(extents ...int) Config {
	params := make([]Param, min(len(extents), len(localNames)))
	for i := range params {
		params[i] = Param{localNames[i], Int(extents[i])}
	}
	return NewConfig(params...)
}

// Local returns the work-group size that the configuration holds, under the
// names local_x, local_y and local_z or under another tuner's, such as
// block_size_x. It reports false if there is none. A configuration with num_warps
// is Triton's, whose BLOCK_SIZE counts elements.
func (c Config) Local() (Size, bool) {
	var size Size
	found, own := false, c.HasLocal()
	if _, triton := c.Get("num_warps"); triton && !own {
		return size, false
	}
	for name, value := range c.All() {
		axis, isAxis := groupAxes[strings.ToLower(name)]
		if n, isInt := value.Int(); isAxis && isInt && (!own || name == localNames[axis]) {
			size[axis], found = n, true
		}
	}
	for axis := range size.Dims() {
		if size[axis] == 0 {
			size[axis] = 1
		}
	}
	return size, found
}

// HasLocal reports whether the configuration has local_x, local_y or local_z.
// Such a size must divide the grid, unless that is padded. Other tuners round
// the grid up themselves.
func (c Config) HasLocal() bool {
	for name := range c.All() {
		if slices.Contains(localNames[:], name) {
			return true
		}
	}
	return false
}

// IsLocal reports whether the configuration is a work-group size and no more.
func (c Config) IsLocal() bool {
	for name := range c.All() {
		if !slices.Contains(localNames[:], name) {
			return false
		}
	}
	return !c.IsZero()
}
