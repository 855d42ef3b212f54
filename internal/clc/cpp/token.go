// Package cpp is the preprocessor of OpenCL C. It turns source into tokens that
// remember where the user wrote them, through macros and included files.
package cpp

import "fmt"

// A Kind is the lexical class of a token.
type Kind uint8

// The kinds of token.
const (
	EOF Kind = iota
	Ident
	Number
	Char
	String
	Punct
	Pragma // a whole directive; Text is what follows the word "pragma"
)

// A Pos is a line of the main source or of an included file. What a macro's
// body produces lies where the macro was used.
type Pos struct {
	Line int32 // in the main source; for an included file, the line of the #include
	// File indexes [Output.Files], where 0 is the main source, and FileLine is
	// the line in that file.
	File     int32
	FileLine int32
}

// A Token is one word of the program.
type Token struct {
	Text string
	Pos
	Kind Kind

	space bool // white space comes before it
	first bool // it begins a line
	mark  mark
}

// A mark says what expansion has done to a token.
type mark uint8

const (
	unmarked mark = iota
	exposed       // it would have been replaced, had it named a macro
	varying       // it comes from a macro whose value depends on the driver
	painted       // it names a macro that was being expanded, and never expands
)

// Varies reports whether the token comes from a macro whose value depends on the driver.
func (t Token) Varies() bool { return t.mark == varying }

// Is reports whether the token is that punctuator or identifier.
func (t Token) Is(text string) bool { return t.Text == text && t.Kind != Pragma }

// An Error is a fault in the source, or a limit that it exceeds.
type Error struct {
	Line    int // in the main source
	Message string
	At      Pos
	Refusal bool // it is the source's own #error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Fail abandons the work in hand by panicking with an [*Error], which spares
// recursive descent an error result on every rule. [Catch] ends the panic.
func Fail(at Pos, format string, args ...any) {
	panic(&Error{Line: int(at.Line), At: at, Message: fmt.Sprintf(format, args...)})
}

// Catch stores the error of a call to [Fail]. It must be deferred.
func Catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case *Error:
		*err = r
	default:
		panic(r)
	}
}
