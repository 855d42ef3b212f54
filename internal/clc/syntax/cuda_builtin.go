package syntax

import (
	"cmp"
	"math"
	"strings"

	"github.com/tunedb/tunedb/internal/clc/cpp"
)

// cudaType returns the type of CUDA or of its usual headers with that name, or nil.
func cudaType(name string) *Type {
	switch name {
	case "void", "bool", "float", "double", "uint", "ushort", "uchar", "ulong", "size_t", "ptrdiff_t", "intptr_t", "uintptr_t":
		return builtinType(name)
	case "half", "__half", "float16", "nv_bfloat16", "__nv_bfloat16":
		return HalfType
	case "half2", "__half2", "nv_bfloat162", "__nv_bfloat162":
		return VectorOf(HalfType, 2)
	case "dim3":
		name = "uint3"
	case "cudaTextureObject_t", "cudaSurfaceObject_t":
		return &Type{Kind: Opaque, Name: name, size: 8}
	}
	for size, signed := range map[int64]string{1: "int8_t", 2: "int16_t", 4: "int32_t", 8: "int64_t"} {
		if strings.TrimPrefix(name, "u") == signed {
			return integer(size, name != signed)
		}
	}
	stem, width := name[:max(len(name)-1, 0)], int64(0)
	if stem != "" {
		width = int64(name[len(stem)]) - '0'
	}
	if elem := scalarType(strings.Replace(stem, "longlong", "long", 1)); elem != nil && width >= 1 && width <= 4 {
		// Unlike OpenCL, CUDA has vectors of one, and does not pad those of three.
		return &Type{Kind: Vector, Elem: elem, Len: width, size: width * elem.size, Name: name}
	}
	return nil
}

func cudaConstant(name string) *Expr {
	switch name {
	case "nullptr":
		name = "NULL"
	case "warpSize":
		return &Expr{Op: IntLit, Type: IntType, Int: 32}
	case "CUDART_PI", "CUDART_PI_F", "M_PI_2", "M_PI_4", "M_E", "M_SQRT2", "M_SQRT1_2", "M_LN2", "M_LOG2E", "M_1_PI", "M_2_SQRTPI":
		return &Expr{Op: FloatLit, Type: FloatType, Float: math.Pi} // any constant gives the same features
	case "CUDART_INF", "CUDART_INF_F", "CUDART_NAN", "CUDART_NAN_F", "NAN", "DBL_MAX", "HUGE_VAL":
		name = "INFINITY"
	case "DBL_MIN", "DBL_EPSILON":
		name = "FLT_MIN"
	}
	return builtinConstant(name)
}

var workItemFunctions = map[string]string{
	"threadIdx": "get_local_id", "blockIdx": "get_group_id", "blockDim": "get_local_size", "gridDim": "get_num_groups",
}

// builtinVariable returns threadIdx or one of its kin as a vector of calls, or nil.
func (p *parser) builtinVariable(name string) *Expr {
	function, ok := workItemFunctions[name]
	if !ok {
		return nil
	}
	return p.node(&Expr{Op: Compose, Name: name, Type: cudaType("uint3"), Args: []*Expr{p.workItem(function, 0), p.workItem(function, 1), p.workItem(function, 2)}})
}

func (p *parser) workItem(function string, axis int64) *Expr {
	return p.node(&Expr{Op: Call, Name: function, Type: UintType, Args: []*Expr{p.literal(axis)}})
}

// An intrinsic says what one of CUDA's functions is lowered to: one of these.
type intrinsic struct {
	function string // of OpenCL C
	operator cpp.Op
	cast     *Type
}

