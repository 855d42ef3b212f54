package syntax

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tunedb/tunedb/internal/clc/cpp"
)

// assumedTemplateValue stands for a whole number that neither a kernel's name
// nor its source gives. It is a usual side of a tile, and true as a flag.
const assumedTemplateValue = 16

// kernelNamed returns a CUDA kernel, with all that it calls parsed. The name may
// have a namespace and template arguments, as in "blas::axpy<float, 4>".
func (p *parser) kernelNamed(name string) (f *Function, err error) {
	if err = p.try(func() { f = p.findKernel(name) }); err != nil {
		return nil, err
	}
	if f == nil {
		return nil, cmp.Or(p.skipped, fmt.Errorf("the source has no kernel %.200q", name))
	}
	for p.parseBody(f); len(p.wanted) > 0; {
		next := p.wanted[0]
		p.wanted = p.wanted[1:]
		p.parseBody(next)
	}
	if err = cmp.Or(f.Broken, p.try(func() { p.spend(0) })); err == nil && f.Body == nil {
		err = fmt.Errorf("the source only declares the kernel %.200q", name)
	}
	return f, err
}

func (p *parser) findKernel(name string) *Function {
	if name == "" {
		if kernels := slices.DeleteFunc(slices.Clone(p.program.Functions), func(f *Function) bool { return !f.Kernel }); len(kernels) == 1 {
			return kernels[0]
		}
		return nil
	}
	// The name is parsed as if it ended the source.
	start := len(p.tokens)
	p.tokens = append(p.tokens, joinColons(append(slices.Collect(cpp.Words(name)), cpp.Token{}))...)
	p.program.Tokens = p.tokens
	reader := p.from(start, p.file)
	meaning, last := reader.qualifiedName()
	set := meaning.overloads
	for _, namespace := range p.namespaces { // a host may leave the namespace out
		set = cmp.Or(set, namespace.names[last].overloads)
	}
	if set == nil {
		return nil
	}
	var explicit []symbol
	if reader.tok.Is("<") {
		explicit = reader.templateArguments()
	}
	for _, f := range set.functions {
		if f.Kernel && explicit == nil {
			return f
		}
	}
	for _, t := range slices.Backward(set.templates) { // a definition follows its prototype
		if p.declaresKernel(t.start, t.name) && t.pattern == nil {
			if explicit == nil {
				explicit = p.argumentsInSource(last, t)
			}
			return p.functionInstance(t, p.withAssumedArguments(t, explicit))
		}
	}
	return nil
}

// argumentsInSource returns the template arguments that the source's launches and
// instantiations of a kernel give. One that only the host's code knows is left zero.
func (p *parser) argumentsInSource(name string, t *template) []symbol {
	args := make([]symbol, len(t.params))
	for i := t.name + 1; i+1 < len(p.tokens); i++ {
		if !p.tokens[i].Is(name) || !p.tokens[i+1].Is("<") {
			continue
		}
		var starts []int
		_ = p.try(func() { starts = p.from(i+1, t.scope).skipAngles() })
		for n, at := range starts[:min(len(starts), len(args))] {
			_ = p.try(func() { args[n] = cmp.Or(args[n], p.from(at, t.scope).templateArgument()) })
		}
	}
	return args
}

func (p *parser) withAssumedArguments(t *template, given []symbol) []symbol {
	args := make([]symbol, max(len(t.params), len(given)))
	copy(args, given)
	for i, param := range t.params {
		switch {
		case args[i] != symbol{} || param.defaultValue != 0:
		case param.isType:
			args[i].typedef = FloatType
			p.note("the template parameter %.40s is taken to be float; give it with the kernel's name", param.name)
		default:
			args[i] = wholeNumber(assumedTemplateValue)
			p.note("the template parameter %.40s is taken to be %d; give it with the kernel's name", param.name, assumedTemplateValue)
		}
	}
	return args
}
