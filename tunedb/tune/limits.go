package tune

import (
	"slices"
	"strings"
)

// Limits decide which work-group sizes may be launched. A limit that is zero is
// not checked.
type Limits struct {
	MaxItems   int  // work-items in a group
	MaxExtents Size // work-items in each dimension
	Required   Size // the only size allowed, if not zero
	// Ragged allows sizes that do not divide the grid, because the grid is
	// padded or the last groups may be smaller.
	Ragged bool
	// CUDA rules out the zero size, and sizes that make more blocks than CUDA allows.
	CUDA bool
	// LocalMemBytes is the device's local memory, and LocalBytes what a group
	// of the given size needs.
	LocalMemBytes int64
	LocalBytes    func(local Size) int64
}

// The limits of every CUDA device: on a block's extents, and on the blocks along y and z.
var cudaExtents = Size{1024, 1024, 64}

const cudaBlocks = 65535

// LimitsOf returns the limits for a kernel on a device.
func LimitsOf(d Device, k Kernel) Limits {
	limits := Limits{
		MaxItems:      d.MaxWorkGroupSize,
		MaxExtents:    d.MaxItemSizes,
		Required:      k.RequiredSize,
		Ragged:        k.Padded || k.Language == CUDA || allowsNonUniform(d, k.Options),
		CUDA:          k.Language == CUDA,
		LocalMemBytes: d.LocalMemBytes,
	}
	if k.MaxWorkGroupSize > 0 && (limits.MaxItems == 0 || k.MaxWorkGroupSize < limits.MaxItems) {
		limits.MaxItems = k.MaxWorkGroupSize
	}
	if limits.CUDA && limits.MaxExtents.IsZero() {
		limits.MaxExtents = cudaExtents
	}
	if fixed := k.LocalMemBytes; fixed > 0 {
		limits.LocalBytes = func(Size) int64 { return fixed }
	}
	return limits
}

// allowsNonUniform follows clEnqueueNDRangeKernel: the device must support
// smaller last groups, and the program must be OpenCL C 2.0 or later and not
// have renounced them.
func allowsNonUniform(d Device, options string) bool {
	if !d.NonUniformGroups && !strings.HasPrefix(d.Version, "OpenCL 2.") {
		return false
	}
	words := strings.Fields(options)
	modern := false
	for _, word := range words {
		if version, isStd := strings.CutPrefix(strings.ToUpper(word), "-CL-STD=CL"); isStd {
			modern = version >= "2" || strings.HasPrefix(version, "C++")
		}
	}
	return modern && !slices.Contains(words, "-cl-uniform-work-group-size")
}

// An Illegal says why a work-group size may not be launched.
type Illegal string

// Error implements the error interface.
func (e Illegal) Error() string { return string(e) }

// The reasons that Check gives. They are constants so that it never allocates.
const (
	errNotRequired Illegal = "it is not the kernel's required size"
	errExtent      Illegal = "an extent is outside the device's limits"
	errItems       Illegal = "it holds more work-items than the limit"
	errLocalMemory Illegal = "it needs more local memory than the device has"
	errNotDivisor  Illegal = "it does not divide the global size"
	errNoSize      Illegal = "CUDA leaves no size to the driver"
	errBlocks      Illegal = "it makes more than 65,535 blocks along y or z"
	errDimensions  Illegal = "it has more dimensions than the grid"
)

// Check returns nil if a grid may be launched in groups of the given size, and
// an [Illegal] otherwise. The zero grid checks all that does not depend on one.
func (l *Limits) Check(local, grid Size) error {
	if !l.Required.IsZero() {
		// The compiler accepted it, and some drivers report a smaller maximum
		// all the same. No other size can run, so none of the rest matters.
		for i := range local {
			if local.IsZero() || max(local[i], 1) != max(l.Required[i], 1) {
				return errNotRequired
			}
		}
		return nil
	}
	if local.IsZero() && l.CUDA {
		return errNoSize
	} else if local.IsZero() {
		return nil
	}
	for i, extent := range local[:local.Dims()] {
		switch {
		case extent < 1 || l.MaxExtents[i] > 0 && extent > l.MaxExtents[i]:
			return errExtent
		case extent > 1 && grid[i] == 0 && !grid.IsZero():
			return errDimensions
		case !l.Ragged && grid[i]%extent != 0:
			return errNotDivisor
		case l.CUDA && i > 0 && grid[i] > cudaBlocks*extent:
			return errBlocks
		}
	}
	if l.MaxItems > 0 && local.Items() > l.MaxItems {
		return errItems
	}
	if !l.fitsLocalMemory(local) {
		return errLocalMemory
	}
	return nil
}

func (l *Limits) fitsLocalMemory(local Size) bool {
	return l.LocalBytes == nil || l.LocalMemBytes <= 0 || l.LocalBytes(local) <= l.LocalMemBytes
}
