package clc

import (
	"fmt"

	"github.com/tunedb/tunedb/internal/clc/proof"
	"github.com/tunedb/tunedb/internal/clc/syntax"
	"github.com/tunedb/tunedb/opencl/clc/internal/sample"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// An Analysis is what can be told of a kernel from its source.
type Analysis struct {
	// Features describe one work-item; docs/kernel-analysis.md lists them. A
	// feature that is zero is absent, and there are none if the source could
	// not be followed.
	Features map[string]float64
	Notes    []string // what was not followed or was assumed, for people
	// Dims is the number of dimensions up to the last whose id the kernel asks for.
	Dims         int
	RequiredSize tune.Size // from reqd_work_group_size
	MaxItems     int       // from __launch_bounds__
	Language     tune.Language
	// ChecksBounds says that a CUDA kernel compares each global id that it uses with a bound.
	ChecksBounds bool
	// UsesGroupShape says that another work-group size might change the results.
	// It is true also where the analysis is unsure.
	UsesGroupShape bool
	Ops            Ops
	Arguments      []Argument // one for each parameter, if the source was followed
}

// Ops estimates what one work-item executes, with loops and branches weighted.
type Ops struct {
	Arithmetic  float64 // operations of every kind, those on indexes included
	Loads       float64 // from global and constant memory and images
	Stores      float64
	LoadBytes   float64
	StoreBytes  float64
	LocalLoads  float64
	LocalStores float64
}

// Analyze describes the kernel k.Name of k.Source. It does no I/O, so included
// files must be in k.Headers. It never fails, and its work is bounded.
func Analyze(k tune.Kernel) Analysis { return AnalyzeLaunch(k, tune.Launch{}) }

// AnalyzeLaunch is [Analyze] with a launch's arguments and grid in place of guesses.
func AnalyzeLaunch(k tune.Kernel, launch tune.Launch) (a Analysis) {
	// This runs inside the host's process, on any text at all. A defect here
	// must cost the host a prediction, and no more.
	defer func() {
		if r := recover(); r != nil {
			a = Analysis{UsesGroupShape: true, Notes: []string{fmt.Sprint(internalError, r)}}
		}
	}()
	k.Language = syntax.LanguageOf(k)
	a.UsesGroupShape, a.Language = true, k.Language
	program, err := syntax.ParseKernel(k, nil)
	var kernel *syntax.Function
	if err == nil {
		kernel, err = program.Entry(k.Name)
		a.Notes = program.Notes
		for _, name := range program.Missing {
			a.Notes = append(a.Notes, fmt.Sprintf("the included file %.200q was not found", name))
		}
	}
	if err != nil {
		a.Notes = append(a.Notes, notFollowed+err.Error())
		return a
	}
	if len(program.Errors) > 0 {
		a.Notes = append(a.Notes, "a declaration was skipped: "+program.Errors[0].Error())
	}
	if a.RequiredSize, a.MaxItems = kernel.RequiredSize, kernel.MaxItems; k.Language == tune.CUDA {
		a.UsesGroupShape, a.ChecksBounds = dependsOnBlock(k, program, kernel), checksBounds(kernel)
	} else {
		a.UsesGroupShape = !proof.Of(k).Blind()
	}
	result, err := sample.Run(program, kernel, sample.Launch{Args: launch.Args, Grid: launch.Dataset.Extents()})
	if err != nil {
		a.Notes = append(a.Notes, notFollowed+err.Error())
		return a
	}
	f := result.Features
	a.Features, a.Dims, a.Notes = f, result.Dims, append(a.Notes, result.Notes...)
	a.Arguments = argumentsOf(kernel, result.Arguments)
	a.Ops = Ops{
		Arithmetic: result.Operations + f["transcendental"],
		Loads:      f["reads"], Stores: f["writes"], LoadBytes: f["read_bytes"], StoreBytes: f["write_bytes"],
		LocalLoads: f["local_reads"], LocalStores: f["local_writes"],
	}
	return a
}

const (
	notFollowed   = "the source was not followed: "
	internalError = "the analysis has a defect; please report it: "
)
