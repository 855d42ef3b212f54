package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// launchHelp describes the launch flags, for the long help of commands that take them.
const launchHelp = `Arguments are given by name, as --arg NAME=VALUE:

  a scalar     a number, or x, y or z for that extent of the dataset
  a buffer     random:COUNT, zero:COUNT or @FILE.npy
               (default: one random element for each work-item)
  a __local    local:COUNT

A count is in elements. Counts and scalars may be expressions, such as x*y or
(local_x+2)*(local_y+2).`

// launchFlags are the flags of the commands that run a kernel from a file.
type launchFlags struct {
	dataset, device, kernel, options string
	padded                           bool
	args                             []string
	seed                             uint64
}

func (f *launchFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.dataset, "dataset", "", "the grid's `extents`, such as 4096 or 1920x1080")
	flags.StringVar(&f.device, "device", "", "gpu, cpu, an index, a name or a JSON `device` file (default the first GPU, else the first device)")
	flags.StringVar(&f.kernel, "kernel", "", "the kernel's `name`, if the file has several")
	flags.StringVar(&f.options, "options", "", "build `options`, such as \"-DN=4 -I include\"")
	flags.BoolVar(&f.padded, "padded", false, "the kernel checks its bounds, so the grid may be rounded up")
	flags.StringArrayVar(&f.args, "arg", nil, "an argument, as `NAME=VALUE`")
	flags.Uint64Var(&f.seed, "seed", 0, "the seed of the random data")
	cobra.CheckErr(cmd.MarkFlagRequired("dataset"))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("device", completeLiveDevices))
	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"cl"}, cobra.ShellCompDirectiveFilterFileExt)
}

// launch returns what the flags say of the kernel in a file.
func (f *launchFlags) launch(path string) (measure.Launch, error) {
	dataset, err := tune.ParseDataset(f.dataset)
	if err != nil {
		return measure.Launch{}, err
	}
	if dataset.Dims() == 0 || dataset.Empty() {
		return measure.Launch{}, fmt.Errorf("--dataset %q: a launch needs one to three extents above zero, such as 1920x1080", f.dataset)
	}
	l, err := measure.LaunchOfFile(path, f.kernel, f.options)
	if err != nil {
		return measure.Launch{}, err
	}
	l.Kernel.Padded, l.Grid, l.Seed, l.Args = f.padded, dataset.Extents(), f.seed, map[string]string{}
	for _, arg := range f.args {
		name, value, found := strings.Cut(arg, "=")
		name = strings.TrimSpace(name)
		if _, twice := l.Args[name]; twice || !found {
			return measure.Launch{}, fmt.Errorf("--arg %q: give each argument once, as NAME=VALUE", arg)
		}
		l.Args[name] = value
	}
	return l, nil
}

// liveDevice returns the device of this machine that a --device flag names.
func liveDevice(flag string) (*opencl.Device, error) {
	if isDeviceFile(flag) {
		described, err := describedDevice(flag)
		if err != nil {
			return nil, err
		}
		flag = described.Name
	}
	return opencl.Select(flag)
}
