package table

import (
	"bytes"
	"errors"
)

// Verify reads every block and passes each entry to check, which may be nil.
// It returns the first fault, as a [DamageError].
func (t *Table) Verify(check func(key, value []byte) error) error {
	var previous []byte
	var rawSize int64
	c := t.Seek(nil)
	for ; c.Valid() && c.Err() == nil; c.Next() {
		// Readers trust the footer's size to bound their work.
		if rawSize += int64(len(c.Key()) + len(c.Value())); rawSize > t.rawSize {
			return t.damage(errors.New("it holds more than its footer says"))
		}
		if bytes.Compare(previous, c.Key()) >= 0 {
			return t.damage(errors.New("its keys are out of order"))
		}
		if previous = c.Key(); check != nil {
			if err := check(c.Key(), c.Value()); err != nil {
				return t.damage(err)
			}
		}
	}
	return c.Err()
}
