package corpus

import (
	"encoding/json"
	"math"
	"time"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Grid holds the median time of each of a sweep's sizes, or zero for one that
// was refused.
type Grid struct {
	Extents tune.Size
	Args    []float64 // as in [tune.Launch], if they are known
	Times   []time.Duration
}

// step is the precision that times are stored to, as a log. It is below the
// noise of any timing, and halves a compressed corpus.
const step = 0.004

type storedGrid struct {
	Extents tune.Size     `json:"extents"`
	Args    []*float64    `json:"args,omitempty"` // null for one that is no number
	Best    time.Duration `json:"best_ns"`
	Behind  []int         `json:"steps_behind"` // -1 for a size that was refused
}

// MarshalJSON implements [json.Marshaler].
func (g Grid) MarshalJSON() ([]byte, error) {
	stored := storedGrid{Extents: g.Extents, Best: tune.MaxTime, Behind: make([]int, len(g.Times))}
	for _, arg := range g.Args {
		if stored.Args = append(stored.Args, nil); !math.IsNaN(arg) {
			stored.Args[len(stored.Args)-1] = &arg
		}
	}
	for _, elapsed := range g.Times {
		if elapsed > 0 {
			stored.Best = min(stored.Best, elapsed)
		}
	}
	for i, elapsed := range g.Times {
		if stored.Behind[i] = -1; elapsed > 0 {
			stored.Behind[i] = int(math.Round(math.Log(float64(elapsed)/float64(stored.Best)) / step))
		}
	}
	return json.Marshal(stored)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (g *Grid) UnmarshalJSON(data []byte) error {
	var stored storedGrid
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	g.Extents, g.Times = stored.Extents, make([]time.Duration, len(stored.Behind))
	for i, arg := range stored.Args {
		if g.Args = append(g.Args, math.NaN()); arg != nil {
			g.Args[i] = *arg
		}
	}
	for i, steps := range stored.Behind {
		if steps >= 0 {
			g.Times[i] = time.Duration(math.Round(float64(stored.Best) * math.Exp(step*float64(steps))))
		}
	}
	return nil
}
