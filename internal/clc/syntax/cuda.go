package syntax

// CUDA C++ is lowered to the tree of OpenCL C as it is parsed:
//
//	threadIdx.x, __syncthreads, sqrtf   OpenCL's built-in functions
//	__shared__                          the local address space
//	a reference                         a pointer, dereferenced at each use
//	a method                            a function that takes its object's address first
//	a constructor                       a function that returns the object
//	a lambda                            a structure of references, with a method
//	a template                          its tokens, parsed anew for each list of arguments
//
// A first pass reads declarations and steps over all bodies. [Program.Entry] then
// parses those that one kernel reaches, so the host's code is never read.

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	// maxWork bounds the steps of parsing CUDA, where templates can make any source endless.
	maxWork  = 4_000_000
	maxNotes = 8
)

// cudaMacros are those of a compiler of device code. CUDA's own headers, too,
// spell its keywords as attributes.
var cudaMacros = []string{
	"__CUDACC__ 1", "__CUDA_ARCH__ 800", "__cplusplus 201703L", "__CUDACC_VER_MAJOR__ 12", "CUDART_VERSION 12000", "CUDA_VERSION 12000",
	"__global__ __attribute__((global))", "__device__ __attribute__((device))", "__shared__ __attribute__((shared))",
	"__constant__ __attribute__((constant))", "__launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))",
	"__align__(n) __attribute__((aligned(n)))", "alignas(n) __attribute__((aligned(n)))", "alignof __alignof__",
	"__maxnreg__(n)", "__cluster_dims__(...)", "__declspec(...)", "assert(...)",
	"and &&", "or ||", "not !",
}

//go:embed cuda_library.cuh
var librarySource string

var libraryTokens = sync.OnceValue(func() []cpp.Token {
	out, err := cpp.Preprocess(librarySource, cpp.Config{Device: cudaMacros})
	if err != nil {
		panic(err)
	}
	tokens := out.Tokens[:len(out.Tokens)-1]
	for i := range tokens {
		tokens[i].Pos = cpp.Pos{}
	}
	return tokens
})

// toolkitHeader matches the headers whose common parts cuda_library.cuh and
// cuda_builtin.go stand in for. They are not read even where they are found.
var toolkitHeader = regexp.MustCompile(`^(cuda(|_runtime.*|_fp\d+|_bf16|_pipeline)\.h|device_(launch_parameters|functions|atomic_functions)\.h|` +
	`(vector|math)_(types|functions|constants)\.h|cuComplex\.h|curand_kernel\.h|cooperative_groups.*|(cuda|cub|cupy|thrust)/.*|(std(io|int|lib|def)|math|float|limits|assert)\.h)$`)

// parseCUDA reads the declarations of a CUDA source.
func parseCUDA(k tune.Kernel) (*Program, error) {
	c := configOf(k, cudaMacros)
	include := c.Include
	c.CUDA, c.Include = true, func(name string) (string, bool) {
		if toolkitHeader.MatchString(name) {
			return "", true
		}
		return include(name)
	}
	out, err := cpp.Preprocess(k.Source, c)
	if err != nil {
		return nil, err
	}
	// A header in angle brackets is the system's. What a kernel needs of it will be noted as undeclared.
	text := allText(k)
	out.Missing = slices.DeleteFunc(out.Missing, func(name string) bool { return !strings.Contains(text, `"`+name+`"`) })
	out.Tokens = joinColons(slices.Concat(libraryTokens(), out.Tokens))
	p := newParser(out)
	p.cuda, p.program.cuda = true, p
	err = p.try(func() {
		for p.declarations(); p.accept("}"); {
			p.declarations()
		}
	})
	return p.program, err
}

// joinColons makes one token of each "::", which C does not have.
func joinColons(tokens []cpp.Token) []cpp.Token {
	joined := tokens[:0]
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		if t.Is(":") && cpp.Spell(tokens[i:i+2]) == "::" {
			t.Text = "::"
			i++
		}
		joined = append(joined, t)
	}
	return joined
}

func (p *parser) spend(steps int) {
	if p.work += steps; p.cuda && p.work > maxWork {
		cpp.Fail(p.tok.Pos, "parsing takes more than %d steps", maxWork)
	}
}

// try runs parse, and puts the parser back where it was if that fails.
func (p *parser) try(parse func()) (err error) {
	before := *p
	defer func() {
		if err != nil {
			*p = before
		}
	}()
	defer cpp.Catch(&err)
	parse()
	return nil
}

// from returns a parser at another position, in another scope.
func (p *parser) from(at int, in *scope) *parser {
	other := *p
	other.scope, other.inAngles = in, false
	other.seek(at)
	other.enter()
	return &other
}

// setInAngles returns the function that undoes it.
func (p *parser) setInAngles(inside bool) (undo func()) {
	before := p.inAngles
	p.inAngles = inside
	return func() { p.inAngles = before }
}

func (p *parser) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); len(p.program.Notes) < maxNotes && !slices.Contains(p.program.Notes, text) {
		p.program.Notes = append(p.program.Notes, text)
	}
}

// skipGroup moves past the token at hand, and if it opens a bracket, past its match.
func (p *parser) skipGroup() {
	for depth := 0; ; {
		p.spend(1)
		switch t := p.next(); {
		case t.Kind == cpp.EOF:
			p.unexpected("more")
		case t.Is("(") || t.Is("[") || t.Is("{"):
			depth++
		case t.Is(")") || t.Is("]") || t.Is("}"):
			depth--
		}
		if depth <= 0 {
			return
		}
	}
}

// skipConstruct moves past a declaration or a statement without understanding it.
func (p *parser) skipConstruct() {
	for !p.tok.Is("}") && p.tok.Kind != cpp.EOF {
		first := p.tok
		p.skipGroup()
		if (first.Is(";") || first.Is("{") && !p.tok.Is(";") && !p.tok.Is(",") && !p.tok.Is("{")) && !p.tok.Is("else") {
			return
		}
	}
}

// skipAngles moves past a list of template arguments, and returns where each begins.
func (p *parser) skipAngles() (starts []int) {
	p.expect("<")
	if !p.tok.Is(">") {
		starts = append(starts, p.at)
	}
	for depth := 1; depth > 0; {
		switch {
		case p.tok.Is(";"):
			p.unexpected(`">"`)
		case p.tok.Is("<"):
			depth++
		case p.tok.Is(">") || p.tok.Is(">>"):
			depth--
			p.closeAngle()
			continue
		case p.tok.Is(",") && depth == 1:
			starts = append(starts, p.ahead())
		}
		p.skipGroup()
	}
	return starts
}

// closeAngle reads a ">", which may be half of a ">>".
func (p *parser) closeAngle() {
	if p.tok.Is(">>") {
		p.tok.Text = ">"
	} else {
		p.expect(">")
	}
}
