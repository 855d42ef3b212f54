package proof

import (
	"slices"
	"strings"

	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/internal/clc/syntax"
)

func hasAnyPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// bare returns a keyword without the underscores that it may be written with.
func bare(word string) string {
	if rest, ok := strings.CutPrefix(word, "__"); ok {
		return strings.TrimSuffix(rest, "__")
	}
	return word
}

func isLocalSpace(word string) bool { return bare(word) == "local" }

// isKeyword reports whether a word belongs to the grammar of OpenCL C, and so
// calls nothing where a parenthesis follows it.
func isKeyword(word string) bool {
	switch bare(word) {
	case "if", "else", "for", "while", "do", "switch", "case", "return", "sizeof", "vec_step", "alignof", "_Alignof", "typeof",
		"_Static_assert", "attribute", "const", "volatile", "restrict", "signed", "unsigned", "static", "inline", "extension",
		"kernel", "global", "local", "constant", "private", "generic", "read_only", "write_only", "read_write":
		return true
	}
	return false
}

// isHarmlessAttribute reports whether an attribute bears only on layout, speed or warnings.
func isHarmlessAttribute(name string) bool {
	switch bare(name) {
	case "aligned", "packed", "endian", "ext_vector_type", "may_alias", "nosvm", "overloadable", "always_inline", "noinline",
		"flatten", "const", "pure", "unused", "used", "fallthrough", "vec_type_hint", "work_group_size_hint", "opencl_unroll_hint":
		return true
	}
	return false
}

// isHarmlessConstant reports whether a name that the program does not declare is a number of the language's.
func isHarmlessConstant(name string) bool {
	return cpp.IsStandardConstant(name) || strings.HasPrefix(name, "memory_order_") ||
		name == "memory_scope_device" || name == "memory_scope_all_svm_devices" || name == "memory_scope_all_devices"
}

// cooperates reports whether a built-in function involves the other work-items of a group.
func cooperates(name string) bool {
	family := syntax.FamilyOf(name)
	return family == syntax.Barrier || family == syntax.AsyncCopy || family == syntax.Collective && !strings.HasPrefix(name, "get_")
}

func isBuiltinFunction(name string) bool {
	return syntax.FamilyOf(name) != syntax.NotBuiltin || isVendorFunction(name)
}

// isVendorFunction reports whether a name lies among those of the language's
// extensions, whose functions the program may overload but not replace.
func isVendorFunction(name string) bool {
	return hasAnyPrefix(name, "intel_", "amd_", "arm_", "qcom_", "img_", "get_kernel_", "enqueue_kernel") ||
		strings.HasPrefix(name, "get_") && strings.Contains(name, "sub_group")
}

// isImplementationName reports whether a name lies among those of compilers and their libraries.
func isImplementationName(name string) bool {
	return hasAnyPrefix(name, "__", "_cl_", "_Z", "_pocl", "pocl_") || name == "memcpy" || name == "memmove" || name == "memset"
}

// ofBuiltin returns the verdict on a call to a function of the language, if name is one.
func ofBuiltin(name string) (v Verdict, ok bool) {
	calls := "it calls " + name
	switch family := syntax.FamilyOf(name); {
	case cooperates(name):
		return Verdict{Reason: calls, UsesLocal: true, Synchronizes: true}, true
	case family == syntax.WorkItem && (strings.HasPrefix(name, "get_global_") || name == "get_work_dim"):
	case family == syntax.WorkItem, family == syntax.Collective, strings.HasPrefix(name, "get_") && strings.Contains(name, "sub_group"):
		return Verdict{Reason: calls}, true
	case family == syntax.Atomic, family == syntax.Inert && strings.HasSuffix(name, "fence"):
		return Verdict{Freedom: FreeIfNull, Reason: calls, Synchronizes: true}, true
	case name == "printf":
		return Verdict{Unsure: true, Reason: "it calls printf, whose lines come in the order of the groups"}, true
	case name == "prefetch", slices.Contains(harmlessFamilies, family):
	case isVendorFunction(name):
		return unsure(calls + ", which may be a vendor's own"), true
	default:
		return free, false
	}
	return free, true
}

// The functions of these families depend on their arguments and on memory alone.
var harmlessFamilies = []syntax.Family{
	syntax.VectorLoad, syntax.VectorStore, syntax.ImageRead, syntax.ImageWrite, syntax.ImageQuery,
	syntax.Convert, syntax.Reinterpret, syntax.Transcendental, syntax.Simple,
}

var free = Verdict{Freedom: Free, Reason: "nothing that it reaches can see its work-group"}
