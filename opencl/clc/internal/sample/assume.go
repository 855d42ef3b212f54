package sample

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/internal/clc/syntax"
)

// The values that are assumed. The extent is a multiple of every usual
// work-group size but no power of two, and its cube fits an int.
const (
	extent       = 1280
	interior     = 64 // the lowest sampled id: far from the edge, and 16 times it is still inside
	assumedCount = 16 // an argument that only bounds a loop
	assumedSmall = 3  // a radius, an offset, a shift or a number of channels
	assumedFloat = 0.75
)

// An argumentSet has a bit for each scalar argument. The integers of a structure,
// and words read from a fixed place of a buffer, are arguments too.
type argumentSet uint64

type argumentKey struct {
	param  int
	offset int64
}

func (s argumentSet) single() bool { return bits.OnesCount64(uint64(s)) == 1 }

// roles says how the probing run saw the arguments used.
type roles struct {
	scales    [alongAny + 1]argumentSet // multiply an id, by the dimensions that it varies along
	pitch     argumentSet               // divide an id, or multiply one another
	bounds    argumentSet               // are compared with an id
	rawBounds argumentSet               // ... that was not divided
	counts    argumentSet               // take part in a loop's exit
	offsets   argumentSet               // are added to an id, subtracted, negated or shifted by
	tested    argumentSet               // decide a branch on their own
	blocks    argumentSet               // scale one id into a coordinate, which is then compared with a bound

	steps     argumentSet // multiply, divide or shift a value that comes from an id
	addressed argumentSet // take part in an address
	switches  argumentSet // decide on their own whether a loop runs

	splitLevels int   // 2 or 3 where an id is divided into that many coordinates by arguments
	splitBy     int64 // the largest constant that divides an id
}

// assumptions are the guesses behind one run.
type assumptions struct {
	probing bool // take every branch both ways, and every loop once
	lenient bool // take both ways where all lanes agree on a condition of ids
	dims    int

	small, counted, flat, flags argumentSet // the rest are extents
	flatExtent                  int64       // the length of a grid that stands for several dimensions
	origin                      int64

	useGiven argumentSet // take the launch's values, where it has them
	launched [3]int      // the launch's grid, if the samples are to lie in it
	share    float64     // how far along that grid they lie

	changed   argumentSet // in a probing run, an argument that has another value than the rest
	changedTo int64
}

// pure reports whether a value comes from arguments and constants alone.
func pure(v value) bool { return v.args != 0 && !v.is(fromID|fromData|fromGroupSize) }

// observe learns from one integer operation.
func (r *roles) observe(op cpp.Op, x, y value) {
	r.observeStep(op, x, y)
	if (op == cpp.Div || op == cpp.Shr) && x.is(fromGlobalID) && !x.is(fromData) {
		r.observeSplit(op, x, y)
	}
	if !pure(y) && (op == cpp.Mul || op == cpp.Add || op.IsTest()) {
		x, y = y, x
	}
	switch {
	case !pure(y):
	case op.IsTest() && x.is(fromID):
		if r.bounds |= y.args; !x.is(divided) {
			r.rawBounds |= y.args
		}
		if x.args.single() && x.args != y.args && bits.OnesCount16(uint16(x.taint&alongAny)) == 1 {
			r.blocks |= x.args & r.scales[x.taint&alongAny]
		}
	case (op == cpp.Div || op == cpp.Rem) && x.is(fromGlobalID):
		r.pitch |= y.args
	case !y.args.single():
	case op == cpp.Mul && x.is(fromGlobalID):
		r.scales[x.taint&alongAny] |= y.args
	case op == cpp.Mul && pure(x) && x.args.single() && x.args != y.args:
		r.pitch |= x.args | y.args
	case op == cpp.Sub || op == cpp.Shl || op == cpp.Shr || op == cpp.Add && x.is(fromID):
		r.offsets |= y.args
	}
}

func (r *roles) observeSplit(op cpp.Op, id, by value) {
	switch {
	case by.args == 0 && by.taint == 0 && op == cpp.Shr:
		r.splitBy = max(r.splitBy, 1<<min(by.bits&63, 20))
	case by.args == 0 && by.taint == 0:
		r.splitBy = max(r.splitBy, min(by.bits, 1<<20))
	case op == cpp.Shr || by.args == 0:
	case id.is(divided) || !by.args.single():
		r.splitLevels = 3
	default:
		r.splitLevels = max(r.splitLevels, 2)
	}
}

