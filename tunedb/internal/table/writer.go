package table

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"iter"
)

// maxKey leaves room for two keys in one index block.
const maxKey = MaxEntry / 4

// A Writer writes a table in one pass, holding one block for each level.
type Writer struct {
	out     io.Writer
	offset  int64
	rawSize int64
	levels  []openBlock
	frame   []byte
	err     error
}

type openBlock struct {
	data    []byte
	lastKey []byte
	entries int
}

// NewWriter returns a writer that calls out.Write once for each block.
func NewWriter(out io.Writer) *Writer {
	return &Writer{out: out, levels: make([]openBlock, 1)}
}

// Add writes an entry. Keys are not empty, and come in increasing order.
func (w *Writer) Add(key, value []byte) error {
	switch leaf := &w.levels[0]; {
	case w.err != nil:
		return w.err
	case bytes.Compare(key, leaf.lastKey) <= 0:
		return fmt.Errorf("key %.40q is out of order", key)
	case len(key) > maxKey || len(key)+len(value) > MaxEntry:
		return fmt.Errorf("an entry is larger than %d MiB", MaxEntry>>20)
	case len(value) > blockSize && leaf.entries > 0:
		w.flush(0) // so that reading a neighbour does not read the large value
	}
	w.rawSize += int64(len(key) + len(value))
	w.add(0, key, value)
	return w.err
}

func (w *Writer) add(level int, key, value []byte) {
	if level == len(w.levels) {
		w.levels = append(w.levels, openBlock{})
	}
	b := &w.levels[level]
	b.data, b.lastKey = appendEntry(b.data, key, value), append(b.lastKey[:0], key...)
	b.entries++
	// An index block with one child would make a tree that never narrows.
	if len(b.data) >= blockSize && (level == 0 || b.entries > 1) {
		w.flush(level)
	}
}

func (w *Writer) flush(level int) {
	start := w.offset
	w.writeBlock(level)
	var room [2 * binary.MaxVarintLen64]byte
	place := binary.AppendUvarint(binary.AppendUvarint(room[:0], uint64(start)), uint64(w.offset-start))
	w.add(level+1, w.levels[level].lastKey, place)
}

func (w *Writer) writeBlock(level int) {
	b := &w.levels[level]
	w.frame = encodeFrame(w.frame, w.offset, uint8(level), b.data)
	b.data, b.entries = b.data[:0], 0
	w.write(w.frame)
}

func (w *Writer) write(data []byte) {
	if w.err == nil {
		_, w.err = w.out.Write(data)
	}
	w.offset += int64(len(data))
}

// RawSize returns the bytes in the keys and values added so far.
func (w *Writer) RawSize() int64 { return w.rawSize }

// Close writes the rest of the index and the footer. It leaves out open.
func (w *Writer) Close() error {
	for level := 0; level < len(w.levels)-1; level++ {
		if w.levels[level].entries > 0 {
			w.flush(level)
		}
	}
	root := w.offset
	w.writeBlock(len(w.levels) - 1)
	w.write(footer{root: root, rawSize: w.rawSize, format: Format}.encode())
	return w.err
}

// InMemory returns the table that write writes.
func InMemory(name string, write func(io.Writer) error) (*Table, error) {
	var data bytes.Buffer
	if err := write(&data); err != nil {
		return nil, err
	}
	return FromBytes(name, data.Bytes())
}

// Build returns a table in memory with the given entries, which are in order.
func Build(name string, entries iter.Seq2[[]byte, []byte]) (*Table, error) {
	return InMemory(name, func(out io.Writer) error {
		w := NewWriter(out)
		for key, value := range entries {
			if err := w.Add(key, value); err != nil {
				return err
			}
		}
		return w.Close()
	})
}
