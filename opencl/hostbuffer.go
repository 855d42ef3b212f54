package opencl

import "unsafe"

const memUseHostPtr = 1 << 3

// BufferOver returns a buffer whose storage is data (CL_MEM_USE_HOST_PTR). A CPU
// device can then work on data where it lies, while a GPU keeps a copy. The
// caller keeps data reachable until the buffer is released and its commands have
// ended, since the garbage collector does not see the driver's use of it.
func BufferOver[T any](c *Context, data []T) (*Buffer[T], error) {
	return newBuffer(c, len(data), memReadWrite|memUseHostPtr, unsafe.SliceData(onHeap(data)))
}
