package measure

import (
	"fmt"
	"maps"

	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Local memory keeps what earlier launches left in it, so a configuration that fills
// only part of a table can look right. A launch whose output is checked therefore
// runs over two different fillings, and must give the same output over both.

const (
	// largeFilling is a large finite number in every type, so that it shows in sums and maxima; zero shows in minima.
	largeFilling uint32 = 0x7b7b7b7b
	// fillGroupsPerUnit is more groups than a GPU's compute unit holds at once.
	fillGroupsPerUnit = 16
	// A GPU may place a group anywhere in its local memory, so at least gpuLocalBytes are filled.
	gpuLocalBytes = 64 << 10
	// fillMargin covers alignment, and the local memory that a driver takes for itself.
	fillMargin = 1 << 10
	// fillPatience bounds the turns, some tens of milliseconds in all, for which a group waits for the others.
	fillPatience = 1 << 23
)

// On a CPU each thread has local memory of its own, and one thread could take
// every group. So groups wait until as many run at once as there are threads.
const fillSource = `
__kernel void fill(volatile __local uint *memory, uint words, uint filling, volatile __global int *state, int threads, int patience) {
	for (uint i = get_local_id(0); i < words; i += get_local_size(0)) memory[i] = filling;
	if (threads < 2) return;
	if (atomic_inc(&state[0]) + 1 < threads)
		while (patience-- > 0 && !atomic_or(&state[1], 0)) {}
	atomic_or(&state[1], 1);
}`

// fillLocalMemory overwrites the first bytes of every compute unit's local memory.
func (b *Bench) fillLocalMemory(bytes int64, filling uint32) error {
	if b.filler == nil {
		program, err := b.queue.Context().Build(fillSource, "")
		if err != nil {
			return err
		}
		defer program.Release()
		if b.filler, err = program.Kernel("fill"); err != nil {
			return err
		}
	}
	state, err := opencl.BufferOf(b.queue.Context(), make([]int32, 2))
	if err != nil {
		return err
	}
	defer state.Release()
	device := b.queue.Device().Describe()
	bytes = min(max(bytes+fillMargin, gpuLocalBytes), device.LocalMemBytes-fillMargin)
	items, threads := min(64, device.MaxWorkGroupSize), 0
	if device.Type == "cpu" {
		items, threads = 1, device.ComputeUnits
	}
	if err := b.filler.SetArgs(opencl.Local(bytes), uint32(bytes/4), filling, state, int32(threads), int32(fillPatience)); err != nil {
		return err
	}
	event, err := b.queue.Launch(b.filler, opencl.Range{Global: tune.Size{items * fillGroupsPerUnit * max(device.ComputeUnits, 1)}, Local: tune.Size{items}})
	if err != nil {
		return err
	}
	defer event.Release()
	return event.Wait()
}

// observe launches a prepared configuration and returns what it left. An output
// that rests on local memory that nothing wrote is an error that wraps [tune.Wrong].
func (b *Bench) observe(built *build, c tune.Config, r opencl.Range) (*outcome, Timing, error) {
	argBytes, _ := b.args.plan.LocalBytes(c) // prepare has evaluated them
	localBytes := built.described.LocalMemBytes + argBytes
	fillings := []uint32{0, largeFilling, 0, largeFilling}
	outcomes := make([]*outcome, len(fillings))
	var timing Timing
	for i, filling := range fillings {
		if localBytes > 0 {
			if err := b.fillLocalMemory(localBytes, filling); err != nil {
				return nil, Timing{}, fmt.Errorf("filling local memory: %w", err)
			}
		}
		var err error
		if timing, err = b.time(built.kernel, r); err != nil {
			return nil, Timing{}, err
		}
		outcomes[i] = &outcome{config: c, r: r}
		outcomes[i].outputs, err = b.args.outputs()
		if err != nil || localBytes == 0 || i == 1 && len(b.judge.differing(outcomes[0], outcomes[1])) == 0 {
			return outcomes[i], timing, err
		}
	}
	return outcomes[1], timing, b.blameFilling(outcomes)
}

// blameFilling takes the outcomes over alternate fillings. An output that differs
// over one and the same filling varies by itself, which is not the filling's doing.
func (b *Bench) blameFilling(outcomes []*outcome) error {
	differs := b.judge.differing(outcomes[0], outcomes[1])
	varies := b.judge.differing(outcomes[0], outcomes[2])
	maps.Copy(varies, b.judge.differing(outcomes[1], outcomes[3]))
	for _, o := range outcomes[0].outputs {
		if differs[o.name] && !varies[o.name] {
			return fmt.Errorf("%w: %s depends on local memory that nothing wrote; inspect shows where", tune.Wrong, o.name)
		}
	}
	return nil
}

// differing returns the checked buffers that differ between two launches of one configuration.
func (j *judge) differing(first, second *outcome) map[string]bool {
	names := map[string]bool{}
	for i := range first.outputs {
		a, b := &first.outputs[i], &second.outputs[i]
		if !j.unchecked[a.name] && j.firstDifference(a, b, false) >= 0 && (!j.atomics || !j.permuted(a, b)) {
			names[a.name] = true
		}
	}
	return names
}
