package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/tunedb/tunedb/tunedb/internal/engine"
	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

// maxLoads bounds the attempts to see the directory between two commits.
const maxLoads = 100

// A View is the directory as it was at one moment. It must be released.
type View struct {
	// Layers are the segments, then the batches, then the states. Batches go
	// before states because a state, such as a backup, may include them already.
	Layers stack.Stack
	// Serial is higher than that of every earlier view of the handle.
	Serial uint64
	// Faults are what is known to be wrong without reading any further: files
	// that do not open, are missing, or were set aside from the spool.
	Faults []error

	listing
	segments []span   // the live ones, oldest first
	reached  uint64   // the highest generation that is known to have been committed
	pending  []string // the batches and states that no segment holds yet
	files    map[string]*File
	faults   map[string]error // of the files that did not open
	refs     atomic.Int32
}

// A listing is the names in the snapshot and the spool.
type listing struct{ snapshot, spool []string }

func newView() *View {
	v := &View{files: map[string]*File{}, faults: map[string]error{}}
	v.refs.Store(1)
	return v
}

// Release ends the use of a view.
func (v *View) Release() {
	if v.refs.Add(-1) == 0 {
		for _, f := range v.files {
			f.Release()
		}
	}
}

// Segments returns the tables of the snapshot.
func (v *View) Segments() []*table.Table { return v.tables(spanNames(v.segments)) }

// Snapshot returns the layers of the snapshot.
func (v *View) Snapshot() stack.Stack { return stack.Of(entry.Join, v.Segments()...) }

// Spool returns the tables that wait in the spool.
func (v *View) Spool() []*table.Table { return v.tables(v.pending) }

// Generation returns the number of the latest commit whose segment is there.
func (v *View) Generation() uint64 {
	if len(v.segments) == 0 {
		return 0
	}
	return v.segments[len(v.segments)-1].last
}

// nextGeneration never reuses the number of a segment that was lost, since
// that would hide the loss.
func (v *View) nextGeneration() uint64 { return max(v.Generation(), v.reached) + 1 }

// Pending returns the number and the size of the files that wait in the spool.
func (v *View) Pending() (files int, size int64) { return len(v.pending), Size(v.Spool()) }

// Size returns the bytes in some tables' files.
func Size(tables []*table.Table) (size int64) {
	for _, t := range tables {
		size += t.Size()
	}
	return size
}

func (v *View) tables(names []string) []*table.Table {
	tables := make([]*table.Table, 0, len(names))
	for _, name := range names {
		if f := v.files[name]; f != nil {
			tables = append(tables, f.Table)
		}
	}
	return tables
}

func (v *View) stackOf(mode entry.Mode, names []string) stack.Stack {
	return stack.Of(mode, v.tables(names)...)
}

func spanNames(spans []span) []string {
	names := make([]string, len(spans))
	for i, s := range spans {
		names[i] = s.name
	}
	return names
}

func withExt(names []string, ext string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return filepath.Ext(name) != ext })
}

// View returns the view that the last Refresh made.
func (s *Store) View() (*View, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.view == nil {
		return nil, engine.ErrClosed
	}
	s.view.refs.Add(1)
	return s.view, nil
}

func (s *Store) replaceView(v *View) {
	s.mu.Lock()
	old := s.view
	s.view = v
	s.mu.Unlock()
	if old != nil && v != nil {
		s.noteChanges(old, v)
	}
	if old != nil {
		old.Release()
	}
}

// noteChanges notes the pairs in the files that came or went, since no file
// ever changes. A merge only moves entries, so its segments are left out.
func (s *Store) noteChanges(old, v *View) {
	merged := v.Generation() == old.Generation() && len(v.segments) < len(old.segments) && len(v.Faults)+len(old.Faults) == 0
	for _, views := range [][2]*View{{old, v}, {v, old}} {
		for name, f := range views[0].files {
			if views[1].files[name] == nil && (isSpooled(name) || !merged) {
				s.Changed.Note(f.Table)
			}
		}
	}
}

