package clc

import (
	"slices"
	"strings"

	"github.com/tunedb/tunedb/internal/clc/syntax"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// otherArchitectures are the oldest and newest values of __CUDA_ARCH__ under
// which a source that tests it is read again.
var otherArchitectures = []string{"500", "1210"}

// dependsOnBlock reports whether a CUDA kernel's results may depend on its block.
func dependsOnBlock(k tune.Kernel, program *syntax.Program, kernel *syntax.Function) bool {
	if len(program.Missing) > 0 || seesBlock(kernel) {
		return true
	}
	return slices.Contains(program.Tested, "__CUDA_ARCH__") && slices.ContainsFunc(otherArchitectures, func(architecture string) bool {
		other := k
		other.Options += " -D__CUDA_ARCH__=" + architecture
		program, err := syntax.ParseKernel(other, nil)
		if err != nil {
			return true
		}
		kernel, err := program.Entry(k.Name)
		return err != nil || seesBlock(kernel)
	})
}

// seesBlock reads all code that a kernel can reach. It allows what is known to be
// the same for every block, and says yes to the rest.
func seesBlock(kernel *syntax.Function) (sees bool) {
	v := syntax.Visitor{
		Stmt: func(s *syntax.Stmt) { sees = sees || s.Kind == syntax.Asm },
		Expr: func(e *syntax.Expr) {
			switch e.Op {
			case syntax.VarRef:
				sees = sees || e.Type.Space == syntax.Local || e.Type.Kind == syntax.Unknown && e.Type.Name != "auto"
			case syntax.Undeclared:
				sees = sees || e.Name != "" // a string has no name
			case syntax.Call:
				sees = sees || e.Func == nil && !sameForEveryBlock(e.Name)
			}
		},
	}
	for _, f := range kernel.Reachable() {
		sees = sees || f.Body == nil
		v.WalkStmt(f.Body)
	}
	return sees
}

func sameForEveryBlock(builtin string) bool {
	switch syntax.FamilyOf(builtin) {
	case syntax.WorkItem:
		return strings.HasPrefix(builtin, "get_global_")
	case syntax.VectorLoad, syntax.VectorStore, syntax.Atomic, syntax.ImageRead, syntax.ImageWrite, syntax.Convert, syntax.Reinterpret,
		syntax.Transcendental, syntax.Simple, syntax.Inert:
		return true
	}
	return false
}
