package layer

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	cacheFolder = "programs"
	// Past maxCached files, those used least lately are removed. OpenCV's whole
	// test of 49 calls makes about 300.
	maxCached = 8192
)

// A Cache keeps what the layer has seen of programs, beside a database: the
// source behind each binary, the kernels and launches of the last run, and why
// kernels were left alone. It holds no timings. A file that is lost, damaged or cannot be written is only a miss.
type Cache struct {
	database string // its directory; with none, nothing is cached
	readOnly bool
}

// CacheBeside returns the cache in a database's directory.
func CacheBeside(db *tunedb.DB, readOnly bool) Cache {
	return Cache{db.Dir(), readOnly || !db.Writable()}
}

// A pastLaunch stands for the launches of one scenario in earlier runs.
type pastLaunch struct {
	Kernel    string
	Device    tune.ID
	Grid, Own tune.Size
	Args      []float64
	Dataset   string // as it is stored
	Launches  int    // in all
	LastRun   int
}

func (l pastLaunch) sameScenario(other pastLaunch) bool {
	return l.Kernel == other.Kernel && l.Device == other.Device && l.Own == other.Own && l.Dataset == other.Dataset
}

// code returns the code that has a key, or that gave a binary with it.
func (c Cache) code(key programKey) (code tune.Kernel, found bool) {
	var stored cachedCode
	found = c.read(key, ".source", &stored)
	return tune.Kernel{Source: stored.Source, Options: stored.Options, Headers: stored.Headers}, found
}

func (c Cache) putCode(key programKey, code tune.Kernel) {
	c.write(key, ".source", cachedCode{code.Source, code.Options, code.Headers})
}

type cachedCode struct {
	Source, Options string
	Headers         map[string]string
}

func (c Cache) launches(program programKey) (launches []pastLaunch) {
	c.read(program, ".launches", &launches)
	return launches
}

func (c Cache) putLaunches(program programKey, launches []pastLaunch) {
	c.write(program, ".launches", launches)
}

// sites returns the kernels of a command's last run, or else of its program's with other arguments.
func (c Cache) sites(command []string) (sites []pastSite) {
	if !c.read(keyOf(command...), ".sites", &sites) {
		c.read(keyOf(command[0]), ".sites", &sites)
	}
	return sites
}

func (c Cache) putSites(command []string, sites []pastSite) {
	c.write(keyOf(command...), ".sites", sites)
	c.write(keyOf(command[0]), ".sites", sites)
}

// Verdict returns the verdict on the last kernel of a name that a run left alone.
// The database knows nothing of such a kernel.
func (c Cache) Verdict(kernel string) (v Verdict, found bool) {
	found = c.read(keyOf(kernel), ".verdict", &v)
	return v, found
}

func (c Cache) putVerdict(kernel string, v Verdict) { c.write(keyOf(kernel), ".verdict", v) }

func (c Cache) path(key programKey, extension string) string {
	return filepath.Join(c.database, cacheFolder, hex.EncodeToString(key[:])+extension)
}

// A file is a checksum and then a value, because a damaged source could be proved safe wrongly.
func (c Cache) read(key programKey, extension string, value any) bool {
	if c.database == "" {
		return false
	}
	path := c.path(key, extension)
	data, _ := os.ReadFile(path)
	if len(data) < sha256.Size || [sha256.Size]byte(data) != sha256.Sum256(data[sha256.Size:]) {
		return false
	}
	if !c.readOnly {
		_ = os.Chtimes(path, time.Time{}, time.Now())
	}
	return gob.NewDecoder(bytes.NewReader(data[sha256.Size:])).Decode(value) == nil
}

// write does not wait for the disk, since the program may be waiting for it. A
// file that is cut short, or written by two at once, fails its checksum.
func (c Cache) write(key programKey, extension string, value any) {
	var data bytes.Buffer
	path := c.path(key, extension)
	if c.database == "" || c.readOnly || gob.NewEncoder(&data).Encode(value) != nil || os.MkdirAll(filepath.Dir(path), 0o777) != nil {
		return
	}
	sum := sha256.Sum256(data.Bytes())
	_ = os.WriteFile(path, append(sum[:], data.Bytes()...), 0o600)
}

// trim keeps the cache within its limit.
func (c Cache) trim() {
	if c.database == "" || c.readOnly {
		return
	}
	folder := filepath.Join(c.database, cacheFolder)
	entries, _ := os.ReadDir(folder)
	if len(entries) <= maxCached {
		return
	}
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, file := range files[:max(len(files)-maxCached*3/4, 0)] {
		os.Remove(filepath.Join(folder, file.Name()))
	}
}
