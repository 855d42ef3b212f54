package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tools/internal/capture"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// launchHelp describes the launch flags, for the long help of commands that take them.
const launchHelp = `Arguments are given by name, as --arg NAME=VALUE:

  a scalar     a number, or x, y or z for that extent of the dataset
  a buffer     random:COUNT, zero:COUNT or @FILE.npy
               (default: one random element for each work-item)
  a __local    local:COUNT
  an image     image:WIDTH,HEIGHT:ORDER:TYPE, which @FILE.npy may follow
               (default: random rgba pixels, one for each work-item)
  a sampler    sampler:MODES, such as sampler:repeat,linear,normalized

A count is in elements. Counts and scalars may be expressions, such as x*y or
(local_x+2)*(local_y+2).

A folder that "tunedb capture" wrote stands for the file and all these flags; a
flag that is given replaces what the folder says.`

// launchFlags are the flags of the commands that run a kernel from a file.
type launchFlags struct {
	dataset, offset, device, kernel, options string
	padded                                   bool
	args                                     []string
	seed                                     uint64
}

func (f *launchFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.dataset, "dataset", "", "the grid's `extents`, such as 4096 or 1920x1080")
	flags.StringVar(&f.offset, "offset", "", "the global `offset`, such as 0x16")
	flags.StringVar(&f.device, "device", "", "gpu, cpu, an index, a name or a JSON `device` file (default the first GPU, else the first device)")
	flags.StringVar(&f.kernel, "kernel", "", "the kernel's `name`, if the file has several")
	flags.StringVar(&f.options, "options", "", "build `options`, such as \"-DN=4 -I include\"")
	flags.BoolVar(&f.padded, "padded", false, "the kernel checks its bounds, so the grid may be rounded up")
	flags.StringArrayVar(&f.args, "arg", nil, "an argument, as `NAME=VALUE`")
	flags.Uint64Var(&f.seed, "seed", 0, "the seed of the random data")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("device", completeLiveDevices))
	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"cl"}, cobra.ShellCompDirectiveFilterFileExt)
}

// launch returns what the flags say of the kernel in a file or a captured folder.
func (f *launchFlags) launch(path string) (measure.Launch, error) {
	l, err := f.captured(path)
	if err != nil {
		return measure.Launch{}, err
	}
	return l.Launch, nil
}

// captured is launch with what a folder says of the program that the launch came from.
func (f *launchFlags) captured(path string) (l *capture.Launch, err error) {
	grid, err := f.grid()
	switch {
	case err != nil:
	case capture.IsFolder(path):
		l, err = f.readFolder(path)
	case grid.IsZero():
		err = errors.New(`required flag(s) "dataset" not set`)
	default:
		l = &capture.Launch{}
		l.Launch, err = measure.LaunchOfFile(path, f.kernel, f.options)
		l.Args = map[string]string{}
	}
	if err != nil {
		return nil, err
	}
	l.Kernel.Padded, l.Grid, l.Seed = l.Kernel.Padded || f.padded, cmp.Or(grid, l.Grid), f.seed
	if f.offset != "" {
		if l.Offset, err = tune.ParseSize(f.offset); err != nil || l.Offset.Dims() > l.Grid.Dims() {
			return nil, fmt.Errorf("--offset %q is not a number for each extent of the dataset", f.offset)
		}
	}
	given := map[string]bool{}
	for _, arg := range f.args {
		name, value, found := strings.Cut(arg, "=")
		if name = strings.TrimSpace(name); given[name] || !found {
			return nil, fmt.Errorf("--arg %q: give each argument once, as NAME=VALUE", arg)
		}
		l.Args[name], given[name] = value, true
	}
	l.FitUsage()
	return l, nil
}

func (f *launchFlags) grid() (tune.Size, error) {
	dataset, err := tune.ParseDataset(f.dataset)
	if err == nil && f.dataset != "" && (dataset.Dims() == 0 || dataset.Empty()) {
		err = fmt.Errorf("--dataset %q: a launch needs one to three extents above zero, such as 1920x1080", f.dataset)
	}
	return dataset.Extents(), err
}

func (f *launchFlags) readFolder(path string) (*capture.Launch, error) {
	l, err := capture.Read(path)
	if err != nil {
		return nil, err
	}
	l.Kernel.Name, l.Kernel.Options = cmp.Or(f.kernel, l.Kernel.Name), cmp.Or(f.options, l.Kernel.Options)
	return l, nil
}

// deviceFor returns the device that a flag names, else the one that a launch was
// captured on if this machine has it, else the default one.
func deviceFor(flag, capturedOn string) (*opencl.Device, error) {
	if flag == "" && capturedOn != "" {
		if device, err := opencl.Select(capturedOn); err == nil {
			return device, nil
		}
	}
	return liveDevice(flag)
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
