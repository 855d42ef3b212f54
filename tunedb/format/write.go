package format

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tunedb/tunedb/tunedb/format/internal/cheader"
	"github.com/tunedb/tunedb/tunedb/format/internal/kerneltuner"
	"github.com/tunedb/tunedb/tunedb/format/internal/space"
	"github.com/tunedb/tunedb/tunedb/format/internal/t4"
	"github.com/tunedb/tunedb/tunedb/format/internal/table"
	"github.com/tunedb/tunedb/tunedb/format/internal/wisdom"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// ErrSeveralFiles is the error for results that one file of a format cannot hold.
var ErrSeveralFiles = errors.New("the results need more than one file")

var errNothing = errors.New("there are no measurements to write")

// A Writer is [Write] and [WriteDir] for a tool that accepts only its user's own
// order and spelling of the parameters, as Kernel Tuner does.
type Writer struct {
	// Order lists the parameters' names. It counts for configurations that have just those.
	Order []string
	// Notation returns the [File.Notation] of an origin, or nil. It may be nil.
	Notation func(origin string) []byte
}

// A layout says how another tool's format divides results among files.
type layout struct {
	holds     string
	extension string
	// file returns the words of a file's name, and what else tells files apart.
	file   func(*space.Space) (words []string, rest string)
	header func(io.Writer, *space.Space) error // may be nil
	write  func(io.Writer, *space.Space) error
}

var layouts = map[Format]layout{
	KernelTuner: {"one device, kernel, dataset and set of parameters", ".json", fileOfScenario, nil, kerneltuner.Write},
	T4:          {"one device, kernel, dataset and set of parameters", ".json", fileOfScenario, nil, t4.Write},
	Wisdom:      {"one kernel and set of parameters", ".wisdom", fileOfKernel, wisdom.WriteHeader, wisdom.Write},
}

func fileOfScenario(s *space.Space) ([]string, string) {
	return []string{s.Kernel.Name, s.Device.Name, s.Dataset.String()}, fmt.Sprint(s.Device.ID(), s.Kernel.ID(), s.Dataset.Features(), s.Names)
}

func fileOfKernel(s *space.Space) ([]string, string) {
	return []string{s.Kernel.Name}, fmt.Sprint(s.Kernel.ID(), s.Names)
}

// each calls visit with every space, the words of its file's name, and that file's identity.
func (l *layout) each(results iter.Seq2[tune.Result, error], visit func(s *space.Space, words []string, id string) error) error {
	found := false
	for result, err := range results {
		if err != nil {
			return err
		}
		for _, s := range space.Split(result) {
			words, rest := l.file(&s)
			if err := visit(&s, words, fmt.Sprintf("%q%s", words, rest)); err != nil {
				return err
			}
			found = true
		}
	}
	if !found {
		return errNothing
	}
	return nil
}

func (o Writer) append(w io.Writer, l *layout, s *space.Space, first bool) error {
	if s.Order = o.Order; o.Notation != nil {
		for _, origin := range s.Origins {
			s.Notations = append(s.Notations, o.Notation(origin))
		}
	}
	if first && l.header != nil {
		if err := l.header(w, s); err != nil {
			return err
		}
	}
	return l.write(w, s)
}

// Write writes results, such as those of DB.All, as one file. Measurements of
// one configuration by several origins are combined as [tune.Rank] does, so the
// file imports back with the same winners.
//
// Other tools' formats hold one scenario or one kernel. For those, Write ranges
// over results twice, and returns [ErrSeveralFiles] before it writes anything.
func Write(w io.Writer, f Format, results iter.Seq2[tune.Result, error]) error {
	return Writer{}.Write(w, f, results)
}

// Write is the package's [Write].
func (o Writer) Write(w io.Writer, f Format, results iter.Seq2[tune.Result, error]) error {
	f, err := f.among(Writable())
	if err != nil {
		return err
	}
	return buffered(w, func(w io.Writer) error {
		switch f {
		case CSV:
			return table.Write(w, results, false)
		case CHeader:
			return cheader.Write(w, results)
		}
		l, only := layouts[f], ""
		err := l.each(results, func(_ *space.Space, _ []string, id string) error {
			if only != "" && id != only {
				return fmt.Errorf("%w: a %s file holds %s", ErrSeveralFiles, f, l.holds)
			}
			only = id
			return nil
		})
		if err != nil {
			return err
		}
		written := 0
		return l.each(results, func(s *space.Space, _ []string, _ string) error {
			written++
			return o.append(w, &l, s, written == 1)
		})
	})
}

// WriteOrigins writes [CSV] with a row for each origin of each measurement, and
// the further columns origin and updated.
func WriteOrigins(w io.Writer, results iter.Seq2[tune.Result, error]) error {
	return table.Write(w, results, true)
}

// WriteDir writes results as the files of another tool's format, as many as they
// need, and returns their paths. It creates dir, and replaces files of the same names.
func WriteDir(dir string, f Format, results iter.Seq2[tune.Result, error]) (paths []string, err error) {
	return Writer{}.WriteDir(dir, f, results)
}

// WriteDir is the package's [WriteDir].
func (o Writer) WriteDir(dir string, f Format, results iter.Seq2[tune.Result, error]) (paths []string, err error) {
	if f, err = f.among([]Format{KernelTuner, T4, Wisdom}); err != nil {
		return nil, fmt.Errorf("only other tools' formats need a directory: %w", err)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	l, pathOf, taken := layouts[f], map[string]string{}, map[string]bool{}
	err = l.each(results, func(s *space.Space, words []string, id string) error {
		flags, first := os.O_WRONLY|os.O_APPEND, pathOf[id] == ""
		if first {
			flags, pathOf[id] = os.O_WRONLY|os.O_CREATE|os.O_TRUNC, filepath.Join(dir, freeName(words, taken)+l.extension)
			paths = append(paths, pathOf[id])
		}
		file, err := os.OpenFile(pathOf[id], flags, 0o666)
		if err != nil {
			return err
		}
		return errors.Join(buffered(file, func(w io.Writer) error { return o.append(w, &l, s, first) }), file.Close())
	})
	return paths, err
}

// Kernel Launcher replaces the same characters when it looks for a kernel's file.
var unsafeInName = regexp.MustCompile(`[^0-9A-Za-z_.-]|^[.-]`)

// freeName returns a file name that is not taken, even where case does not count.
func freeName(words []string, taken map[string]bool) string {
	stem := fmt.Sprintf("%.200s", unsafeInName.ReplaceAllString(strings.TrimSuffix(strings.Join(words, "-"), "-"), "_"))
	name := stem
	for n := 2; taken[strings.ToLower(name)]; n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	taken[strings.ToLower(name)] = true
	return name
}

func buffered(w io.Writer, write func(io.Writer) error) error {
	buffer := bufio.NewWriter(w)
	if err := write(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}
