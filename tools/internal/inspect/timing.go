package inspect

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	timedLaunches = 9
	timingBudget  = time.Second // slower kernels get fewer launches

	copySource = "__kernel void copy(__global const uint4 *in, __global uint4 *out) { out[get_global_id(0)] = in[get_global_id(0)]; }"
	// The copy must not fit a cache. A CPU's is smaller, and its memory is slower to set up.
	gpuCopyBytes = 256 << 20
	cpuCopyBytes = 32 << 20
)

// timeOriginal times the user's kernel. The buffers must hold the output of the
// instrumented one.
func (s *session) timeOriginal(counts Counts, withCopy bool) (*Timing, error) {
	instrumented, err := s.args.Outputs()
	if err != nil {
		return nil, err
	}
	t := new(Timing)
	if t.Time, err = s.median(s.original, s.launched, s.args.Reset); err != nil {
		return nil, err
	}
	original, err := s.args.Outputs()
	if err != nil {
		return nil, err
	}
	t.SameOutput = slices.EqualFunc(original, instrumented, bytes.Equal)
	t.Bandwidth = float64(counts.Global.LoadBytes+counts.Global.StoreBytes) / t.Time.Seconds()
	if withCopy {
		if t.CopyBandwidth, err = s.copyBandwidth(); err != nil {
			return nil, err
		}
		t.Share = t.Bandwidth / t.CopyBandwidth
	}
	return t, nil
}

// median returns a kernel's usual time, leaving out its first launch.
func (s *session) median(k *opencl.Kernel, r opencl.Range, prepare func() error) (time.Duration, error) {
	var times []time.Duration
	for spent := time.Duration(0); len(times) < 2 || len(times) <= timedLaunches && spent < timingBudget; {
		if err := prepare(); err != nil {
			return 0, err
		}
		event, err := s.queue.Launch(k, r)
		if err != nil {
			return 0, err
		}
		waitErr := event.Wait()
		elapsed, err := event.Elapsed()
		event.Release()
		if err := errors.Join(waitErr, err); err != nil {
			return 0, err
		}
		times, spent = append(times, max(elapsed, 1)), spent+elapsed
	}
	times = times[1:]
	slices.Sort(times)
	return times[len(times)/2], nil
}

// copyBandwidth returns the bytes that a plain copy reads and writes each second.
func (s *session) copyBandwidth() (float64, error) {
	size := int64(gpuCopyBytes)
	if s.queue.Device().Describe().Type == "cpu" {
		size = cpuCopyBytes
	}
	n := int(min(size, s.queue.Device().MaxBufferBytes()/2)) / 4096 * 4096
	k, err := s.build(copySource, "", "copy")
	if err != nil {
		return 0, err
	}
	for i := range 2 {
		buffer, err := opencl.NewBuffer[byte](s.queue.Context(), n)
		if err != nil {
			return 0, err
		}
		s.owned = append(s.owned, buffer)
		filled, err := buffer.Fill(s.queue, 0, n, 1) // untouched pages would all be one page of zeros
		filled.Release()
		if err := errors.Join(err, k.SetArg(i, buffer)); err != nil {
			return 0, err
		}
	}
	elapsed, err := s.median(k, opencl.Range{Global: tune.Size{n / 16}}, func() error { return nil })
	return 2 * float64(n) / elapsed.Seconds(), err
}
