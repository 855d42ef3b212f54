package tunedb

import "bytes"

// notationPrefix sets notations apart among the models, whose storage they share.
const notationPrefix = "notation/"

// PutNotation stores how an imported file wrote its parameters, which an export
// for the same tool needs. The database does not look inside.
func (db *DB) PutNotation(origin string, notation []byte) error {
	if stored, err := db.Notation(origin); err != nil || bytes.Equal(stored, notation) {
		return err
	}
	return db.PutModel(notationPrefix+origin, notation)
}

// Notation returns what [DB.PutNotation] stored for an origin, or nil.
func (db *DB) Notation(origin string) ([]byte, error) { return db.Model(notationPrefix + origin) }
