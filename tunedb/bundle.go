package tunedb

import (
	"context"
	"io"

	"github.com/tunedb/tunedb/tunedb/internal/engine"
	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
)

// BundleOptions are the settings of [DB.WriteBundle].
type BundleOptions struct {
	Filter Filter
	// WithSource includes the kernels' source. Hosts do not need it.
	WithSource bool
	// WithoutModels leaves out the trained models, which no filter applies to.
	WithoutModels bool
}

// WriteBundle writes the measurements and pins that match as one file to ship,
// for [Options.Bundles] or [Options.BaseDirs]. Those of bases are included. The
// same content gives the same bytes.
func (db *DB) WriteBundle(ctx context.Context, out io.Writer, o BundleOptions) (Tally, error) {
	r, err := db.read()
	if err != nil {
		return Tally{}, err
	}
	defer r.close()
	if len(r.faults) > 0 {
		return Tally{}, engine.RunRepair(r.faults[0])
	}
	s := &selection{filter: o.Filter, sources: o.WithSource}
	if !o.WithoutModels {
		s.whole = []entry.Kind{entry.KindModel, entry.KindModelVersion}
	}
	entries := stack.NewSorter(entry.Join, nil) // in memory, since the database may be read-only
	defer entries.Close()
	if err := s.run(ctx, r, entries); err != nil {
		return Tally{}, err
	}
	return s.matched, entries.Write(ctx, out)
}
