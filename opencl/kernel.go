package opencl

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	kernelName    = 0x1190
	kernelNumArgs = 0x1191
	kernelProgram = 0x1194

	kernelWorkGroupSize     = 0x11B0
	kernelRequiredSize      = 0x11B1
	kernelLocalMemSize      = 0x11B2
	kernelPreferredMultiple = 0x11B3
	kernelPrivateMemSize    = 0x11B4
)

// A Kernel is one entry point of a program, with its arguments. Only one
// goroutine may use it at a time.
type Kernel struct {
	handle  uintptr
	name    string
	program *Program // nil if the kernel was adopted
	numArgs int
	values  []argValue // what each argument was last set to
}

// Kernel returns a new kernel for the entry point with the given name.
func (p *Program) Kernel(name string) (*Kernel, error) {
	handle, err := clCreateKernel.create(p.handle, uintptr(unsafe.Pointer(cString(name))))
	if errors.Is(err, InvalidKernelName) {
		names, _ := p.KernelNames() // only to improve the message
		return nil, fmt.Errorf("the program has no kernel %q, only %q: %w", name, names, err)
	} else if err != nil {
		return nil, err
	}
	return newKernel(handle, p)
}

// KernelFromHandle adopts a cl_kernel. It takes a reference, which Release drops.
func KernelFromHandle(handle uintptr) (*Kernel, error) {
	if err := load(); err != nil {
		return nil, err
	}
	if err := clRetainKernel.on(handle); err != nil {
		return nil, err
	}
	return newKernel(handle, nil)
}

func newKernel(handle uintptr, p *Program) (*Kernel, error) {
	q := queryOf(clGetKernelInfo, handle)
	k := &Kernel{handle: handle, name: q.text(kernelName), program: p, numArgs: int(scalar[uint32](&q, kernelNumArgs))}
	k.values = newArgValues(k.numArgs)
	if q.err != nil {
		k.Release()
		return nil, q.err
	}
	return k, nil
}

// Name returns the kernel's name.
func (k *Kernel) Name() string { return k.name }

// WorkGroupInfo is what a device says of a built kernel.
type WorkGroupInfo struct {
	MaxSize           int       // work-items in a group
	RequiredSize      tune.Size // from reqd_work_group_size, else zero
	PreferredMultiple int       // of the work-items in a group, such as a warp's
	LocalMemBytes     int64     // with the __local arguments as they are now set
	PrivateMemBytes   int64     // for each work-item
}

// WorkGroupInfo returns the kernel's limits on a device.
func (k *Kernel) WorkGroupInfo(d *Device) (WorkGroupInfo, error) {
	q := queryOf(clGetKernelWorkGroupInfo, k.handle, d.handle)
	info := WorkGroupInfo{
		MaxSize:           int(scalar[uintptr](&q, kernelWorkGroupSize)),
		RequiredSize:      scalar[[3]int](&q, kernelRequiredSize),
		PreferredMultiple: int(scalar[uintptr](&q, kernelPreferredMultiple)),
		LocalMemBytes:     int64(scalar[uint64](&q, kernelLocalMemSize)),
		PrivateMemBytes:   int64(scalar[uint64](&q, kernelPrivateMemSize)),
	}
	return info, q.err
}

// Describe returns the kernel's name, source, build options and limits on a
// device. Its local memory includes the __local arguments as they are now set.
// The driver does not know the included headers, nor whether the kernel checks
// its bounds: package cltune adds those.
//
// An adopted kernel has no source if its program was loaded from a binary, or on
// Intel's driver if the host has released the program.
func (k *Kernel) Describe(d *Device) (tune.Kernel, error) {
	info, err := k.WorkGroupInfo(d)
	if err != nil {
		return tune.Kernel{}, err
	}
	described := tune.Kernel{
		Name: k.name, MaxWorkGroupSize: info.MaxSize, RequiredSize: info.RequiredSize, LocalMemBytes: info.LocalMemBytes,
	}
	if k.program != nil {
		described.Source, described.Options = k.program.source, k.program.options
		return described, nil
	}
	q := queryOf(clGetKernelInfo, k.handle)
	program := scalar[uintptr](&q, kernelProgram)
	if q.err != nil {
		return tune.Kernel{}, q.err
	}
	text, build := queryOf(clGetProgramInfo, program), queryOf(clGetProgramBuildInfo, program, d.handle)
	described.Source, described.Options = text.text(programSource), build.text(programBuildOptions)
	if errors.Is(text.err, invalidProgram) {
		return described, nil
	}
	return described, errors.Join(text.err, build.err)
}

// Handle returns the cl_kernel.
func (k *Kernel) Handle() uintptr { return k.handle }

// Release drops the kernel. Launches that are under way still finish.
func (k *Kernel) Release() { release(clReleaseKernel, &k.handle) }
