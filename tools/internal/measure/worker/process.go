package worker

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"time"

	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	maxReplyBytes  = 1 << 20
	maxErrorBytes  = 64 << 10 // escaped, it still fits a reply
	maxStderrBytes = 256 << 10
	// maxPrintedLines of a kernel's printf are passed on: enough to see its arguments, and no flood.
	maxPrintedLines = 5
	// reapTime is how long a killed worker is waited for. One that is stuck in a driver never ends.
	reapTime = 5 * time.Second
)

// A process is one life of a worker.
type process struct {
	cmd      *exec.Cmd
	requests *json.Encoder
	replies  chan reply // closed once the process has ended
	stderr   tail
}

func startProcess(command []string) (*process, error) {
	p := &process{cmd: exec.Command(command[0], command[1:]...), replies: make(chan reply)}
	p.cmd.Stderr, p.cmd.WaitDelay = &p.stderr, reapTime
	in, err := p.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting a worker process: %w", err)
	}
	p.requests = json.NewEncoder(in)
	go p.listen(out)
	return p, nil
}

func (p *process) listen(out io.Reader) {
	defer close(p.replies)
	lines, printed := bufio.NewReaderSize(out, maxReplyBytes), map[string]bool{}
	for {
		line, _, err := lines.ReadLine() // a longer line is a kernel's, and comes in parts
		if err != nil {
			break
		}
		var r reply
		if text, isReply := bytes.CutPrefix(line, []byte(replyMark)); isReply && json.Unmarshal(text, &r) == nil {
			p.replies <- r
		} else if line = bytes.TrimSpace(line); len(line) > 0 && !isReply && len(printed) < maxPrintedLines && !printed[string(line)] {
			printed[string(line)] = true
			p.replies <- reply{Note: fmt.Sprintf("the kernel prints %.200q", line)}
		}
	}
	_ = p.cmd.Wait() // its outcome is in ProcessState
}

// ask sends a request and passes on the news until the answer comes. If the
// process ends, or is silent for longer than timeout, the error says so and wraps a failure.
func (p *process) ask(ctx context.Context, r request, timeout time.Duration, news func(reply)) (reply, error) {
	_ = p.requests.Encode(r) // fails only if the process has ended, which is found below
	for {
		select {
		case <-ctx.Done():
			return reply{}, context.Cause(ctx)
		case <-time.After(timeout):
			return reply{}, fmt.Errorf("%w: it did not end within %v", tune.Timeout, timeout.Round(time.Millisecond))
		case answer, alive := <-p.replies:
			switch {
			case !alive:
				return reply{}, fmt.Errorf("%w: the worker process ended with %v%s", tune.Crashed, p.cmd.ProcessState, p.stderr.lastWords())
			case answer.Starting != nil || answer.Note != "" || answer.Part != nil:
				news(answer)
			case answer.Error != nil:
				return answer, answer.Error
			default:
				return answer, nil
			}
		}
	}
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	for deadline := time.After(reapTime); ; {
		select {
		case _, alive := <-p.replies:
			if !alive {
				return
			}
		case <-deadline:
			return
		}
	}
}

// A tail keeps the end of what is written to it.
type tail struct{ text []byte }

func (t *tail) Write(data []byte) (int, error) {
	if t.text = append(t.text, data...); len(t.text) > 2*maxStderrBytes {
		t.text = bytes.Clone(t.text[len(t.text)-maxStderrBytes:])
	}
	return len(data), nil
}

var fatalLine = regexp.MustCompile(`(?mi)^.{0,200}(SIG[A-Z]{3,4}:|assert|fatal|panic:|corrupt|invalid (pointer|size)|LLVM ERROR).{0,200}`)

// lastWords returns the line that names a cause of death, in brackets, or nothing.
func (t *tail) lastWords() string {
	if line := fatalLine.Find(t.text); line != nil {
		return fmt.Sprintf(" (%s)", bytes.TrimSpace(line))
	}
	return ""
}
