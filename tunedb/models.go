package tunedb

import (
	"bytes"
	"fmt"

	"github.com/tunedb/tunedb/tunedb/internal/engine"
	"github.com/tunedb/tunedb/tunedb/internal/entry"
)

const maxModel = 32 << 20

// PutModel stores a trained model of at most 32 MiB under a name, in place of
// any earlier one. Empty data removes it. The database does not look inside.
func (db *DB) PutModel(name string, data []byte) error {
	if len(data) > maxModel {
		return fmt.Errorf("model %.60q is larger than %d MiB", name, maxModel>>20)
	}
	return db.write(func(b *batch) error {
		versionKey := entry.KindModelVersion.Key([]byte(name))
		rank := rankAbove(b.stored.register(versionKey))
		b.Add(entry.KindModel.Key([]byte(name)), entry.Register{Rank: rank, Data: data}.Encode())
		b.Add(versionKey, entry.Register{Rank: rank, Data: []byte{}}.Encode())
		return nil
	}, db.join)
}

// rankAbove returns the time, or what it takes to replace a register that was
// written by a clock that is ahead.
func rankAbove(stored entry.Register) int64 { return max(engine.Stamp(), stored.Rank+1) }

// Model returns the model with a name, or nil if there is none. The user's own
// hides that of a base.
func (db *DB) Model(name string) ([]byte, error) {
	r, err := db.read()
	if err != nil {
		return nil, err
	}
	defer r.close()
	if data := r.register(entry.KindModel.Key([]byte(name))).Data; len(data) > 0 {
		return bytes.Clone(data), nil
	}
	return nil, nil
}

// ModelVersion returns a number that changes when the model with a name does,
// without reading the model. It is 0 if there never was one.
func (db *DB) ModelVersion(name string) uint64 {
	r, err := db.read()
	if err != nil {
		return 0
	}
	defer r.close()
	return uint64(r.register(entry.KindModelVersion.Key([]byte(name))).Rank)
}
