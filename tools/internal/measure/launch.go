package measure

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Launch says how to run a kernel, all but the configuration.
type Launch struct {
	Kernel tune.Kernel
	Dir    string // where its #include files are, besides the directories of -I options
	Grid   tune.Size
	Offset tune.Size // the first work-item's global id
	// Own is the work-group size that a captured program gave, if HasOwn is set; zero for NULL.
	Own    tune.Size
	HasOwn bool
	Args   map[string]string // by the parameter's name; docs/tuning.md lists the forms
	// Global is the global size as one expression for each dimension, where it
	// is not the grid, as when a work-item computes several elements.
	Global []string
	Seed   uint64 // of the random data
}

// Options returns the options that build the kernel in a configuration.
func (l *Launch) Options(c tune.Config) string {
	options := []string{l.Kernel.Options, l.defines(c)}
	if l.Dir != "" && len(l.Kernel.Headers) > 0 {
		options = slices.Insert(options, 0, IncludeOption(l.Dir))
	}
	return strings.TrimSpace(strings.Join(options, " "))
}

var identifier = regexp.MustCompile(`[A-Za-z_]\w*`)

// defines returns a configuration's -D options. It leaves out a parameter that
// only feeds an argument, since each set of options costs a compilation.
func (l *Launch) defines(c tune.Config) string {
	mentions := func(texts iter.Seq[string], name string) bool {
		for text := range texts {
			if strings.Contains(text, name) && slices.Contains(identifier.FindAllString(text, -1), name) {
				return true
			}
		}
		return false
	}
	var defined []tune.Param
	for name, value := range c.All() {
		_, isArgument := l.Args[name]
		if !isArgument && (!mentions(maps.Values(l.Args), name) ||
			mentions(slices.Values([]string{l.Kernel.Source, l.Kernel.Options}), name) || mentions(maps.Values(l.Kernel.Headers), name)) {
			defined = append(defined, tune.Param{Name: name, Value: value})
		}
	}
	return tune.NewConfig(defined...).Defines()
}

// IncludeOption returns the -I option for a directory. PoCL 3.1 finds none with
// a space in its name, even in quotes, so it prefers a relative path that has none.
func IncludeOption(dir string) string {
	if !strings.Contains(dir, " ") {
		return "-I " + dir
	}
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, dir); err == nil && !strings.Contains(relative, " ") {
			return "-I " + relative
		}
	}
	return `-I "` + dir + `"`
}

// Params returns the kernel's parameters in a configuration. It reads them from
// the source, which resolves typedefs, and asks the driver where it cannot.
func (l *Launch) Params(context *opencl.Context, c tune.Config) ([]clc.Param, error) {
	program, err := context.Build(l.Kernel.Source, l.Options(c)+" -cl-kernel-arg-info")
	if err != nil {
		return nil, err
	}
	defer program.Release()
	kernel, err := program.Kernel(l.Kernel.Name)
	if err != nil {
		return nil, err
	}
	defer kernel.Release()
	return l.paramsOf(kernel, c)
}

func (l *Launch) paramsOf(kernel *opencl.Kernel, c tune.Config) ([]clc.Param, error) {
	signatures, parseErr := clc.Signatures(l.configured(c))
	at := slices.IndexFunc(signatures, func(s clc.Signature) bool {
		return s.Name == kernel.Name() && len(s.Params) == kernel.NumArgs()
	})
	args, err := kernel.Args()
	if err != nil && at >= 0 {
		return signatures[at].Params, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot tell the parameters of kernel %s: %w", kernel.Name(), errors.Join(parseErr, err))
	}
	params := make([]clc.Param, len(args))
	for i, arg := range args {
		name, pointer := strings.CutSuffix(arg.Type, "*")
		params[i] = clc.Param{Name: arg.Name, Type: name, Pointer: pointer, Space: clc.Space(arg.Space), Const: arg.Const}
		if e, builtin := elementOf(name, 0); builtin {
			params[i].ElemBytes = e.size
		} else if at >= 0 {
			params[i] = signatures[at].Params[i]
		}
	}
	return params, nil
}

// configured returns the kernel with a configuration's defines among its options.
func (l *Launch) configured(c tune.Config) tune.Kernel {
	k := l.Kernel
	k.Options += " " + l.defines(c)
	return k
}
