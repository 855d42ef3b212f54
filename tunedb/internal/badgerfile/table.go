package badgerfile

import (
	"encoding/binary"
	"errors"
	"iter"
	"slices"

	"github.com/dgraph-io/badger/v4/pb"
	"github.com/dgraph-io/badger/v4/y"
	"github.com/klauspost/compress/s2"
	"google.golang.org/protobuf/proto"
)

// The layouts are those of Badger's table/builder.go. A table is its blocks, an
// index and the index's checksum. A block is its entries, their offsets, the
// number of those and a checksum. An index and a checksum end with their size.

// TableExt ends the name of a table.
const TableExt = ".sst"

// maxBlock is well above a block that holds one entry of the largest value
// that the mirror keeps out of the value log.
const maxBlock = 256 << 10

// An Entry is a key and what a table holds for it.
type Entry struct {
	Key []byte
	y.ValueStruct
}

// cutCounted splits off the end of data: items of a size, and then their number.
func cutCounted(data []byte, itemSize int64) (rest, items []byte, ok bool) {
	end := int64(len(data)) - 4
	if end < 0 {
		return nil, nil, false
	}
	start := end - itemSize*int64(binary.BigEndian.Uint32(data[end:]))
	if start < 0 {
		return nil, nil, false
	}
	return data[:start], data[start:end], true
}

func matchesChecksum(data, encoded []byte) bool {
	var checksum pb.Checksum
	return len(data) > 0 && proto.Unmarshal(encoded, &checksum) == nil && y.VerifyChecksum(data, &checksum) == nil
}

// CutIndex returns the blocks of a table, or an error if its index is damaged.
// The table may be encrypted.
func CutIndex(table []byte) (blocks []byte, err error) {
	rest, checksum, _ := cutCounted(table, 1)
	blocks, index, _ := cutCounted(rest, 1)
	if !matchesChecksum(index, checksum) {
		return nil, errors.New("it is cut short, or its index has the wrong checksum")
	}
	return blocks, nil
}

// Blocks yields the entries of each intact block in what is left of a table
// that is compressed with Snappy, and nil for each stretch that cannot be read.
func Blocks(table []byte) iter.Seq[[]Entry] {
	return func(yield func([]Entry) bool) {
		data, err := CutIndex(table)
		if err != nil {
			data = table
		}
		skipped := false
		for len(data) > 0 {
			size := snappySize(data)
			entries := decodeBlock(data[:size])
			if entries == nil {
				data, skipped = data[1:], true // nothing marks the start of the next block
				continue
			}
			if skipped && !yield(nil) || !yield(entries) {
				return
			}
			data, skipped = data[size:], false
		}
		if skipped || err != nil {
			yield(nil)
		}
	}
}

// snappySize returns the size of the Snappy block at the start of data, or 0 if
// none starts there. The format gives only the size that it unpacks to, and
// decoders refuse what follows it.
func snappySize(data []byte) int {
	want, at := binary.Uvarint(data)
	if at <= 0 || want > maxBlock {
		return 0
	}
	var unpacked uint64
	for unpacked < want && at < len(data) {
		kind, length := data[at]&3, uint64(data[at]>>2)
		at++
		switch {
		case kind == 0: // a literal, whose length from 60 on is in further bytes
			if extra := int(length) - 59; extra > 0 {
				var number [8]byte
				copy(number[:extra], data[at:])
				length, at = binary.LittleEndian.Uint64(number[:]), at+extra
			}
			at += int(min(length, maxBlock)) + 1
		case unpacked == 0: // a copy, with nothing to copy from
			return 0
		case kind == 1:
			length, at = length&7+3, at+1
		default:
			at += 2 << (kind - 2)
		}
		unpacked += length + 1
	}
	if unpacked != want || at > len(data) {
		return 0
	}
	return at
}

// decodeBlock returns nil unless the block is intact.
func decodeBlock(compressed []byte) (entries []Entry) {
	block, err := s2.Decode(nil, compressed)
	body, checksum, _ := cutCounted(block, 1)
	if err != nil || !matchesChecksum(body, checksum) {
		return nil
	}
	data, offsets, _ := cutCounted(body, 4)
	var first []byte
	for ; len(offsets) > 0; offsets = offsets[4:] {
		end := uint32(len(data))
		if len(offsets) > 4 {
			end = binary.NativeEndian.Uint32(offsets[4:])
		}
		// An entry is how much of the block's first key it shares, the size of
		// the rest of its key, that rest, and its value.
		stored := data[binary.NativeEndian.Uint32(offsets):end]
		shared, keyEnd := binary.NativeEndian.Uint16(stored), 4+int(binary.NativeEndian.Uint16(stored[2:]))
		key := slices.Concat(first[:shared], stored[4:keyEnd])
		if first == nil {
			first = key
		}
		entry := Entry{Key: y.ParseKey(key)}
		entry.Decode(stored[keyEnd:])
		entries = append(entries, entry)
	}
	return entries
}
