// Package mirror keeps a second copy of the snapshot in Badger, from which a
// damaged snapshot is mended.
//
// Badger ends its process on a full disk or a truncated table, and deletes
// tables when its manifest is cut short. So only commands open it, never hosts;
// only to write; only while the snapshot is intact; only with room to spare; and
// only if every file is exactly as the last clean close left it. A mirror that
// was interrupted is written anew.
package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/dgraph-io/badger/v4"

	"github.com/tunedb/tunedb/tunedb/internal/badgerfile"
	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

// DirName is the mirror's name in a database's directory, which the format fixes.
const DirName = "record.badger"

// maxValueLogs bounds the files that replaced models leave behind. Past it the
// mirror is written anew, which also trims Badger's manifest.
const maxValueLogs = 8

// A Mirror is the Badger database in a directory. Changing it needs the lock.
type Mirror struct{ Dir string }

// Lacks returns the segments that the seal, which may be nil, does not list.
func (s *Seal) Lacks(segments []*table.Table) []*table.Table {
	return slices.DeleteFunc(slices.Clone(segments), func(segment *table.Table) bool {
		return s != nil && slices.Contains(s.Segments, filepath.Base(segment.Name()))
	})
}

func (s *Seal) overgrown() bool {
	logs := 0
	for name := range s.Files {
		if filepath.Ext(name) == ".vlog" {
			logs++
		}
	}
	return logs > maxValueLogs
}

// CheckRoom returns an error if adding the segments could fill the disk.
func (m Mirror) CheckRoom(segments []*table.Table) error {
	var size uint64
	for _, segment := range segments {
		size += uint64(segment.RawSize())
	}
	return badgerfile.CheckRoom(filepath.Dir(m.Dir), workingRoom+2*size, 2*valueLogSize)
}

// Update joins the segments to the mirror. The seal is what Verify returned
// with no faults; with nil, the mirror is written anew. The segments must be
// intact, since an update that is interrupted costs the mirror.
func (m Mirror) Update(ctx context.Context, seal *Seal, segments []*table.Table, generation uint64) error {
	if seal != nil && seal.overgrown() {
		seal = nil
	}
	next := Seal{Generation: generation}
	for _, segment := range segments {
		next.Segments = append(next.Segments, filepath.Base(segment.Name()))
	}
	fresh := seal.Lacks(segments)
	if err := m.CheckRoom(fresh); err != nil {
		return err
	}
	return m.withBadger(seal, next, func(db *badger.DB) error { return join(ctx, db, stack.Of(entry.Join, fresh...), seal == nil) })
}

func join(ctx context.Context, db *badger.DB, segments stack.Stack, empty bool) error {
	txn := db.NewTransaction(false)
	defer txn.Discard()
	batch := db.NewWriteBatch()
	defer batch.Cancel()
	scan := segments.Scan(nil)
	for scan.Next() {
		if entry.KindOf(scan.Key()) == entry.KindRetired {
			continue
		}
		var stored []byte
		var err error
		if !empty {
			stored, err = get(txn, scan.Key())
		}
		if err == nil {
			err = put(batch, scan.Key(), stored, scan.Value())
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return cmp.Or(scan.Err(), batch.Flush())
}

// withBadger opens Badger for work, and seals what it leaves.
// Work that fails leaves entries that are true but too few, so the
// seal then lists the segments that it listed before.
func (m Mirror) withBadger(seal *Seal, next Seal, work func(*badger.DB) error) error {
	if err := os.MkdirAll(m.Dir, 0o777); err != nil {
		return err
	}
	if err := m.unseal(seal); err != nil {
		return err
	}
	db, err := badger.Open(badgerOptions(m.Dir))
	if err != nil {
		return fmt.Errorf("opening %s: %w", m.Dir, err)
	}
	workErr := work(db)
	if err := errors.Join(writeBounds(db), db.Close()); err != nil {
		return fmt.Errorf("closing %s: %w", m.Dir, err)
	}
	// A megabyte of statistics for a collector that never runs; Badger makes it anew.
	os.Remove(filepath.Join(m.Dir, "DISCARD"))
	if workErr != nil {
		next = *cmp.Or(seal, &Seal{})
	}
	return errors.Join(workErr, m.seal(next, seal))
}

// Usage returns the number and the size of the mirror's files.
func (m Mirror) Usage() (files int, size int64) {
	entries, _ := os.ReadDir(m.Dir) // there may be no mirror
	for _, file := range entries {
		if info, err := file.Info(); err == nil {
			files, size = files+1, size+info.Size()
		}
	}
	return files, size
}
