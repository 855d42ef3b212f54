package cpp

import (
	"fmt"
	"slices"
	"strings"
)

// Limits, each far above real use.
const (
	maxWork         = 2_000_000 // tokens read, copied or produced
	maxPasted       = 16 << 20  // bytes made by # and ##
	maxIncludeDepth = 64
	maxNesting      = 256 // of macro arguments, and of parentheses in #if
)

// bytesPerToken is how much text counts as one token of work, since long comments cost time too.
const bytesPerToken = 64

// Config says how to preprocess.
type Config struct {
	Options string                                   // as given to clBuildProgram
	Include func(name string) (text string, ok bool) // nil finds nothing
	// Device defines the macros that depend on the device, as "NAME VALUE".
	// Nil stands for a little-endian OpenCL 1.2 device with doubles and images.
	Device []string
	// Request, if it is set, is told of each #include before Include is asked.
	Request func(from string, include Include)
	// CUDA allows digit separators, and passes over #error, which there depends
	// as a rule on system headers that are not at hand.
	CUDA bool

	reading *reading // set by [Readings], which ignores Device
}

// Output is a preprocessed program.
type Output struct {
	Tokens  []Token  // ends with EOF
	Files   []string // "" for the main source, then each included file
	Missing []string // included files that were not found
	// Tested lists the macros that conditions asked about and that a driver may
	// define. Where there are any, a driver may compile other text.
	Tested []string
	Doubt  *Doubt // the first, in one of the [Readings]
}

var typicalDevice = []string{
	"__OPENCL_VERSION__ 120", "__OPENCL_C_VERSION__ 120", "__ENDIAN_LITTLE__ 1", "__IMAGE_SUPPORT__ 1", "cl_khr_fp64 1",
	"cl_khr_byte_addressable_store 1", "cl_khr_global_int32_base_atomics 1", "cl_khr_global_int32_extended_atomics 1",
	"cl_khr_local_int32_base_atomics 1", "cl_khr_local_int32_extended_atomics 1",
	"CL_VERSION_1_0 100", "CL_VERSION_1_1 110", "CL_VERSION_1_2 120", "CL_VERSION_2_0 200", "CL_VERSION_3_0 300",
}

const predefined = `#define __kernel_exec(X, type) __kernel
#define kernel_exec(X, type) __kernel
`

type preprocessor struct {
	Output
	include    func(string) (string, bool)
	request    func(string, Include)
	cuda       bool
	reading    *reading
	macros     map[string]*macro
	files      []*file           // the stack of includes
	expansions []*expansion      // read before the files, from the last
	once       map[string]string // the text of each file with #pragma once
	boundaries int               // directives and ends of files passed
	work       int
	pasted     int
	nesting    int
	counter    int
	testing    bool // the condition of an #if is being expanded
}

// A file is one source being read.
type file struct {
	*lexer
	index      int32
	includedAt int32 // the line of the main source
	prelude    bool
	ahead      Token
	conditions []condition
}

// Preprocess expands source. A missing include is listed and is no error.
func Preprocess(source string, c Config) (out *Output, err error) {
	defer Catch(&err)
	p := &preprocessor{include: c.Include, request: c.Request, cuda: c.CUDA, reading: c.reading, macros: map[string]*macro{}, once: map[string]string{}}
	if p.reading != nil {
		defer func() { p.reading.work = p.work + len(source)/bytesPerToken }()
	}
	p.Files = []string{""}
	p.Tokens = make([]Token, 0, min(len(source)/2, 1<<16)+1)
	p.open(source, 0, 0)
	p.open(p.prelude(c), 0, 0)
	p.files[1].prelude = true
	for {
		t := p.expanded()
		if t.Kind == Ident && t.Text == "_Pragma" {
			t = p.pragmaOperator(t)
		}
		p.Tokens = append(p.Tokens, t)
		if t.Kind == EOF {
			return &p.Output, nil
		}
	}
}

// prelude returns the directives that come before the source.
func (p *preprocessor) prelude(c Config) string {
	text, options := predefined, ParseOptions(c.Options)
	if p.reading != nil {
		if option := doubtfulOption(c.Options); option != "" {
			p.doubt(Pos{}, "drivers may differ on the build option %.60s", option)
		}
		return options.Directives
	}
	if c.Device == nil {
		c.Device = typicalDevice
	}
	for _, definition := range c.Device {
		text += "#define " + definition + "\n"
	}
	for _, option := range options.Others {
		if version, ok := strings.CutPrefix(option, "-cl-std=CL"); ok {
			text += "#define __OPENCL_C_VERSION__ " + strings.ReplaceAll(version, ".", "") + "0\n"
		} else if option == "-cl-fast-relaxed-math" {
			text += "#define __FAST_RELAXED_MATH__ 1\n"
		}
	}
	return text + options.Directives
}

