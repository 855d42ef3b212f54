package store

import (
	"context"
	"io"
	"path/filepath"
	"slices"

	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

const (
	// A segment is left alone while it is tierRatio times as large as all newer
	// ones together. Their number, and the times that a byte is rewritten, then
	// grow with the logarithm of the database's size.
	tierRatio = 4
	// Below smallestTier, another file to open costs more than rewriting it.
	smallestTier = 64 << 10
)

// Merge joins the newest segments where they are of like size, reading at most
// maxSize bytes.
func (l *Lock) Merge(ctx context.Context, maxSize int64) error {
	spans := l.view.mergeable(maxSize)
	for len(spans) > 1 {
		layers := l.view.stackOf(entry.Join, spanNames(spans))
		err := l.commit(spans[0].first, spans[len(spans)-1].last, func(out io.Writer) error {
			return layers.Write(ctx, out, entry.Portable)
		})
		damage := table.DamageOf(err)
		if damage == nil {
			return err
		}
		// A damaged segment stays as it is, for a check to find and a repair to mend.
		l.store.log.WarnOfDamage(err)
		damaged := slices.IndexFunc(spans, func(s span) bool { return s.name == filepath.Base(damage.File) })
		spans = spans[max(damaged, 0)+1:]
	}
	return nil
}

// mergeable returns the newest segments that are due to become one. It stops at
// one that does not open or is missing, since the result would hide that.
func (v *View) mergeable(maxSize int64) []span {
	start, size := len(v.segments), int64(0)
	for i, older := range slices.Backward(v.segments) {
		f := v.files[older.name]
		if f == nil || size+f.Size() > maxSize || size > 0 && older.last+1 != v.segments[i+1].first {
			break
		}
		// An old segment can fall due while a newer one does not.
		if size == 0 || f.Size() <= max(tierRatio*size, smallestTier) {
			start = i
		}
		size += f.Size()
	}
	return v.segments[start:]
}
