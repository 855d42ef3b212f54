package direngine

import (
	"context"

	"github.com/tunedb/tunedb/tunedb/internal/store"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

// Updating the mirror verifies all of it and of the snapshot, so its cost grows
// with the database. These say when that is due all the same.
const (
	// Up to cheapToMirror bytes, verifying costs less than opening Badger does.
	cheapToMirror = 256 << 10
	// Waiting until the mirror lacks one part in mirrorDebtShare spreads the cost
	// evenly over what is written.
	mirrorDebtShare = 8
)

// mirrorDebt reports whether the mirror lacks anything, and whether an update is due.
func (e *Engine) mirrorDebt(v *store.View) (owed, due bool) {
	seal, _ := e.store.Mirror().Seal() // one that is damaged lacks everything
	lacking := seal.Lacks(v.Segments())
	files, spooled := v.Pending()
	whole := store.Size(v.Segments()) + spooled
	owed = files+len(lacking) > 0
	return owed, owed && (whole <= cheapToMirror || mirrorDebtShare*(store.Size(lacking)+spooled) >= whole)
}

// updateMirror brings the mirror up to date with the snapshot. It writes a
// damaged mirror anew, and sets the damaged files aside for a check to report: a
// disk that damages files should not go unnoticed.
func (e *Engine) updateMirror(ctx context.Context, lock *store.Lock) error {
	v, mirror := lock.View(), e.store.Mirror()
	if len(v.Segments()) == 0 {
		return nil
	}
	if err := mirror.CheckRoom(nil); err != nil {
		return err // before the work of verifying
	}
	// While the snapshot is damaged, the mirror may be the only copy of something.
	if err := lock.VerifySnapshot(ctx); table.DamageOf(err) != nil {
		e.log.WarnOfDamage(err)
		return nil
	} else if err != nil {
		return err
	}
	seal, faults := mirror.Verify()
	for _, fault := range faults {
		damage := table.DamageOf(fault)
		if damage == nil {
			return fault
		}
		e.log.Warn("the mirror is written anew from the snapshot", fault)
		if err := lock.SetAside(damage.File); err != nil {
			return err
		}
		seal = nil
	}
	return lock.Watch(func() error { return mirror.Update(ctx, seal, v.Segments(), v.Generation()) })
}

func (e *Engine) warnOfMirror(err error) {
	e.log.Warn("the database is whole, but its second copy could not be written", err)
}
