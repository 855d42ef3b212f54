package tune

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unique"
)

// Limits on a dataset, far above real use.
const (
	maxExtent   = math.MaxInt >> 10 // leaves room to round up
	maxFeatures = 256
)

// A Dataset is the signature of a kernel's input: its extents and, where the
// host gives them, a tag, element types and features. Datasets are comparable,
// and equal ones share their measurements. The zero Dataset is the one that a
// file with no size is stored under.
type Dataset struct {
	// Four words stay in registers. An array and strings here made a lookup
	// three times slower.
	x, y, z extent
	label   unique.Handle[label] // zero if there is none
}

// An extent is stored plus one unless it is negative, so that zero means unused.
type extent int

func extentOf(n int) extent {
	if n < 0 || n == math.MaxInt {
		return extent(n)
	}
	return extent(n + 1)
}

func (e extent) value() int {
	if e > 0 {
		return int(e - 1)
	}
	return int(e)
}

// A label is all of a dataset but its extents.
type label struct {
	tag string
	// detail is the types and then each feature's name and value, sorted by
	// name and joined by NUL.
	detail string
}

// Grid returns the dataset with the given extents, which are the global size
// before any padding. More than three extents become a tag.
func Grid(extents ...int) Dataset {
	switch len(extents) {
	case 0:
		return Dataset{}
	case 1:
		return Dataset{x: extentOf(extents[0])}
	case 2:
		return Dataset{x: extentOf(extents[0]), y: extentOf(extents[1])}
	case 3:
		return Dataset{x: extentOf(extents[0]), y: extentOf(extents[1]), z: extentOf(extents[2])}
	}
	return Tag(joinExtents(extents))
}

// Tag returns the dataset that is known by an opaque name alone.
func Tag(tag string) Dataset { return Dataset{}.WithTag(tag) }

func (d Dataset) labelled(l label) Dataset {
	if d.label = (unique.Handle[label]{}); l != (label{}) {
		d.label = unique.Make(l)
	}
	return d
}

func (d Dataset) text() label {
	if d.label == (unique.Handle[label]{}) {
		return label{}
	}
	return d.label.Value()
}

var looksLikeExtents = regexp.MustCompile(`^-?\d+(\s*[xX×]\s*-?\d+){0,2}$`)

// ParseDataset reads extents such as "4096" or "1920x1080", and takes any other
// text as a tag. Extents that are negative or absurd are an error.
func ParseDataset(text string) (Dataset, error) {
	text = strings.TrimSpace(text)
	d := Tag(text)
	if looksLikeExtents.MatchString(text) {
		extents, dims, err := parseExtents(text)
		if err != nil {
			return Dataset{}, fmt.Errorf("dataset: %w", err)
		}
		d = Grid(extents[:dims]...)
	}
	return d, d.Validate()
}

// WithTag returns the dataset with a tag, which tells apart inputs of one size.
func (d Dataset) WithTag(tag string) Dataset {
	return d.labelled(label{tag, d.text().detail})
}

// WithTypes returns the dataset with the names of its element types.
func (d Dataset) WithTypes(types ...string) Dataset {
	return d.withDetail(strings.Join(types, ","), d.Features())
}

// WithFeatures returns the dataset with numbers that describe the input, from
// which a trained model chooses for inputs that it has not seen.
func (d Dataset) WithFeatures(features map[string]float64) Dataset {
	return d.withDetail(d.Types(), features)
}

func (d Dataset) withDetail(types string, features map[string]float64) Dataset {
	parts := []string{withoutNUL(types)}
	for _, name := range slices.Sorted(maps.Keys(features)) {
		parts = append(parts, withoutNUL(name), strconv.FormatFloat(features[name], 'g', -1, 64))
	}
	return d.labelled(label{d.Tag(), strings.Join(parts, "\x00")})
}

func withoutNUL(text string) string { return strings.ReplaceAll(text, "\x00", "") }

