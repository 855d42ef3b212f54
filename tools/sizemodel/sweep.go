package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/internal/corpus"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tools/internal/synth"
	"github.com/tunedb/tunedb/tunedb/tune"
)

var sweepGrids = []string{
	"256x256", "640x480", "1024x1024", "1920x1080", "1021x769", "2048x2048", "3840x2160",
	"4096x4096", "4093x4099", "8192x8192", "65536x64", "64x65536", "16384x512", "300x20000",
}

func sweepCommand() *cobra.Command {
	var spec string
	var datasets []string
	var rounds int
	command := &cobra.Command{
		Use:   "sweep DIR",
		Short: "Time every usual size of each NAME.cl, and write a corpus to standard output",
		Long: `Time every usual size of each NAME.cl, and write a corpus to standard output.

Each kernel checks its bounds and takes (float *in, float *out, int w, int h).
One whose first line is "// halo N" also takes a local tile of (x+2N)(y+2N) floats.`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			paths, err := filepath.Glob(filepath.Join(args[0], "*.cl"))
			if err != nil || len(paths) == 0 {
				return fmt.Errorf("%s holds no *.cl file", args[0])
			}
			s, err := newSweeper(spec, datasets, rounds)
			if err != nil {
				return err
			}
			for _, path := range paths {
				sweep, err := s.sweep(command.Context(), path)
				if err == nil {
					err = sweep.Write(command.OutOrStdout())
				}
				if err != nil {
					return fmt.Errorf("%s: %w", path, err)
				}
			}
			return nil
		},
	}
	command.Flags().StringVar(&spec, "device", "", "the device (default: the first GPU, else the first device)")
	command.Flags().StringSliceVar(&datasets, "dataset", sweepGrids, "the grids")
	command.Flags().IntVar(&rounds, "rounds", 11, "timings of each size that is near the best")
	return command
}

// A sweeper holds a device and its buffers until the program ends.
type sweeper struct {
	queue        *opencl.Queue
	plain, tiled *measure.Arguments
	grids        []tune.Size
	rounds       int
}

func newSweeper(spec string, datasets []string, rounds int) (*sweeper, error) {
	s, items := &sweeper{rounds: rounds}, 0
	for _, text := range datasets {
		grid, err := tune.ParseSize(text)
		if err != nil || grid.Dims() != 2 || min(grid[0], grid[1]) < 64 || grid.Items() > 1<<30 {
			return nil, fmt.Errorf("dataset %q is not WxH, from 64x64 to 2^30 items", text)
		}
		s.grids, items = append(s.grids, grid), max(items, grid.Items())
	}
	device, err := opencl.Select(spec)
	if err != nil {
		return nil, err
	}
	cl, err := opencl.NewContext(device)
	if err != nil {
		return nil, err
	}
	if s.queue, err = cl.NewQueue(device); err != nil {
		return nil, err
	}
	if s.plain, err = s.bind(items, false); err != nil {
		return nil, err
	}
	s.tiled, err = s.bind(items, true)
	return s, err
}

// bind returns the arguments of all kernels without a tile, or of all with one.
// The extents and the halo are parameters of each launch's configuration, so
// that the buffers are filled only once.
func (s *sweeper) bind(items int, tiled bool) (*measure.Arguments, error) {
	floats := func(name string, space clc.Space) clc.Param {
		// Nothing reads the output, so it is declared const, which spares a copy to reset it from.
		return clc.Param{Name: name, Type: "float", ElemBytes: 4, Pointer: true, Space: space, Const: space == clc.Global}
	}
	integer := func(name string) clc.Param {
		return clc.Param{Name: name, Type: "int", ElemBytes: 4, Space: clc.Private}
	}
	params := []clc.Param{floats("in", clc.Global), floats("out", clc.Global), integer("w"), integer("h")}
	args := map[string]string{"w": "width", "h": "height"}
	if tiled {
		params, args["tile"] = append(params, floats("tile", clc.Local)), "local:(local_x+2*halo)*(local_y+2*halo)"
	}
	plan, err := measure.NewPlan(measure.Launch{Grid: tune.Size{items}, Args: args, Seed: 1}, params)
	if err != nil {
		return nil, err
	}
	return plan.Bind(s.queue), nil
}

func (s *sweeper) sweep(ctx context.Context, path string) (*corpus.Sweep, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	program, err := s.queue.Context().Build(string(source), "")
	if err != nil {
		return nil, err
	}
	defer program.Release()
	kernel, err := program.Kernel(strings.TrimSuffix(filepath.Base(path), ".cl"))
	if err != nil {
		return nil, err
	}
	defer kernel.Release()
	sweep := &corpus.Sweep{Device: s.queue.Device().Describe(), Family: filepath.Base(filepath.Dir(path))}
	if sweep.Kernel, err = kernel.Describe(s.queue.Device()); err != nil {
		return nil, err
	}
	sweep.Kernel.Padded = true
	limits := tune.LimitsOf(sweep.Device, sweep.Kernel)
	sweep.Sizes = limits.Sizes(tune.Size{1 << 20, 1 << 20})
	timer := synth.Timer{Queue: s.queue, Kernel: kernel, Rounds: s.rounds, Alone: true}
	args, halo := s.plain, 0
	if _, err := fmt.Sscanf(string(source), "// halo %d", &halo); err == nil {
		args, sweep.Sizes = s.tiled, slices.DeleteFunc(sweep.Sizes, tune.Size.IsZero)
	}
	for _, grid := range s.grids {
		timer.Before = func(local tune.Size) error {
			return args.Set(kernel, tune.Local(local[:2]...).With(
				tune.Param{Name: "width", Value: tune.Int(grid[0])}, tune.Param{Name: "height", Value: tune.Int(grid[1])},
				tune.Param{Name: "halo", Value: tune.Int(halo)}))
		}
		times, err := timer.Race(ctx, grid, sweep.Sizes)
		if err != nil {
			return nil, err
		}
		sweep.Grids = append(sweep.Grids, corpus.Grid{Extents: grid, Times: times})
	}
	return sweep, nil
}
