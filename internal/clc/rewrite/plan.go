package rewrite

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// Conditions describe the launches that a plan was made for. A launch must also
// have the values of the rewrite's constants.
type Conditions struct {
	// Smallest and Largest bound each extent of the global size. They are equal
	// where the program used only one.
	Smallest, Largest tune.Size
	Own               tune.Size // the program's work-group size; zero for NULL
	Offset            tune.Size
	AnyOffset         bool // the program used several, so Offset does not count
	// Distinct says that no memory that the kernel may write overlaps another argument's.
	Distinct bool
}

// GridVaries reports whether more than one global size meets the conditions.
func (c Conditions) GridVaries() bool { return c.Smallest != c.Largest }

// PassesGrid reports whether a rewritten kernel takes the extents of the
// original grid, each a ulong, after its own arguments.
func (c Conditions) PassesGrid(r Rewrite) bool { return c.GridVaries() && r.Remaps() }

func (c Conditions) hasOffset() bool { return c.AnyOffset || !c.Offset.IsZero() }

// Covers reports whether a global size and an offset meet the conditions.
func (c Conditions) Covers(grid, offset tune.Size) bool {
	for dim, extent := range grid {
		if extent < c.Smallest[dim] || extent > c.Largest[dim] {
			return false
		}
	}
	return c.AnyOffset || offset == c.Offset
}

func (c Conditions) validate() error {
	dims := c.Largest.Dims()
	if dims == 0 || c.Smallest.Dims() != dims || slices.Min(c.Smallest[:dims]) < 1 || !c.Covers(c.Smallest, c.Offset) {
		return fmt.Errorf("%v to %v is no range of grids", c.Smallest, c.Largest)
	}
	return nil
}

// A Plan says how to run the launches that meet its conditions.
type Plan struct {
	Rewrite Rewrite
	Group   tune.Size // the work-group size; zero leaves it to the driver
	Conditions
	Macros Macros
	// Digest is the hash of the source whose results were compared. A release
	// that spells the rewrite in another way does not use the plan.
	Digest string
}

// Changes reports whether the plan is anything but the program's own launch.
func (p Plan) Changes() bool { return p.Rewrite != Rewrite{} || p.Group != p.Own }

// String names the rewrite and the work-group size for people.
func (p Plan) String() string {
	return strings.TrimPrefix(p.Rewrite.String()+", size "+tune.Local(p.Group[:p.Largest.Dims()]...).String(), ", ")
}

// DigestOf returns the hash of a rewritten source and its options.
func DigestOf(source, options string) string {
	sum := sha256.Sum256([]byte(options + "\n" + source))
	return hex.EncodeToString(sum[:8])
}

// A Recipe is all that a host needs to follow a plan.
type Recipe struct {
	Plan
	Source, Options string   // empty where only the work-group size changes
	Values          [][]byte // see [Kernel.Values]
	Accesses        []Access
	// AnyOwn says that the results do not depend on Own, so that a host with no size of its own may use the plan.
	AnyOwn       bool
	Time         time.Duration // of one launch, when it was checked
	OriginalTime time.Duration // zero if it is not stored
}

// Recipe spells a stored plan for a kernel. Plans come from other machines too,
// so it checks again that the plan is sound, and that it gives the source that was tested.
func (p Plan) Recipe(described tune.Kernel) (*Recipe, error) {
	k, err := Parse(described, p.Macros)
	if err != nil {
		return nil, err
	}
	if err := k.Admits(p.Own); err != nil {
		return nil, err
	}
	if p.Group != p.Own && !k.MayResize(p.Own) {
		return nil, errors.New(k.Verdict.String())
	}
	r := &Recipe{Plan: p, Accesses: k.Accesses(), AnyOwn: k.MayResize(p.Own)}
	if r.Values, err = k.Values(p.Rewrite.Constants); err != nil || p.Rewrite == (Rewrite{}) {
		return r, err
	}
	r.Options = k.Options()
	if r.Source, err = k.Source(p.Rewrite, p.Conditions); err == nil && DigestOf(r.Source, r.Options) != p.Digest {
		err = errors.New("this release spells the rewrite differently from the one that tested it; run optimize again")
	}
	return r, err
}

// A field is one parameter of a stored plan. It points to a bool, an int, a string or a size.
type field struct {
	name  string
	value any
}

// fields lists the parameters. The work-group size is not called local_x and so
// on, so that no reader takes it for a size of the original kernel.
func (p *Plan) fields() []field {
	return []field{
		{"restrict", &p.Rewrite.Restrict}, {"constants", (*string)(&p.Rewrite.Constants)}, {"unroll", &p.Rewrite.Unroll},
		{"factor", &p.Rewrite.Factor}, {"stride", &p.Rewrite.Stride}, {"tail", &p.Rewrite.Tail}, {"group", &p.Group},
		{"if_smallest", &p.Smallest}, {"if_largest", &p.Largest}, {"if_own", &p.Own}, {"if_offset", &p.Offset},
		{"if_any_offset", &p.AnyOffset}, {"if_distinct", &p.Distinct}, {"macros", (*string)(&p.Macros)}, {"digest", &p.Digest},
	}
}

// Config returns the plan as it is stored.
func (p Plan) Config() tune.Config {
	var params []tune.Param
	for _, f := range p.fields() {
		param := tune.Param{Name: f.name}
		switch value := f.value.(type) {
		case *bool:
			param.Value = tune.Bool(*value)
		case *int:
			param.Value = tune.Int(*value)
		case *string:
			param.Value = tune.Text(*value)
		case *tune.Size:
			param.Value = tune.Text(value.String())
		}
		params = append(params, param)
	}
	return tune.NewConfig(params...)
}

// PlanOf reads a stored plan. A configuration with other parameters, as a later
// release may write, is an error: one of them may be a condition.
func PlanOf(c tune.Config) (p Plan, err error) {
	for _, f := range p.fields() {
		stored, _ := c.Get(f.name)
		switch value := f.value.(type) {
		case *bool:
			*value = stored == tune.Bool(true)
		case *int:
			*value, _ = stored.Int()
		case *string:
			*value = stored.String()
		case *tune.Size:
			*value, _ = tune.ParseSize(stored.String())
		}
	}
	if p.Config() != c { // which also catches every value that did not read
		return Plan{}, fmt.Errorf("the parameters %s are not those of a rewrite", strings.Join(c.Names(), ","))
	}
	return p, errors.Join(p.Rewrite.validate(), p.validate())
}
