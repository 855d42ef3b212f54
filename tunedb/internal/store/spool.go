package store

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/tunedb/tunedb/tunedb/internal/engine"
	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
)

// NewSorter returns a sorter that spills into the directory.
func (s *Store) NewSorter(mode entry.Mode) *stack.Sorter {
	return stack.NewSorter(mode, func() (string, error) { return s.Path(tempDir), s.create() })
}

// Add puts new reports in the spool, from where they are counted exactly once.
func (s *Store) Add(entries *stack.Sorter) error {
	_, err := s.spool(entries, batchExt, nil)
	return err
}

// Join puts states in the spool, unless they would change nothing.
func (s *Store) Join(entries *stack.Sorter) (changed bool, err error) {
	return s.spool(entries, stateExt, s.changes)
}

func (s *Store) spool(entries *stack.Sorter, ext string, wanted func(temp string) (bool, error)) (written bool, err error) {
	if entries.Empty() {
		return false, entries.Err()
	}
	attempt := func() (bool, error) {
		if err := s.create(); err != nil {
			return false, err
		}
		temp, err := s.writeTemp("", func(out io.Writer) error { return entries.Write(context.Background(), out) })
		if err != nil {
			return false, err
		}
		keep := true
		if wanted != nil {
			keep, err = wanted(temp)
		}
		if keep && err == nil {
			err = os.Rename(temp, s.Path(spoolDir, fmt.Sprintf("%016x-%s%s", engine.Stamp(), randomName(), ext)))
		}
		if !keep || err != nil {
			os.Remove(temp)
		}
		return keep && err == nil, err
	}
	// The directory may vanish at any point.
	if written, err = attempt(); errors.Is(err, fs.ErrNotExist) {
		written, err = attempt()
	}
	return written, err
}

// changes reports whether joining a table would change the database.
func (s *Store) changes(path string) (bool, error) {
	f, err := OpenFile(path)
	if err != nil {
		return false, err
	}
	defer f.Release()
	v, err := s.Refresh()
	if err != nil {
		return false, err
	}
	defer v.Release()
	c := f.Seek(nil)
	for ; c.Valid(); c.Next() {
		stored, _ := v.Layers.Get(c.Key()) // what is damaged counts as absent
		if joined, err := entry.Combine(entry.Join, c.Key(), stored, c.Value()); err != nil || !bytes.Equal(joined, stored) {
			return true, err
		}
	}
	return false, c.Err()
}

func (s *Store) tempPath(prefix string) string {
	return s.Path(tempDir, prefix+strings.Replace(stack.TempPattern, "*", randomName(), 1))
}

// writeTemp writes a temporary file, and leaves none if that fails.
func (s *Store) writeTemp(prefix string, write func(io.Writer) error) (path string, err error) {
	// os.CreateTemp would keep other users from reading it.
	path = s.tempPath(prefix)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return "", err
	}
	out := bufio.NewWriterSize(file, 32<<10)
	if err := cmp.Or(write(out), out.Flush(), file.Close()); err != nil {
		os.Remove(path)
		return "", err
	}
	return path, nil
}
