package engine

import (
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/tunedb/tunedb/opencl"
)

// alignment is that of OpenCL's widest type, a long16. Drivers copy memory that has less.
const alignment = 128

// openDevices keeps the host memory of buffers from the garbage collector, should
// a program drop its runtime while kernels run.
var openDevices sync.Map

func misalignment(memory []byte) int {
	return int(uintptr(unsafe.Pointer(unsafe.SliceData(memory))) % alignment)
}

func alignedBytes(n int) []byte {
	memory := make([]byte, n+alignment)
	return memory[alignment-misalignment(memory):][:n]
}

// worksInPlace reports whether the device is a CPU whose commands change the very
// memory that a buffer was made over. OpenCL allows a driver to keep a copy instead.
func (d *Device) worksInPlace() bool {
	if d.info.Type != "cpu" {
		return false
	}
	const mark = 0xa5
	memory := alignedBytes(alignment)
	buffer, err := opencl.BufferOver(d.context, memory)
	if err != nil {
		return false
	}
	event, err := buffer.Fill(d.queue, 0, len(memory), mark)
	event.Release()
	finished := d.queue.Finish() == nil
	changed := memory[0] == mark
	buffer.Release()
	runtime.KeepAlive(memory)
	return err == nil && finished && changed
}

// checkRoom holds host memory to the device's limits, since Go ends a process that asks for too much.
func (d *Device) checkRoom(bytes int) error {
	if n := int64(bytes); n > d.largest || d.pool.liveBytes+n > d.info.GlobalMemBytes {
		return fmt.Errorf("it takes buffers of %d bytes, and %d in all: %w", d.largest, d.info.GlobalMemBytes, opencl.MemObjectAllocationFailure)
	}
	return nil
}

func (d *Device) bufferOver(b backing) (*Buffer, error) {
	buffer, err := opencl.BufferOver(d.context, b.memory)
	if err == nil {
		d.pool.add(buffer, b)
	}
	return buffer, err
}

// Adopt returns a buffer that takes over host memory with no copy, or nil if the
// device cannot work on that memory in place.
func (d *Device) Adopt(memory []byte) *Buffer {
	if !d.InPlace || len(memory) == 0 || misalignment(memory) != 0 || d.checkRoom(len(memory)) != nil {
		return nil
	}
	buffer, _ := d.bufferOver(backing{memory, true})
	return buffer
}

// Memory waits for the device and returns the host memory behind a buffer. If
// there is none, it returns nil at once.
func (d *Device) Memory(buffer *Buffer) ([]byte, error) {
	memory := d.pool.live[buffer].memory
	if memory == nil {
		return nil, nil
	}
	return memory, d.finish()
}