// Extents returns the dataset's extents; those past Dims are zero.
func (d Dataset) Extents() Size { return Size{d.x.value(), d.y.value(), d.z.value()} }

// Dims returns the number of extents, from 0 to 3.
func (d Dataset) Dims() int {
	switch {
	case d.z != 0:
		return 3
	case d.y != 0:
		return 2
	case d.x != 0:
		return 1
	}
	return 0
}

// Tag returns the dataset's tag, if any.
func (d Dataset) Tag() string { return d.text().tag }

// Types returns the element types, joined by commas.
func (d Dataset) Types() string {
	types, _, _ := strings.Cut(d.text().detail, "\x00")
	return types
}

// Features returns a copy of the features, or nil if there are none.
func (d Dataset) Features() map[string]float64 {
	_, rest, found := strings.Cut(d.text().detail, "\x00")
	if !found {
		return nil
	}
	features := map[string]float64{}
	for pair := range slices.Chunk(strings.Split(rest, "\x00"), 2) {
		features[pair[0]], _ = strconv.ParseFloat(pair[1], 64) // written by withDetail
	}
	return features
}

// Empty reports whether an extent is zero or less, so that nothing would run.
func (d Dataset) Empty() bool {
	return d.Dims() > 0 && slices.Min(d.used()) <= 0
}

func (d Dataset) used() []int {
	extents := d.Extents()
	return extents[:d.Dims()]
}

// Hash returns a quick hash for tables in memory. It differs between processes.
func (d Dataset) Hash() uint64 {
	h := uint64(d.x)*0x9e3779b97f4a7c15 + uint64(d.y)*0xc2b2ae3d27d4eb4f + uint64(d.z)*0x165667b19e3779f9
	if d.label != (unique.Handle[label]{}) {
		h += maphash.Comparable(labelSeed, d.label)
	}
	return h ^ h>>32
}

var labelSeed = maphash.MakeSeed()

// Compare orders datasets by tag, dimensions, number of items, extents and the rest.
func (d Dataset) Compare(other Dataset) int {
	return cmp.Or(strings.Compare(d.Tag(), other.Tag()), cmp.Compare(d.Dims(), other.Dims()),
		cmp.Compare(d.Extents().Items(), other.Extents().Items()),
		slices.Compare(d.used(), other.used()), strings.Compare(d.text().detail, other.text().detail))
}

// Validate reports what makes the dataset unusable. An empty one is valid.
func (d Dataset) Validate() error {
	if extents := d.Extents(); slices.Min(extents[:]) < 0 || slices.Max(extents[:]) > maxExtent {
		return fmt.Errorf("dataset %s has an extent outside 0 to %d", d.Name(), maxExtent)
	}
	if len(d.Tag()) > maxText || len(d.Types()) > maxText {
		return fmt.Errorf("a dataset's tag or types are longer than %d bytes", maxText)
	}
	features := d.Features()
	if len(features) > maxFeatures {
		return fmt.Errorf("a dataset has more than %d features", maxFeatures)
	}
	for name, value := range features {
		if len(name) > maxText || math.IsNaN(value) || math.IsInf(value, 0) {
			return fmt.Errorf("feature %.40q needs a short name and a finite value", name)
		}
	}
	return nil
}

// Name returns the extents, or the tag where there are none: the text that
// [ParseDataset] reads.
func (d Dataset) Name() string {
	if d.Dims() == 0 {
		return d.Tag()
	}
	return joinExtents(d.used())
}

// String describes the whole dataset for people.
func (d Dataset) String() string {
	parts := []string{d.Name(), d.Types()}
	if d.Dims() > 0 {
		parts = append(parts, d.Tag())
	}
	features := d.Features()
	for _, name := range slices.Sorted(maps.Keys(features)) {
		if arg, isArg := strings.CutPrefix(name, argPrefix); isArg {
			parts = append(parts, arg+"~"+strconv.FormatFloat(features[name], 'f', -1, 64))
		} else {
			parts = append(parts, fmt.Sprintf("%s=%.4g", name, features[name]))
		}
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}
