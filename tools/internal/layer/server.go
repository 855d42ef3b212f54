package layer

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"runtime"
	"sync"
	"time"
)

// A Task is what the layer does in a program. Its methods are called with the server's lock held.
type Task interface {
	// kind returns one of the protocol's tasks.
	kind() uint64
	// begin is told of the command that is about to start.
	begin(s *server, command []string)
	// building is told that the driver is about to build a program, and built that
	// it has, with the kernels' names joined by semicolons. The process waits for both.
	building(p *process, b build)
	built(p *process, program *program, names string)
	// addSite is told of a kernel's first launch in a process.
	addSite(p *process, s *site)
	// handle takes any other message, and returns its reply if that is not just zero.
	handle(p *process, m *message) []uint64
	// leave is told that a process will say no more. Its mailbox can still be read.
	leave(p *process)
	// end is told that all processes have left, and all background work is done.
	end(s *server)
}

// A build is a program and the numbers of the devices that it is built for.
type build struct {
	program  *program
	devices  []uint64
	compiles bool // it is built from source, and not loaded from a binary
}

// A server answers the layer in every process of one program.
type server struct {
	name     string // in Linux's abstract namespace, so that no file is left behind
	listener *net.UnixListener
	log      *slog.Logger
	accepted chan struct{} // closed once no more connections will come
	serving  sync.WaitGroup
	started  time.Time
	workers  chan struct{} // holds a token for each piece of background work that is running

	mu      sync.Mutex
	task    Task
	catalog catalog
	open    map[*net.UnixConn]bool
	cores   map[*process]int
}

func newServer(task Task, cache Cache, log *slog.Logger) *server {
	return &server{
		name: "tunedb-" + rand.Text(), task: task, log: log, catalog: newCatalog(cache), started: time.Now(),
		open: map[*net.UnixConn]bool{}, cores: map[*process]int{}, accepted: make(chan struct{}),
		workers: make(chan struct{}, max(runtime.GOMAXPROCS(0)/2, 1)), // the other half is the program's
	}
}

func listen(task Task, cache Cache, log *slog.Logger) (*server, error) {
	s := newServer(task, cache, log)
	var err error
	if s.listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: "@" + s.name}); err != nil {
		return nil, err
	}
	go s.accept()
	return s, nil
}

func (s *server) accept() {
	defer close(s.accepted)
	defer s.listener.Close() // so that after an error, later processes pass through at once
	for {
		conn, err := s.listener.AcceptUnix()
		if err != nil {
			if !errors.Is(err, net.ErrClosed) {
				s.log.Warn("further processes run without the layer", "err", err)
			}
			return
		}
		s.locked(func() { s.open[conn] = true })
		s.serving.Go(func() {
			defer s.locked(func() { delete(s.open, conn) })
			defer conn.Close()
			if err := s.serve(conn); err != nil {
				s.log.Warn("a process runs on without the layer", "err", err)
			}
		})
	}
}

// close takes in all that was sent so far. Processes that outlive the program
// find the connection closed, and pass everything through from then on.
func (s *server) close() {
	s.listener.Close()
	<-s.accepted
	s.locked(func() {
		for conn := range s.open {
			_ = conn.CloseRead() // what is queued can still be read; it fails only once closed
		}
	})
	s.serving.Wait()
	s.task.end(s)
	s.catalog.cache.trim()
	if s.catalog.full {
		s.log.Warn("the program has too many kernels; the later ones were left alone", "seen", len(s.catalog.sites))
	}
}

func (s *server) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// background runs slow work without the lock, and then finish with it, even if the work failed.
func (s *server) background(work, finish func()) {
	s.serving.Go(func() {
		s.workers <- struct{}{}
		err := contained(work)
		<-s.workers
		if err = errors.Join(err, contained(func() { s.locked(finish) })); err != nil {
			s.log.Warn("a kernel may be left untuned", "err", err)
		}
	})
}

// await gives up the lock until done is closed or the deadline has come.
func (s *server) await(done <-chan struct{}, deadline time.Time) {
	s.mu.Unlock()
	defer s.mu.Lock()
	select {
	case <-done:
	case <-time.After(time.Until(deadline)):
	}
}

func contained(work func()) (err error) {
	defer contain(&err)
	work()
	return nil
}

// contain turns a panic into an error, because a fault of ours must leave the
// program with its parent and its exit status.
func contain(err *error) {
	if fault := recover(); fault != nil {
		*err = fmt.Errorf("internal error: %v", fault)
	}
}