// Refresh returns a view of the directory as it is now. If nothing changed, it
// costs two listings and returns the same view.
//
// Readers take no lock. A fold changes the snapshot before it takes anything
// from the spool, so a reader that finds the snapshot the same before and after
// it opened the spool has seen every batch exactly once.
func (s *Store) Refresh() (*View, error) {
	s.loading.Lock()
	defer s.loading.Unlock()
	previous, err := s.View()
	if err != nil {
		return nil, err
	}
	for attempt := range maxLoads {
		var now listing
		if now.snapshot, err = list(s.Path(snapshotDir), segmentExt); err != nil {
			break
		}
		if now.spool, err = list(s.Path(spoolDir), batchExt, stateExt); err != nil {
			break
		}
		if attempt == 0 && s.listed && slices.Equal(now.snapshot, previous.snapshot) && slices.Equal(now.spool, previous.spool) && !previous.incomplete() {
			return previous, nil
		}
		next := s.load(now, previous)
		previous.Release()
		previous = next

		var after []string
		if after, err = list(s.Path(snapshotDir), segmentExt); err != nil {
			break
		}
		if slices.Equal(after, now.snapshot) {
			for _, fault := range next.Faults {
				s.log.WarnOfDamage(fault)
			}
			s.listed = true
			next.refs.Add(1)
			s.replaceView(next)
			return next, nil
		}
		err = fmt.Errorf("%s changes faster than it can be read", s.path)
	}
	previous.Release()
	return nil, err
}

// incomplete reports whether a file did not open for a reason that may pass,
// such as too many open files.
func (v *View) incomplete() bool {
	for _, fault := range v.faults {
		if table.DamageOf(fault) == nil {
			return true
		}
	}
	return false
}

// load opens the listed files, or takes them over from the previous view.
func (s *Store) load(now listing, previous *View) *View {
	v := newView()
	v.listing, v.Serial, v.reached = now, previous.Serial+1, s.reached()
	open := func(dir, name string, wholeUpTo int64) error {
		f, err := previous.files[name], error(nil)
		if f != nil {
			f.refs.Add(1)
		} else if f, err = openFile(s.Path(dir, name), wholeUpTo); err != nil {
			v.faults[name] = err
			return err
		}
		v.files[name] = f
		return nil
	}
	v.segments, _ = liveSpans(now.snapshot)
	for _, segment := range v.segments {
		_ = open(snapshotDir, segment.name, 0) // kept in v.faults
	}
	for _, name := range now.spool {
		if v.retires(name) {
			continue
		}
		if errors.Is(open(spoolDir, name, smallFile), fs.ErrNotExist) {
			delete(v.faults, name) // set aside as damaged, or folded; then the snapshot differs
			continue
		}
		v.pending = append(v.pending, name)
	}
	v.Layers = slices.Concat(v.Snapshot(), v.stackOf(entry.Add, withExt(v.pending, batchExt)), v.stackOf(entry.Join, withExt(v.pending, stateExt)))
	v.Faults = slices.Concat(v.sortedFaults(), s.gaps(v), s.aside(true))
	return v
}

// retires reports whether the last commit took the place of a file of the spool,
// or of a mirror. Only the newest segment can say so, because whoever takes the
// lock removes what it names before anything else.
func (v *View) retires(name string) bool {
	if len(v.segments) == 0 {
		return false
	}
	newest := v.files[v.segments[len(v.segments)-1].name]
	if newest == nil {
		return false
	}
	mark, _ := newest.Get(entry.KindRetired.Key([]byte(name))) // damage shows when the data is read
	return mark != nil
}

// Load makes the first view, if the format allows. The path may also be that of
// a single table, which is then the whole database.
func (s *Store) Load() error {
	if info, err := os.Stat(s.path); err == nil && info.Mode().IsRegular() {
		return s.loadFile()
	}
	if _, err := s.Format(); err != nil {
		return err
	}
	v, err := s.Refresh()
	if err == nil {
		v.Release()
	}
	return err
}

func (s *Store) loadFile() error {
	f, err := OpenFile(s.path)
	v := newView()
	if err == nil {
		v.files[s.path], v.Layers = f, stack.Of(entry.Join, f.Table)
	} else if table.DamageOf(err) != nil {
		v.Faults = []error{err}
	}
	s.replaceView(v)
	return err
}

// Reopen makes the next Refresh load a view even if the spool and the snapshot
// list the same files as before.
func (s *Store) Reopen() {
	s.loading.Lock()
	defer s.loading.Unlock()
	s.listed = false
}
