// Package instrument rewrites a kernel, source to source, so that it checks its
// accesses and records what each work-item does.
//
// The rewritten kernel takes two more arguments, the control words and the
// trace; [Layout] says what is in them. It is built from the preprocessed
// tokens, so macros need no special care, and helpers get the recorder as one
// more parameter. Nothing here calls a driver: package inspect does.
package instrument

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/internal/clc/syntax"
)

//go:embed recorder.cl
var recorder string

// A Kind says what a site does.
type Kind string

// The kinds of site.
const (
	Load    Kind = "load"
	Store   Kind = "store"
	Update  Kind = "update" // a load and a store, as in a[i] += x
	Atomic  Kind = "atomic"
	Branch  Kind = "branch" // if, switch or ?:
	Loop    Kind = "loop"   // the test of a loop
	Barrier Kind = "barrier"
	Value   Kind = "value" // from #pragma tunedb value

	// The rest only serve to put work-items in lock step and to find races.

	Call   Kind = "call"
	Repeat Kind = "repeat" // the end of a trip
	Stored Kind = "stored" // the value that the last store wrote to local memory
)

// IsAccess reports whether a site of this kind touches memory.
func (k Kind) IsAccess() bool { return k == Load || k == Store || k == Update || k == Atomic }

// A Site is one place that records. Within a function, sites are numbered in
// the order in which they run.
type Site struct {
	Kind Kind `json:"kind"`
	// Line counts in the user's file. For code in an included file it is the
	// line of the #include, and File and FileLine say where the code is.
	Line     int    `json:"line"`
	File     string `json:"file,omitempty"`
	FileLine int    `json:"file_line,omitempty"`
	Text     string `json:"text"`            // after macro expansion, shortened
	Space    string `json:"space,omitempty"` // of an access: global, constant or local
	Bytes    int    `json:"bytes,omitempty"` // of an access
	Float    bool   `json:"float,omitempty"` // of a value: it is the bits of a float64

	Function int     `json:"-"` // that holds it; the kernel is 0
	Targets  []int   `json:"-"` // the functions that a Call may enter; the Loop site of a Repeat
	Arms     int     `json:"-"` // how many ways of a Branch do real work
	Cases    []int64 `json:"-"` // of a switch
	Single   bool    `json:"-"` // a Value's record holds the bits of a float32
	Uniform  bool    `json:"-"` // a Branch that a group must take as one, if a barrier follows
	HasHoles bool    `json:"-"` // not every byte of an access counts, as in a padded struct
	AtEnd    bool    `json:"-"` // the test of a do loop
}

// A Buffer is a pointer parameter of the kernel, or a __local variable.
type Buffer struct {
	Name      string `json:"name"`
	Space     string `json:"space"`
	Bytes     int64  `json:"bytes"` // zero for a parameter, until it is given a value
	ElemBytes int    `json:"elem_bytes"`
	Watched   bool   `json:"watched"` // its accesses are recorded, and not only checked
	// HiddenWrites says that the trace may lack some of its writes.
	HiddenWrites bool `json:"-"`
	Param        int  `json:"-"` // its position; -1 for a variable
}

// A Gap is something that could not be followed.
type Gap struct {
	Line int    `json:"line"`
	What string `json:"what"`
}

// A Program is an instrumented kernel. Its source needs no headers and no -D options.
type Program struct {
	Source  string
	Params  int // the kernel's own, before the two that were added
	Sites   []Site
	Buffers []Buffer
	Groups  [][3]int // that the annotations ask for; nil for any
	Gaps    []Gap
	Layout  Layout
}

// Limits of the trace's format.
const (
	maxBuffers     = 63 // a bit of a ulong each, and one for program-scope variables
	maxSites       = 1 << 20
	maxAccessBytes = 4096
	maxSourceBytes = 64 << 20
)

type rewriter struct {
	Program
	program *syntax.Program
	edits
	annotations
	targets *targets

	numbers  map[*syntax.Function]int
	kernel   *syntax.Function
	function *syntax.Function
	scope    []*syntax.Var
	widest   int64 // access
}

// Rewrite instruments one kernel of a program, and the functions that it calls.
func Rewrite(program *syntax.Program, kernel *syntax.Function) (p *Program, err error) {
	defer cpp.Catch(&err)
	if len(program.Missing) > 0 {
		return nil, fmt.Errorf("the included file %q was not found", program.Missing[0])
	}
	functions := kernel.Reachable()
	r := &rewriter{program: program, kernel: kernel, edits: newEdits(program.Tokens), numbers: map[*syntax.Function]int{}, widest: 16}
	for i, f := range functions {
		if f.Broken != nil {
			return nil, f.Broken
		}
		r.numbers[f] = i
	}
	r.Params = len(kernel.Params)
	r.targets = r.findBuffers(functions)
	r.annotate()
	for _, f := range program.Functions {
		if _, used := r.numbers[f]; used {
			r.rewriteFunction(f)
		} else {
			r.remove(f.Span)
		}
	}
	r.checkValuesPlaced()
	r.Layout = newLayout(len(r.Buffers), len(r.Sites))
	r.Source = r.definitions() + recorder + r.text()
	return &r.Program, nil
}

// definitions returns the macros that fit recorder.cl to this kernel.
func (r *rewriter) definitions() string {
	var watched uint64
	for i, b := range r.Buffers {
		if b.Watched {
			watched |= 1 << i
		}
	}
	var text strings.Builder
	define := func(name string, value any) { fmt.Fprintf(&text, "#define _TDB_%s %vUL\n", name, value) }
	define("BUFFERS", max(len(r.Buffers), 1))
	define("WATCHED", watched)
	define("SPARE", (r.widest+127)/128*128)
	r.Layout.define(define)
	return text.String()
}

// gap notes something that is not followed, and may write any buffer.
func (r *rewriter) gap(token int, format string, args ...any) {
	r.gapIn(^bufferSet(0), token, format, args...)
}

func (r *rewriter) gapIn(written bufferSet, token int, format string, args ...any) {
	r.hideWrites(written)
	g := Gap{Line: int(r.tokens[token].Line), What: fmt.Sprintf(format, args...)}
	if n := len(r.Gaps); n == 0 || r.Gaps[n-1] != g {
		r.Gaps = append(r.Gaps, g)
	}
}

func (r *rewriter) hideWrites(buffers bufferSet) {
	for i := range r.Buffers {
		r.Buffers[i].HiddenWrites = r.Buffers[i].HiddenWrites || buffers>>i&1 != 0
	}
}

// addSite numbers a site, which lies at a token and is described by a span.
func (r *rewriter) addSite(s Site, token int, span syntax.Span) int {
	at := r.tokens[token].Pos
	if len(r.Sites) == maxSites {
		cpp.Fail(at, "the kernel has more than %d accesses and branches", maxSites)
	}
	s.Line, s.Text, s.Function = int(at.Line), r.describe(span), r.numbers[r.function]
	if at.File > 0 {
		s.File, s.FileLine = r.program.Files[at.File], int(at.FileLine)
	}
	r.Sites = append(r.Sites, s)
	return len(r.Sites) - 1
}

// probe returns the first arguments of a call to the recorder: the recorder, and
// the site's number, muted outside the annotated regions.
func (r *rewriter) probe(site, token int) string {
	switch {
	case r.inRegion(token):
		return fmt.Sprintf("_tdb, %dU", site)
	case r.function == r.kernel:
		return fmt.Sprintf("_tdb, %dU | _TDB_MUTED", site)
	}
	return fmt.Sprintf("_tdb, %dU | (_tdb_call & _TDB_MUTED)", site)
}
