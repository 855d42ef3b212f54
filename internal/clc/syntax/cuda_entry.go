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

// argumentsInSource returns the template arguments of the first launch or
// instantiation of a kernel that can be understood, or nil.
func (p *parser) argumentsInSource(name string, t *template) (args []symbol) {
	for i := t.name + 1; args == nil && i+1 < len(p.tokens); i++ {
		if p.tokens[i].Is(name) && p.tokens[i+1].Is("<") {
			_ = p.try(func() { args = p.from(i+1, t.scope).templateArguments() }) // they may be the host's own parameters
		}
	}
	return args
}

func (p *parser) withAssumedArguments(t *template, args []symbol) []symbol {
	for _, param := range t.params[min(len(args), len(t.params)):] {
		switch {
		case param.defaultValue != 0:
			args = append(args, symbol{})
		case param.isType:
			args = append(args, symbol{typedef: FloatType})
			p.note("the template parameter %.40s is taken to be float; give it with the kernel's name", param.name)
		default:
			args = append(args, wholeNumber(assumedTemplateValue))
			p.note("the template parameter %.40s is taken to be %d; give it with the kernel's name", param.name, assumedTemplateValue)
		}
	}
	return args
}
