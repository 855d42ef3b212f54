package measure

import (
	"fmt"

	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// maxBuilds bounds the programs that a bench keeps. A race seldom has as many contenders.
const maxBuilds = 256

// A build is the kernel compiled with one set of defines.
type build struct {
	kernel    *opencl.Kernel
	described tune.Kernel
	checked   map[tune.Config]bool
}

func (b *Bench) build(c tune.Config) (*build, error) {
	defines := b.launch.defines(c)
	if built, known := b.builds[defines]; known {
		return built, nil
	}
	built, err := newBuild(b.queue, &b.launch, c)
	if err != nil {
		return nil, err
	}
	if len(b.order) == maxBuilds {
		b.builds[b.order[0]].kernel.Release()
		delete(b.builds, b.order[0])
		b.order = b.order[1:]
	}
	b.builds[defines], b.order = built, append(b.order, defines)
	return built, nil
}

func newBuild(q *opencl.Queue, l *Launch, c tune.Config) (*build, error) {
	program, err := q.Context().Build(l.Kernel.Source, l.Options(c))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", tune.Compile, err)
	}
	defer program.Release()
	kernel, err := program.Kernel(l.Kernel.Name)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", tune.Compile, err)
	}
	info, err := kernel.WorkGroupInfo(q.Device())
	if err != nil {
		kernel.Release()
		return nil, err
	}
	described := l.Kernel
	described.MaxWorkGroupSize, described.RequiredSize, described.LocalMemBytes = info.MaxSize, info.RequiredSize, info.LocalMemBytes
	return &build{kernel, described, map[tune.Config]bool{}}, nil
}
