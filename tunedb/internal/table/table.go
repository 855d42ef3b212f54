// Package table reads and writes the one kind of file that tunedb has: an
// immutable, sorted list of keys and values. A batch in the spool, a segment of
// the snapshot, a bundle, a backup and a fleet's batch are all tables.
//
// A table is a tree of compressed, checksummed blocks. Opening one reads its
// root and a lookup reads one block for each level, so neither depends much on
// its size. Reads use ReadAt and never a memory map, where a file that is cut
// short would kill the process. Damage costs the blocks that it touches.
package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
)

// A DamageError says that a file does not hold what was written.
type DamageError struct {
	File string
	Err  error
}

func (e *DamageError) Error() string { return fmt.Sprintf("%s is damaged: %v", e.File, e.Err) }

func (e *DamageError) Unwrap() error { return e.Err }

// DamageOf returns the damage that an error reports, or nil.
func DamageOf(err error) *DamageError {
	damage, _ := errors.AsType[*DamageError](err)
	return damage
}

// A Table is safe for concurrent use. The keys and values that it returns stay
// valid, and must not be changed.
type Table struct {
	name    string
	data    io.ReaderAt
	size    int64
	rawSize int64
	root    *block
	// recent holds a few blocks of each level. Lookups come in runs of nearby
	// keys, and the page cache keeps the rest.
	recent   [3][8]atomic.Pointer[block]
	recalled recalled
}

// Open reads a table's footer and root. The name appears in errors.
func Open(name string, data io.ReaderAt, size int64) (*Table, error) {
	t := &Table{name: name, data: data, size: size}
	end := size - int64(footerSize)
	if end < 0 {
		return nil, t.damage(fmt.Errorf("it has only %d bytes", size))
	}
	tail := make([]byte, footerSize)
	if n, err := data.ReadAt(tail, end); n < len(tail) {
		return nil, t.damage(err)
	}
	f, err := decodeFooter(tail)
	if err != nil {
		return nil, t.damage(err)
	}
	if f.format > Format {
		return nil, NewerFormat(name, f.format)
	}
	t.rawSize = f.rawSize
	if t.root, err = t.read(f.root, end-f.root); err != nil {
		return nil, err
	}
	return t, nil
}

// FromBytes opens a table that is in memory.
func FromBytes(name string, data []byte) (*Table, error) {
	return Open(name, bytes.NewReader(data), int64(len(data)))
}

// Name returns the name that the table was opened with.
func (t *Table) Name() string { return t.name }

// Size returns the size of the file.
func (t *Table) Size() int64 { return t.size }

// RawSize returns the bytes in all keys and values, before compression.
func (t *Table) RawSize() int64 { return t.rawSize }

// Get returns the value of a key, or nil if there is none.
func (t *Table) Get(key []byte) (value []byte, err error) {
	for b := t.root; err == nil; {
		switch i := b.search(key); {
		case i == len(b.spans):
			return nil, nil
		case b.level > 0:
			b, err = t.child(b, i)
		case bytes.Equal(b.key(i), key):
			return b.value(i), nil
		default:
			return nil, nil
		}
	}
	return nil, err
}

// Before returns the greatest key below key, or nil. It passes over damage.
func (t *Table) Before(key []byte) (before []byte) {
	for b, err := t.root, error(nil); err == nil; {
		i := b.search(key)
		if i > 0 {
			before = b.key(i - 1) // in an index, the last key of the previous child
		}
		if b.level == 0 || i == len(b.spans) {
			break
		}
		b, err = t.child(b, i)
	}
	return before
}

func (t *Table) child(parent *block, i int) (*block, error) {
	offset, n := binary.Uvarint(parent.value(i))
	size, _ := binary.Uvarint(parent.value(i)[max(n, 0):])
	level := parent.level - 1
	slot := &t.recent[min(int(level), len(t.recent)-1)][offset*0x9e3779b97f4a7c15>>61]
	b := slot.Load()
	if b == nil || b.offset != int64(offset) {
		var err error
		if b, err = t.read(int64(offset), int64(size)); err != nil {
			return nil, err
		}
		if len(b.data) <= 4*blockSize {
			slot.Store(b)
		}
	}
	// These rule out cycles and repeats in a file that was forged, checksums and all.
	if b.level != level || len(b.spans) == 0 || !bytes.Equal(b.key(len(b.spans)-1), parent.key(i)) ||
		i > 0 && bytes.Compare(b.key(0), parent.key(i-1)) <= 0 {
		return nil, t.damage(fmt.Errorf("the block at byte %d does not match the index", offset))
	}
	return b, nil
}

func (t *Table) read(offset, size int64) (*block, error) {
	if offset < 0 || size < 0 || size > 2*maxBlock || offset > t.size-size {
		return nil, t.damage(errors.New("its index points outside the file"))
	}
	frame := make([]byte, size)
	if n, err := t.data.ReadAt(frame, offset); n < len(frame) {
		return nil, t.damage(fmt.Errorf("the block at byte %d cannot be read: %w", offset, err))
	}
	b, err := decodeFrame(frame, offset)
	if err != nil {
		return nil, t.damage(fmt.Errorf("the block at byte %d: %w", offset, err))
	}
	return b, nil
}

func (t *Table) damage(err error) error { return &DamageError{File: t.name, Err: err} }
