//go:build !race

package tunedb_test

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// fileCalls are the system calls by which Go and Badger change files.
var fileCalls = []uint64{
	unix.SYS_OPENAT, unix.SYS_WRITE, unix.SYS_PWRITE64, unix.SYS_FTRUNCATE, unix.SYS_MKDIRAT, unix.SYS_UNLINKAT,
	unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_LINKAT, unix.SYS_FSYNC, unix.SYS_MSYNC, unix.SYS_MUNMAP,
}

// syscallInfo is the start of Linux's struct ptrace_syscall_info.
type syscallInfo struct {
	op         uint8
	_          [23]byte
	number, fd uint64
}

// trace runs a command, and holds it before each of its file operations while
// pause runs. That is told of the file which is about to be synced, if any.
func trace(t *testing.T, cmd *exec.Cmd, pause func(synced os.FileInfo)) {
	runtime.LockOSThread() // a tracer is a thread
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true, Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Skipf("processes cannot be traced here: %v", err)
	}
	defer cmd.Process.Release() //nolint:errcheck // it has ended
	pid := cmd.Process.Pid
	for first := true; ; first = false {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-pid, &status, unix.WALL, nil)
		must(t, err)
		if !status.Stopped() {
			if thread != pid {
				continue
			}
			if status.ExitStatus() != 0 {
				t.Errorf("the traced process ended with %#x", status)
			}
			return
		}
		if first {
			must(t, unix.PtraceSetOptions(pid, unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_EXITKILL))
		}
		signal := status.StopSignal()
		if signal == unix.SIGTRAP|0x80 {
			var call syscallInfo
			_, _, _ = unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(thread), unsafe.Sizeof(call), uintptr(unsafe.Pointer(&call)), 0, 0)
			if call.op == unix.PTRACE_SYSCALL_INFO_ENTRY && slices.Contains(fileCalls, call.number) {
				var synced os.FileInfo
				if call.number == unix.SYS_FSYNC {
					synced, _ = os.Stat(fmt.Sprintf("/proc/%d/fd/%d", pid, call.fd))
				}
				pause(synced)
			}
		}
		if signal&^0x80 == unix.SIGTRAP || signal == unix.SIGSTOP { // these come from tracing
			signal = 0
		}
		_ = unix.PtraceSyscall(thread, int(signal)) // the process may be ending
	}
}