func (p *preprocessor) open(text string, index, includedAt int32) {
	f := &file{lexer: newLexer(text), index: index, includedAt: includedAt}
	f.separators, p.files = p.cuda, append(p.files, f)
	p.spend(Pos{Line: includedAt}, int(min(index, 1))*len(text)/bytesPerToken)
	if p.reading != nil {
		p.checkText(text, Pos{Line: includedAt, File: index})
	}
	p.advance(f)
}

func (p *preprocessor) advance(f *file) Token {
	t := f.ahead
	f.ahead = f.next()
	if f.index > 0 {
		f.ahead.File, f.ahead.Line = f.index, f.includedAt
	}
	if p.reading != nil {
		p.checkSpelling(f, t, f.ahead)
	}
	p.spend(t.Pos, 1)
	return t
}

func (p *preprocessor) spend(at Pos, tokens int) {
	if p.work += tokens; p.work > maxWork {
		Fail(at, "the program expands to more than %d tokens", maxWork)
	}
}

// fromFile obeys directives until it meets a token of the program.
func (p *preprocessor) fromFile() Token {
	for {
		f := p.files[len(p.files)-1]
		switch t := p.advance(f); {
		case t.Kind == EOF:
			if len(f.conditions) > 0 {
				Fail(f.conditions[len(f.conditions)-1].at, "#if has no #endif")
			}
			if len(p.files) == 1 {
				return t
			}
			p.files = p.files[:len(p.files)-1]
			p.boundaries++
		case t.first && t.Text == "#":
			var line []Token
			for !f.ahead.first {
				line = append(line, p.advance(f))
			}
			p.boundaries++
			p.checkComments(f, line)
			if pragma := p.directive(f, line); pragma.Kind == Pragma {
				p.notePragma(pragma)
				return pragma
			}
		case f.active():
			return t
		}
	}
}

// directive obeys one line, and returns it if it is a pragma to pass on.
func (p *preprocessor) directive(f *file, line []Token) Token {
	if len(line) == 0 || p.conditional(f, line[0], line[1:]) || !f.active() {
		return Token{}
	}
	switch name, rest := line[0], line[1:]; name.Text {
	case "define":
		m := p.define(name.Pos, rest)
		p.noteDefinition(f, rest[0], m)
	case "undef":
		if len(rest) > 0 {
			delete(p.macros, rest[0].Text)
			p.noteDefinition(f, rest[0], nil)
		}
	case "include":
		p.includeFile(f, name.Pos, rest)
	case "error":
		if p.cuda {
			break
		}
		// After a doubt, a driver may never have come here.
		panic(&Error{Line: int(name.Line), At: name.Pos, Message: fmt.Sprintf("#error %.200s", Spell(rest)), Refusal: p.Doubt == nil})
	case "pragma":
		if len(rest) > 0 && rest[0].Text == "once" {
			p.once[p.Files[f.index]] = f.text
			break
		}
		if len(rest) > 1 && (rest[0].Text == "unroll" || rest[0].Text == "tunedb") {
			rest = append(rest[:1:1], p.expandAll(rest[1:])...)
		}
		return Token{Kind: Pragma, Text: Spell(rest), Pos: name.Pos}
	case "line", "warning": // lines count in the text that the user gave
	default:
		if name.Kind != Number {
			Fail(name.Pos, "unknown directive #%.40s", name.Text)
		}
	}
	return Token{}
}

func (p *preprocessor) pragmaOperator(t Token) Token {
	open, text, end := p.expanded(), p.expanded(), p.expanded()
	if !open.Is("(") || text.Kind != String || !end.Is(")") {
		Fail(t.Pos, "_Pragma takes one string")
	}
	t.Kind, t.Text = Pragma, strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(text.Text[1:len(text.Text)-1])
	p.notePragma(t)
	return t
}

func addOnce(list *[]string, name string) {
	const enough = 64
	if len(*list) < enough && !slices.Contains(*list, name) {
		*list = append(*list, name)
	}
}