// splitsID reports whether a 1-D id stands for several coordinates.
func (r *roles) splitsID() bool { return r.splitLevels > 0 || r.splitBy >= interior }

// candidates returns assumptions, the likeliest first. A launch's own values may
// stop the samples, where its grid is padded or a pivot leaves little of it to
// do. Other places are tried then, and at last only the values that shape the work.
func (a *analysis) candidates(dims int) []assumptions {
	guesses := a.roles.guesses(dims)
	if len(a.launch.Args) == 0 {
		return guesses
	}
	middle := guesses[0]
	middle.useGiven, middle.launched = ^argumentSet(0), a.launch.Grid
	start, end := middle, middle
	middle.share, end.share = middleShare, endShare
	lenient := middle
	lenient.lenient = true
	shaping := guesses[0]
	shaping.useGiven = a.roles.steps | a.roles.counts | a.roles.tested
	return []assumptions{middle, start, end, shaping, lenient}
}

// guesses returns assumptions for a kernel whose arguments are not known, the likeliest first.
func (r *roles) guesses(dims int) []assumptions {
	pitch, channels := r.pitch, argumentSet(0)
	for varying, args := range r.scales {
		if dims > 1 && varying == 1<<dims-1 { // as c in (y*w + x)*c
			channels |= args
		} else {
			pitch |= args
		}
	}
	// A work-item that takes several rows is likelier to take a few than a thousand.
	rowsEach := r.blocks & r.counts &^ r.bounds
	pitch &^= rowsEach
	offsets := (r.offsets | channels | rowsEach) &^ pitch
	likely := assumptions{
		dims:    dims,
		small:   offsets &^ (r.bounds &^ r.counts),
		counted: r.counts &^ (pitch | r.bounds | r.offsets),
		flags:   r.tested &^ (pitch | r.bounds | r.counts | offsets),
	}
	var all []assumptions
	if dims == 1 && r.splitsID() {
		flat := likely
		flat.flat = r.rawBounds &^ pitch
		if r.splitLevels == 3 {
			flat.flatExtent, flat.origin = extent*extent*extent, (interior*extent+interior)*extent+interior
			all = append(all, flat)
		}
		flat.flatExtent, flat.origin = extent*extent, interior*extent+interior
		if r.splitLevels == 0 {
			flat.flatExtent, flat.origin = extent*r.splitBy, interior/2*r.splitBy+r.splitBy/4
		}
		all = append(all, flat)
	}
	offsetsSmall, allExtents, lenient := likely, assumptions{dims: dims, flags: likely.flags}, likely
	offsetsSmall.small, lenient.lenient = offsets, true
	return slices.Compact(append(all, likely, offsetsSmall, allExtents, lenient))
}

func (a *analysis) bitOf(key argumentKey) argumentSet {
	bit, known := a.arguments[key]
	if !known {
		bit = 1 << len(a.arguments) // zero once the bits are used up, which leaves an extent
		a.arguments[key] = bit
	}
	return bit
}

// scalarArgument returns the value of a parameter that is one number: the
// launch's if it has one, and else a guess.
func (m *machine) scalarArgument(param *syntax.Var) value {
	key, t := argumentKey{param: param.Slot + 1}, param.Type
	bit, x := m.bitOf(key), math.NaN()
	if param.Slot < len(m.launch.Args) && bit&m.useGiven != 0 {
		x = m.launch.Args[param.Slot]
	}
	known := math.Abs(x) < 1<<63
	if known {
		m.given |= bit
	}
	switch {
	case t.Kind == syntax.Float && known:
		return value{bits: floatBits(x), taint: fromFloatArgument, args: bit}
	case t.Kind == syntax.Float && bit&m.changed != 0:
		return value{bits: floatBits(float64(m.changedTo)), taint: fromFloatArgument, args: bit}
	case t.Kind == syntax.Float:
		return value{bits: floatBits(assumedFloat), taint: fromFloatArgument, args: bit}
	case known:
		return value{bits: t.Wrap(int64(x)), args: bit}
	}
	return m.argument(key)
}

// argument returns the value that is assumed for an integer argument.
func (m *machine) argument(key argumentKey) value {
	bit := m.bitOf(key)
	v := value{bits: extent, args: bit}
	switch {
	case bit&m.changed != 0:
		v.bits = m.changedTo
	case bit&m.small != 0:
		v.bits = assumedSmall
	case bit&m.counted != 0:
		v.bits = assumedCount
	case bit&m.flat != 0:
		v.bits = m.flatExtent
	case bit&m.flags != 0:
		v.taint = fromData
	}
	return v
}
