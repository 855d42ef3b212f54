package rewrite

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/internal/clc/syntax"
)

// maxTokens bounds a rewritten kernel. A compiler takes many seconds over this many.
const maxTokens = 1 << 19

// Source returns a program that holds the kernel, rewritten for launches that
// meet the conditions. The kernel keeps its name and parameters; see
// [Conditions.PassesGrid] for those that it may gain.
func (k *Kernel) Source(r Rewrite, c Conditions) (string, error) {
	w := k.common()
	err := k.write(w, k.entry.Name, r, c)
	return w.text(), err
}

// Sources returns one program with a kernel for each rewrite, and the kernels'
// names. A driver builds that much sooner than a program for each.
func (k *Kernel) Sources(rewrites []Rewrite, c Conditions) (source string, names []string, err error) {
	w := k.common()
	for i, r := range rewrites {
		names = append(names, prefix+"candidate"+strconv.Itoa(i))
		if err := k.write(w, names[i], r, c); err != nil {
			return "", nil, err
		}
	}
	return w.text(), names, nil
}

// common writes the program without the entry point and the functions that it does not reach.
func (k *Kernel) common() *writer {
	w, at := &writer{}, 0
	for _, f := range k.program.Functions {
		if f != k.entry && slices.Contains(k.reachable, f) {
			continue
		}
		w.written = append(w.written, k.tokens[at:f.First]...)
		for _, t := range k.tokens[f.First : f.Last+1] {
			if t.Kind == cpp.Pragma && strings.HasPrefix(t.Text, "OPENCL EXTENSION") { // it outlasts the function
				w.token(t)
			}
		}
		at = f.Last + 1
	}
	w.written = append(w.written, k.tokens[at:len(k.tokens)-1]...)
	return w
}

// An emitter writes one rewritten kernel, after all that the program declares.
type emitter struct {
	*Kernel
	*writer
	rewrite    Rewrite
	conditions Conditions
	name       string
	values     [][]byte // of the constant arguments

	unrolled map[int]bool         // loops, by their first token
	calls    map[int]*syntax.Expr // those that ask for ids or sizes, by the token of their name
	varAt    map[int]*syntax.Var  // by the token that names it
	// copy is the work-item that is being written for, and copied holds the
	// variables of which each has its own.
	copy   int
	copied map[*syntax.Var]bool
	jumps  map[int]string       // what replaces a return or continue, by its token
	held   map[int]*heldElement // by its first token
}

func (k *Kernel) write(w *writer, name string, r Rewrite, c Conditions) (err error) {
	e := &emitter{Kernel: k, writer: w, rewrite: r, conditions: c, name: name}
	if err := e.check(); err != nil {
		return err
	}
	if e.values, err = k.Values(r.Constants); err != nil {
		return err
	}
	if r.Unroll > 0 {
		e.unrolled = k.innermostLoops()
	}
	if r.Remaps() {
		e.remappedKernel()
	} else {
		e.plainKernel()
	}
	if len(w.written) > maxTokens {
		return fmt.Errorf("the rewritten source has more than %d tokens", maxTokens)
	}
	return nil
}

// check refuses a rewrite that is not sound for the kernel and the conditions.
func (e *emitter) check() error {
	r, c := e.rewrite, e.conditions
	switch err := errors.Join(r.validate(), c.validate()); {
	case err != nil:
		return err
	case r.Restrict && (!e.MayRestrict() || !c.Distinct):
		return errors.New("restrict needs buffers that do not overlap, and work-items that do not synchronize")
	case r.Unroll > 0 && !e.MayUnroll():
		return errors.New("it has no loop to unroll")
	case !r.Remaps():
		return nil
	case r.Factor.Dims() > c.Largest.Dims():
		return errors.New("a coarsened dimension is not in the grid")
	case !r.Tail && (c.GridVaries() || !r.Divides(c.Largest)):
		return errors.New("the factor does not divide the grid, and the tail is not guarded")
	}
	return e.MayRemap()
}

