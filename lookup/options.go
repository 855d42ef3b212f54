package lookup

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Mode says how much a site may experiment.
type Mode string

// The modes. A host that names none gets $TUNEDB_MODE, else Learn.
const (
	Frozen Mode = "frozen" // no trials and no writes
	Learn  Mode = "learn"  // trials that pay for themselves in a running application
	Search Mode = "search" // every launch is spent on finding the best
)

// ParseMode returns the mode with the given name, in any letter case.
func ParseMode(name string) (Mode, error) {
	mode := Mode(strings.ToLower(strings.TrimSpace(name)))
	if mode != Frozen && mode != Learn && mode != Search {
		return "", fmt.Errorf("mode %.40q is not frozen, learn or search", name)
	}
	return mode, nil
}

// An Option configures [Open].
type Option func(*settings)

type settings struct {
	db        tunedb.Options
	mode      Mode
	misses    bool
	nilBadger bool // a slip that must not put the data on the disk
}

// WithMode sets the mode of the sites that name none.
func WithMode(mode Mode) Option { return func(s *settings) { s.mode = mode } }

// WithLogger sends warnings to a logger other than [slog.Default].
func WithLogger(logger *slog.Logger) Option { return func(s *settings) { s.db.Logger = logger } }

// WithBadger keeps everything in the host's own Badger and touches no file, so
// the database is in memory, encrypted or synced if db is. Only keys that start
// with "!tunedb!" are used. Several tuners may share db. Closing one leaves db
// open; close them all before it. The directory given to [Open] must be empty.
func WithBadger(db *badger.DB) Option {
	return func(s *settings) { s.db.Badger, s.nilBadger = db, db == nil }
}

// WithBase lays a read-only database directory under the writable one.
func WithBase(dir string) Option {
	return func(s *settings) { s.db.BaseDirs = append(s.db.BaseDirs, dir) }
}

// WithBundle lays a file written by "tunedb bundle", perhaps embedded in the
// program, under the writable database. The caller must not change data.
func WithBundle(data []byte) Option {
	return func(s *settings) { s.db.Bundles = append(s.db.Bundles, data) }
}

// WithMisses makes frozen sites, too, log the scenarios that they find
// unmeasured, for "tunedb misses". It is the only thing that they then write.
func WithMisses() Option { return func(s *settings) { s.misses = true } }

// A SiteOption configures [Tuner.Prepare].
type SiteOption func(*siteSettings)

type siteSettings struct {
	mode       Mode
	misses     bool
	candidates []tune.Config
	stored     bool
	resident   bool // it never sleeps
	dividing   bool
	allows     func(tune.Dataset, int) bool
	params     []string
	timer      tune.Timer
	localBytes func(tune.Size) int64
	switchCost time.Duration
}

// InMode sets the site's mode.
func InMode(mode Mode) SiteOption { return func(s *siteSettings) { s.mode = mode } }

// LogMisses is [WithMisses] for one site.
func LogMisses() SiteOption { return func(s *siteSettings) { s.misses = true } }

// Candidates lists the configurations that the site may answer with, in place
// of all legal work-group sizes. They may hold any parameters. The first is the
// answer when nothing better is known.
func Candidates(configs ...tune.Config) SiteOption {
	return func(s *siteSettings) { s.candidates = append(s.candidates, configs...) }
}

// Allowing rules out, for each dataset, those [Candidates] for whose index allows
// returns false. It must allow one, and give the same answer each time. It may be
// called from any goroutine, and must not use the site.
func Allowing(allows func(dataset tune.Dataset, candidate int) bool) SiteOption {
	return func(s *siteSettings) { s.allows = allows }
}

// StoredParams makes the site answer with whatever configurations are stored
// with exactly the given parameters, or with no names given, with the parameters
// that have the most measurements. It lets a host ask for compile-time parameters
// without listing them. Where none are stored, the answer is a work-group size.
func StoredParams(names ...string) SiteOption {
	return func(s *siteSettings) { s.stored, s.params = true, slices.Sorted(slices.Values(names)) }
}

// DividingSizes keeps to sizes that divide the dataset. It is for a CUDA kernel
// that does not check its bounds, whose grid would otherwise be rounded up.
func DividingSizes() SiteOption { return func(s *siteSettings) { s.dividing = true } }

// TimedBy says how the host takes the timings that it records. The default is [tune.Event].
func TimedBy(timer tune.Timer) SiteOption { return func(s *siteSettings) { s.timer = timer } }

// LocalBytes gives the local memory that the kernel's __local arguments need for
// a work-group size. It is added to [tune.Kernel.LocalMemBytes]. The function
// may be called from any goroutine, and must not use the site.
func LocalBytes(need func(local tune.Size) int64) SiteOption {
	return func(s *siteSettings) { s.localBytes = need }
}

// SwitchCost says how long the first launch of a configuration stalls, as when
// it must be compiled. Trials must repay it, once for all datasets. A cost that shows in the recorded
// timings is noticed without this.
func SwitchCost(cost time.Duration) SiteOption { return func(s *siteSettings) { s.switchCost = cost } }
