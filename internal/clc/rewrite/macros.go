package rewrite

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/internal/clc/syntax"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Macros are those of a driver's own macros that a source's conditions test, as
// "cl_khr_fp64=1 M_PI_F". A value that is no whole number is left out, and the
// driver expands the name as ever.
type Macros string

var (
	macroName  = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	macroValue = regexp.MustCompile(`^\(?-?\d\w*\)?$`)
)

// MacrosOf returns the macros with the given definitions, each "NAME VALUE".
func MacrosOf(definitions []string) Macros {
	var words []string
	for _, definition := range definitions {
		name, value, _ := strings.Cut(definition, " ")
		if macroValue.MatchString(value) {
			name += "=" + value
		}
		words = append(words, name)
	}
	slices.Sort(words)
	return Macros(strings.Join(words, " "))
}

func (m Macros) parse(k tune.Kernel) (*syntax.Program, error) {
	definitions := []string{} // nil would stand for a typical device
	for word := range strings.FieldsSeq(string(m)) {
		name, value, found := strings.Cut(word, "=")
		if !macroName.MatchString(name) || found && !macroValue.MatchString(value) {
			return nil, fmt.Errorf("%.40q is not a macro with a whole number", word)
		}
		if !found {
			value = name
		}
		definitions = append(definitions, name+" "+value)
	}
	return syntax.ParseKernel(k, definitions)
}
