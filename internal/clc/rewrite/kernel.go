package rewrite

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/internal/clc/proof"
	"github.com/tunedb/tunedb/internal/clc/syntax"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Kernel is an entry point that may be rewritten.
type Kernel struct {
	// Verdict says whether the work-group size may change.
	Verdict proof.Verdict

	options   string
	program   *syntax.Program
	tokens    []cpp.Token
	entry     *syntax.Function
	signature signature
	reachable []*syntax.Function
	effects   effects
	used      map[*syntax.Var]bool // by the entry point
	readOnly  map[*syntax.Var]bool // its buffers that are known not to be written
	separator string               // between a variable's name and the number of its copy
	// remapped lists the helpers that ask for ids or sizes, each after those that it calls.
	remapped []*syntax.Function
	noRemap  error // why the grid cannot change
}

// prefix starts every name that a rewrite adds.
const prefix = "tunedb_"

// Parse reads a kernel as a driver that defines the given macros does. It fails
// for one that no rewrite is known to be right for.
func Parse(described tune.Kernel, macros Macros) (*Kernel, error) {
	program, err := macros.parse(described)
	if err != nil {
		return nil, err
	}
	if len(program.Missing) > 0 {
		return nil, fmt.Errorf("its header %s was not found", program.Missing[0])
	}
	entry, err := program.Entry(described.Name)
	if err != nil {
		return nil, err
	}
	k := &Kernel{Verdict: proof.Of(described), program: program, tokens: program.Tokens, entry: entry, reachable: entry.Reachable()}
	if k.Verdict.Unsure {
		return nil, errors.New(k.Verdict.String())
	}
	if err := k.checkReachable(); err != nil {
		return nil, err
	}
	if k.signature, err = k.signatureOf(entry); err != nil {
		return nil, err
	}
	// The macros are expanded already, and a warning would be printed by the user's program.
	others := slices.DeleteFunc(cpp.ParseOptions(described.Options).Others, func(option string) bool { return option == "-Werror" })
	k.options = strings.Join(append(others, "-w"), " ")
	k.effects, k.separator = effects{}, separatorFor(k.tokens)
	k.used, k.readOnly = usesOf(entry)
	k.noRemap = k.findRemapped()
	return k, nil
}

// checkReachable refuses what a second program, built beside the user's, would do differently.
func (k *Kernel) checkReachable() (err error) {
	broken := 0
	for _, f := range k.program.Functions {
		if f.Broken != nil {
			broken++
		}
	}
	if len(k.program.Errors) > broken {
		return k.program.Errors[0]
	}
	v := syntax.Visitor{Expr: func(e *syntax.Expr) {
		switch {
		case e.Op == syntax.Call && e.Func == nil && e.Name == "printf":
			err = errors.New("it calls printf")
		case e.Op == syntax.Call && e.Func != nil && e.Func.Body == nil && syntax.FamilyOf(e.Name) == syntax.NotBuiltin:
			err = fmt.Errorf("it calls %s, which is defined elsewhere", e.Name)
		case e.Op == syntax.VarRef && outlivesLaunch(e.Var):
			err = fmt.Errorf("it uses the program's variable %s", e.Name)
		}
	}}
	for _, f := range k.reachable {
		if v.WalkStmt(f.Body); f.Broken != nil {
			return f.Broken
		}
		if f.Body != nil && k.mentions(f.Body.Span, "static") {
			return fmt.Errorf("%s has a static variable", f.Name)
		}
	}
	if slices.ContainsFunc(k.tokens, func(t cpp.Token) bool { return t.Kind == cpp.Ident && strings.HasPrefix(t.Text, prefix) }) {
		return errors.New("it is rewritten already")
	}
	return err
}

// outlivesLaunch reports whether a variable may hold, or point to, state that belongs to one built program.
func outlivesLaunch(v *syntax.Var) bool {
	if !v.Global || v.Type.Kind == syntax.Opaque {
		return false
	}
	t := v.Type
	for t.Kind == syntax.Array {
		t = t.Elem
	}
	return t.Space != syntax.Constant && !t.Const || t.Kind == syntax.Pointer && t.Elem.Space != syntax.Constant
}

func (k *Kernel) mentions(s syntax.Span, words ...string) bool {
	return slices.ContainsFunc(k.tokens[s.First:s.Last+1], func(t cpp.Token) bool { return t.Kind != cpp.Pragma && slices.Contains(words, t.Text) })
}

// separatorFor returns underscores that no name in the program has before a last number.
func separatorFor(tokens []cpp.Token) string {
	longest := 0
	for _, t := range tokens {
		if stem := strings.TrimRight(t.Text, "0123456789"); t.Kind == cpp.Ident && stem != t.Text {
			longest = max(longest, len(stem)-len(strings.TrimRight(stem, "_")))
		}
	}
	return strings.Repeat("_", longest+1)
}

// Options returns the options that build a rewritten source.
func (k *Kernel) Options() string { return k.options }

// MayRestrict reports whether restrict is sound and has a buffer to apply to.
// Where work-items synchronize, one reads what another wrote, which restrict
// lets the compiler keep in a register.
func (k *Kernel) MayRestrict() bool {
	return !k.Verdict.Synchronizes && slices.ContainsFunc(k.entry.Params, isBuffer)
}