// intrinsics holds the functions that OpenCL C does not have under the same
// name, without their underscores and their suffixes for rounding and precision.
var intrinsics = func() map[string]intrinsic {
	all := map[string]intrinsic{}
	for function, names := range map[string]string{
		"barrier":            "syncthreads",
		"work_group_any":     "syncthreads_or syncthreads_and syncthreads_count",
		"sub_group_barrier":  "syncwarp",
		"sub_group_shuffle":  "shfl shfl_up shfl_down shfl_xor",
		"sub_group_any":      "any all ballot activemask match_any match_all reduce_add reduce_min reduce_max reduce_and reduce_or reduce_xor",
		"mem_fence":          "threadfence threadfence_block threadfence_system nanosleep builtin_assume trap",
		"popcount":           "popc popcll brev brevll byte_perm funnelshift_l funnelshift_r sad usad dp4a dp2a",
		"clz":                "clzll ffs ffsll",
		"mul_hi":             "mulhi umulhi mul64hi umul64hi",
		"abs":                "labs llabs",
		"min":                "umin llmin ullmin hmin hmin2",
		"max":                "umax llmax ullmax hmax hmax2",
		"fabs":               "saturate habs habs2 hneg hneg2",
		"fma":                "hfma hfma2",
		"rint":               "nearbyint",
		"sqrt":               "fsqrt dsqrt hsqrt h2sqrt",
		"rsqrt":              "frsqrt hrsqrt h2rsqrt rcbrt frcp drcp hrcp rhypot",
		"exp":                "hexp h2exp hlog h2log normcdf normcdfinv erfinv erfcinv erfcx j0 j1 y0 y1",
		"sincos":             "sincospi",
		"hypot":              "norm3d rnorm3d",
		"ldexp":              "scalbn",
		"as_float":           "int_as_float uint_as_float",
		"as_int":             "float_as_int",
		"as_uint":            "float_as_uint",
		"as_double":          "longlong_as_double",
		"as_long":            "double_as_longlong",
		"convert_float2":     "half22float2 bfloat1622float2",
		"convert_half2":      "float22half2 float22bfloat162 float2half2 floats2half2 halves2half2",
		"convert_int_rte":    "lrint lround",
		"convert_long_rte":   "llrint llround",
		"convert_float_rte":  "low2float high2float",
		"convert_half_rte":   "low2half high2half",
		"convert_ushort_rte": "half_as_ushort",
	} {
		for _, name := range strings.Fields(names) {
			all[name] = intrinsic{function: function}
		}
	}
	for op, names := range map[cpp.Op]string{
		cpp.Add: "fadd dadd hadd hadd2", cpp.Sub: "fsub dsub hsub hsub2", cpp.Mul: "fmul dmul hmul hmul2 mul24 umul24", cpp.Div: "fdiv ddiv fdivide hdiv h2div",
	} {
		for _, name := range strings.Fields(names) {
			all[name] = intrinsic{operator: op}
		}
	}
	scalars := map[string]*Type{
		"half": HalfType, "bfloat16": HalfType, "float": FloatType, "double": DoubleType, "int": IntType, "uint": UintType, "ll": LongType, "ull": UlongType,
	}
	for from := range scalars {
		for to, t := range scalars {
			all[from+"2"+to] = intrinsic{cast: t}
		}
	}
	return all
}()

// cudaBuiltin looks up a function that the source does not define.
func cudaBuiltin(name string) (found intrinsic, ok bool) {
	if operation, ok := strings.CutPrefix(name, "atomic"); ok && operation != "" && operation[0] != '_' {
		operation, _, _ = strings.Cut(strings.ToLower(operation), "_")
		found.function, ok = map[string]string{"exch": "atomic_xchg", "cas": "atomic_cmpxchg"}[operation]
		if !ok && strings.Contains(" add sub min max inc dec and or xor ", " "+operation+" ") {
			found.function = "atomic_" + operation
		}
		return found, found.function != ""
	}
	bare := strings.TrimPrefix(name, "__")
	for _, suffix := range []string{"_rn", "_rz", "_ru", "_rd", "_sync"} {
		bare = strings.TrimSuffix(bare, suffix)
	}
	for _, stem := range []string{bare, strings.TrimSuffix(bare, "f")} {
		if found, ok = intrinsics[stem]; ok && (bare != name || FamilyOf(found.function) != Collective) {
			return found, true
		}
		if family := FamilyOf(stem); family == Simple || family == Transcendental || stem == "printf" {
			return intrinsic{function: stem}, true
		}
	}
	return intrinsic{}, false
}

// callBuiltin returns the call of a function that the source does not define.
func (p *parser) callBuiltin(name string, args []*Expr) *Expr {
	found, _ := cudaBuiltin(name)
	made, isMaker := strings.CutPrefix(name, "make_")
	switch {
	case isMaker && cudaType(made) != nil && cudaType(made).Kind == Vector:
		return p.node(&Expr{Op: Compose, Type: cudaType(made), Args: args})
	case found.cast != nil && len(args) == 1:
		return p.castTo(found.cast, args[0])
	case found.operator != 0 && len(args) == 2:
		return p.node(&Expr{Op: Binary, Binary: found.operator, X: args[0], Y: args[1], Type: Common(args[0].Type, args[1].Type)})
	case found.function == "sub_group_shuffle" && strings.HasSuffix(name, "_sync") && len(args) > 0:
		args = args[1:] // the mask
	}
	e := &Expr{Op: Call, Name: cmp.Or(found.function, name), Args: args}
	if e.Type = builtinResult(e.Name, args); FamilyOf(e.Name) == Transcendental && (e.Type.Kind == Int || strings.HasSuffix(name, "f") && name != e.Name) {
		e.Type = FloatType
	}
	return p.node(e)
}
