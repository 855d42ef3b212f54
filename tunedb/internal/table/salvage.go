package table

import (
	"bytes"
)

// A Gap is the keys between two that could be read. They may have been lost.
type Gap struct{ After, Before []byte }

// End is above every key. A gap at the start of a table is after nil.
var End = []byte{0xff}

// Overlaps reports whether a key could lie in both gaps.
func (g Gap) Overlaps(other Gap) bool {
	return bytes.Compare(g.After, other.Before) < 0 && bytes.Compare(other.After, g.Before) < 0
}

// A GapFinder is told, in order, what was read of a sorted file and what was not.
type GapFinder struct {
	last []byte
	open bool // the last gap has no end yet
	gaps []Gap
}

// Found notes a key that was read.
func (f *GapFinder) Found(key []byte) {
	if f.open {
		f.gaps[len(f.gaps)-1].Before = bytes.Clone(key)
	}
	f.last, f.open = key, false
}

// Lost notes something that could not be read.
func (f *GapFinder) Lost() {
	if !f.open {
		f.gaps, f.open = append(f.gaps, Gap{bytes.Clone(f.last), End}), true
	}
}

// Gaps returns the gaps so far.
func (f *GapFinder) Gaps() []Gap { return f.gaps }

// Salvage passes the entries of every intact block in what is left of a table to
// keep, and returns the gaps among those that it kept. It needs neither the footer
// nor the index.
func Salvage(data []byte, keep func(key, value []byte) bool) []Gap {
	var finder GapFinder
	var rawSize int64
	at := 0
	for at < len(data) && !isFooter(data[at:]) {
		b, size := intactBlock(data, at)
		if at += size; b == nil {
			finder.Lost()
			continue
		}
		for i := 0; b.level == 0 && i < len(b.spans); i++ {
			if !keep(b.key(i), b.value(i)) {
				finder.Lost()
				continue
			}
			finder.Found(b.key(i))
			rawSize += int64(len(b.key(i)) + len(b.value(i)))
		}
	}
	if at == len(data) {
		finder.Lost() // it is cut short
	} else if f, err := decodeFooter(data[at:]); err == nil && f.rawSize == rawSize {
		return nil // only the index was damaged
	} else if err == nil && len(finder.gaps) == 0 {
		return []Gap{{nil, End}}
	}
	return finder.Gaps()
}

// isFooter reports whether the rest of a table is its footer, even a damaged one.
func isFooter(rest []byte) bool {
	return len(rest) == footerSize && !bytes.HasPrefix(rest, []byte(frameMarker))
}

// intactBlock returns the block at an offset and its size, or nil and one byte.
func intactBlock(data []byte, at int) (*block, int) {
	if size, ok := frameSize(data[at:]); ok && size <= int64(len(data)-at) {
		if b, err := decodeFrame(data[at:at+int(size)], int64(at)); err == nil {
			return b, int(size)
		}
	}
	return nil, 1
}
