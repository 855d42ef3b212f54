package proof

import (
	"errors"
	"strings"

	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/internal/clc/syntax"
)

// A reading is a program as one driver would compile it.
//
// The parser is lenient and drops what analysis does not need, such as the
// operand of sizeof. So calls and keywords are checked on the tokens, where
// nothing can hide, and the tree serves only for names, types and sums.
type reading struct {
	*syntax.Program
	// whole is the verdict on what bears on every kernel.
	whole  Verdict
	byName map[string][]*syntax.Function
	// roots are the functions that the driver's own code may call.
	roots   []*syntax.Function
	kernels map[string]bool // by name: some declaration says "kernel"
	// exactTypes is false where the parser may be wrong about a variable or its width.
	exactTypes bool
	findings   map[*syntax.Function]*finding
	steps      int
}

// maxSteps bounds the calls followed for all kernels of a reading.
const maxSteps = 1_000_000

func newReading(program *syntax.Program) *reading {
	r := &reading{Program: program, whole: free, byName: map[string][]*syntax.Function{}, kernels: map[string]bool{},
		findings: map[*syntax.Function]*finding{}}
	if r.Doubt != nil {
		r.whole = r.placed(r.Doubt.Pos, unsure(r.Doubt.Reason))
	}
	// A function whose body was not parsed counts only where it is reached.
	broken := map[error]bool{}
	for _, f := range r.Functions {
		r.byName[f.Name] = append(r.byName[f.Name], f)
		r.kernels[f.Name] = r.kernels[f.Name] || f.Kernel
		broken[f.Broken] = true
		if !f.Kernel && (isImplementationName(f.Name) || isBuiltinFunction(f.Name) && r.mayBeOverload(f)) {
			r.roots = append(r.roots, f)
		}
	}
	for _, err := range r.Errors {
		if !broken[err] || r.GaveUp() {
			r.whole = r.whole.and(r.notParsed(err))
		}
	}
	r.checkBrackets()
	r.checkEverywhere()
	r.checkOutsideFunctions()
	return r
}

func (r *reading) isKernel(f *syntax.Function) bool { return r.kernels[f.Name] }

func (r *reading) placed(at cpp.Pos, v Verdict) Verdict {
	v.File, v.Line = r.Files[at.File], int(at.FileLine)
	return v
}

func (r *reading) notParsed(err error) Verdict {
	var fault *cpp.Error
	if errors.As(err, &fault) {
		return r.placed(fault.At, unsure("the source was not followed: "+fault.Message))
	}
	return unsure("the source was not followed: " + err.Error())
}

func (r *reading) doubt(t cpp.Token, reason string) {
	r.whole = r.whole.and(r.placed(t.Pos, unsure(reason)))
}

// token returns the token at i, or the end of the source.
func (r *reading) token(i int) cpp.Token {
	if i < 0 || i >= len(r.Tokens) {
		return cpp.Token{}
	}
	return r.Tokens[i]
}

// neighbour returns the nearest token after i, or with step -1 before it, that is no pragma.
func (r *reading) neighbour(i, step int) cpp.Token {
	for i += step; r.token(i).Kind == cpp.Pragma; {
		i += step
	}
	return r.token(i)
}

// checkBrackets makes sure that each function ends where the driver ends it,
// even if its body was not parsed or a macro of the driver's drops some of it.
func (r *reading) checkBrackets() {
	var open []byte
	for _, t := range r.Tokens {
		if t.Kind != cpp.Punct || len(t.Text) != 1 {
			continue
		}
		if i := strings.IndexByte("([{", t.Text[0]); i >= 0 {
			open = append(open, ")]}"[i])
		} else if strings.Contains(")]}", t.Text) {
			if len(open) == 0 || open[len(open)-1] != t.Text[0] {
				r.doubt(t, "its brackets do not match")
				return
			}
			open = open[:len(open)-1]
		}
	}
}

// checkEverywhere finds what can act on a kernel from code that it does not reach.
func (r *reading) checkEverywhere() {
	var enums, packed, extensions bool
	for i, t := range r.Tokens {
		if t.Kind != cpp.Ident {
			continue
		}
		switch bare(t.Text) {
		case "asm":
			// After a declarator, it gives that name to another function.
			before := r.neighbour(i, -1)
			if !before.Is(";") && !before.Is("{") && !before.Is("}") && !before.Is("else") && bare(r.neighbour(i, 1).Text) != "volatile" {
				r.doubt(t, "it has inline assembly")
			}
		case "enum":
			enums = true
		case "packed":
			packed = true
		case "typeof", "extension":
			extensions = extensions || t.Text != "extension"
		}
	}
	r.exactTypes = !extensions && (!enums || !packed)
}

// checkOutsideFunctions looks at types, prototypes and the variables of the program.
func (r *reading) checkOutsideFunctions() {
	next := 0
	check := func(end int) {
		for ; next < end; next++ {
			switch t := r.Tokens[next]; {
			case t.Kind != cpp.Ident:
			case isAttribute(t):
				r.eachAttribute(next, func(name int) {
					if word := r.Tokens[name].Text; !isHarmlessAttribute(word) && bare(word) != "reqd_work_group_size" {
						r.doubt(t, "the effect of the attribute "+word+" is not known")
					}
				})
			case isImplementationName(t.Text) && !isKeyword(t.Text) && !isHarmlessAttribute(t.Text) &&
				!isHarmlessConstant(t.Text) && r.byName[t.Text] == nil:
				r.doubt(t, "it uses "+t.Text+", which may be the driver's own")
			}
		}
	}
	for _, f := range r.Functions {
		check(f.First)
		next = max(next, f.Last+1)
	}
	check(len(r.Tokens))
}

func isAttribute(t cpp.Token) bool { return t.Is("__attribute__") || t.Is("__attribute") }

// eachAttribute visits the index of each name in the __attribute__((...)) that begins at i.
func (r *reading) eachAttribute(i int, visit func(name int)) {
	const namesDepth = 2
	depth := 0
	for i++; i < len(r.Tokens); i++ {
		switch t := r.Tokens[i]; {
		case t.Is("("):
			depth++
		case t.Is(")"):
			depth--
		case t.Kind == cpp.Ident && depth == namesDepth:
			visit(i)
		case isAttribute(t):
			r.doubt(t, "it has an attribute within an attribute")
			return
		}
		if depth <= 0 && r.Tokens[i].Kind != cpp.Pragma {
			return
		}
	}
}

// verdict decides on a kernel from all that it can reach. A call reaches every
// function of its name, since the driver may resolve overloads in another way.
func (r *reading) verdict(kernel *syntax.Function) Verdict {
	v := free
	queue, seen := append([]*syntax.Function{kernel}, r.roots...), map[string]bool{}
	for i := 0; i < len(queue); i++ {
		found := r.examine(queue[i])
		if r.steps += 1 + len(found.calls); r.steps > maxSteps {
			return v.and(unsure("its program has too many calls to follow"))
		}
		v = v.and(found.Verdict)
		for _, name := range found.calls {
			if !seen[name] {
				seen[name] = true
				queue = append(queue, r.byName[name]...)
			}
		}
	}
	if v.Line == 0 {
		v = r.placed(r.Tokens[kernel.First].Pos, v)
	}
	return v
}
