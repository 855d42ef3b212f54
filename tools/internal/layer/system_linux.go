package layer

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// catchSignals takes the signals that are meant for the program. They stay
// caught after it has ended, so that a second one does not cut the saving short.
func catchSignals() <-chan os.Signal {
	caught := make(chan os.Signal, 16)
	for _, s := range []os.Signal{
		unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGABRT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM,
	} {
		// What nohup or a shell has ignored, the program inherits as ignored.
		if !signal.Ignored(s) {
			signal.Notify(caught, s)
		}
	}
	// A closed standard error must not replace the program's exit status with ours.
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE)
	return caught
}

func forwardSignals(caught <-chan os.Signal, to *os.Process) {
	for s := range caught {
		// A terminal sends these to the whole foreground group, the program included.
		if (s == unix.SIGINT || s == unix.SIGQUIT) && inForeground() {
			continue
		}
		_ = to.Signal(s) // fails only once the program has ended
	}
}

func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	group, err := unix.IoctlGetUint32(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && int(group) == unix.Getpgrp()
}

// EndLike ends this process by the signal that ended the program, if one did,
// and otherwise returns the program's exit status.
func EndLike(program *os.ProcessState) int {
	status, _ := program.Sys().(syscall.WaitStatus)
	if !status.Signaled() {
		return program.ExitCode()
	}
	// The program has left its own core. Go cannot give a signal its default
	// action back, hence the system calls; none of them can fail.
	runtime.LockOSThread()
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	var defaultAction [4]uint64
	const sigsetBytes = 8
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(status.Signal()), uintptr(unsafe.Pointer(&defaultAction)), 0, sigsetBytes, 0, 0)
	_ = unix.Tgkill(unix.Getpid(), unix.Gettid(), status.Signal())
	return 128 + int(status.Signal()) // process 1 of a container is immune
}

// peerOf returns the id of the process at the other end, if it is this user's.
func peerOf(conn *net.UnixConn) (pid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var peer *unix.Ucred
	controlErr := raw.Control(func(fd uintptr) { peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	if err = cmp.Or(controlErr, err); err != nil {
		return 0, err
	}
	if int(peer.Uid) != os.Geteuid() {
		return 0, fmt.Errorf("process %d belongs to another user", peer.Pid)
	}
	return int(peer.Pid), nil
}

// shareMemory returns zeroed memory, a control message that passes it to another
// process, and a function that frees both.
func shareMemory(bytes int) (memory, rights []byte, free func(), err error) {
	fd, err := unix.MemfdCreate("tunedb", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, nil, nil, err
	}
	// The size is sealed, because an access past a shortened end would kill this process.
	if err = unix.Ftruncate(fd, int64(bytes)); err == nil {
		_, err = unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK)
	}
	if err == nil {
		memory, err = unix.Mmap(fd, 0, bytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	if err != nil {
		return nil, nil, nil, errors.Join(err, unix.Close(fd))
	}
	return memory, unix.UnixRights(fd), func() { _, _ = unix.Munmap(memory), unix.Close(fd) }, nil
}

// hostTime reads the clock that the layer's own times come from.
func hostTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // every kernel has this clock
	return time.Duration(now.Nano())
}
