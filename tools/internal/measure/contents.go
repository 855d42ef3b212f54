package measure

import "github.com/tunedb/tunedb/tunedb/tune"

// Bytes returns the size of a buffer, without its guard, or of a __local
// argument. It follows a Set with the same configuration.
func (a *Arguments) Bytes(index int, c tune.Config) (int64, error) {
	arg, grid := &a.plan.args[index], a.plan.launch.Grid
	switch arg.form {
	case formSame:
		return a.Bytes(arg.shared.owner, c)
	case formPart:
		return int64(arg.shared.bytes), nil
	case formLocal:
	default:
		return int64(a.Len(index)) * int64(arg.element.size), nil
	}
	count, err := arg.count(grid, VarsOf(grid, c))
	return int64(count) * int64(arg.element.size), arg.blame(err)
}

// Outputs reads every buffer that the kernel may write, with its guard.
func (a *Arguments) Outputs() ([][]byte, error) {
	var all [][]byte
	for _, b := range a.writable() {
		data := make([]byte, len(b.initial))
		if err := b.memory.read(a.queue, data); err != nil {
			return nil, b.blame(err)
		}
		all = append(all, data)
	}
	return all, nil
}
