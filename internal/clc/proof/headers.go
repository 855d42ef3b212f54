package proof

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/internal/clc/cpp"
)

// Limits on what [Headers] reads.
const (
	maxHeaders     = 1024
	maxHeaderBytes = 16 << 20 // in all
)

// Headers returns the text of the files that source includes, directly or not,
// for tune.Kernel.Headers. It finds them as the driver of a process in the
// directory cwd does, so it must be called while the program is being built.
//
// A file beside the header that includes it comes first, and then one in the
// directories of first. Drivers differ on the order of the working directory and
// those of -I options. If these hold files of different text, the map has one of
// the others too, under a name that ends in [cpp.RivalSuffix], and the proof is unsure.
//
// Every #include counts, whatever conditions surround it, because conditions may
// depend on the device. Files that cannot be read are left out.
func Headers(source, options, cwd string, first ...string) map[string]string {
	f := &headerFinder{first: first, dirs: []string{cwd}, places: map[string][]string{}, requested: map[request]bool{}}
	for _, dir := range cpp.ParseOptions(options).IncludeDirs {
		f.dirs = append(f.dirs, within(cwd, dir))
	}
	f.scan(source, "")
	if f.computed {
		// Only preprocessing reveals the file in "#include MACRO". Its errors are for the driver to report.
		read := func(c cpp.Config) bool { _, _ = cpp.Preprocess(source, c); return true }
		c := cpp.Config{Options: options, Request: f.follow, Include: func(key string) (string, bool) {
			text, ok := f.found[key]
			return text, ok
		}}
		read(c)
		eachReading(c, read)
	}
	f.checkKeys()
	return f.found
}

type headerFinder struct {
	first, dirs []string
	found       map[string]string   // by key
	places      map[string][]string // the real directories of the files that each key stands for
	requested   map[request]bool
	choices     []choice
	bytes       int
	computed    bool // a macro names some file
}

// A request is an #include in the file of some key, which lies in dir.
type request struct {
	cpp.Include
	from, dir string
}

// A choice is the key that a request led to, or "" if it found nothing.
type choice struct {
	request
	key string
}

// within does not clean the path, since "link/.." need not be ".".
func within(dir, name string) string {
	if name = filepath.FromSlash(name); filepath.IsAbs(name) || dir == "" {
		return name
	}
	return dir + string(filepath.Separator) + name
}

func (f *headerFinder) scan(text, key string) {
	includes, computed := cpp.Includes(text)
	f.computed = f.computed || computed
	for _, include := range includes {
		f.follow(key, include)
	}
}

// follow finds the files that an #include may mean, for each file that the key from stands for.
func (f *headerFinder) follow(from string, include cpp.Include) {
	dirs := f.places[from]
	if from == "" {
		dirs = []string{""} // the main source is no file of the program's
	}
	for _, dir := range dirs {
		r := request{include, from, dir}
		if f.requested[r] {
			continue
		}
		f.requested[r] = true
		key, files := f.candidates(r)
		f.choices = append(f.choices, choice{r, key})
		for _, file := range files {
			f.add(key, file)
		}
	}
}

func (f *headerFinder) candidates(r request) (key string, files []string) {
	if beside := within(r.dir, r.Name); r.dir != "" && !r.Angled && exists(beside) {
		return r.Keys(r.from)[0], []string{beside}
	}
	key = r.Keys("")[0]
	for _, dir := range f.first {
		if file := within(dir, r.Name); exists(file) {
			return key, []string{file}
		}
	}
	for _, dir := range f.dirs {
		if file := within(dir, r.Name); exists(file) {
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		return "", nil
	}
	return key, files
}

func exists(file string) bool {
	info, err := os.Stat(file)
	return err == nil && !info.IsDir()
}

// add reads one of the files that a key may stand for.
func (f *headerFinder) add(key, file string) {
	dir, _ := filepath.Split(file)
	dir, err := filepath.EvalSymlinks(within(".", dir))
	text, ok := "", false
	if err == nil && len(f.found) < maxHeaders {
		text, ok = readRegular(file, maxHeaderBytes-f.bytes)
	}
	switch known, seen := f.found[key]; {
	case !ok:
		f.choices = append(f.choices, choice{request: request{Include: cpp.Include{Name: key}}})
	case seen && known != text:
		f.store(key+cpp.RivalSuffix, text)
	case !slices.Contains(f.places[key], dir):
		f.store(key, text)
		f.places[key] = append(f.places[key], dir)
		f.scan(text, key)
	}
}

func (f *headerFinder) store(key, text string) {
	if f.found == nil {
		f.found = map[string]string{}
	}
	if _, seen := f.found[key]; !seen {
		f.found[key] = text
		f.bytes += len(text)
	}
}

// checkKeys gives a rival to each key by which the preprocessor would reach
// another text than the driver does.
func (f *headerFinder) checkKeys() {
	for _, c := range f.choices {
		for _, key := range c.Keys(c.from) {
			if _, ok := f.found[key]; !ok {
				continue
			}
			if key != c.key && !strings.HasSuffix(key, cpp.RivalSuffix) {
				f.store(key+cpp.RivalSuffix, f.found[c.key])
			}
			break
		}
	}
}

// readRegular refuses pipes and devices, which may block or never end.
func readRegular(name string, limit int) (text string, ok bool) {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > int64(limit) {
		return "", false
	}
	file, err := os.Open(name)
	if err != nil {
		return "", false
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)))
	return string(data), err == nil
}
