package lookup

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/internal/maker"
	"github.com/tunedb/tunedb/internal/natural"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A relative is a stored device and kernel from which a site can learn.
type relative struct {
	tunedb.Pair
	same     bool // it is the site's own device and kernel
	distance float32
	// pinsApply also holds for another driver, and for a kernel that was pinned by its name alone.
	pinsApply bool
}

// Distances between scenarios. Evidence counts e times less for each unit.
const (
	otherDriver  = 0.5
	siblingModel = 1.5
	otherModel   = 4
	otherVendor  = 5
	otherType    = 8
	otherVersion = 2 // of the kernel
)

// relativesAmong picks from the pairs with the site's kernel's name.
func (t *target) relativesAmong(pairs []tunedb.Pair) []relative {
	kernelID := t.resolveKernel(pairs)
	// The model knows work-group sizes better than unlike hardware or other code does.
	modelled := len(t.analysis.Features) > 0 && !t.stored &&
		!slices.ContainsFunc(t.given, func(c *candidate) bool { return !c.onlySize })
	var relatives []relative
	for _, pair := range pairs {
		r := relative{Pair: pair, distance: deviceDistance(t.device, pair.Device)}
		sameKernel := pair.Kernel.ID() == kernelID || pair.Kernel.ID() == t.kernelID
		if modelled && (r.distance >= otherType || !sameKernel && !pair.Kernel.NameOnly()) {
			continue
		}
		r.pinsApply = r.distance <= otherDriver && (sameKernel || pair.Kernel.NameOnly())
		if !sameKernel {
			r.distance += otherVersion
		}
		r.same = r.distance == 0
		relatives = append(relatives, r)
	}
	slices.SortStableFunc(relatives, func(a, b relative) int {
		return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(b.Updated, a.Updated), natural.Compare(b.Device.Driver, a.Device.Driver))
	})
	// A host that names no driver, or no compute units, matches pairs that do not
	// match each other. The latest is the same device, and the others are similar.
	for i := range relatives {
		if r := &relatives[i]; r.same && slices.ContainsFunc(relatives[:i], func(earlier relative) bool {
			return earlier.same && !earlier.Device.Matches(r.Device)
		}) {
			r.same, r.distance = false, otherDriver
		}
	}
	slices.SortStableFunc(relatives, func(a, b relative) int { return cmp.Compare(a.distance, b.distance) })
	return relatives[:min(len(relatives), maxRelatives)]
}

// resolveKernel returns the stored kernel that the site means. A host that gives
// a name alone means the version that was last measured on its device.
func (t *target) resolveKernel(pairs []tunedb.Pair) tune.ID {
	if len(pairs) == 0 || !t.kernel.NameOnly() {
		return t.kernelID
	}
	return slices.MinFunc(pairs, func(a, b tunedb.Pair) int {
		return cmp.Or(cmp.Compare(deviceDistance(t.device, a.Device), deviceDistance(t.device, b.Device)),
			compareBool(a.Kernel.NameOnly(), b.Kernel.NameOnly()), cmp.Compare(b.Updated, a.Updated))
	}).Kernel.ID()
}

func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// groupRelatives puts those that are the site's own together, since their
// measurements are ranked as one, and each other on its own.
func groupRelatives(relatives []relative) [][]relative {
	same := 0
	for same < len(relatives) && relatives[same].same {
		same++
	}
	groups := slices.Collect(slices.Chunk(relatives[same:], 1))
	if same > 0 {
		groups = slices.Insert(groups, 0, relatives[:same])
	}
	return groups
}

func deviceDistance(a, b tune.Device) float32 {
	differ := func(x, y string) bool { return x != "" && y != "" && !strings.EqualFold(x, y) }
	sameModel := a.Model() == b.Model()
	switch {
	case a.Matches(b):
		return 0
	case sameModel && (a.ComputeUnits == b.ComputeUnits || a.ComputeUnits == 0 || b.ComputeUnits == 0):
		return otherDriver
	case differ(a.Type, b.Type):
		return otherType
	case sameModel || shareModelNumber(a.Model(), b.Model()):
		return siblingModel
	case differ(maker.Of(a), maker.Of(b)):
		return otherVendor
	}
	return otherModel
}

// shareModelNumber reports whether two names have the same first word with a
// digit in it, as "h200" and "h200 nvl" do.
func shareModelNumber(a, b string) bool {
	number := func(name string) string {
		for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == ' ' || r == '-' || r == ':' }) {
			if strings.ContainsAny(word, "0123456789") {
				return word
			}
		}
		return name
	}
	return number(a) == number(b)
}
