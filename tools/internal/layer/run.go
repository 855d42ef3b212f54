package layer

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
)

// A Program is a command line, to run with this process's streams and environment.
type Program struct {
	Args      []string
	Library   string // from [Find]
	Injection Injection
	Cache     Cache
	Log       *slog.Logger
	Stdout    *os.File // nil for this process's
}

// ErrNoLayer wraps the reason why a program was not started with the layer.
var ErrNoLayer = errors.New("the layer cannot be used")

// Run runs the program with the layer at a task, and returns once the program
// has ended and all that it sent has been taken in.
func (p *Program) Run(task Task) (*os.ProcessState, error) {
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("%w: it needs Linux", ErrNoLayer)
	}
	library, remove, err := listable(p.Library)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoLayer, err)
	}
	defer remove()
	server, err := listen(task, p.Cache, p.Log)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoLayer, err)
	}
	defer server.close()
	server.locked(func() { task.begin(server, p.Args) })
	return p.run(p.Injection.environment(library, server.name))
}

// RunPlain runs the program without the layer.
func (p *Program) RunPlain() (*os.ProcessState, error) { return p.run(nil) }

func (p *Program) run(env []string) (*os.ProcessState, error) {
	command := exec.Command(p.Args[0], p.Args[1:]...)
	if errors.Is(command.Err, exec.ErrDot) {
		command.Err = nil // the user's own PATH says so, as it would to a shell
	}
	command.Env = append(os.Environ(), env...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, cmp.Or(p.Stdout, os.Stdout), os.Stderr
	signals := catchSignals()
	if err := command.Start(); err != nil {
		return nil, err
	}
	resume := giveWay() // not before the start, or the program would inherit the policy
	defer resume()
	go forwardSignals(signals, command.Process)
	if err := command.Wait(); command.ProcessState == nil {
		return nil, err
	}
	return command.ProcessState, nil
}
