package engine

// A Meter times what a device does besides running kernels. Each method calls its function once.
type Meter interface {
	Upload(bytes int, move func() error) error
	Download(bytes int, move func() error) error
	Wait(wait func() error) error
}

// Upload copies data into a buffer at an offset. When it returns, data may change.
func (d *Device) Upload(buffer *Buffer, offset int, data []byte) error {
	memory, err := d.Memory(buffer)
	switch {
	case err != nil:
		return err
	case memory != nil:
		CopyBytes(memory[offset:], data)
		return nil
	case d.Meter == nil || d.busy:
		return buffer.Write(d.queue, offset, data)
	}
	return d.Meter.Upload(len(data), func() error { return buffer.Write(d.queue, offset, data) })
}

// Download waits for the device, and fills data from a buffer at an offset.
func (d *Device) Download(buffer *Buffer, offset int, data []byte) error {
	if err := d.finish(); err != nil {
		return err
	}
	if d.Meter == nil {
		return d.read(buffer, offset, data)
	}
	return d.Meter.Download(len(data), func() error { return d.read(buffer, offset, data) })
}

func (d *Device) read(buffer *Buffer, offset int, data []byte) error {
	memory, err := d.Memory(buffer)
	if memory == nil {
		return buffer.Read(d.queue, offset, data)
	}
	CopyBytes(data, memory[offset:])
	return err
}

// Copy queues a copy of n bytes between two of the device's buffers.
func (d *Device) Copy(to *Buffer, toOffset int, from *Buffer, fromOffset, n int) error {
	d.busy = true
	event, err := to.CopyFrom(d.queue, toOffset, from, fromOffset, n)
	event.Release()
	return err
}

// Zero queues the clearing of a buffer.
func (d *Device) Zero(buffer *Buffer) error {
	d.busy = true
	event, err := buffer.Fill(d.queue, 0, buffer.Len(), 0)
	event.Release()
	return err
}