// plainKernel writes the kernel with its grid as it was.
func (e *emitter) plainKernel() {
	e.kernelHead()
	body := e.entry.Body
	first := e.afterScopedPragmas(body.First + 1)
	e.emit(span(body.First, first-1))
	e.constants()
	e.emit(span(first, body.Last))
}

func (e *emitter) kernelHead() {
	e.restorePragmas(e.entry)
	e.emit(span(e.entry.First, e.signature.name-1))
	e.code("%s(", e.name)
	for i, param := range e.entry.Params {
		if e.comma(i); e.values[i] != nil {
			e.param(i, prefix+"was_"+param.Name, false)
		} else {
			e.param(i, param.Name, e.rewrite.Restrict)
		}
	}
	if e.conditions.PassesGrid(e.rewrite) {
		for dim := range e.conditions.Largest.Dims() {
			e.comma(len(e.entry.Params) + dim)
			e.code("ulong %s", sizeName(dim))
		}
	}
	e.emit(span(e.signature.list.Last, e.entry.Body.First-1))
}

func (e *emitter) comma(before int) {
	if before > 0 {
		e.code(",")
	}
}

// param writes one of the entry point's parameters under a name.
func (e *emitter) param(i int, name string, restrict bool) {
	s, param := e.signature.params[i], e.entry.Params[i]
	e.emit(span(s.First, param.Token-1))
	// In "float a[]" the qualifier would belong to the elements.
	if restrict && isBuffer(param) && !e.mentions(s, "restrict", "__restrict", "__restrict__", "[") {
		e.code("restrict")
	}
	e.code("%s", name)
	e.emit(span(param.Token+1, s.Last))
}

// constants declares the arguments that are fixed, as variables, since a kernel may assign to them.
func (e *emitter) constants() {
	for i, param := range e.entry.Params {
		if e.values[i] != nil {
			e.param(i, param.Name, false)
			e.code("= %s;", literal(param.Type, e.values[i]))
		}
	}
}

// isScoped reports whether a token is a pragma that holds to the end of its block,
// and that must come first there, rather than one about the next loop.
func isScoped(t cpp.Token) bool {
	return t.Kind == cpp.Pragma && !strings.Contains(t.Text, "unroll") && !strings.Contains(t.Text, "loop") && !strings.Contains(t.Text, "ivdep")
}

func (k *Kernel) afterScopedPragmas(i int) int {
	for isScoped(k.tokens[i]) {
		i++
	}
	return i
}

// restorePragmas repeats the choice of fused multiply-adds that held where a function was defined.
func (e *emitter) restorePragmas(f *syntax.Function) {
	inForce, changesLater := "OPENCL FP_CONTRACT DEFAULT", false
	for i, depth := 0, 0; i < len(e.tokens); i++ {
		t := e.tokens[i]
		if depth += nesting(t); depth == 0 && t.Kind == cpp.Pragma && strings.Contains(t.Text, "FP_CONTRACT") {
			if changesLater = true; i < f.First {
				inForce = t.Text
			}
		}
	}
	if changesLater {
		e.pragma(inForce)
	}
}

// emit writes a span of the program as the present copy runs it.
func (e *emitter) emit(s syntax.Span) {
	for i := s.First; i <= s.Last; i++ {
		t := e.tokens[i]
		if e.unrolled[i] {
			e.pragma("unroll " + strconv.Itoa(e.rewrite.Unroll))
		}
		switch {
		case e.held[i] != nil:
			e.code("%s", e.ofCopy(e.held[i].name))
			i = e.held[i].last
		case e.calls[i] != nil:
			i = e.call(e.calls[i])
		case e.jumps[i] != "":
			e.code("%s", e.jumps[i])
		case e.copied[e.varAt[i]]:
			e.code("%s", e.ofCopy(t.Text))
		default:
			e.token(t)
		}
	}
}

// ofCopy returns the present copy's name for a variable. The first copy keeps
// the name, which therefore still serves in sizeof and typeof.
func (e *emitter) ofCopy(name string) string {
	if e.copy == 0 {
		return name
	}
	return name + e.separator + strconv.Itoa(e.copy)
}
