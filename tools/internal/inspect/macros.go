package inspect

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/internal/clc/syntax"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// parseAsDriver parses the text that the driver compiles. Where conditions ask
// about a macro that a driver may define, it asks the driver; the answers may
// lead to further conditions.
func (s *session) parseAsDriver(k tune.Kernel, options string) (*syntax.Program, error) {
	var asked, defined []string
	for {
		program, err := syntax.ParseKernel(k, defined)
		fresh := slices.DeleteFunc(testedMacros(k, program), func(name string) bool { return slices.Contains(asked, name) })
		if len(fresh) == 0 {
			return program, err
		}
		answers, err := s.macros(fresh, options)
		if err != nil {
			return nil, fmt.Errorf("asking the driver for its macros: %w", err)
		}
		asked, defined = append(asked, fresh...), append(append([]string{}, defined...), answers...)
	}
}

// testedMacros returns the driver's macros that conditions ask about. If the
// program could not be preprocessed, as when it met an #error, any may matter.
func testedMacros(k tune.Kernel, program *syntax.Program) []string {
	if program != nil {
		return slices.Clone(program.Tested)
	}
	var names []string
	for _, text := range slices.AppendSeq([]string{k.Source}, maps.Values(k.Headers)) {
		for t := range cpp.Words(text) {
			if t.Kind == cpp.Ident && cpp.IsDriverName(t.Text) {
				names = append(names, t.Text)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// macros returns those of the names that the driver defines, as "NAME VALUE".
func (s *session) macros(names []string, options string) ([]string, error) {
	var source strings.Builder
	source.WriteString("#define QUOTE(text) #text\n#define VALUE(name) QUOTE(name)\n__constant char text[] = \"\"\n")
	for _, name := range names {
		fmt.Fprintf(&source, "#ifdef %s\n\"%[1]s \" VALUE(%[1]s) \"\\n\"\n#endif\n", name)
	}
	source.WriteString(";\n__kernel void macros(__global char *out) { size_t i = get_global_id(0); out[i] = i < sizeof text ? text[i] : 0; }")
	k, err := s.build(source.String(), options, "macros")
	if err != nil {
		return nil, err
	}
	text := make([]byte, 256*len(names))
	out, err := opencl.BufferOf(s.queue.Context(), text)
	if err != nil {
		return nil, err
	}
	defer out.Release()
	err = errors.Join(k.SetArgs(out), s.queue.Enqueue(k, opencl.Range{Global: tune.Size{len(text)}}), out.Read(s.queue, 0, text))
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == 0 }), err
}
