// Package sample finds what a kernel does by running a few of its work-items.
//
// About thirty work-items run in lock step, as the lanes of a GPU do: some
// scattered over one work-group inside the grid, and beside each its neighbour
// along every dimension. The difference between neighbours' addresses is an
// access's stride, however the index was spelled. Symbolic affine forms would
// need a rule for each way of writing a clamp, a wrap or a split id; running
// needs none.
//
// A host may give the launch's grid and scalar arguments. What is not known is
// assumed: a first run, through every branch, sees how each scalar argument is
// used (bearing.go) and picks a plausible value (assume.go). Loaded
// data is noise, and a branch on it is taken both ways with a weight (flow.go).
// Long loops are cut short and extrapolated (loop.go).
package sample

import (
	"slices"

	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/internal/clc/syntax"
)

// Limits on one run. Steps count statements, expressions and copied entries.
const (
	hurrySteps = 150_000 // from here on, loops run only long enough to be extrapolated
	maxSteps   = 600_000
	maxDepth   = 20_000 // of expressions, statements and calls together
	maxNotes   = 8
)

// A Result describes the average work-item.
type Result struct {
	Features   map[string]float64
	Operations float64 // arithmetic of every kind, that on indexes included
	Dims       int
	Arguments  []Argument // one for each parameter
	Notes      []string
}

// A Launch is what a host knows of one launch. The zero Launch knows nothing.
type Launch struct {
	Args []float64 // in the parameters' order; NaN for one that is not known
	Grid [3]int
}

// Run samples a kernel. It fails only on a kernel that exceeds the limits.
func Run(program *syntax.Program, kernel *syntax.Function, launch Launch) (result Result, err error) {
	defer cpp.Catch(&err)
	shared := &analysis{program: program, kernel: kernel, launch: launch, arguments: map[argumentKey]argumentSet{}, plain: map[any]bool{}}
	probe := shared.run(assumptions{probing: true, dims: len(coordinates{})})
	m := shared.firstThatStores(max(probe.asked, 1), probe.stored)
	if m.asked > m.dims { // a loop asked for the ids, and the probe made only its first trip
		m = shared.firstThatStores(m.asked, probe.stored)
	}
	m.asked = max(m.asked, probe.asked)
	if m.lenient {
		m.note("the kernel's conditions stopped every sampled work-item, so each was taken both ways")
	}
	return Result{Features: m.features(), Operations: m.counts[operations], Dims: m.asked, Arguments: m.describeArguments(probe), Notes: m.notes}, nil
}

// firstThatStores tries assumptions in turn. A run that stores nothing, where
// the kernel can, was stopped by a guard: its assumptions were wrong.
func (a *analysis) firstThatStores(dims int, canStore bool) (m *machine) {
	for _, assumed := range a.candidates(dims) {
		if m = a.run(assumed); m.stored || !canStore {
			break
		}
	}
	return m
}

// An analysis is what all runs of one kernel share.
type analysis struct {
	program   *syntax.Program
	kernel    *syntax.Function
	launch    Launch
	arguments map[argumentKey]argumentSet
	roles     roles
	plain     map[any]bool // see [analysis.plainStatement]
}

// A machine is one run.
type machine struct {
	*analysis
	assumptions
	*team
	trace

	flow    *flow
	only    laneSet // inside a selection, the lanes whose assignments count
	control taint   // what that selection depends on
	frame   *frame
	globals map[*syntax.Var]*object
	spare   []lanes
	steps   int
	depth   int

	watching *loop // the loop whose exit condition is being evaluated
	loops    int   // that are running
	trips    int   // begun so far, in all loops

	given  argumentSet // whose values are the launch's
	exits  []exit      // of a probing run
	asked  int         // dimensions, up to the last whose id was asked for
	stored bool
	notes  []string
}

func (a *analysis) run(assumed assumptions) *machine {
	m := &machine{analysis: a, assumptions: assumed, team: newTeam(assumed, a.kernel.RequiredSize), globals: map[*syntax.Var]*object{}}
	m.flow, m.only = m.everyone(), m.all
	m.frame = &frame{function: a.kernel, slots: make([]*object, a.kernel.Slots)}
	for _, param := range a.kernel.Params {
		m.bind(param)
	}
	m.statement(a.kernel.Body)
	return m
}

// enter counts one step into the node at that token.
func (m *machine) enter(token int) {
	m.steps++
	m.depth++
	if m.steps > maxSteps || m.depth > maxDepth {
		cpp.Fail(m.program.Tokens[token].Pos, "following the kernel takes more than %d steps, or %d levels", maxSteps, maxDepth)
	}
}

func (m *machine) note(text string) {
	if len(m.notes) < maxNotes && !slices.Contains(m.notes, text) {
		m.notes = append(m.notes, text)
	}
}

func (m *machine) noteAt(token int, text string) {
	m.note((&cpp.Error{Line: int(m.program.Tokens[token].Line), Message: text}).Error())
}
