//go:build !linux

package layer

import (
	"errors"
	"iter"
	"net"
	"os"
	"time"
)

// The layer needs Linux. Elsewhere a program can only be run plain.

func catchSignals() <-chan os.Signal { return nil }

func forwardSignals(<-chan os.Signal, *os.Process) {}

func giveWay() (resume func()) { return func() {} }

func keepOff(iter.Seq[int]) {}

// EndLike returns the program's exit status.
func EndLike(program *os.ProcessState) int { return program.ExitCode() }

func peerOf(*net.UnixConn) (pid int, err error) { return 0, errors.ErrUnsupported }

func shareMemory(int) (memory, rights []byte, free func(), err error) {
	return nil, nil, nil, errors.ErrUnsupported
}

func hostTime() time.Duration { return 0 }
