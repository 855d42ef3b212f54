// Package input turns a file into UTF-8 text, within limits on its size.
package input

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/klauspost/compress/gzip"

	"github.com/tunedb/tunedb/internal/utf8text"
)

const (
	// MaxText bounds a file's text, after decompression.
	MaxText = 8 << 30
	// MaxEntry bounds what a parser may hold at once: a row, a line or an entry.
	MaxEntry = 16 << 20
	// MaxRatio bounds the compression of text past its first 32 MiB.
	// Public KTT files, the most repetitive ones, reach 27.
	MaxRatio = 100
)

// maxBzip2Ratio is MaxRatio for bzip2, with which the same files reach 57.
const maxBzip2Ratio = 300

var (
	gzipMagic  = regexp.MustCompile("^1f8b")
	bzip2Magic = regexp.MustCompile("^425a683[1-9](314159|177245)")
	otherMagic = regexp.MustCompile("^(fd377a585a00|28b52ffd|504b0304)") // xz, zstd and zip
)

// An Error says why a file's text cannot be had.
type Error string

func (e Error) Error() string { return string(e) }

// A File is the bytes of a file, which may be read any number of times.
type File struct {
	Name string
	Data io.ReaderAt
}

// Open returns a reader of the file's text from its start.
func (f File) Open() (*Reader, error) {
	stored := &counter{Reader: io.NewSectionReader(f.Data, 0, MaxText+1)}
	var text io.Reader = stored
	start := make([]byte, 8)
	if _, err := f.Data.ReadAt(start, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	maxRatio := int64(MaxRatio)
	switch magic := hex.EncodeToString(start); {
	case gzipMagic.MatchString(magic):
		unzipped, err := gzip.NewReader(stored)
		if err != nil {
			return nil, damaged("gzip", err)
		}
		text = unpacker{unzipped, "gzip"}
	case bzip2Magic.MatchString(magic):
		text, maxRatio = unpacker{bzip2.NewReader(stored), "bzip2"}, maxBzip2Ratio
	case otherMagic.MatchString(magic):
		return nil, Error("only gzip and bzip2 are unpacked; unpack this archive first")
	}
	return &Reader{stored: stored, maxRatio: maxRatio, text: utf8text.NewReader(text)}, nil
}

// Lines calls visit with each line that is not blank, trimmed, and its number.
// It gives any error its line.
func (f File) Lines(visit func(line []byte, n int) error) error {
	text, err := f.Open()
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, 4*MaxEntry) // text fails first, with a better message
	for n := 1; lines.Scan() && lines.Err() == nil; n++ {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			text.Mark()
			if err := visit(line, n); err != nil {
				return AtLine(n, err)
			}
		}
	}
	return lines.Err()
}

// A Reader reads a file's text, and fails once that passes a limit.
type Reader struct {
	stored   *counter
	maxRatio int64
	text     io.Reader
	total    int64
	marked   int64
}

// Mark says that the parser has finished with a row, a line or an entry.
func (r *Reader) Mark() { r.marked = r.total }

// Read implements [io.Reader].
func (r *Reader) Read(p []byte) (int, error) {
	switch {
	case r.total > MaxText:
		return 0, Error(fmt.Sprintf("the text is larger than %d GiB", MaxText>>30))
	case r.total-r.marked > MaxEntry:
		return 0, Error(fmt.Sprintf("one row or entry is larger than %d MiB", MaxEntry>>20))
	case r.total > 2*MaxEntry && r.total > r.maxRatio*r.stored.n:
		return 0, Error(fmt.Sprintf("the compressed data expands more than %d times; if it is no bomb, unpack it first", r.maxRatio))
	}
	n, err := r.text.Read(p)
	r.total += int64(n)
	return n, err
}

type counter struct {
	io.Reader
	n int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.n += int64(n)
	return n, err
}

type unpacker struct {
	io.Reader
	kind string
}

func (u unpacker) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(u.kind, err)
	}
	return n, err
}

// damaged does not wrap err: parsers take io.ErrUnexpectedEOF for an interrupted
// tuning run, which a partly copied archive is not.
func damaged(kind string, err error) error {
	return Error("the " + kind + " data is damaged: " + err.Error())
}

// AtLine returns err with the line that caused it, or nil for nil.
func AtLine(line int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", line, err)
}
