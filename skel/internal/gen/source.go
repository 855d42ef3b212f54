package gen

import (
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

//go:embed cl/*.cl
var files embed.FS

// parts gives the files under cl/ that make up each skeleton, after common.cl.
var parts = map[Kind][]string{
	Map: {"map"}, Zip: {"map"}, Reduce: {"reduce"}, Scan: {"reduce", "scan"}, MapOverlap: {"stencil"}, Stencil: {"stencil"},
	AllPairs: {"row", "pairs"}, ZipReduce: {"row", "zipreduce"},
}

var (
	supplyMacros = [...]string{FromMemory: "FROM_MEMORY", FromIndex: "FROM_INDEX", FromPoint: "FROM_POINT"}
	definition   = regexp.MustCompile(`(?m)^#define (\w+)`)
)

// preamble holds what the user's text and its wrapper need too.
const preamble = `#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed" // a loop that cannot be unrolled
#define SKEL_INLINE __attribute__((always_inline, flatten))
#else
#define SKEL_INLINE
#endif
`

// Source returns the program. It builds without options too, with the given
// configuration, so that the size model and other tools can read it. The error
// is a [*Mistake].
func (s *Spec) Source(defaults Config) (string, error) {
	f, err := parse(functionFile, s.Function)
	if err != nil {
		return "", err
	}
	var source strings.Builder
	s.writeHeader(&source, defaults)
	for _, part := range append([]string{"common"}, parts[s.Kind]...) {
		text, _ := files.ReadFile("cl/" + part + ".cl") // embedded
		fmt.Fprintf(&source, "\n%s", text)
	}
	var macros []string
	for _, m := range definition.FindAllStringSubmatch(source.String(), -1) {
		macros = append(macros, m[1])
	}
	slices.Sort(macros)
	for _, name := range slices.Compact(macros) {
		fmt.Fprintf(&source, "#undef %s\n", name)
	}
	source.WriteString(s.userMacros())
	source.WriteString(f.wrapped(s.Out.Name, "skel_call", s.params()))
	if s.Kind == ZipReduce {
		combine, err := parse(combineFile, s.Combine)
		if err != nil {
			return "", err
		}
		source.WriteString(combine.wrapped(s.Out.Name, "skel_combine", s.combineParams()))
	}
	return preamble + source.String(), nil
}

// maxUnrolledWindow is the largest window, in elements, whose loops are unrolled.
const maxUnrolledWindow = 81

// userMacros returns the macros that the user's text sees.
func (s *Spec) userMacros() string {
	if s.Kind == AllPairs {
		return "#define at(line, k) ((line).first[(size_t)(k) * (line).stride])\n"
	}
	if !s.isStencil() {
		return ""
	}
	macros := "#define at(window, dx, dy) skel_at(window, dx, dy)\n"
	if s.Flat {
		macros = "#define at(window, dx) skel_at(window, dx, 0)\n"
	}
	// Neighbouring elements share their loads only if the loops over the window
	// are unrolled, which PoCL does not do unasked.
	width, height := s.Borders.West+1+s.Borders.East, s.Borders.North+1+s.Borders.South
	if width*height <= maxUnrolledWindow && !strings.Contains(s.Function, "unroll") {
		macros += fmt.Sprintf("#define for _Pragma(\"unroll %d\") for\n", max(width, height))
	}
	return macros
}

func (s *Spec) writeHeader(source *strings.Builder, c Config) {
	define := func(name string, value any) { fmt.Fprintf(source, "#define %s %v\n", name, value) }
	for _, p := range []struct {
		name  string
		value int
	}{{"LOCAL_X", c.LocalX}, {"LOCAL_Y", c.LocalY}, {"ITEMS", c.Items}, {"VECTOR", c.Vector}, {"STAGING", int(c.Staging)}, {"PASSES", c.passes()}} {
		fmt.Fprintf(source, "#ifndef %[1]s\n#define %[1]s %[2]d\n#endif\n", p.name, p.value)
	}
	define("STAGING_NONE", Direct)
	define("STAGING_LOCAL", Local)
	define("STAGING_PRIVATE", Private)
	define("NAME", s.Kind)
	define("OUT", s.Out.Name)
	define("X", s.X.Name)
	define("READ_X", supplyMacros[s.X.Supply])
	if s.Y.Name != "" {
		define("Y", s.Y.Name)
		define("READ_Y", supplyMacros[s.Y.Supply])
	}
	var params, args string
	for _, p := range s.extraParams() {
		params += ", " + p.typ + " extra_" + p.name
		args += ", extra_" + p.name
	}
	define("EXTRA_PARAMS", params)
	define("EXTRA_ARGS", args)
	if s.Kind == ZipReduce {
		define("DEPTH", zipReduceDepth)
	}
	if s.isStencil() {
		define("NORTH", s.Borders.North)
		define("SOUTH", s.Borders.South)
		define("WEST", s.Borders.West)
		define("EAST", s.Borders.East)
		define("EDGE_CONSTANT", Constant)
		define("EDGE_NEAREST", Nearest)
		define("EDGE", s.Edge)
	}
}

// params returns the parameters of the user's function, as an expression names them.
func (s *Spec) params() []param {
	params := []param{{s.X.Name, "x"}}
	switch {
	case s.isStencil():
		params[0].typ = "Window"
	case s.Kind == AllPairs:
		params = []param{{"Row", "x"}, {"Column", "y"}}
	case s.combines():
		params = append(params, param{s.X.Name, "y"})
	case s.Y.Name != "":
		params = append(params, param{s.Y.Name, "y"})
	}
	return append(params, s.extraParams()...)
}

func (s *Spec) combineParams() []param { return []param{{s.Out.Name, "x"}, {s.Out.Name, "y"}} }

func (s *Spec) extraParams() []param {
	var params []param
	for i, extra := range s.extras() {
		p := param{extra.Type, string(rune('a' + i))}
		if extra.Pointer {
			p.typ = "__global const " + p.typ + " *"
		}
		params = append(params, p)
	}
	return params
}
