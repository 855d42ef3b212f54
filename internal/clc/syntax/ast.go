// Package syntax parses OpenCL C into a tree with names resolved and types
// worked out. Every node remembers its tokens, so that the source can be
// rewritten.
//
// CUDA C++ is lowered to the same tree, for analysis only. The files named
// cuda_*.go hold all that is particular to it, beginning with cuda.go.
//
// The parser serves analysis, and leaves diagnosis to the driver: it accepts
// what it can make sense of, and gives what is undeclared the type [Unknown].
package syntax

import "github.com/tunedb/tunedb/internal/clc/cpp"

// A Program is a parsed source.
type Program struct {
	*cpp.Output
	Functions []*Function // those with a body, in order
	Globals   []*Stmt     // the declarations of variables outside functions
	// Errors holds one error for each declaration that was skipped.
	Errors []error
	// Notes tells people what was assumed or passed over in CUDA. [Program.Entry] adds to it.
	Notes []string

	cuda *parser // at the end of a CUDA source, whose bodies are parsed on demand
}

// A Span is the tokens First to Last, inclusive, of [Program.Tokens].
type Span struct{ First, Last int }

// A Function is a kernel or a helper.
type Function struct {
	Span
	Name         string
	Result       *Type
	Params       []*Var
	ParamLists   []Span // the parentheses of the definition and of each prototype
	Body         *Stmt  // nil if it is only declared
	Slots        int    // the number of parameters and local variables
	Kernel       bool
	RequiredSize [3]int
	MaxItems     int         // from __launch_bounds__
	Overloads    []*Function // all functions of this name, where there are several
	Broken       error       // why the body could not be parsed

	source *functionSource // in CUDA
}

// A Var is a variable or a parameter.
type Var struct {
	Name   string
	Type   *Type
	Token  int // of its name
	Slot   int // its number in its function, or among the globals
	Global bool
	Init   *Expr
}

// An Op says what an expression is.
type Op uint8

// The kinds of expression.
const (
	IntLit     Op = iota // Int; also enumerators and sizeof
	FloatLit             // Float
	Undeclared           // Name; also strings
	VarRef               // Var
	Neg                  // -X
	Not                  // !X
	Complement           // ~X
	Deref                // *X
	AddressOf            // &X
	Step                 // ++X, --X, X++ or X--: Binary is Add or Sub, and Postfix says which
	Binary               // X Binary Y
	Assign               // X = Y, or X Binary= Y
	Comma                // X, Y
	Choice               // X ? Y : Z
	Cast                 // (Type)X; also +X
	Index                // X[Y], where X is the address even if it was written second
	Member               // X.field at offset Int; X->field is a Member of a Deref
	Swizzle              // the Lanes of the vector X
	Call                 // Func(Args), or the built-in Name(Args)
	Compose              // (Type)(Args) for a vector; {Args} for anything, at Offsets
	Statements           // ({ Body })
)

// An Expr is an expression. Op says which fields count.
type Expr struct {
	Span    // with any parentheses around it
	Op      Op
	Binary  cpp.Op
	Postfix bool
	Token   int // of the operator or the name
	Type    *Type
	X, Y, Z *Expr
	Int     int64
	Float   float64
	Var     *Var
	Func    *Function
	Name    string
	Args    []*Expr
	Offsets []int64
	Lanes   []uint8
	Body    *Stmt
	height  int
}

// A StmtKind says what a statement is.
type StmtKind uint8

// The kinds of statement.
const (
	Empty    StmtKind = iota
	Eval              // X;
	Declare           // Vars
	Block             // { List }
	If                // if (X) Body else Else
	Loop              // for (Init; X; Post) Body; while has neither Init nor Post
	DoLoop            // do Body while (X);
	Switch            // switch (X) Body; List holds its Case statements
	Case              // case X: Body; X is nil for default
	Label             // Name: Body
	Goto              // goto Name;
	Break             // break;
	Continue          // continue;
	Return            // return X; X may be nil
	Asm               // inline assembly
)

// A Stmt is a statement. Kind says which fields count.
type Stmt struct {
	Span
	Kind             StmtKind
	X, Post          *Expr
	Init, Body, Else *Stmt
	List             []*Stmt
	Vars             []*Var
	Name             string
}
