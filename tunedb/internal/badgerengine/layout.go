package badgerengine

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/dgraph-io/badger/v4"

	"github.com/tunedb/tunedb/tunedb/internal/badgerfile"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

// The keys in Badger. All start with a prefix in the style of Badger's own.
const (
	prefix        = "!tunedb!"
	headKey       = prefix + "head"
	entryPrefix   = prefix + "e" // an entry's key follows
	piecePrefix   = prefix + "p" // a chain's ID and the piece's number follow
	damagedPrefix = prefix + "d" // the key of an entry that a repair took out follows
)

// chained is the UserMeta of an entry whose value is too large for one of
// Badger's, or whose key is long. Its value in Badger is a chain, which holds the
// key's size, the key and the value.
const chained = 1

// A head is written by every commit, so its version tells views apart.
type head struct {
	Format int `json:"format"`
	// Staged is a table of entries that count as written, though they are not in their places yet.
	Staged *chain `json:"staged,omitempty"`
	// Replaces says that the staged entries are all that there is.
	Replaces bool `json:"replaces,omitempty"`

	version uint64
}

func (s *source) head() (h head, err error) {
	err = contain(func() error {
		item, err := s.txn.Get([]byte(headKey))
		if err != nil {
			return err
		}
		h.version = item.Version()
		return item.Value(func(value []byte) error { return json.Unmarshal(value, &h) })
	})
	switch {
	case h.Format > table.Format:
		return h, table.NewerFormat(s.name, h.Format)
	case err == nil || errors.Is(err, badger.ErrKeyNotFound):
		return h, nil
	}
	return h, s.damage(err)
}

// A chain names data that is stored in numbered pieces. Its ID is a hash of the
// data, so writing a new value never changes the pieces of the one in use.
type chain struct {
	ID     []byte `json:"id"`
	Pieces uint32 `json:"pieces"`
}

const chainIDSize = 16

func newChain(data []byte, pieceSize int) chain {
	sum := sha256.Sum256(binary.BigEndian.AppendUint32(slices.Clip(data), uint32(pieceSize)))
	return chain{sum[:chainIDSize], uint32((len(data) + pieceSize - 1) / pieceSize)}
}

func (c chain) encode() []byte { return binary.BigEndian.AppendUint32(slices.Clone(c.ID), c.Pieces) }

func decodeChain(value []byte) (chain, error) {
	if len(value) != chainIDSize+4 {
		return chain{}, errors.New("the reference to a large value is malformed")
	}
	return chain{value[:chainIDSize], binary.BigEndian.Uint32(value[chainIDSize:])}, nil
}

func (c chain) key(piece uint32) []byte {
	return binary.BigEndian.AppendUint32(append([]byte(piecePrefix), c.ID...), piece)
}

func entryKey(key []byte) []byte { return append([]byte(entryPrefix), badgerfile.StoredKey(key)...) }

const (
	// largestPiece keeps pieces out of the value log at Badger's default
	// threshold, where only the host's own collection would free them.
	largestPiece = 64 << 10
	// smallestPiece has room for a head.
	smallestPiece = 128
)

// pieceSizeOf returns how large a value this Badger takes with room to spare. It
// tries sizes out, since Badger does not reveal the limit of a database in memory.
func pieceSizeOf(db *badger.DB) (int, error) {
	value := make([]byte, 2*largestPiece)
	for size := largestPiece; size >= smallestPiece; size /= 2 {
		txn := db.NewTransaction(true)
		err := txn.Set([]byte(headKey), value[:2*size])
		if txn.Discard(); err == nil && int64(4*size) < db.MaxBatchSize() {
			return size, nil
		}
	}
	return 0, fmt.Errorf("this Badger takes no value of %d bytes; raise its ValueThreshold or MemTableSize", 2*smallestPiece)
}
