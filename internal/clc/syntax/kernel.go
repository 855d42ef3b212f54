package syntax

import (
	"errors"
	"fmt"

	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// ParseKernel parses k's source with its headers and options, in its language.
// For device, which only OpenCL C heeds, see [cpp.Config].
func ParseKernel(k tune.Kernel, device []string) (*Program, error) {
	if k.Source == "" {
		return nil, errors.New("there is no source")
	}
	k.Name = "kernel"
	if err := k.Validate(); err != nil {
		return nil, err
	}
	if LanguageOf(k) == tune.CUDA {
		return parseCUDA(k)
	}
	return Parse(k.Source, configOf(k, device))
}

func configOf(k tune.Kernel, device []string) cpp.Config {
	return cpp.Config{Options: k.Options, Device: device, Include: func(name string) (string, bool) {
		text, ok := k.Headers[name]
		return text, ok
	}}
}

// Entry returns the kernel of that name, or the only kernel if name is empty.
// In CUDA it parses the kernel's body, so it is then for one goroutine at a time.
func (p *Program) Entry(name string) (*Function, error) {
	if p.cuda != nil {
		return p.cuda.kernelNamed(name)
	}
	var found *Function
	for _, f := range p.Functions {
		if f.Kernel && (f.Name == name || name == "") {
			if found != nil {
				return nil, errors.New("the source has several kernels")
			}
			found = f
		}
	}
	switch {
	case found != nil && found.Broken != nil:
		return nil, found.Broken
	case found != nil:
		return found, nil
	case len(p.Errors) > 0:
		return nil, p.Errors[0]
	}
	return nil, fmt.Errorf("the source has no kernel %.200q", name)
}
