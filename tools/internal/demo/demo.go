// Package demo plays a small image-processing application, for "tunedb demo".
//
// [Learn] is its first run, on an empty database, and [Restart] its second. The
// command runs each in a process of its own, so all that the second knows it has
// from the database. Both work on a [Device], which is real or a recording.
package demo

import (
	"embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb/tune"
)

//go:embed kernels
var sources embed.FS

// The kernels all take (in, out, w, h) and check their bounds.
var kernelNames = []string{"sharpen", "quarter_turn", "tilt", "column_blur"}

const (
	width, height = 1920, 1080
	// A kernel's first run ends after this many frames, or on a slow device after this long.
	maxFrames = 3000
	maxTime   = 6 * time.Second
	// rounds is the number of timings behind each figure of the comparison.
	rounds = 21
)

// Frame is the dataset of every launch.
var Frame = tune.Grid(width, height)

func kernelOf(name string) tune.Kernel {
	source, _ := sources.ReadFile("kernels/" + name + ".cl") // embedded
	return tune.Kernel{Name: name, Source: string(source), Padded: true}
}

// A Device runs the demo's kernels.
type Device interface {
	Describe() tune.Device
	prepare(tuner *lookup.Tuner, k tune.Kernel) (stage, error)
}

// A stage is one kernel that is ready to run.
type stage interface {
	// frame launches the kernel as an application does: with the tuner's choice, recorded.
	frame() (lookup.Choice, error)
	// time launches it with a given size, and records nothing.
	time(local tune.Size) (time.Duration, error)
	close()
}

// A Pick is a work-group size, and what the answer rested on.
type Pick struct {
	Config tune.Config `json:"config"`
	Source string      `json:"source"`
}

func pickOf(choice lookup.Choice) Pick { return Pick{choice.Config(), choice.Source().String()} }

// A Run is what one kernel did in the first run.
type Run struct {
	Kernel string `json:"kernel"`
	First  Pick   `json:"first"`
	Frames int    `json:"frames"`
	Trials int    `json:"trials"`
	Sizes  int    `json:"sizes"` // that were launched
}

// Learn runs each kernel for a while, and calls report after each.
func Learn(tuner *lookup.Tuner, device Device, report func(Run) error) error {
	return eachStage(tuner, device, func(name string, s stage) error {
		run, launched := Run{Kernel: name}, map[tune.Config]bool{}
		for start := time.Now(); run.Frames < maxFrames && time.Since(start) < maxTime; run.Frames++ {
			choice, err := s.frame()
			if err != nil {
				return err
			}
			if launched[choice.Config()] = true; run.Frames == 0 {
				run.First = pickOf(choice)
			}
			if choice.Source() == lookup.Trial {
				run.Trials++
			}
		}
		run.Sizes = len(launched)
		return report(run)
	})
}

// A Comparison is one kernel's first launch after the restart, and the median
// times of that size and of the two that hosts commonly use.
type Comparison struct {
	Kernel  string        `json:"kernel"`
	First   Pick          `json:"first"`
	Driver  time.Duration `json:"driver_ns"`
	Sixteen time.Duration `json:"16x16_ns,omitempty"` // zero if the device does not allow it
	Tuned   time.Duration `json:"tunedb_ns"`
}

// Restart launches each kernel once, compares, and calls report. The tuner should be frozen.
func Restart(tuner *lookup.Tuner, device Device, report func(Comparison) error) error {
	return eachStage(tuner, device, func(name string, s stage) error {
		choice, err := s.frame()
		if err != nil {
			return err
		}
		driver, sixteen := tune.Size{}, tune.Size{16, 16}
		times, err := compare(s, driver, sixteen, choice.Local())
		if err != nil {
			return err
		}
		return report(Comparison{name, pickOf(choice), times[driver], times[sixteen], times[choice.Local()]})
	})
}

// compare times sizes in shuffled rounds, after one round to warm up. It leaves out any that is refused.
func compare(s stage, sizes ...tune.Size) (map[tune.Size]time.Duration, error) {
	samples := map[tune.Size][]time.Duration{}
	for range 1 + rounds {
		for _, i := range rand.Perm(len(sizes)) {
			elapsed, err := s.time(sizes[i])
			if err == nil {
				samples[sizes[i]] = append(samples[sizes[i]], elapsed)
			} else if !errors.Is(err, tune.Refused) {
				return nil, err
			}
		}
	}
	medians := map[tune.Size]time.Duration{}
	for size, timings := range samples {
		medians[size] = tune.Median(timings[1:])
	}
	return medians, nil
}

func eachStage(tuner *lookup.Tuner, device Device, run func(name string, s stage) error) error {
	for _, name := range kernelNames {
		s, err := device.prepare(tuner, kernelOf(name))
		if err == nil {
			err = run(name, s)
			s.close()
		}
		if err != nil {
			return fmt.Errorf("kernel %s: %w", name, err)
		}
	}
	return nil
}
