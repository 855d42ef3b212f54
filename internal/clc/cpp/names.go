package cpp

import (
	"regexp"
	"slices"
	"strings"
)

// standardConstant matches the macros of the OpenCL C specification that stand for a number.
var standardConstant = regexp.MustCompile(`^(` +
	`(S?CHAR|SHRT|INT|LONG)_(MIN|MAX)|U(CHAR|SHRT|INT|LONG)_MAX|CHAR_BIT|` +
	`(FLT|DBL|HALF)_(DIG|MANT_DIG|EPSILON|RADIX|(MIN|MAX)(_EXP|_10_EXP)?)|` +
	`M_(E|LOG2E|LOG10E|LN2|LN10|PI|PI_2|PI_4|1_PI|2_PI|2_SQRTPI|SQRT2|SQRT1_2)(_F|_H)?|` +
	`MAXFLOAT|HUGE_VALF?|INFINITY|NAN|NULL|FP_ILOGB(0|NAN)|FP_FAST_FMA(F|_HALF)?|MAX_WORK_DIM|ATOMIC_FLAG_INIT|` +
	`CLK_\w+|CL_VERSION_\d_\d|__OPENCL(_C)?_VERSION__|__ENDIAN_LITTLE__|__IMAGE_SUPPORT__|__FAST_RELAXED_MATH__` +
	`)$`)

// IsStandardConstant reports whether the language defines a macro of that name as a number.
func IsStandardConstant(name string) bool { return standardConstant.MatchString(name) }

// The other macros of drivers: the names that C and OpenCL reserve, and those
// that the headers and options of Clang and of PoCL 1.8 to 7.1 add.
var (
	driverPrefixes = []string{
		"_", "cl_", "cles_", "CL_", "CLK_", "CLC_", "CLANG_", "LLVM_", "POCL_", "SPIR_", "NV_", "IMG_R", "IMG_W", "ATOMIC_VAR_",
	}
	driverWords = []string{
		"ALIGN4", "ALIGN8", "INTTYPE", "MAX_KERNEL_ARGS", "MAX_KERNEL_NAME_LENGTH", "C99_PRINTF", "WIN32", "WIN64", "WINNT",
		"linux", "unix", "i386", "mips", "asm", "inline", "restrict", "static", "kernel_exec", "fmax_common", "fmin_common",
		"true", "false", "kernel", "global", "local", "constant", "private", "read_only", "write_only", "read_write",
	}
	// Headers that are shared with a host test these, and no compiler of OpenCL C defines them.
	otherLanguages = []string{"__cplusplus", "__CUDACC__", "__CUDACC_RTC__", "__HIPCC__", "__METAL_VERSION__"}
)

// IsDriverName reports whether a driver may define a macro of that name. The
// names of built-in functions and types, which may be macros too, do not count.
func IsDriverName(name string) bool {
	if hasAnyPrefix(name, driverPrefixes...) {
		return !slices.Contains(otherLanguages, name)
	}
	return slices.Contains(driverWords, name) || IsStandardConstant(name)
}

var (
	guardSuffix = regexp.MustCompile(`(?i)_(H|HPP|CL|CLH|INC|INCLUDED?|GUARD)_*$`)
	driverGuard = regexp.MustCompile(`OPENCL|CLANG|LLVM|POCL|CLC|SPIR|^_*(KERNEL|X86|STD|M_)`)
)

// isOwnGuard reports whether a name reads as the include guard of a program's
// own header. Such names often begin with an underscore, although C reserves those.
func isOwnGuard(name string) bool {
	return guardSuffix.MatchString(name) && !driverGuard.MatchString(name)
}

func hasAnyPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
