package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Serve is the worker process. It returns at the end of its input, even while a
// kernel hangs, and the process must then exit: so a killed parent leaves no worker behind.
func Serve(in io.Reader, out io.Writer) error {
	requests := make(chan request, 1)
	defer close(requests)
	go func() {
		s := server{out: out}
		for r := range requests {
			s.send(s.handle(r))
		}
	}()
	for decoder := json.NewDecoder(in); ; {
		var r request
		if err := decoder.Decode(&r); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		requests <- r
	}
}

type server struct {
	out    io.Writer
	bench  *measure.Bench
	replay *measure.Replay
	queue  *opencl.Queue // the replay's
}

func (s *server) send(r reply) {
	text, _ := json.Marshal(r) // a reply always encodes
	fmt.Fprintf(s.out, "\n%s%s\n", replyMark, text)
}

func (s *server) handle(r request) (answer reply) {
	var err error
	switch {
	case r.Open != nil:
		answer, err = s.open(r.Open)
	case r.Inspect != nil:
		err = s.inspect(r.Inspect)
	case r.Replay != nil:
		answer, err = s.replayStep(r.Replay)
	case s.bench == nil:
		err = errors.New("the worker has no kernel")
	case r.Calibrate != nil:
		answer.Config, err = s.bench.Calibrate(*r.Calibrate, func(c tune.Config) { s.send(reply{Starting: &c}) })
		answer.Timing.Timer = s.bench.Timer()
	case r.Run != nil:
		answer.Timing, err = s.bench.Run(context.Background(), *r.Run)
	}
	answer.Error = remote(err)
	return answer
}

// queueOn returns a queue on the device with an index. Like all that a worker
// holds, it is freed by the end of the process.
func queueOn(index int) (*opencl.Queue, error) {
	device, err := opencl.Select(fmt.Sprint(index))
	if err != nil {
		return nil, err
	}
	context, err := opencl.NewContext(device)
	if err != nil {
		return nil, err
	}
	return context.NewQueue(device)
}

// open makes the bench.
func (s *server) open(o *opening) (reply, error) {
	queue, err := queueOn(o.Device)
	if err != nil {
		return reply{}, err
	}
	if s.bench, err = measure.NewBench(queue, o.Launch, o.First); err != nil {
		return reply{}, err
	}
	s.bench.Note = func(text string) { s.send(reply{Note: text}) }
	described, err := s.bench.Describe(o.First)
	return reply{Limits: described.WithoutSource(), Params: s.bench.Params()}, err
}