// MayUnroll reports whether the kernel has a loop that its author gave no hint.
func (k *Kernel) MayUnroll() bool { return !k.Verdict.Synchronizes && len(k.innermostLoops()) > 0 }

// MayRemap returns why the kernel cannot be coarsened or padded, or nil.
func (k *Kernel) MayRemap() error {
	switch {
	case k.Verdict.Freedom != proof.Free:
		return errors.New(k.Verdict.String())
	case k.Verdict.Synchronizes:
		return errors.New("its work-items may synchronize")
	}
	return k.noRemap
}

// MayResize reports whether another work-group size may replace the program's own.
func (k *Kernel) MayResize(own tune.Size) bool {
	return k.Verdict.Freedom == proof.Free || k.Verdict.Freedom == proof.FreeIfNull && own.IsZero()
}

// Admits returns why launches with a size of their own cannot be rewritten at all, or nil.
func (k *Kernel) Admits(own tune.Size) error {
	if own.IsZero() && k.Verdict.Freedom == proof.Bound && k.entry.RequiredSize == [3]int{} {
		return errors.New("it depends on its size, and the driver might choose another for a rewrite")
	}
	return nil
}

// An Access is what a kernel may do to the memory of one argument.
type Access uint8

// The accesses.
const (
	NoMemory Access = iota // a value, a sampler or local memory
	Reads
	Writes
)

// Accesses returns what the kernel may do with each argument.
func (k *Kernel) Accesses() []Access {
	accesses := make([]Access, len(k.entry.Params))
	for i, param := range k.entry.Params {
		switch isImage := param.Type.Kind == syntax.Opaque && strings.HasPrefix(param.Type.Name, "image"); {
		case k.readOnly[param]:
			accesses[i] = Reads
		case isBuffer(param) || isImage:
			accesses[i] = Writes
		}
	}
	return accesses
}

func isBuffer(param *syntax.Var) bool {
	return param.Type.Kind == syntax.Pointer && (param.Type.Elem.Space == syntax.Global || param.Type.Elem.Space == syntax.Constant)
}

// usesOf finds the variables that a function mentions, and the buffers that it
// only ever loads from. A pointer that is copied or passed on counts as written,
// since const can be cast away.
func usesOf(f *syntax.Function) (used, readOnly map[*syntax.Var]bool) {
	used, readOnly = map[*syntax.Var]bool{}, map[*syntax.Var]bool{}
	mentions, loads, changed := map[*syntax.Var]int{}, map[*syntax.Var]int{}, map[*syntax.Expr]bool{}
	syntax.Visitor{Expr: func(e *syntax.Expr) {
		switch {
		case e.Op == syntax.VarRef:
			used[e.Var] = true
			mentions[e.Var]++
		case e.Op == syntax.Assign || e.Op == syntax.Step || e.Op == syntax.AddressOf:
			changed[e.X] = true
		case changed[e]:
			changed[e.X] = true
		case (e.Op == syntax.Index || e.Op == syntax.Deref) && isPlain(e.Type):
			loads[pointerRoot(e.X)]++
		case e.Op == syntax.Call && e.Func == nil && syntax.FamilyOf(e.Name) == syntax.VectorLoad && len(e.Args) == 2:
			loads[pointerRoot(e.Args[1])]++
		}
	}}.WalkStmt(f.Body)
	for _, param := range f.Params {
		readOnly[param] = isBuffer(param) && (loads[param] == mentions[param] || param.Type.Elem.Space == syntax.Constant)
	}
	return used, readOnly
}

// isPlain reports whether a type is a number or a vector, and so holds no address.
func isPlain(t *syntax.Type) bool {
	return !t.Atomic && (t.Kind == syntax.Int || t.Kind == syntax.Float || t.Kind == syntax.Vector)
}

// pointerRoot returns the variable that an address is a cast or an offset of, or nil.
func pointerRoot(e *syntax.Expr) *syntax.Var {
	switch {
	case !e.Type.Indirect():
	case e.Op == syntax.VarRef:
		return e.Var
	case e.Op == syntax.Cast, e.Op == syntax.Binary && e.X.Type.Indirect():
		return pointerRoot(e.X)
	case e.Op == syntax.Binary:
		return pointerRoot(e.Y)
	}
	return nil
}

// innermostLoops returns the first tokens of the entry point's loops that hold no other and have no hint.
func (k *Kernel) innermostLoops() map[int]bool {
	loops := map[int]bool{}
	syntax.Visitor{Stmt: func(s *syntax.Stmt) {
		before := k.tokens[s.First-1]
		hinted := before.Kind == cpp.Pragma || before.Is(")") && k.mentions(syntax.Span{First: k.matching(s.First-1) - 1, Last: s.First - 1}, "__attribute__", "__attribute")
		if s.Kind == syntax.Loop && !hinted && !holds(s.Body, syntax.Loop, syntax.DoLoop) {
			loops[s.First] = true
		}
	}}.WalkStmt(k.entry.Body)
	return loops
}

// holds reports whether s is or holds a statement of one of the kinds.
func holds(s *syntax.Stmt, kinds ...syntax.StmtKind) (found bool) {
	syntax.Visitor{Stmt: func(s *syntax.Stmt) { found = found || slices.Contains(kinds, s.Kind) }}.WalkStmt(s)
	return found
}
