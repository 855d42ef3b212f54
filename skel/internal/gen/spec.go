package gen

import "strings"

// A Kind names a skeleton.
type Kind string

// The skeletons. Each is also the name of its kernel.
const (
	Map        Kind = "skel_map"
	Zip        Kind = "skel_zip"
	Reduce     Kind = "skel_reduce"
	Scan       Kind = "skel_scan" // its program also has Reduce's kernel
	MapOverlap Kind = "skel_map_overlap"
	Stencil    Kind = "skel_stencil"
	AllPairs   Kind = "skel_all_pairs"
	ZipReduce  Kind = "skel_zip_reduce"
)

// A Type is an OpenCL C type.
type Type struct {
	Name  string
	Bytes int
}

// A Supply says where the elements of an input come from.
type Supply uint8

// The supplies. Only Map and Zip take any but FromMemory.
const (
	FromMemory Supply = iota
	FromIndex         // the element's index, an int
	FromPoint         // the element's column and row, an int2
)

// An Input is the type and the supply of a skeleton's elements.
type Input struct {
	Type
	Supply Supply
}

// An Extra is an extra argument of the user's function.
type Extra struct {
	Type    string
	Pointer bool
}

// MaxExtras is the most extra arguments that a function may take.
const MaxExtras = 16

// Borders are the number of neighbours that a stencil reads on each side.
type Borders struct{ North, South, West, East int }

// An Edge says what a stencil reads outside its input.
type Edge uint8

// The edges.
const (
	Constant Edge = iota
	Nearest
	NearestInitial
)

// A Spec is everything that a program's source depends on. It is comparable.
type Spec struct {
	Kind     Kind
	Function string // the user's text
	Combine  string // ZipReduce's second function
	X, Y     Input
	Out      Type
	// The extra arguments' types, as in " float int*". Each call hashes and compares its spec, which an array would slow.
	extraTypes string

	Borders Borders
	Edge    Edge
	Flat    bool // a stencil over a vector, which is one row
}

func (s *Spec) combines() bool  { return s.Kind == Reduce || s.Kind == Scan }
func (s *Spec) isStencil() bool { return s.Kind == MapOverlap || s.Kind == Stencil }

// Dims returns the number of dimensions that the kernel is launched in.
func (s *Spec) Dims() int {
	if s.Kind == Map || s.Kind == Zip || s.combines() || s.Flat {
		return 1
	}
	return 2
}

// AddExtra gives the function one more extra argument.
func (s *Spec) AddExtra(e Extra) {
	if e.Pointer {
		e.Type += "*"
	}
	s.extraTypes += " " + e.Type
}

func (s *Spec) extras() (extras []Extra) {
	for field := range strings.FieldsSeq(s.extraTypes) {
		name, pointer := strings.CutSuffix(field, "*")
		extras = append(extras, Extra{name, pointer})
	}
	return extras
}
