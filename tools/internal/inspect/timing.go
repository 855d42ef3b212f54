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
	timedRounds    = 9
	comparedRounds = 41          // narrows the median of a comparison to about the middle third of the rounds
	timingBudget   = time.Second // for each kernel; slower ones get fewer launches

	copySource = "__kernel void copy(__global const uint4 *in, __global uint4 *out) { out[get_global_id(0)] = in[get_global_id(0)]; }"
	// The copy must not fit a cache. A CPU's is smaller, and its memory is slower to set up.
	gpuCopyBytes = 256 << 20
	cpuCopyBytes = 32 << 20
)

// timeOriginals times the user's kernels. Their buffers must hold the output of the instrumented ones.
func timeOriginals(sides []side, withCopy bool) error {
	if len(sides) == 0 {
		return nil
	}
	var launches []func() (time.Duration, error)
	instrumented := make([][][]byte, len(sides))
	for i, s := range sides {
		var err error
		if instrumented[i], err = s.args.Outputs(); err != nil {
			return err
		}
		launches = append(launches, func() (time.Duration, error) {
			if err := s.args.Reset(); err != nil {
				return 0, err
			}
			return s.timeOnce(s.original, s.launched)
		})
	}
	times, err := timeInTurn(launches...)
	var copyBandwidth float64
	if err == nil && withCopy {
		copyBandwidth, err = sides[0].copyBandwidth()
	}
	if err != nil {
		return err
	}
	for i, s := range sides {
		original, err := s.args.Outputs()
		if err != nil {
			return err
		}
		s.result.setTiming(times[i], copyBandwidth, slices.EqualFunc(original, instrumented[i], bytes.Equal))
	}
	if len(sides) == 2 {
		sides[0].result.Comparison = compare(times[0], times[1])
	}
	return nil
}

func (r *Result) setTiming(times []time.Duration, copyBandwidth float64, sameOutput bool) {
	q := quartiles(times)
	t := &Timing{Low: q[0], Time: q[1], High: q[2], CopyBandwidth: copyBandwidth, SameOutput: sameOutput}
	if t.Bandwidth = float64(r.Counts.Global.LoadBytes+r.Counts.Global.StoreBytes) / t.Time.Seconds(); copyBandwidth > 0 {
		t.Share = t.Bandwidth / copyBandwidth
	}
	if r.Timing = t; !sameOutput {
		r.note("the original and the instrumented kernel gave different output, as happens with races, atomics and uninitialized memory")
	}
}

// timeInTurn returns the times of each launch, leaving out the first. They take
// turns, in an order that alternates, so that a change in the machine's load meets all alike.
func timeInTurn(launches ...func() (time.Duration, error)) ([][]time.Duration, error) {
	least, most := 1, timedRounds
	if len(launches) > 1 {
		least, most = leastRounds, comparedRounds
	}
	times := make([][]time.Duration, len(launches))
	var spent time.Duration
	for round := 0; round <= least || round <= most && spent < timingBudget*time.Duration(len(launches)); round++ {
		for turn := range launches {
			i := (turn + round) % len(launches)
			elapsed, err := launches[i]()
			if err != nil {
				return nil, err
			}
			if spent += elapsed; round > 0 {
				times[i] = append(times[i], elapsed)
			}
		}
	}
	return times, nil
}

func (s *session) timeOnce(k *opencl.Kernel, r opencl.Range) (time.Duration, error) {
	event, err := s.queue.Launch(k, r)
	if err != nil {
		return 0, err
	}
	defer event.Release()
	waitErr := event.Wait()
	elapsed, err := event.Elapsed()
	return max(elapsed, 1), errors.Join(waitErr, err)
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
	times, err := timeInTurn(func() (time.Duration, error) { return s.timeOnce(k, opencl.Range{Global: tune.Size{n / 16}}) })
	if err != nil {
		return 0, err
	}
	return 2 * float64(n) / tune.Median(times[0]).Seconds(), nil
}
