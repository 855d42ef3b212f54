package opencl

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync"
)

// ErrNoDriver says that this machine has no OpenCL library, or no device behind it.
var ErrNoDriver = errors.New("no OpenCL driver")

func noDriver(cause error) error {
	advice := "install your GPU vendor's driver, or PoCL to run on the CPU " +
		"(Debian and Ubuntu: apt install pocl-opencl-icd; Fedora: dnf install pocl; conda-forge: pocl)"
	switch runtime.GOOS {
	case "darwin":
		advice = "macOS ships one in OpenCL.framework; name another library in $TUNEDB_OPENCL_LIBRARY"
	case "windows":
		advice = "install your GPU vendor's driver, or Intel's CPU runtime for OpenCL"
	}
	return fmt.Errorf("%w (%w): %s", ErrNoDriver, cause, advice)
}

// A function is one entry point of the OpenCL library.
type function struct {
	name    string
	address uintptr
}

var functions []*function

func declare(name string) *function {
	f := &function{name: name}
	functions = append(functions, f)
	return f
}

// All are in OpenCL 1.2, the last version that macOS has.
var (
	clGetPlatformIDs          = declare("clGetPlatformIDs")
	clGetPlatformInfo         = declare("clGetPlatformInfo")
	clGetDeviceIDs            = declare("clGetDeviceIDs")
	clGetDeviceInfo           = declare("clGetDeviceInfo")
	clCreateContext           = declare("clCreateContext")
	clGetContextInfo          = declare("clGetContextInfo")
	clRetainContext           = declare("clRetainContext")
	clReleaseContext          = declare("clReleaseContext")
	clCreateCommandQueue      = declare("clCreateCommandQueue")
	clGetCommandQueueInfo     = declare("clGetCommandQueueInfo")
	clRetainCommandQueue      = declare("clRetainCommandQueue")
	clReleaseCommandQueue     = declare("clReleaseCommandQueue")
	clFlush                   = declare("clFlush")
	clFinish                  = declare("clFinish")
	clCreateProgramWithSource = declare("clCreateProgramWithSource")
	clCreateProgramWithBinary = declare("clCreateProgramWithBinary")
	clBuildProgram            = declare("clBuildProgram")
	clGetProgramInfo          = declare("clGetProgramInfo")
	clGetProgramBuildInfo     = declare("clGetProgramBuildInfo")
	clReleaseProgram          = declare("clReleaseProgram")
	clCreateKernel            = declare("clCreateKernel")
	clGetKernelInfo           = declare("clGetKernelInfo")
	clGetKernelArgInfo        = declare("clGetKernelArgInfo")
	clGetKernelWorkGroupInfo  = declare("clGetKernelWorkGroupInfo")
	clSetKernelArg            = declare("clSetKernelArg")
	clRetainKernel            = declare("clRetainKernel")
	clReleaseKernel           = declare("clReleaseKernel")
	clCreateBuffer            = declare("clCreateBuffer")
	clGetMemObjectInfo        = declare("clGetMemObjectInfo")
	clCreateSubBuffer         = declare("clCreateSubBuffer")
	clCreateImage             = declare("clCreateImage")
	clEnqueueReadImage        = declare("clEnqueueReadImage")
	clEnqueueCopyImage        = declare("clEnqueueCopyImage")
	clCreateSampler           = declare("clCreateSampler")
	clReleaseSampler          = declare("clReleaseSampler")
	clReleaseMemObject        = declare("clReleaseMemObject")
	clEnqueueReadBuffer       = declare("clEnqueueReadBuffer")
	clEnqueueWriteBuffer      = declare("clEnqueueWriteBuffer")
	clEnqueueCopyBuffer       = declare("clEnqueueCopyBuffer")
	clEnqueueCopyBufferRect   = declare("clEnqueueCopyBufferRect")
	clEnqueueFillBuffer       = declare("clEnqueueFillBuffer")
	clEnqueueNDRangeKernel    = declare("clEnqueueNDRangeKernel")
	clEnqueueMarker           = declare("clEnqueueMarkerWithWaitList")
	clCreateUserEvent         = declare("clCreateUserEvent")
	clSetUserEventStatus      = declare("clSetUserEventStatus")
	clWaitForEvents           = declare("clWaitForEvents")
	clGetEventInfo            = declare("clGetEventInfo")
	clGetEventProfilingInfo   = declare("clGetEventProfilingInfo")
	clRetainEvent             = declare("clRetainEvent")
	clReleaseEvent            = declare("clReleaseEvent")
)

// load opens the library and finds every function, once.
var load = sync.OnceValue(func() error {
	if strconv.IntSize != 64 {
		return errors.New("the OpenCL binding needs a 64-bit system")
	}
	names := libraryNames()
	if name := os.Getenv("TUNEDB_OPENCL_LIBRARY"); name != "" {
		names = []string{name}
	}
	var first error
	for _, name := range names {
		library, err := openLibrary(name)
		if err == nil {
			return resolve(name, library)
		}
		if first == nil {
			first = err
		}
	}
	return noDriver(first)
})

func resolve(name string, library uintptr) error {
	for _, f := range functions {
		var err error
		if f.address, err = findSymbol(library, f.name); err != nil {
			return noDriver(fmt.Errorf("%s is not OpenCL 1.2 or later: it lacks %s", name, f.name))
		}
	}
	return nil
}
