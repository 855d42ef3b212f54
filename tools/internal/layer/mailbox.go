package layer

import (
	"bytes"
	"errors"
	"io"
	"sync/atomic"
	"unsafe"
)

const ringBytes = 128 << 10

// A sharedWord has a cache line to itself.
type sharedWord struct {
	atomic.Uint64
	_ [56]byte
}

// A ring carries messages one way. Its positions count bytes from the start.
type ring struct {
	written, read sharedWord
	bytes         [ringBytes]byte
}

// A mailbox is the memory that a process shares with the server, laid out as in
// tools/layer/src/mail.h. The process may write anything there at any time.
type mailbox struct {
	news, notices   ring
	spent           sharedWord // nanoseconds
	core            sharedWord // on which the process last launched or asked, plus one
	scenarios       [scenarioSlots]struct{ launches, resized atomic.Uint64 }
	rewriteLaunches [maxRewrites]atomic.Uint64
	sites           [maxSites]struct{ launches, missed atomic.Uint64 }
}

const mailboxBytes = int(unsafe.Sizeof(mailbox{}))

func mailboxIn(memory []byte) *mailbox { return (*mailbox)(unsafe.Pointer(&memory[0])) }

var errRing = errors.New("the program has overwritten the layer's memory")

// take empties the ring, and returns a copy of what it held.
func (r *ring) take() (*bytes.Reader, error) {
	read, written := r.read.Load(), r.written.Load()
	if written-read > ringBytes {
		return nil, errRing
	}
	taken := make([]byte, written-read)
	first := copy(taken, r.bytes[read%ringBytes:])
	copy(taken[first:], r.bytes[:])
	r.read.Store(written)
	return bytes.NewReader(taken), nil
}

// put adds a message, and reports whether there was room.
func (r *ring) put(message []byte) bool {
	written := r.written.Load()
	if used := written - r.read.Load(); used > ringBytes || used+uint64(len(message)) > ringBytes {
		return false
	}
	first := copy(r.bytes[written%ringBytes:], message)
	copy(r.bytes[:], message[first:])
	r.written.Store(written + uint64(len(message)))
	return true
}

// each empties the ring into a function, and reports whether it held anything.
func (r *ring) each(handle func(*message)) (held bool, err error) {
	if r.written.Load() == r.read.Load() {
		return false, nil
	}
	input, err := r.take()
	for m := new(message); err == nil; {
		if err = m.read(input); err == nil {
			handle(m)
			err = m.err
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return true, err
}

// countOf reads a count, which must stay far from overflow even if it is garbage.
func countOf(word uint64) int { return int(min(word, 1<<40)) }
