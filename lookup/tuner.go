package lookup

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/model"
)

// syncInterval is how often timings are written and others' results looked for.
const syncInterval = time.Second

// ErrClosed is returned by a [Tuner] that has been closed.
var ErrClosed = errors.New("the tuner is closed")

// A Tuner is an open tuning database. A program needs one.
type Tuner struct {
	db        *tunedb.DB
	log       *slog.Logger
	mode      Mode
	misses    bool
	counters  counters
	journal   *journal
	families  *families
	planners  planners
	residents residents
	// compiledFree says that the process has made its one compile that need not be repaid.
	compiledFree atomic.Bool

	stop       chan struct{}
	background sync.WaitGroup

	mu           sync.Mutex // guards the rest
	closed       bool
	sizes        *model.Sizes
	sizesVersion uint64
}

// Open opens the database in dir, or if that is empty in $TUNEDB_DIR, or else in
// the user's cache directory. It takes no lock and writes nothing. A directory
// that cannot be written is served as it is, with a warning. For the host's own
// Badger in place of a directory, see [WithBadger].
func Open(dir string, options ...Option) (*Tuner, error) {
	var s settings
	for _, option := range options {
		option(&s)
	}
	if s.nilBadger {
		return nil, errors.New("WithBadger was given nil")
	}
	s.db.Logger = cmp.Or(s.db.Logger, slog.Default())
	mode, err := ParseMode(cmp.Or(string(s.mode), os.Getenv("TUNEDB_MODE"), string(Learn)))
	if err != nil && s.mode != "" {
		return nil, err
	}
	if err != nil {
		// A slip in the environment must not stop the host, nor start trials unasked.
		s.db.Logger.Warn("TUNEDB_MODE is not understood, so tunedb is frozen", "error", err)
		mode = Frozen
	}
	db, err := tunedb.Open(dir, s.db)
	if err != nil {
		return nil, err
	}
	t := &Tuner{db: db, log: s.db.Logger, mode: mode, misses: s.misses, stop: make(chan struct{})}
	t.families = newFamilies(db)
	t.journal = newJournal(db, &t.counters)
	t.background.Go(func() { t.journal.drainUntil(t.stop) })
	t.background.Go(t.syncUntilStopped)
	return t, nil
}

// DB returns the database, for training and for reading what is stored. It
// belongs to the tuner: do not close it.
func (t *Tuner) DB() *tunedb.DB { return t.db }

// Flush returns once all that was recorded would survive the process being
// killed. After an error the timings are kept, and the next Flush tries again.
func (t *Tuner) Flush() error {
	if t.isClosed() {
		return ErrClosed
	}
	return t.journal.flush()
}

// Refresh makes the sites take up what was stored since they were prepared: the
// results of other processes, imports, pins and newly trained models. The tuner
// does so by itself about once a second.
func (t *Tuner) Refresh() error {
	if t.isClosed() {
		return ErrClosed
	}
	// A site that reloads must find its own timings. If they cannot be written,
	// that is for Flush to report.
	_ = t.journal.flush()
	return t.reloadSites()
}

func (t *Tuner) reloadSites() error {
	t.unloadIdleSites(true)
	_, refreshErr := t.db.Refresh()
	outdated, err := t.families.takeOutdated()
	for _, site := range outdated {
		err = errors.Join(err, site.reload())
	}
	return errors.Join(refreshErr, err)
}

// Close flushes and closes the database. Sites go on answering from memory, but
// what they record is dropped. Closing twice does nothing.
func (t *Tuner) Close() error {
	t.mu.Lock()
	wasClosed := t.closed
	t.closed = true
	t.mu.Unlock()
	if wasClosed {
		return nil
	}
	close(t.stop)
	t.background.Wait()
	return errors.Join(t.journal.close(), t.db.Close())
}

func (t *Tuner) isClosed() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.closed
}

// sizesModel returns the database's trained model, else the built-in one.
func (t *Tuner) sizesModel() *model.Sizes {
	version := t.db.ModelVersion(model.SizesName)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.sizes == nil || version != t.sizesVersion {
		t.sizes, t.sizesVersion = cmp.Or(storedModel(t, model.SizesName, model.DecodeSizes), model.Builtin()), version
	}
	return t.sizes
}

// storedModel returns the named model, or nil if there is none that can be used.
func storedModel[M any](t *Tuner, name string, decode func([]byte) (*M, error)) *M {
	data, err := t.db.Model(name)
	var decoded *M
	if data != nil {
		decoded, err = decode(data)
	}
	if err != nil {
		t.log.Warn("a trained model cannot be used; `tunedb train` replaces it", "model", name, "error", err)
		return nil
	}
	return decoded
}

func (t *Tuner) syncUntilStopped() {
	// Reloading is held to about 1% of a core, however much is stored.
	const restPerWork, longestRest = 100, 10 * time.Second
	ticker := time.NewTicker(syncInterval)
	defer ticker.Stop()
	var refreshAt time.Time
	failing := false
	for {
		select {
		case <-t.stop:
			return
		case <-ticker.C:
		}
		err := contain(t.journal.flush)
		if start := time.Now(); start.After(refreshAt) {
			err = errors.Join(err, contain(t.reloadSites))
			refreshAt = start.Add(min(restPerWork*time.Since(start), longestRest))
		}
		if errors.Is(err, errReadOnly) {
			continue // the database has warned of it
		}
		if err != nil && !failing {
			t.log.Warn("tunedb cannot keep in step with its database, and keeps trying", "error", err)
		}
		failing = err != nil
	}
}

// contain turns a panic into an error. A host cannot recover from one in a
// goroutine of ours, and must not die of a tuning database.
func contain(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return work()
}
