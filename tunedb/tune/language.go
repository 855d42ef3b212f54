package tune

import (
	"fmt"
	"strings"
)

// A Language is what a kernel is written in. The empty one is told from the
// source: a source that declares the kernel __global__ is CUDA.
type Language string

// The languages.
const (
	OpenCL Language = "opencl"
	// CUDA has no size that leaves the choice to the driver, and always rounds
	// its grid up to whole blocks.
	CUDA Language = "cuda"
)

// UnmarshalText reads a language's name in any letter case.
func (l *Language) UnmarshalText(text []byte) error {
	*l = Language(strings.ToLower(strings.TrimSpace(string(text))))
	return l.validate()
}

func (l Language) validate() error {
	if l != "" && l != OpenCL && l != CUDA {
		return fmt.Errorf("language %.40q is neither opencl nor cuda", string(l))
	}
	return nil
}
