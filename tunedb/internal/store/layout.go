package store

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/tunedb/tunedb/tunedb/internal/table"
)

// The names in a database's directory. The format is in a file's name, which no
// flipped bit or truncation can turn into another.
const (
	formatPrefix     = "format-"
	generationPrefix = "generation-"
	lockName         = "lock"
	spoolDir         = "spool"
	snapshotDir      = "snapshot"
	tempDir          = "tmp"
	damagedDir       = "damaged"

	batchExt   = ".batch" // new reports, to be added exactly once
	stateExt   = ".state" // anything else, to be joined
	segmentExt = ".segment"
)

// A span is the generations that a segment covers. Each commit takes the next
// generation, and a merged segment covers those of its parts. So the names say
// which segments are live, a single rename publishes one, and there is no
// manifest to lose.
type span struct {
	first, last uint64
	name        string
}

func newSpan(first, last uint64) span {
	return span{first, last, fmt.Sprintf("%08d-%08d-%s%s", first, last, randomName(), segmentExt)}
}

func parseSpan(name string) (span, bool) {
	fields := strings.Split(name, "-")
	if len(fields) != 3 {
		return span{}, false
	}
	first, firstErr := strconv.ParseUint(fields[0], 10, 63)
	last, lastErr := strconv.ParseUint(fields[1], 10, 63)
	return span{first, last, name}, firstErr == nil && lastErr == nil && first <= last
}

// liveSpans parts the segments, oldest first, from those that they replaced.
func liveSpans(names []string) (live []span, replaced []string) {
	var all []span
	for _, name := range names {
		if s, ok := parseSpan(name); ok {
			all = append(all, s)
		}
	}
	slices.SortStableFunc(all, func(a, b span) int { return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(b.last, a.last)) })
	for _, s := range all {
		// Two segments with one span come from two directories copied into one.
		if n := len(live); n > 0 && s.last <= live[n-1].last && (s.first > live[n-1].first || s.last < live[n-1].last) {
			replaced = append(replaced, s.name)
		} else {
			live = append(live, s)
		}
	}
	return live, replaced
}

// randomName makes a name unique for good, so that it can identify a file's content.
func randomName() string { return strings.ToLower(rand.Text()[:12]) }

// list returns the sorted names in a directory that have one of the extensions,
// or all names without any. A directory that is not there is empty.
func list(path string, exts ...string) ([]string, error) {
	dir, err := os.Open(path)
	var names []string
	if err == nil {
		defer dir.Close()
		names, err = dir.Readdirnames(-1)
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return len(exts) > 0 && (name[0] == '.' || !slices.Contains(exts, filepath.Ext(name)))
	})
	slices.Sort(names)
	return names, err
}

// Format returns the directory's format, or 0 if nothing was ever written to
// it. A format above [table.Format] is an error.
func (s *Store) Format() (int, error) {
	highest, err := s.highest(formatPrefix)
	format := int(highest)
	if format > table.Format {
		return format, table.NewerFormat(s.path, format)
	}
	return format, err
}

// highest returns the highest number that follows a prefix in a name in the directory.
func (s *Store) highest(prefix string) (highest uint64, err error) {
	names, err := list(s.path)
	for _, name := range names {
		if number, ok := strings.CutPrefix(name, prefix); ok {
			n, _ := strconv.ParseUint(number, 10, 63)
			highest = max(highest, n)
		}
	}
	return highest, err
}

// reached returns the highest generation that is known to have been committed.
// The names of segments show a gap between two, and this shows one at the end.
func (s *Store) reached() uint64 {
	generation, _ := s.highest(generationPrefix)
	if seal, _ := s.Mirror().Seal(); seal != nil {
		return max(generation, seal.Generation)
	}
	return generation
}

// markReached follows a commit. If it fails, a loss may go unnoticed, but none is caused.
func (s *Store) markReached(generation uint64) {
	old, _ := s.highest(generationPrefix)
	if old < generation && os.Rename(s.generationPath(old), s.generationPath(generation)) != nil {
		_ = touch(s.generationPath(generation))
	}
}

func (s *Store) generationPath(generation uint64) string {
	return s.Path(generationPrefix + strconv.FormatUint(generation, 10))
}

func formatName(format int) string { return formatPrefix + strconv.Itoa(format) }

// create makes whatever is missing of the directory. Every write starts here,
// since the directory may have been deleted, renamed or upgraded since the last.
func (s *Store) create() error {
	format, err := s.Format()
	if err != nil {
		return err
	}
	for _, name := range []string{spoolDir, snapshotDir, tempDir} {
		if err := os.MkdirAll(s.Path(name), 0o777); err != nil {
			return err
		}
	}
	if format == 0 {
		if err := touch(s.Path(formatName(table.Format))); err != nil {
			return err
		}
	}
	return touch(s.Path(lockName))
}

// touch creates an empty file if there is none, and leaves one that is there as it is.
func touch(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o666)
	if err != nil {
		return err
	}
	return file.Close()
}

// Writable reports why the directory cannot be written or created, without
// writing anything.
func (s *Store) Writable() error {
	for path := s.Path(spoolDir); ; path = filepath.Dir(path) {
		info, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist) && path != filepath.Dir(path):
		case err != nil:
			return err
		case !info.IsDir():
			return fmt.Errorf("%s is not a directory", path)
		default:
			return mayWrite(path)
		}
	}
}
