// Package worker launches kernels in a process of its own, so that one that
// crashes or hangs its driver costs one configuration, not the run.
//
// The parent calls [Start], [NewReplay] or [Inspect], and the command that it names calls
// [Serve]. When a [Worker] loses its process, the next launch starts another and
// repeats the reference launch.
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// DefaultTimeout is how long building, launching and checking one configuration may take.
const DefaultTimeout = 20 * time.Second

// The reference is given up after this many crashes or timeouts: the arguments are then the likely cause.
var maxLosses = map[tune.Failure]int{tune.Crashed: 4, tune.Timeout: 2}

// Options configure a worker.
type Options struct {
	Command []string // a program that calls Serve, and its arguments
	Device  *opencl.Device
	Timeout time.Duration     // zero for DefaultTimeout
	Note    func(text string) // see [measure.Bench]; told each text once
}

// A Worker is a [measure.Runner] that survives its kernel.
type Worker struct {
	Limits tune.Kernel // of the first configuration that built
	Params []clc.Param
	Timer  tune.Timer // set by Calibrate

	options   Options
	opening   opening
	reference measure.Reference
	process   *process
	lost      map[tune.Config]error // configurations that took a process down in Calibrate
	noted     map[string]bool
}

// Start starts a worker and builds the kernel, in the first of some configurations that compiles.
func Start(ctx context.Context, o Options, l measure.Launch, configs []tune.Config) (*Worker, error) {
	device, err := indexOf(o.Device)
	if err != nil {
		return nil, err
	}
	o.Timeout = cmp.Or(o.Timeout, DefaultTimeout)
	w := &Worker{options: o, lost: map[tune.Config]error{}, noted: map[string]bool{}}
	w.opening = opening{Launch: l, Device: device}
	var firstErr error
	for _, w.opening.First = range configs {
		if err = w.open(ctx); failureOf(err) == "" {
			firstErr = err
			break
		}
		firstErr = cmp.Or(firstErr, err)
	}
	if firstErr != nil {
		return nil, firstErr
	}
	return w, nil
}

func indexOf(device *opencl.Device) (int, error) {
	devices, err := opencl.Devices()
	return slices.IndexFunc(devices, func(d *opencl.Device) bool { return d.Handle() == device.Handle() }), err
}

func failureOf(err error) tune.Failure {
	failure, _ := errors.AsType[tune.Failure](err)
	return failure
}

func (w *Worker) open(ctx context.Context) (err error) {
	if w.process, err = startProcess(w.options.Command); err != nil {
		return err
	}
	// A short timeout is meant for kernels, not for loading a driver.
	answer, err := w.process.ask(ctx, request{Open: &w.opening}, max(w.options.Timeout, DefaultTimeout), w.note)
	if err != nil {
		w.Close()
		return err
	}
	w.Limits, w.Params = answer.Limits, answer.Params
	return nil
}

func (w *Worker) note(news reply) {
	if news.Note != "" && !w.noted[news.Note] && w.options.Note != nil {
		w.noted[news.Note] = true
		w.options.Note(news.Note)
	}
}

// Calibrate is [measure.Bench.Calibrate]. It goes on without a member of the panel that crashes or hangs.
func (w *Worker) Calibrate(ctx context.Context, ref measure.Reference) (tune.Config, error) {
	losses := map[tune.Failure]int{}
	for {
		answer, culprit, err := w.calibrate(ctx, ref)
		if err == nil {
			w.reference, w.Timer = ref, answer.Timing.Timer
			w.reference.Panel = []tune.Config{answer.Config}
			return answer.Config, nil
		}
		failure := failureOf(err)
		if maxLosses[failure] == 0 || culprit == nil {
			return tune.Config{}, err
		}
		w.Close()
		w.lost[*culprit] = err
		ref.Panel = slices.DeleteFunc(slices.Clone(ref.Panel), func(c tune.Config) bool { return c == *culprit })
		if losses[failure]++; losses[failure] == maxLosses[failure] || len(ref.Panel) == 0 {
			return tune.Config{}, fmt.Errorf("no launch gave a reference output; %v: %w", culprit, err)
		}
	}
}

// calibrate also returns the last configuration that was started.
func (w *Worker) calibrate(ctx context.Context, ref measure.Reference) (answer reply, last *tune.Config, err error) {
	if w.process == nil {
		if err := w.open(ctx); err != nil {
			return reply{}, nil, err
		}
	}
	answer, err = w.process.ask(ctx, request{Calibrate: &ref}, w.options.Timeout, func(news reply) {
		last = cmp.Or(news.Starting, last)
		w.note(news)
	})
	return answer, last, err
}

// Run is [measure.Bench.Run], with a crash or a hang as the configuration's failure.
func (w *Worker) Run(ctx context.Context, c tune.Config) (measure.Timing, error) {
	if errors.Is(w.lost[c], tune.Timeout) {
		return measure.Timing{}, w.lost[c]
	}
	timing, err := w.run(ctx, c)
	if errors.Is(err, tune.Crashed) && w.lost[c] == nil {
		// An earlier kernel may have damaged the process, or a signal for the whole
		// job may have reached it first. Only a second crash is this configuration's.
		timing, err = w.run(ctx, c)
	}
	return timing, err
}

func (w *Worker) run(ctx context.Context, c tune.Config) (measure.Timing, error) {
	if w.process == nil {
		if _, _, err := w.calibrate(ctx, w.reference); ctx.Err() != nil {
			return measure.Timing{}, context.Cause(ctx)
		} else if err != nil { // flattened, since it is not the failure of c
			return measure.Timing{}, fmt.Errorf("the device did not recover: %s", err.Error())
		}
	}
	answer, err := w.process.ask(ctx, request{Run: &c}, w.options.Timeout, w.note)
	if maxLosses[failureOf(err)] > 0 {
		w.Close()
	}
	return answer.Timing, err
}

// Close ends the worker's process.
func (w *Worker) Close() {
	if w.process != nil {
		w.process.kill()
		w.process = nil
	}
}
