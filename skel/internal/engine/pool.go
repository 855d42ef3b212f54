package engine

import (
	"fmt"
	"slices"

	"github.com/tunedb/tunedb/opencl"
)

// A Buffer is device memory. Nil is the buffer of no bytes.
type Buffer = opencl.Buffer[byte]

// Iteration and multi-pass skeletons use the same sizes again and again, and a
// new buffer costs page faults or a driver call that waits for the device.
const (
	maxIdleBuffers = 16
	maxIdleShare   = 8 // idle buffers hold at most an eighth of the device's memory
)

type pool struct {
	live      map[*Buffer]backing // in use or idle
	idle      []*Buffer           // oldest first
	idleBytes int64
	liveBytes int64
	// The host memory of released buffers, which queued commands may still use.
	retired      [][]byte
	retiredBytes int64
}

// A backing is the host memory behind a buffer, if the device works in place.
type backing struct {
	memory  []byte
	adopted bool // it came from a container, and is not worth keeping when that is done with it
}

// Alloc returns a buffer whose contents are undefined.
func (d *Device) Alloc(bytes int) (*Buffer, error) {
	if bytes == 0 {
		return nil, nil
	}
	p := &d.pool
	if i := slices.IndexFunc(p.idle, func(b *Buffer) bool { return b.Len() == bytes }); i >= 0 {
		return p.take(i), nil
	}
	buffer, err := d.newBuffer(bytes)
	if err != nil && len(p.idle) > 0 {
		d.trim(0)
		buffer, err = d.newBuffer(bytes)
	}
	if err != nil {
		return nil, fmt.Errorf("allocating %d bytes on %s: %w", bytes, d.info.Name, err)
	}
	return buffer, nil
}

func (d *Device) newBuffer(bytes int) (*Buffer, error) {
	if d.InPlace {
		if err := d.checkRoom(bytes); err != nil {
			return nil, err
		}
		return d.bufferOver(backing{memory: alignedBytes(bytes)})
	}
	buffer, err := opencl.NewBuffer[byte](d.context, bytes)
	if err == nil {
		d.pool.add(buffer, backing{})
	}
	return buffer, err
}

// Free gives a buffer back. Launches that use it may still be queued, since its
// next user queues behind them.
func (d *Device) Free(buffer *Buffer) {
	p := &d.pool
	if b, live := p.live[buffer]; b.adopted {
		d.release(buffer)
	} else if live {
		p.idle = append(p.idle, buffer)
		p.idleBytes += int64(buffer.Len())
		d.trim(d.info.GlobalMemBytes / maxIdleShare)
	}
}

func (p *pool) add(buffer *Buffer, b backing) {
	p.live[buffer] = b
	p.liveBytes += int64(buffer.Len())
}

func (p *pool) take(i int) *Buffer {
	buffer := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	p.idleBytes -= int64(buffer.Len())
	return buffer
}

func (d *Device) trim(maxBytes int64) {
	for p := &d.pool; len(p.idle) > maxIdleBuffers || p.idleBytes > maxBytes; {
		d.release(p.take(0))
	}
}

func (d *Device) release(buffer *Buffer) {
	p := &d.pool
	if memory := p.live[buffer].memory; memory != nil && d.busy {
		p.retired, p.retiredBytes = append(p.retired, memory), p.retiredBytes+int64(len(memory))
	}
	p.liveBytes -= int64(buffer.Len())
	delete(p.live, buffer)
	buffer.Release()
	// A host that never waits must not pile up memory. A failure is left for its next wait to report.
	if p.retiredBytes > d.info.GlobalMemBytes/maxIdleShare && d.queue.Finish() == nil {
		p.retired, p.retiredBytes = nil, 0
	}
}
