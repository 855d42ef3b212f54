package tunedb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"

	"github.com/tunedb/tunedb/tunedb/internal/badgerengine"
	"github.com/tunedb/tunedb/tunedb/internal/bridge"
	"github.com/tunedb/tunedb/tunedb/internal/direngine"
	"github.com/tunedb/tunedb/tunedb/internal/engine"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

// The errors that callers may want to tell apart.
var (
	// ErrNewerFormat says that a later release wrote the database. It is left untouched.
	ErrNewerFormat = table.ErrNewerFormat
	// ErrReadOnly is the error of a write to a database that is not [DB.Writable].
	ErrReadOnly = errors.New("the database is read-only")
	// ErrLocked says that another process held the lock for as long as the caller would wait.
	ErrLocked = engine.ErrLocked
	// ErrClosed is the error of a handle that was closed.
	ErrClosed = engine.ErrClosed
)

// Options are the settings of a handle. The zero value suits a host.
type Options struct {
	// Badger is the host's own open Badger, to keep everything in instead of a
	// directory. Only keys that start with "!tunedb!" are used, and no file is
	// touched. Any number of handles may share it. Close them before it.
	Badger *badger.DB
	// ReadOnly refuses writes.
	ReadOnly bool
	// Logger gets each warning once. The default is [slog.Default].
	Logger *slog.Logger
	// BaseDirs are read-only databases that lie under this one: directories or
	// bundles. Those that $TUNEDB_BASE lists are added.
	BaseDirs []string
	// Bundles are further bases, as [DB.WriteBundle] wrote them. They are not copied.
	Bundles [][]byte
	// FoldOnClose makes Close call [DB.Fold] if the lock can be had promptly.
	// It is for tools that end afterwards, and not for hosts.
	FoldOnClose bool
}

// A DB is a handle on a database, safe for concurrent use. Reads see at least
// what was there at Open, the last Refresh or the handle's last write.
type DB struct {
	link
	dir        string
	noDir      error // why the directory could not be determined
	engine     engine.Engine
	log        *engine.Log
	bases      bases
	unwritable error // wraps ErrReadOnly
	missCount  missCount
	reported   atomic.Uint64 // the serial of the view at the last Refresh
	models     atomic.Uint64 // the versions of all models at the last Changes, summed
}

// link is how package fleet reaches the engine. The alias keeps the field unexported.
type link = bridge.Link

// DefaultDir returns $TUNEDB_DIR, or else tunedb in the user's cache directory.
func DefaultDir() (string, error) {
	if dir := os.Getenv("TUNEDB_DIR"); dir != "" {
		return dir, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("$TUNEDB_DIR is not set and there is no cache directory: %w", err)
	}
	return filepath.Join(cache, "tunedb"), nil
}

// Open opens the database in dir, or in [DefaultDir] if dir is empty. It takes
// no lock, and a handle writes nothing, not even the directory, until it is
// asked to. If the directory cannot be written or determined, the database is
// read-only, with one warning. A bundle or a backup opens read-only too.
//
// With [Options.Badger], dir must be empty. If dir is the directory of a host's
// Badger, Open opens that, or returns [ErrLocked] while another process has.
func Open(dir string, o Options) (*DB, error) {
	db := &DB{log: engine.NewLog(cmp.Or(o.Logger, slog.Default()))}
	unwritable, err := db.openEngine(dir, o)
	if err != nil {
		return nil, err
	}
	if o.ReadOnly {
		db.unwritable = ErrReadOnly
	} else if unwritable != nil {
		db.unwritable = fmt.Errorf("%w: %w", ErrReadOnly, unwritable)
		db.log.Warn("the tuning database is read-only, so nothing new is kept", unwritable)
	}
	db.link = bridge.NewLink(db.engine, db.log, db.unwritable)
	if v, err := db.engine.View(); err == nil {
		db.reported.Store(v.Serial)
		v.Release()
	}
	if err := db.bases.open(o, db.log); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// openEngine sets the engine, and returns the reason if that takes no writes.
func (db *DB) openEngine(dir string, o Options) (unwritable, err error) {
	if o.Badger != nil {
		if dir != "" {
			return nil, fmt.Errorf("a database is in Badger or in a directory, and both were given (%s)", dir)
		}
		db.dir = o.Badger.Opts().Dir
		return db.useBadger(badgerengine.Open(o.Badger, db.log))
	}
	if dir == "" {
		dir, unwritable = DefaultDir()
	}
	if unwritable == nil {
		db.dir, unwritable = filepath.Abs(dir) // the host may change its working directory
	}
	if isHostsBadger(db.dir) {
		return db.useBadger(badgerengine.OpenDir(db.dir, o.ReadOnly, db.log))
	}
	db.noDir = unwritable
	e, err := direngine.Open(db.dir, db.log)
	if err != nil {
		return nil, err
	}
	if unwritable == nil && !o.ReadOnly {
		unwritable = e.Writable()
		e.FoldOnClose = o.FoldOnClose && unwritable == nil
	}
	db.engine = e
	return unwritable, nil
}

func (db *DB) useBadger(e *badgerengine.Engine, openErr error) (unwritable, err error) {
	if openErr != nil {
		return nil, openErr
	}
	db.engine = e
	return e.Writable(), nil
}

func isHostsBadger(dir string) bool { return badgerengine.IsDir(dir) && !direngine.Owns(dir) }

// Dir returns the database's path, or "" if it has none or that could not be determined.
func (db *DB) Dir() string { return db.dir }

// Writable reports whether the handle takes writes.
func (db *DB) Writable() bool { return db.unwritable == nil }

// Refresh picks up what other processes wrote, and reports whether anything
// changed since the last Refresh. If nothing did, it costs two short listings.
func (db *DB) Refresh() (changed bool, err error) {
	v, err := db.engine.Refresh()
	if err != nil {
		return false, err
	}
	defer v.Release()
	return db.reported.Swap(v.Serial) != v.Serial, nil
}

// Close ends the handle's use. All that was written is safe without it. If the
// handle wrote, Close may spend a few milliseconds folding the spool, and gives
// that up after a second.
func (db *DB) Close() error {
	defer db.bases.close()
	return db.engine.Close()
}

// Fold moves the spool into the snapshot, and brings the mirror up to date with
// that. It waits for the lock until ctx ends, and a minute at most.
//
// In a host's Badger there is nothing to fold.
//
// Hosts need not call it, since a handle folds the spool by itself. It opens
// Badger, which ends the process if the disk fills up just then.
func (db *DB) Fold(ctx context.Context) error {
	if db.unwritable != nil {
		return db.unwritable
	}
	return db.engine.Fold(ctx, false)
}

// FoldIfDue is [DB.Fold] for tools that run often and write little. It folds
// only a small database, or one whose mirror lacks an eighth of it, so its
// average cost does not grow with the database. A fold that fails is a warning.
func (db *DB) FoldIfDue(ctx context.Context) error {
	if db.unwritable != nil {
		return db.unwritable
	}
	return db.engine.Fold(ctx, true)
}
