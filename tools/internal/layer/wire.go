package layer

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// The protocol; tools/layer/src/protocol.h is the other end. A message is its
// type and its length in bytes, then its fields. A number is a 64-bit word in the
// machine's order, a size is three, and a text is a length and bytes. An argument
// is two words: its size and its bytes, or zeros if it cannot be a number.
const (
	wireVersion = 4
	wordBytes   = 8
	maxMessage  = 64 << 20
)

// The questions that come over the socket, with their fields and, after the
// arrow, their replies. A reply is one word, zero unless it is given here.
const (
	askHello    = iota + 1 // version, bytes in a mailbox → task, with the mailbox's descriptor
	askDevice              // (clGetDeviceInfo's parameter, its bytes)... → device, can switch profiling, largest extents
	askProgram             // program of its binary, source, directory, count, options..., device... → program
	askBuilt               // program, kernels' names → program
	askBinary              // zero, a binary that is being loaded → program
	askSaved               // program, its binary
	askAnswer              // site, scenario or zero, orders taken
	askRoom                // → 1
	askRoles               // site → long: a role for each parameter, as a text, if its launches are to be captured
	askCapture             // site, global size, own size, offset, (how it is passed, its fields)... → long: see requestReply
	askRewrites            // program, device, kernels' names → long: see rewritten.appendTo
)

// The news that comes by mail. Sites and scenarios are numbered by each process.
const (
	sayKernel   = iota + 32 // site, program, device, name, max size, local memory, private memory, required size
	sayScenario             // scenario, site, the two counts of the one that had its place, global size, own size, argument...
	sayRecurs               // scenario
	sayTiming               // site, scenario or zero, was ordered, was the site's first, outcome, nanoseconds, hash of the work, local size
	sayCommand              // name, site, device, queue, host's time, queued, start, end, failed, bytes, local memory, global size, local size, argument...
	sayBuild                // name, start, end, failed
	sayGoodbye              // commands that have not ended
	sayRepeated             // site whose launch is just like that of its last askCapture
)

// The notices that go by mail. A lease is a size, a count, and (size, launches before it)...
const (
	noticeSite  = iota + 64 // program, device, name, flags, spacing, count, (argument's index, reading)...
	noticeOffer             // program, device, name, global size, count, bucket..., any own size, own size, lease
	noticeLease             // scenario, orders known, lease
)

// What the layer is to do.
const (
	taskNone = iota
	taskApply
	taskTune
	taskSearch
	taskProfile
)

// How a launch went.
const (
	outcomeTimed = iota
	outcomeRefused
)

// The flags of noticeSite.
const (
	tuneNull = 1 << iota
	tuneGiven
	waitIfNew
)

// How the layer reads an argument's bytes.
const (
	readSigned = iota
	readUnsigned
	readFloat
)

// What the layer is to take a parameter for.
const roleValue, roleMemory, roleSampler = 'v', 'm', 's'

// How an argument is passed, and the fields that follow in askCapture.
const (
	passedValue   = iota + 1 // bytes
	passedNull               // size
	passedMemory             // handle, space, start, bytes, channel order, channel type, bytes in a pixel, extents
	passedSampler            // normalized, addressing mode, filter mode
	passedShared
)

// The layer's limits and constants, which protocol.h explains.
const (
	maxRewrites   = 1 << 12
	maxSites      = 1 << 16
	scenarioSlots = 1 << 12
	maxDecisive   = 32
	maxOrders     = 6
	anyBucket     = 0xffff
	leastLocalMem = 4
)

// A message is read field by field. Fields past its end are zero, and set err.
type message struct {
	kind uint64
	rest []byte
	room []byte
	err  error
}

var errShort = errors.New("a message from the layer is cut short")

// read replaces the message with the next one.
func (m *message) read(r io.Reader) error {
	if err := m.fill(r, 2*wordBytes); err != nil {
		return err
	}
	m.kind = m.word()
	length := m.word()
	if length > maxMessage {
		return fmt.Errorf("a message from the layer is larger than %d MiB", maxMessage>>20)
	}
	return m.fill(r, int(length))
}

func (m *message) fill(r io.Reader, length int) error {
	m.room = slices.Grow(m.room[:0], length)[:length]
	m.rest, m.err = m.room, nil
	_, err := io.ReadFull(r, m.room)
	return err
}

func (m *message) take(length uint64) []byte {
	if length > uint64(len(m.rest)) {
		m.rest, m.err = nil, errShort
		return nil
	}
	taken := m.rest[:length]
	m.rest = m.rest[length:]
	return taken
}

func (m *message) word() uint64 {
	if taken := m.take(wordBytes); taken != nil {
		return binary.NativeEndian.Uint64(taken)
	}
	return 0
}

func (m *message) number() int  { return int(min(m.word(), math.MaxInt)) }
func (m *message) flag() bool   { return m.word() != 0 }
func (m *message) text() string { return string(m.take(m.word())) }

func (m *message) size() tune.Size { return tune.Size{m.number(), m.number(), m.number()} }

// rawArguments are the bytes of a launch's arguments, empty where they cannot be a number.
type rawArguments []string

// arguments reads the rest of the message.
func (m *message) arguments() (all rawArguments) {
	for len(m.rest) > 0 {
		size, bytes := m.number(), m.take(wordBytes)
		all = append(all, string(bytes[:min(size, len(bytes))]))
	}
	return all
}

// numbers returns the values of the arguments that the kernel declares as numbers, and NaN for others.
func (raw rawArguments) numbers(declared []clc.Argument) []float64 {
	numbers := make([]float64, min(len(raw), len(declared)))
	for i := range numbers {
		numbers[i] = declared[i].Number([]byte(raw[i]))
	}
	return numbers
}

// A notice is written field by field.
type notice []byte

func newNotice(kind uint64) notice { return notice{}.words(kind, 0) }

func (n notice) words(words ...uint64) notice {
	for _, word := range words {
		n = binary.NativeEndian.AppendUint64(n, word)
	}
	return n
}

func (n notice) text(text string) notice { return append(n.words(uint64(len(text))), text...) }

func (n notice) size(s tune.Size) notice { return n.words(uint64(s[0]), uint64(s[1]), uint64(s[2])) }

// sealed fills in the notice's length.
func (n notice) sealed() []byte {
	binary.NativeEndian.PutUint64(n[wordBytes:], uint64(len(n)-2*wordBytes))
	return n
}

// longReply returns the words of a reply of any length, whose fields were written as a notice's.
func longReply(fields notice) []uint64 {
	fields = append(fields, make([]byte, -len(fields)&(wordBytes-1))...)
	reply := []uint64{uint64(len(fields) / wordBytes)}
	for word := range slices.Chunk(fields, wordBytes) {
		reply = append(reply, binary.NativeEndian.Uint64(word))
	}
	return reply
}

func wordOf(flag bool) uint64 {
	if flag {
		return 1
	}
	return 0
}
