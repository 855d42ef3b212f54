package tunedb

import (
	"cmp"
	"context"

	"github.com/tunedb/tunedb/tunedb/internal/engine"
)

// A Damage is a file that does not hold what was written.
type Damage struct {
	File    string `json:"file"`
	Problem string `json:"problem"`
	// Lost says what [DB.Repair] could not bring back. It is empty if nothing is lost.
	Lost string `json:"lost,omitempty"`
	// Kept is where [DB.Repair] has put the damaged file.
	Kept string `json:"kept,omitempty"`
}

func damages(found []engine.Damage) (damages []Damage) {
	for _, d := range found {
		damages = append(damages, Damage(d))
	}
	return damages
}

// Check reads all of the database, and returns the files that are damaged. What
// a killed process left unfinished is not damage. Check writes nothing, takes no
// lock and does not open the mirror.
func (db *DB) Check(ctx context.Context) ([]Damage, error) {
	if db.noDir != nil {
		return nil, db.noDir
	}
	found, err := db.engine.Check(ctx)
	return damages(found), err
}

// Incomplete returns an error if this handle's reads have left something out,
// or may have, because of damage. Unlike [DB.Check] it reads nothing itself, so
// call it after the reads whose result must be whole.
func (db *DB) Incomplete() error {
	v, err := db.engine.View()
	if err != nil {
		return err
	}
	defer v.Release()
	if damage := cmp.Or(cmp.Or(v.Faults...), db.log.Damage()); damage != nil {
		return engine.RunRepair(damage)
	}
	return nil
}

// Repair mends the damage that [DB.Check] finds, and returns it with what was
// lost. It saves all that can be read of each copy, and keeps the damaged files.
// It may be interrupted at any point, and run again.
func (db *DB) Repair(ctx context.Context) ([]Damage, error) {
	if db.unwritable != nil {
		return nil, db.unwritable
	}
	found, err := db.engine.Repair(ctx)
	if err == nil {
		db.log.Mended()
	}
	return damages(found), err
}
