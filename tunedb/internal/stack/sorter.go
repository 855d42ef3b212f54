package stack

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"slices"

	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

// runSize is how many bytes of entries a sorter holds before it spills them.
const runSize = 8 << 20

// TempPattern matches the names of temporary files, for [os.CreateTemp].
const TempPattern = "*.tunedb-tmp"

// A Sorter takes entries in any order and writes them as a table. Values of one
// key are combined in the order in which they came. Its first error comes back
// from every later call.
type Sorter struct {
	mode    entry.Mode
	tempDir func() (string, error)
	data    []byte
	items   []item
	runs    Stack
	files   []*os.File
	err     error
}

// An item locates an entry in a sorter's data.
type item struct{ key, value, end int }

// NewSorter returns a sorter that asks tempDir where to spill. With nil, it
// touches no file, and keeps what it spills in memory, compressed. It must be closed.
func NewSorter(mode entry.Mode, tempDir func() (string, error)) *Sorter {
	return &Sorter{mode: mode, tempDir: tempDir}
}

// Add copies an entry.
func (s *Sorter) Add(key, value []byte) {
	if s.err != nil {
		return
	}
	start := len(s.data)
	s.data = append(append(s.data, key...), value...)
	s.items = append(s.items, item{start, start + len(key), len(s.data)})
	if len(s.data) >= runSize {
		s.err = s.spill()
	}
}

// Err returns the first error.
func (s *Sorter) Err() error { return s.err }

// Empty reports whether nothing was added.
func (s *Sorter) Empty() bool { return len(s.items) == 0 && len(s.runs) == 0 }

// Write writes all that was added as one table.
func (s *Sorter) Write(ctx context.Context, out io.Writer) error {
	if s.err == nil && len(s.runs) == 0 {
		return s.writeItems(out)
	}
	if s.err == nil && len(s.items) > 0 {
		s.err = s.spill()
	}
	if s.err != nil {
		return s.err
	}
	return s.runs.Write(ctx, out, nil)
}

func (s *Sorter) writeItems(out io.Writer) (err error) {
	keyOf := func(it item) []byte { return s.data[it.key:it.value] }
	slices.SortFunc(s.items, func(a, b item) int { return cmp.Or(bytes.Compare(keyOf(a), keyOf(b)), a.key-b.key) })
	w := table.NewWriter(out)
	var value []byte
	for i, it := range s.items {
		key := keyOf(it)
		if value, err = entry.Combine(s.mode, key, value, s.data[it.value:it.end]); err != nil {
			return err
		}
		if i+1 == len(s.items) || !bytes.Equal(key, keyOf(s.items[i+1])) {
			if err := w.Add(key, value); err != nil {
				return err
			}
			value = nil
		}
	}
	return w.Close()
}

// Table returns all that was added as one table in memory.
func (s *Sorter) Table(ctx context.Context, name string) (*table.Table, error) {
	return table.InMemory(name, func(out io.Writer) error { return s.Write(ctx, out) })
}

func (s *Sorter) spill() (err error) {
	var run *table.Table
	if s.tempDir == nil {
		run, err = table.InMemory("sorted entries", s.writeItems)
	} else {
		run, err = s.spillToFile()
	}
	if err != nil {
		return err
	}
	s.runs = append(s.runs, Of(s.mode, run)...)
	s.data, s.items = s.data[:0], s.items[:0]
	return nil
}

func (s *Sorter) spillToFile() (*table.Table, error) {
	dir, err := s.tempDir()
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(dir, TempPattern)
	if err != nil {
		return nil, err
	}
	// Where an open file can be removed, a kill then leaves nothing behind.
	_ = os.Remove(file.Name())
	s.files = append(s.files, file)
	out := bufio.NewWriterSize(file, 64<<10)
	if err := cmp.Or(s.writeItems(out), out.Flush()); err != nil {
		return nil, err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil, err
	}
	return table.Open(file.Name(), file, size)
}

// Close removes what was spilled.
func (s *Sorter) Close() {
	for _, file := range s.files {
		file.Close()
		os.Remove(file.Name())
	}
	*s = Sorter{err: os.ErrClosed}
}
