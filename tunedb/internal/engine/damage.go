package engine

import (
	"errors"
	"fmt"

	"github.com/tunedb/tunedb/tunedb/internal/table"
)

// A Damage is a file that does not hold what was written. A repair adds what it
// could not bring back, and where it kept the file.
type Damage struct{ File, Problem, Lost, Kept string }

// Damages parts faults into damage, and the errors that may pass.
func Damages(faults []error) (found []Damage, err error) {
	for _, fault := range faults {
		if damage := table.DamageOf(fault); damage != nil {
			found = append(found, Damage{File: damage.File, Problem: damage.Err.Error()})
		} else {
			err = errors.Join(err, fault)
		}
	}
	return found, err
}

// RunRepair returns the error of a call whose result would hide damage.
func RunRepair(damage error) error { return fmt.Errorf("%w; run `tunedb repair` first", damage) }
