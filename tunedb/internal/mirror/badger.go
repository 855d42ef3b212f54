package mirror

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"

	"github.com/tunedb/tunedb/tunedb/internal/badgerfile"
	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

const (
	memTableSize = 4 << 20
	// valueLogSize also bounds a value. Badger maps a sparse file of twice that.
	valueLogSize = table.MaxEntry + 1<<20
	// workingRoom covers Badger's logs and the tables of a compaction.
	workingRoom = 64 << 20
)

func badgerOptions(dir string) badger.Options {
	return badger.DefaultOptions(dir).
		WithLogger(nil).
		WithMetricsEnabled(false).
		WithDetectConflicts(false).
		WithMemTableSize(memTableSize).
		WithNumMemtables(2).
		WithNumCompactors(2).
		WithValueThreshold(64 << 10).
		WithValueLogFileSize(valueLogSize).
		WithCompression(options.Snappy).
		WithBlockSize(8 << 10).
		WithBlockCacheSize(2 << 20).
		WithChecksumVerificationMode(options.OnBlockRead).
		WithVerifyValueChecksum(true).
		WithCompactL0OnClose(true)
}

// The bounds lie below and above every entry. Writing them in each update makes
// its table overlap the others, so that closing merges it. Otherwise each
// update would add a file for good.
var bounds = [][]byte{{0x00}, {0xff}}

func isBound(key []byte) bool { return bytes.Equal(key, bounds[0]) || bytes.Equal(key, bounds[1]) }

func writeBounds(db *badger.DB) error {
	return db.Update(func(txn *badger.Txn) error { return errors.Join(txn.Set(bounds[0], nil), txn.Set(bounds[1], nil)) })
}

// put writes the join of a stored value and a new one, if that is a change. A
// long key goes before the value, after its size.
func put(batch *badger.WriteBatch, key, stored, value []byte) error {
	joined, err := entry.Combine(entry.Join, key, stored, value)
	if err != nil || bytes.Equal(joined, stored) {
		return err
	}
	if len(key) > badgerfile.LongKey {
		joined = slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(key))), key, joined)
	}
	return batch.Set(badgerfile.StoredKey(key), joined)
}

func get(txn *badger.Txn, key []byte) ([]byte, error) {
	item, err := txn.Get(badgerfile.StoredKey(key))
	if errors.Is(err, badger.ErrKeyNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	value, err := item.ValueCopy(nil)
	if err == nil {
		_, value, err = unpack(item.Key(), value)
	}
	return value, err
}

// unpack returns the entry that put stored.
func unpack(storedKey, value []byte) ([]byte, []byte, error) {
	if len(storedKey) <= badgerfile.LongKey {
		return storedKey, value, nil
	}
	if len(value) < 4 || int64(binary.BigEndian.Uint32(value)) > int64(len(value)-4) {
		return nil, nil, errors.New("a long key in the mirror is cut short")
	}
	end := 4 + binary.BigEndian.Uint32(value)
	return value[4:end], value[end:], nil
}
