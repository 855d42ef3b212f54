package lookup

import (
	"cmp"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// setLimits decides which sizes are legal, from what the host and the source say.
func (s *Site) setLimits() {
	k := &s.kernel
	if cmp.Or(k.Language, s.analysis.Language) == tune.CUDA {
		k.Language, k.Padded = tune.CUDA, true
	}
	if bound := s.analysis.MaxItems; bound > 0 {
		k.MaxWorkGroupSize = min(cmp.Or(k.MaxWorkGroupSize, bound), bound)
	}
	if s.limits = tune.LimitsOf(s.device, *k); s.dividing {
		k.Padded, s.limits.Ragged = false, false
	}
	if s.localBytes != nil {
		s.limits.LocalBytes = func(local tune.Size) int64 { return k.LocalMemBytes + s.localBytes(local) }
	}
}
