package measure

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

// DriverMacros returns the driver's definitions, as "NAME VALUE", of the macros that
// a source's conditions ask about. The answers may lead to further conditions.
// With them, [syntax.ParseKernel] parses the text that the driver compiles.
func DriverMacros(q *opencl.Queue, k tune.Kernel) ([]string, error) {
	options := strings.Join(cpp.ParseOptions(k.Options).Others, " ")
	asked, defined := []string{}, []string{}
	for {
		program, _ := syntax.ParseKernel(k, defined) // the caller's own parse reports the fault
		fresh := slices.DeleteFunc(testedMacros(k, program), func(name string) bool { return slices.Contains(asked, name) })
		if len(fresh) == 0 {
			return defined, nil
		}
		answers, err := askMacros(q, fresh, options)
		if err != nil {
			return nil, fmt.Errorf("asking the driver for its macros: %w", err)
		}
		asked, defined = append(asked, fresh...), append(defined, answers...)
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

// askMacros returns those of the names that the driver defines, as "NAME VALUE".
func askMacros(q *opencl.Queue, names []string, options string) ([]string, error) {
	var source strings.Builder
	source.WriteString("#define QUOTE(text) #text\n#define VALUE(name) QUOTE(name)\n__constant char text[] = \"\"\n")
	for _, name := range names {
		fmt.Fprintf(&source, "#ifdef %s\n\"%[1]s \" VALUE(%[1]s) \"\\n\"\n#endif\n", name)
	}
	source.WriteString(";\n__kernel void macros(__global char *out) { size_t i = get_global_id(0); out[i] = i < sizeof text ? text[i] : 0; }")
	program, err := q.Context().Build(source.String(), options)
	if err != nil {
		return nil, err
	}
	defer program.Release()
	k, err := program.Kernel("macros")
	if err != nil {
		return nil, err
	}
	defer k.Release()
	text := make([]byte, 256*len(names))
	out, err := opencl.BufferOf(q.Context(), text)
	if err != nil {
		return nil, err
	}
	defer out.Release()
	err = errors.Join(k.SetArgs(out), q.Enqueue(k, opencl.Range{Global: tune.Size{len(text)}}), out.Read(q, 0, text))
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == 0 }), err
}
