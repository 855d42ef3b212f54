package layer

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"syscall"
	"time"
)

// The mail is read every millisecond while a process is busy, and less often the
// longer it has been quiet. The layer never wakes the server, because that would
// cost it several launches' time.
const (
	shortestPoll = time.Millisecond
	longestPoll  = 25 * time.Millisecond
	quietPerPoll = 32
)

// A process is one connection.
type process struct {
	*server
	pid     int
	mailbox *mailbox // nil before the greeting and after the end
	unsent  [][]byte // notices that wait for room
	sites   []*site  // by the process's own numbers
}

// notify mails a notice.
func (p *process) notify(n notice) {
	p.unsent = append(p.unsent, n.sealed())
	p.flush()
}

func (p *process) flush() {
	for len(p.unsent) > 0 && p.mailbox != nil && p.mailbox.notices.put(p.unsent[0]) {
		p.unsent = p.unsent[1:]
	}
}

const noCore = -1

// noteCore keeps tunedb's threads off the core on which the process runs.
func (p *process) noteCore(core int) {
	if old, known := p.cores[p]; known && old == core || !known && core == noCore {
		return
	}
	if p.cores[p] = core; core == noCore {
		delete(p.cores, p)
	}
	keepOff(maps.Values(p.cores))
}

// readMail reports whether there was any.
func (p *process) readMail() (bool, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.noteCore(countOf(p.mailbox.core.Load()) - 1)
	p.flush()
	return p.mailbox.news.each(func(m *message) { p.answer(m) })
}

func (s *server) serve(conn *net.UnixConn) (err error) {
	defer contain(&err)
	p := &process{server: s}
	if p.pid, err = peerOf(conn); err != nil {
		return err
	}
	input := bufio.NewReaderSize(conn, 64<<10)
	free, err := p.greet(conn, input)
	if err != nil {
		return unlessGone(err)
	}
	defer free()
	defer s.locked(func() {
		s.task.leave(p)
		p.noteCore(noCore)
		p.mailbox = nil
	})
	err = unlessGone(p.converse(conn, input))
	_, mailErr := p.readMail()
	return errors.Join(err, mailErr)
}

// greet answers the first question, and gives the process its mailbox.
func (p *process) greet(conn *net.UnixConn, input io.Reader) (free func(), err error) {
	var m message
	if err := m.read(input); err != nil {
		return nil, err
	}
	if version := m.word(); m.kind != askHello || version != wireVersion || m.number() != mailboxBytes {
		return nil, fmt.Errorf("the layer speaks version %d and this tunedb %d: install both from one release", version, wireVersion)
	}
	memory, rights, free, err := shareMemory(mailboxBytes)
	if err != nil {
		return nil, err
	}
	if _, _, err := conn.WriteMsgUnix(binary.NativeEndian.AppendUint64(nil, p.task.kind()), rights, nil); err != nil {
		free()
		return nil, err
	}
	p.mailbox = mailboxIn(memory)
	return free, nil
}

// converse reads the mail and answers questions, until the connection ends.
func (p *process) converse(conn *net.UnixConn, input *bufio.Reader) error {
	var m message
	for heard := time.Now(); ; {
		wait := min(max(time.Since(heard)/quietPerPoll, shortestPoll), longestPoll)
		_ = conn.SetReadDeadline(time.Now().Add(wait)) // if it fails, so does the read
		_, readErr := input.Peek(1)
		hadMail, err := p.readMail()
		if hadMail || readErr == nil {
			heard = time.Now()
		}
		switch {
		case err != nil:
			return err
		case errors.Is(readErr, os.ErrDeadlineExceeded):
			continue
		}
		_ = conn.SetReadDeadline(time.Time{})
		if err := m.read(input); err != nil {
			return err
		}
		var reply []uint64
		if p.locked(func() { reply = p.answer(&m) }); m.err != nil {
			return m.err
		}
		if reply == nil {
			reply = []uint64{0}
		}
		if err := binary.Write(conn, binary.NativeEndian, reply); err != nil {
			return err
		}
	}
}

// unlessGone drops the errors which say only that the process has ended.
func unlessGone(err error) error {
	for _, gone := range []error{io.EOF, io.ErrUnexpectedEOF, syscall.EPIPE, syscall.ECONNRESET} {
		if errors.Is(err, gone) {
			return nil
		}
	}
	return err
}

// answer takes a question or news, and returns the reply if it is not just zero.
func (p *process) answer(m *message) []uint64 {
	c := &p.catalog
	switch m.kind {
	case askDevice:
		number := c.addDevice(m)
		d, _ := numbered(c.devices, number)
		return []uint64{number, wordOf(switchesProfiling(d)), uint64(d.MaxItemSizes[0]), uint64(d.MaxItemSizes[1]), uint64(d.MaxItemSizes[2])}
	case askProgram:
		b := c.addProgram(m)
		for len(m.rest) > 0 {
			b.devices = append(b.devices, m.word())
		}
		p.task.building(p, b)
		return []uint64{b.program.number}
	case askBuilt:
		built := c.checkHeaders(c.program(m.word()))
		p.task.built(p, built, m.text())
		return []uint64{built.number}
	case askBinary:
		m.word()
		return []uint64{c.programOfBinary(m.take(m.word())).number}
	case askSaved:
		c.rememberBinary(c.program(m.word()), m.take(m.word()))
		return nil
	case askRoom:
		return []uint64{1}
	case sayKernel:
		if number := m.word(); number == uint64(len(p.sites))+1 && number < maxSites {
			p.sites = append(p.sites, c.addSite(m))
			p.task.addSite(p, p.sites[number-1])
		}
		return nil
	}
	return p.task.handle(p, m)
}
