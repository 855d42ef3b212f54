package cli

import (
	"errors"
	"fmt"

	"github.com/tunedb/tunedb/tunedb"
)

// openDB opens the database that --db names. Closing a writable one folds what
// was written, the mirror included, if the lock can be had promptly.
func (a *app) openDB(readOnly bool) (*tunedb.DB, error) {
	db, err := tunedb.Open(a.dbFlag, tunedb.Options{ReadOnly: readOnly, Logger: a.log, FoldOnClose: true})
	if err == nil && !readOnly && !db.Writable() {
		return nil, errors.Join(tunedb.ErrReadOnly, db.Close()) // Open has logged why
	}
	return db, err
}

// reading runs work on the database, opened read-only.
func (a *app) reading(work func(*tunedb.DB) error) error { return a.withDB(true, work) }

// writing runs work on the database, and folds what it wrote.
func (a *app) writing(work func(*tunedb.DB) error) error { return a.withDB(false, work) }

func (a *app) withDB(readOnly bool, work func(*tunedb.DB) error) error {
	db, err := a.openDB(readOnly)
	if err != nil {
		return err
	}
	return errors.Join(work(db), db.Close())
}

// report prints a result as JSON, or as one line for people.
func (a *app) report(asJSON bool, result any, format string, args ...any) error {
	if asJSON {
		return a.printJSON(result)
	}
	_, err := fmt.Fprintf(a.out, format+"\n", args...)
	return err
}
