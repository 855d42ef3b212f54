package synth

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tunedb/tunedb/internal/corpus"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// maxUnbuilt is how many kernels in a row may fail to build. A few do on a
// device without doubles; so many mean that it has no working compiler.
const maxUnbuilt = 20

// Run sweeps the kernels whose numbers are wanted, in order, and passes each
// sweep to keep. It goes on until ctx ends, which is no error.
func (b *Bench) Run(ctx context.Context, wanted func(number int) bool, keep func(*corpus.Sweep) error) error {
	for number, unbuilt := 0, 0; ctx.Err() == nil; number++ {
		if !wanted(number) {
			continue
		}
		sweep, err := b.Sweep(ctx, Generate(number))
		if errors.Is(err, errUnfit) {
			if unbuilt++; unbuilt == maxUnbuilt {
				return fmt.Errorf("%d kernels in a row did not build; the last was %w", unbuilt, err)
			}
			continue
		}
		if unbuilt = 0; len(sweep.Grids) > 0 {
			if err := keep(&sweep); err != nil {
				return err
			}
		}
		if err != nil && !errors.Is(err, ctx.Err()) {
			return err
		}
	}
	return nil
}

// Stored returns the numbers of the generated kernels that db has timings of on a device.
func Stored(db *tunedb.DB, device tune.Device) (map[int]bool, error) {
	pairs, err := db.Pairs("")
	stored := map[int]bool{}
	for _, pair := range pairs {
		name := pair.Kernel.Name
		number, notNumber := strconv.Atoi(name[strings.LastIndex(name, "_")+1:])
		if notNumber == nil && pair.Device.Matches(device) && Generate(number).Describe().ID() == pair.Kernel.ID() {
			stored[number] = true
		}
	}
	return stored, err
}
