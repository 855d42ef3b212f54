package engine

import "github.com/tunedb/tunedb/tunedb/tune"

// PairsDataset returns what the timings of an AllPairs are stored under.
func PairsDataset(rows, columns, depth int) tune.Dataset {
	return tune.Grid(columns, rows, max(depth, 1))
}

// AllPairs queues a function of each row of x and each column of y, which both
// hold depth elements. Identity is nil but for a ZipReduce.
func (d *Device) AllPairs(call Call, out, x, y *Buffer, rows, columns, depth int, identity any) error {
	args := []any{out, x, y, int32(rows), int32(columns), int32(depth)}
	if identity != nil {
		args = append(args, identity)
	}
	return d.tuned(call, PairsDataset(rows, columns, depth), func(r *run) error {
		return r.launch(r.build.kernel, tune.Size{columns, rows}, args...)
	})
}
