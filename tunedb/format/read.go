package format

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/tunedb/tunedb/tunedb/format/internal/input"
	"github.com/tunedb/tunedb/tunedb/format/internal/intake"
	"github.com/tunedb/tunedb/tunedb/format/internal/table"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// The errors for a file that does not say what it measured. [Options] can.
var (
	ErrNoDevice = intake.ErrNoDevice
	ErrNoKernel = intake.ErrNoKernel
)

// ErrNoColumns is the error for a file that may be a flat table, until [Options] has its [Columns].
var ErrNoColumns = table.ErrNoColumns

// Columns name the columns of a flat table, which has a row for each configuration
// and a column for each parameter. Letter case, spaces and brackets do not count.
type Columns struct {
	Time string
	Unit string // ns, us, ms or s; if empty, the last word of the time's heading
	// Params are the parameters, each a heading, or NAME=HEADING to store it under another name.
	Params []string
	// Dataset may be empty. Its first three whole numbers are extents, and the rest make a tag.
	Dataset []string
	// Where these are empty, columns with the headings "device", "kernel" and "status" are used, if there are any.
	Device, Kernel, Status string
}

// Options supply or override what a file says. The zero Options take its word.
type Options struct {
	Format  Format        // detected from the content if empty
	Device  tune.Device   // used if it has a name
	Kernel  string        // the kernel's name
	Dataset *tune.Dataset // element types that the file gives are kept
	Columns *Columns      // makes the file a flat table, which is read as [CSV]
	// Source returns the source, headers and options of the named kernel, or a
	// Kernel without them if there are none. It may be nil.
	Source func(name string) (tune.Kernel, error)
}

// A File is a tuning file that has been read to its end and found sound.
type File struct {
	Format Format
	// Origin is a hash of the results. It is the same for a file that was renamed,
	// compressed or saved again, and differs where Options change the meaning.
	Origin string
	Summary
	// Notation is how the file orders and spells its parameters, where its tool
	// would refuse them in another form. Keep it under Origin, for a [Writer].
	Notation []byte

	input   input.File
	options Options
	held    []tune.Result // all results, unless they are too many to hold
	close   func() error
}

// Open reads the file at path. The caller must close the result.
func Open(path string, o Options) (*File, error) {
	stored, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if info, err := stored.Stat(); err == nil && info.IsDir() {
		stored.Close()
		return nil, fmt.Errorf("%s is a directory", path)
	} else if err == nil && !info.Mode().IsRegular() {
		defer stored.Close()
		return Read(stored, path, o)
	}
	return newFile(input.File{Name: path, Data: stored}, o, stored.Close)
}

// Read is [Open] for a stream, which it copies to a temporary file. The name
// is for messages, and for vLLM's files, whose names are their keys.
func Read(stream io.Reader, name string, o Options) (*File, error) {
	spool, err := os.CreateTemp("", "tunedb-import-")
	if err != nil {
		return nil, err
	}
	discard := func() error { return errors.Join(spool.Close(), os.Remove(spool.Name())) }
	if _, err := io.Copy(spool, io.LimitReader(stream, input.MaxText+1)); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", name, err), discard())
	}
	return newFile(input.File{Name: name, Data: spool}, o, discard)
}

func newFile(file input.File, o Options, closeInput func() error) (*File, error) {
	f := &File{input: file, options: o, close: closeInput}
	if err := f.scan(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", file.Name, err), f.Close())
	}
	return f, nil
}

// scan reads the whole file, so that one that is rejected never reaches a database.
func (f *File) scan() (err error) {
	if f.options.Columns != nil {
		f.Format, err = cmp.Or(f.options.Format, CSV).among([]Format{CSV})
	} else if f.options.Format == "" {
		f.Format, err = detect(f.input)
	} else {
		f.Format, err = f.options.Format.among(Readable())
	}
	if err != nil {
		return err
	}
	var tally tally
	batches := 0
	notes, err := f.parse(func(results []tune.Result) error {
		tally.add(results)
		if batches++; batches == 1 {
			f.held = results
		} else {
			f.held = nil
		}
		return nil
	})
	if err != nil {
		return err
	}
	f.Origin, f.Summary, f.Notation = tally.origin(f.Format), tally.summary(notes), notes.Notation
	if batches == 0 && len(f.Skipped) > 0 {
		return input.AtLine(f.Skipped[0].FirstLine, fmt.Errorf("%s, and no later entry can be used either", f.Skipped[0].Reason))
	} else if batches == 0 {
		f.held, f.Warnings = []tune.Result{}, append(f.Warnings, "the file holds no measurements")
	}
	return nil
}

func (f *File) parse(emit func([]tune.Result) error) (intake.Notes, error) {
	o := f.options
	sink := intake.Sink{Emit: emit, Overrides: intake.Overrides{Device: o.Device, Kernel: o.Kernel, Dataset: o.Dataset, Source: o.Source}}
	read := readers[f.Format]
	if o.Columns != nil {
		read = func(file input.File, sink *intake.Sink) error {
			return table.ReadFlat(file, sink, table.Columns(*o.Columns))
		}
	}
	if err := read(f.input, &sink); err != nil {
		return sink.Notes, err
	}
	return sink.Notes, sink.Flush()
}

var errStopped = errors.New("the caller wants no more results")

// Results yields the file's results, in the form that DB.Import takes. A large
// file is read again, in bounded memory, and may yield one scenario in parts.
func (f *File) Results() iter.Seq2[tune.Result, error] {
	return func(yield func(tune.Result, error) bool) {
		emit := func(results []tune.Result) error {
			for _, result := range results {
				if !yield(result, nil) {
					return errStopped
				}
			}
			return nil
		}
		if f.held != nil {
			_ = emit(f.held) // only ever errStopped
			return
		}
		var tally tally
		_, err := f.parse(func(results []tune.Result) error {
			tally.add(results)
			return emit(results)
		})
		if err == nil && tally.origin(f.Format) != f.Origin {
			err = errors.New("the file changed while it was being read")
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(tune.Result{}, fmt.Errorf("%s: %w", f.input.Name, err))
		}
	}
}

// Close releases the file.
func (f *File) Close() error { return f.close() }
