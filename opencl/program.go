package opencl

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/tunedb/tunedb/internal/utf8text"
)

const (
	programSource       = 0x1164
	programBinarySizes  = 0x1165
	programBinaries     = 0x1166
	programKernelNames  = 0x1168
	programBuildOptions = 0x1182
	programBuildLog     = 0x1183
)

// A Program is OpenCL C, built for all devices of its context.
type Program struct {
	handle          uintptr
	context         *Context
	source, options string
}

// A BuildError is a program that did not build. It wraps a [Status].
type BuildError struct {
	Log string // what the compiler said
	Err error
}

// Error implements the error interface.
func (e *BuildError) Error() string { return strings.TrimSpace(e.Err.Error() + "\n" + e.Log) }

// Unwrap returns the failed call.
func (e *BuildError) Unwrap() error { return e.Err }

// Build compiles source. If the compiler rejects it, the error is a [*BuildError].
func (c *Context) Build(source, options string) (*Program, error) {
	// Not every compiler skips a byte-order mark.
	text := cString(utf8text.Decode(source))
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(text)
	handle, err := clCreateProgramWithSource.create(c.handle, 1, uintptr(unsafe.Pointer(&text)), 0)
	if err != nil {
		return nil, err
	}
	return c.build(&Program{handle, c, source, options})
}

// Load builds a program from what [Program.Binaries] returned, one binary for
// each device of the context. The source is not compiled: it may be empty, and
// serves to describe the program's kernels.
func (c *Context) Load(binaries [][]byte, source, options string) (*Program, error) {
	if len(binaries) != len(c.devices) || slices.ContainsFunc(binaries, func(b []byte) bool { return len(b) == 0 }) {
		return nil, fmt.Errorf("a context of %d devices needs a binary for each: %w", len(c.devices), InvalidBinary)
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	devices, sizes, pointers := handlesOf(c.devices), make([]int, len(binaries)), make([]*byte, len(binaries))
	for i, binary := range binaries {
		sizes[i], pointers[i] = len(binary), &binary[0]
		pinner.Pin(pointers[i])
	}
	handle, err := clCreateProgramWithBinary.create(c.handle, uintptr(len(devices)), uintptr(unsafe.Pointer(&devices[0])),
		uintptr(unsafe.Pointer(&sizes[0])), uintptr(unsafe.Pointer(&pointers[0])), 0)
	if err != nil {
		return nil, err
	}
	return c.build(&Program{handle, c, source, options})
}

func (c *Context) build(p *Program) (*Program, error) {
	w := c.watch()
	err := clBuildProgram.call(p.handle, 0, 0, uintptr(unsafe.Pointer(cString(p.options))), 0, 0)
	w.report(Activity{Op: OpBuild, Options: p.options, Err: err})
	if err != nil {
		defer p.Release()
		return nil, &BuildError{p.Log(), err}
	}
	return p, nil
}

// Log returns what the compiler said, such as warnings.
func (p *Program) Log() string {
	var logs []string
	for _, d := range p.context.devices {
		q := queryOf(clGetProgramBuildInfo, p.handle, d.handle)
		if log := strings.TrimSpace(q.text(programBuildLog)); log != "" && !slices.Contains(logs, log) {
			logs = append(logs, log)
		}
	}
	return strings.Join(logs, "\n")
}

// Binaries returns the built program for each device of the context.
func (p *Program) Binaries() ([][]byte, error) {
	q := queryOf(clGetProgramInfo, p.handle)
	sizes := list[int](&q, programBinarySizes)
	if len(sizes) == 0 {
		return nil, q.err
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	binaries, pointers := make([][]byte, len(sizes)), make([]*byte, len(sizes))
	for i, size := range sizes {
		if binaries[i] = make([]byte, size); size > 0 {
			pointers[i] = &binaries[i][0]
			pinner.Pin(pointers[i])
		}
	}
	return binaries, clGetProgramInfo.call(p.handle, programBinaries,
		uintptr(len(pointers))*unsafe.Sizeof(pointers[0]), uintptr(unsafe.Pointer(&pointers[0])), 0)
}

// KernelNames returns the names of the program's kernels.
func (p *Program) KernelNames() ([]string, error) {
	q := queryOf(clGetProgramInfo, p.handle)
	names := strings.FieldsFunc(q.text(programKernelNames), func(r rune) bool { return r == ';' })
	return names, q.err
}

// Handle returns the cl_program.
func (p *Program) Handle() uintptr { return p.handle }

// Release drops the program, which lives on until its kernels are released too.
func (p *Program) Release() { release(clReleaseProgram, &p.handle) }
