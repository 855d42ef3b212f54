// Package badgerfile knows what Badger's own interface does not offer: the room
// that it needs, the keys that it takes, and how to read its files without
// opening it. Opening a damaged Badger may end the process or delete tables.
package badgerfile

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
)

// LongKey is the size above which a key is not stored as it is. Badger refuses
// keys above 65,000 bytes, and each one counts against a transaction's size.
const LongKey = 4096

// StoredKey returns the key itself, or of a long one its start and its hash.
func StoredKey(key []byte) []byte {
	if len(key) <= LongKey {
		return key
	}
	sum := sha256.Sum256(key)
	return slices.Concat(key[:LongKey], sum[:])
}

// CheckRoom returns an error unless dir's disk has the bytes free, and this
// process may write a file of the given size. Badger writes through memory maps,
// so a full disk is a fatal signal.
func CheckRoom(dir string, bytes, fileSize uint64) error {
	switch free, largestFile, err := room(dir); {
	case err != nil:
		return err
	case free < bytes:
		return fmt.Errorf("%s needs %s of free space and has %s", dir, humanize.IBytes(bytes), humanize.IBytes(free))
	case largestFile < fileSize:
		return fmt.Errorf("%s needs files of %s, and the limit is %s", dir, humanize.IBytes(fileSize), humanize.IBytes(largestFile))
	}
	return nil
}
