package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

// What follows a file's own name in the directory of damaged files.
const (
	asideExt = ".damaged" // it waits for a repair
	keptExt  = ".kept"    // a repair is done with it, and it is the user's to delete
	lostExt  = ".lost"    // text that says what was lost with it
)

// segmentFault returns the first of the faults that concern the snapshot, or nil.
func (s *Store) segmentFault(v *View) error {
	for _, segment := range v.segments {
		if fault := v.faults[segment.name]; fault != nil {
			return fault
		}
	}
	return cmp.Or(s.gaps(v)...)
}

// missing returns the generations that no segment covers.
func (v *View) missing() (spans []span) {
	next := uint64(1)
	for _, segment := range append(slices.Clone(v.segments), span{first: v.nextGeneration()}) {
		if last := segment.first - 1; segment.first > next {
			spans = append(spans, span{next, last, fmt.Sprintf("%08d-%08d-*%s", next, last, segmentExt)})
		}
		next = segment.last + 1
	}
	return spans
}

func (s *Store) gaps(v *View) (faults []error) {
	for _, gap := range v.missing() {
		faults = append(faults, &table.DamageError{File: s.Path(snapshotDir, gap.name), Err: errors.New("it is missing")})
	}
	return faults
}

func (v *View) sortedFaults() (faults []error) {
	for _, name := range slices.Sorted(maps.Keys(v.faults)) {
		faults = append(faults, v.faults[name])
	}
	return faults
}

// aside returns a fault for each file that was set aside from the spool, or for
// each of the others, whose absence costs no entry.
func (s *Store) aside(fromSpool bool) (faults []error) {
	names, _ := list(s.Path(damagedDir), asideExt) // a repair reports what cannot be listed
	for _, name := range names {
		if isSpooled(strings.TrimSuffix(name, asideExt)) == fromSpool {
			faults = append(faults, &table.DamageError{File: s.Path(damagedDir, name), Err: errors.New("it was set aside")})
		}
	}
	return faults
}

func isSpooled(name string) bool {
	return filepath.Ext(name) == batchExt || filepath.Ext(name) == stateExt
}

// Check reads every entry of the view, and returns a fault for each damaged file.
func (s *Store) Check(ctx context.Context, v *View) ([]error, error) {
	faults := slices.Clone(v.Faults)
	for _, name := range slices.Sorted(maps.Keys(v.files)) {
		err := v.files[name].Verify(func(key, value []byte) error { return errors.Join(ctx.Err(), entry.Validate(key, value)) })
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			faults = append(faults, err)
		}
	}
	return append(faults, s.aside(false)...), nil
}

// VerifySnapshot reads every block of the snapshot, and returns its first fault.
func (l *Lock) VerifySnapshot(ctx context.Context) error {
	fault := l.store.segmentFault(l.view)
	for _, segment := range l.view.Segments() {
		if fault == nil {
			fault = segment.Verify(func(_, _ []byte) error { return ctx.Err() })
		}
	}
	return cmp.Or(ctx.Err(), fault)
}

// SetAside moves a damaged file out of the way. If it is missing, an empty one
// stands for it.
func (l *Lock) SetAside(path string) error {
	if err := os.MkdirAll(l.store.Path(damagedDir), 0o777); err != nil {
		return err
	}
	aside := l.store.Path(damagedDir, filepath.Base(path)+asideExt)
	if err := os.Rename(path, aside); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return touch(aside)
}
