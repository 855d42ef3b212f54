// Package bridge lets package fleet work on a database's entries, without
// package tunedb promising them to everyone.
package bridge

import "github.com/tunedb/tunedb/tunedb/internal/engine"

// A Link is embedded in a tunedb.DB. It exports nothing, so the DB gains nothing
// that its users can see.
type Link struct {
	engine     engine.Engine
	log        *engine.Log
	unwritable error
}

// NewLink returns the link to an engine, which takes writes if unwritable is nil.
func NewLink(e engine.Engine, log *engine.Log, unwritable error) Link {
	return Link{e, log, unwritable}
}

func (l *Link) linked() *Link { return l }

// A Database is whatever embeds a [Link].
type Database interface{ linked() *Link }

// Writable returns a database's engine and log, or the reason that it takes no writes.
func Writable(db Database) (engine.Engine, *engine.Log, error) {
	l := db.linked()
	return l.engine, l.log, l.unwritable
}
