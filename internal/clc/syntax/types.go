package syntax

import "strconv"

// A Kind is the class of a type.
type Kind uint8

// The kinds of type.
const (
	Unknown Kind = iota // the result of something undeclared
	Void
	Int
	Float
	Vector
	Pointer
	Array
	Struct // or a union
	Func
	Opaque // images, samplers, events and the like
)

// A Space is an address space.
type Space uint8

// The address spaces. Private also stands for the generic space of OpenCL 2.
const (
	Private Space = iota
	Global
	Constant
	Local
)

// String returns the qualifier without its underscores.
func (s Space) String() string { return [...]string{"private", "global", "constant", "local"}[s] }

// A Type is a qualified type. An array has the qualifiers of its elements.
// Types are never changed once they are made, so they may be shared.
type Type struct {
	Kind      Kind
	Space     Space
	Const     bool
	Volatile  bool
	Unsigned  bool
	Atomic    bool   // atomic_int and its kin
	Name      string // of scalars, vectors and opaque types
	Elem      *Type  // of vectors, pointers and arrays; the result of a function
	Len       int64  // of vectors and arrays
	Structure *Structure
	Params    []*Var
	size      int64
	// reference marks the pointer that stands for a reference of C++.
	reference bool
}

// A Structure is the layout of a struct or a union.
type Structure struct {
	Name        string
	Fields      []Field
	byName      map[string]int
	size, align int64
	class       *class // in CUDA
}

// A Field is a member of a structure.
type Field struct {
	Name   string
	Type   *Type
	Offset int64
}

// maxSize bounds the bytes of a type, so that sizes never overflow.
const maxSize = 1 << 40

// The types that the language itself produces.
var (
	UnknownType = &Type{Kind: Unknown, Name: "unknown", size: 4}
	VoidType    = &Type{Kind: Void, Name: "void"}
	BoolType    = &Type{Kind: Int, Name: "bool", size: 1, Unsigned: true}
	CharType    = &Type{Kind: Int, Name: "char", size: 1}
	UcharType   = &Type{Kind: Int, Name: "uchar", size: 1, Unsigned: true}
	ShortType   = &Type{Kind: Int, Name: "short", size: 2}
	UshortType  = &Type{Kind: Int, Name: "ushort", size: 2, Unsigned: true}
	IntType     = &Type{Kind: Int, Name: "int", size: 4}
	UintType    = &Type{Kind: Int, Name: "uint", size: 4, Unsigned: true}
	LongType    = &Type{Kind: Int, Name: "long", size: 8}
	UlongType   = &Type{Kind: Int, Name: "ulong", size: 8, Unsigned: true}
	HalfType    = &Type{Kind: Float, Name: "half", size: 2}
	FloatType   = &Type{Kind: Float, Name: "float", size: 4}
	DoubleType  = &Type{Kind: Float, Name: "double", size: 8}
)

// Size returns the size in bytes, on a device with 64-bit addresses.
func (t *Type) Size() int64 {
	if t.Kind == Struct {
		return t.Structure.size
	}
	return t.size
}

func (t *Type) align() int64 {
	switch t.Kind {
	case Struct:
		return max(t.Structure.align, 1)
	case Array:
		return t.Elem.align()
	}
	return max(t.size, 1)
}

// Scalar returns the element type of a vector, and any other type unchanged.
func (t *Type) Scalar() *Type {
	if t.Kind == Vector {
		return t.Elem
	}
	return t
}

// Width returns the number of elements of a vector, and 1 for any other type.
func (t *Type) Width() int64 {
	if t.Kind == Vector {
		return t.Len
	}
	return 1
}

// Indirect reports whether a value of the type is an address.
func (t *Type) Indirect() bool { return t.Kind == Pointer || t.Kind == Array }

// String names the type without its qualifiers.
func (t *Type) String() string {
	switch t.Kind {
	case Struct:
		return t.Structure.Name
	case Pointer:
		return t.Elem.String() + "*"
	case Array:
		return t.Elem.String() + "[" + strconv.FormatInt(t.Len, 10) + "]"
	case Func:
		return "function"
	}
	return t.Name
}

// PointerTo returns the type of an address of elem.
func PointerTo(elem *Type) *Type { return &Type{Kind: Pointer, Elem: elem, size: 8} }

func arrayOf(elem *Type, n int64) *Type {
	n = min(max(n, 0), maxSize/max(elem.Size(), 1))
	return &Type{Kind: Array, Elem: elem, Len: n, size: n * elem.Size(), Space: elem.Space, Const: elem.Const}
}

// VectorOf returns the vector of n elements, or elem itself where n is 1.
func VectorOf(elem *Type, n int64) *Type {
	if n <= 1 {
		return elem
	}
	return &Type{Kind: Vector, Elem: elem, Len: n, size: (n + n%2) * elem.size, Name: elem.Name + strconv.FormatInt(n, 10)}
}

type qualifiers struct {
	space           Space
	konst, volatile bool
}

func (t *Type) qualifiers() qualifiers { return qualifiers{t.Space, t.Const, t.Volatile} }

func (t *Type) with(q qualifiers) *Type {
	if q == (qualifiers{}) {
		return t
	}
	if t.Kind == Array {
		return arrayOf(t.Elem.with(q), t.Len)
	}
	c := *t
	c.Space, c.Const, c.Volatile = max(c.Space, q.space), c.Const || q.konst, c.Volatile || q.volatile
	return &c
}

// decayed returns the type of a value that was read from an object of type t.
func (t *Type) decayed() *Type {
	switch {
	case t.Kind == Array:
		return PointerTo(t.Elem)
	case t.qualifiers() == qualifiers{}:
		return t
	}
	c := *t
	c.Space, c.Const, c.Volatile = Private, false, false
	return &c
}

// Common returns the type in which an operation on x and y is computed.
func Common(x, y *Type) *Type {
	switch {
	case x.Kind == Vector || x.Indirect():
		return x.decayed()
	case y.Kind == Vector || y.Indirect():
		return y.decayed()
	case x.Kind == Float && (y.Kind != Float || x.size >= y.size):
		return x.decayed()
	case y.Kind == Float:
		return y.decayed()
	case x.Kind != Int || y.Kind != Int:
		return UnknownType
	}
	size := max(x.size, y.size, 4)
	return integer(size, x.Unsigned && x.size == size || y.Unsigned && y.size == size)
}

func integer(size int64, unsigned bool) *Type {
	pair := [2]*Type{LongType, UlongType}
	switch size {
	case 1:
		pair = [2]*Type{CharType, UcharType}
	case 2:
		pair = [2]*Type{ShortType, UshortType}
	case 4:
		pair = [2]*Type{IntType, UintType}
	}
	if unsigned {
		return pair[1]
	}
	return pair[0]
}

// truthOf returns the type of a comparison that was computed in t.
func truthOf(t *Type) *Type {
	if t.Kind == Vector {
		return VectorOf(integer(t.Elem.size, false), t.Len)
	}
	return IntType
}

// Wrap reduces bits to the range of the integer type t.
func (t *Type) Wrap(bits int64) int64 {
	unused := 64 - 8*uint(min(t.size, 8))
	if t.Unsigned {
		return int64(uint64(bits) << unused >> unused)
	}
	return bits << unused >> unused
}

// PackedVectorOf is [VectorOf] without the padding of three elements to four,
// as vload3 and vstore3 have it.
func PackedVectorOf(elem *Type, n int64) *Type {
	t := *VectorOf(elem, n)
	t.size = n * elem.size
	return &t
}
