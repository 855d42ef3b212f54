package badgerengine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/gofrs/flock"

	"github.com/tunedb/tunedb/tunedb/internal/badgerfile"
	"github.com/tunedb/tunedb/tunedb/internal/engine"
)

// keyFileVariable names the file that holds the key of an encrypted directory.
const keyFileVariable = "TUNEDB_BADGER_KEY_FILE"

const (
	// lockWait lets a command that runs beside this one finish.
	lockWait  = time.Second
	lockRetry = 20 * time.Millisecond
	// Small caches and value logs suit a process that lives for a moment.
	cacheSize    = 16 << 20
	valueLogSize = 64 << 20
)

// IsDir reports whether a path is a directory that Badger has made.
func IsDir(path string) bool {
	_, err := os.Stat(filepath.Join(path, badger.KeyRegistryFileName))
	return path != "" && err == nil
}

// OpenDir opens the directory of a host's Badger, which the host must have
// closed. Reading changes no file, unless the host was killed: Badger must then
// recover first. If a table is damaged, the engine takes no writes.
func OpenDir(dir string, readOnly bool, log *engine.Log) (*Engine, error) {
	o, unfinished, err := prepare(dir)
	if err != nil {
		return nil, err
	}
	noRoom := badgerfile.CheckRoom(dir, uint64(4*o.MemTableSize), uint64(2*max(o.MemTableSize, valueLogSize)))
	if unfinished && noRoom != nil {
		return nil, fmt.Errorf("Badger must recover from its host's end: %w", noRoom) //nolint:staticcheck // a name
	}
	// Opened to write, Badger would compact a damaged table and drop what it cannot read.
	e, err := openOwned(o.WithReadOnly(!unfinished && runtime.GOOS != "windows"), log)
	if err != nil {
		return nil, err
	}
	e.faults = e.verifyTables()
	log.WarnOfDamage(cmp.Or(e.faults...))
	if cause := cmp.Or(cmp.Or(e.faults...), noRoom); cause != nil || readOnly {
		e.unwritable = cmp.Or(cause, e.unwritable)
		return e, nil
	}
	if err := e.Close(); err != nil {
		return nil, err
	}
	return openOwned(o, log)
}

// prepare returns the options for a directory whose files are fit to be opened,
// and whether its last user left it unfinished.
func prepare(dir string) (o badger.Options, unfinished bool, err error) {
	// Badger's own lock is on the directory. Where that cannot be locked, opening tells.
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	if _, err := lock.TryRLockContext(ctx, lockRetry); errors.Is(err, context.DeadlineExceeded) {
		return o, false, held(dir)
	}
	o = badger.DefaultOptions(dir).WithLogger(nil).WithMetricsEnabled(false).WithSyncWrites(true).
		WithBlockCacheSize(cacheSize).WithIndexCacheSize(cacheSize).WithValueLogFileSize(valueLogSize).
		WithChecksumVerificationMode(options.OnBlockRead).WithVerifyValueChecksum(true).
		WithNumVersionsToKeep(math.MaxInt32) // the host may keep old versions of its keys
	if path := os.Getenv(keyFileVariable); path != "" {
		if o.EncryptionKey, err = os.ReadFile(path); err != nil {
			return o, false, fmt.Errorf("$%s: %w", keyFileVariable, err)
		}
	}
	logSize, unfinished, err := badgerfile.Prepare(dir)
	o.MemTableSize = max(o.MemTableSize, logSize) // replaying into a smaller one ends the process
	return o, unfinished, err
}

func held(dir string) error {
	return fmt.Errorf("%w: %s is a Badger directory, which admits one process at a time; its host must close it first", engine.ErrLocked, dir)
}

func openOwned(o badger.Options, log *engine.Log) (*Engine, error) {
	db, err := badger.Open(o)
	switch {
	case errors.Is(err, badger.ErrEncryptionKeyMismatch):
		return nil, fmt.Errorf("%s is encrypted with another key, or with none; $%s names the file that holds the key", o.Dir, keyFileVariable)
	case err != nil && strings.Contains(err.Error(), "Another process is using"): // Badger wraps no error
		return nil, held(o.Dir)
	case err != nil:
		return nil, fmt.Errorf("opening the Badger in %s: %w", o.Dir, err)
	}
	e, err := Open(db, log)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	e.owned = true
	return e, nil
}
