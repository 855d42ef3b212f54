package spmv

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/tunedb/tunedb/internal/utf8text"
)

// Limits on a file. The kernels index with 32 bits.
const (
	maxExtent  = 1 << 27
	maxEntries = 1 << 29
	maxLine    = 1 << 20
)

// ReadFile reads a Matrix Market file, which is unpacked if its name ends in .gz.
func ReadFile(path string) (*Matrix, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var text io.Reader = file
	if strings.HasSuffix(strings.ToLower(path), ".gz") {
		if text, err = gzip.NewReader(file); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	m, err := Read(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Read reads a matrix in Matrix Market format: coordinate or array; real, integer
// or pattern; general, symmetric or skew-symmetric.
func Read(text io.Reader) (*Matrix, error) {
	r := marketReader{lines: bufio.NewScanner(utf8text.NewReader(text))}
	r.lines.Buffer(nil, maxLine)
	r.lines.Split(scanLines)
	var err error
	for _, step := range []func() error{r.readBanner, r.readSize, r.readEntries} {
		if err == nil {
			err = step()
		}
	}
	if r.lines.Err() != nil {
		return nil, fmt.Errorf("after line %d: %w", r.line, r.lines.Err())
	} else if err != nil {
		return nil, fmt.Errorf("line %d: %w", max(r.line, 1), err)
	}
	slices.SortStableFunc(r.entries, func(a, b entry) int { return int(a.row - b.row) })
	return assemble(r.rows, r.cols, func(row int, add func(int, float32)) {
		for ; len(r.entries) > 0 && int(r.entries[0].row) == row; r.entries = r.entries[1:] {
			add(int(r.entries[0].col), r.entries[0].value)
		}
	}), nil
}

// scanLines is [bufio.ScanLines], but a lone carriage return ends a line too.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if end := bytes.IndexAny(data, "\r\n"); end >= 0 && end+1 < len(data) && data[end] == '\r' && data[end+1] != '\n' {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}

type entry struct {
	row, col int32
	value    float32
}

type marketReader struct {
	lines *bufio.Scanner
	line  int

	array, pattern    bool
	mirror            float32 // the factor of an entry's image across the diagonal, or zero
	rows, cols, count int

	entries      []entry
	above, below bool // whether an entry was seen on that side of the diagonal
}

// next returns the words of the next line that has any, or nil.
func (r *marketReader) next(skipComments bool) []string {
	for r.lines.Scan() {
		r.line++
		if words := strings.Fields(r.lines.Text()); len(words) > 0 && (!skipComments || words[0][0] != '%') {
			return words
		}
	}
	return nil
}

func (r *marketReader) readBanner() error {
	words := strings.Fields(strings.ToLower(strings.Join(r.next(false), " ")))
	if len(words) != 5 || strings.TrimLeft(words[0], "%") != "matrixmarket" || words[1] != "matrix" {
		return errors.New(`a Matrix Market file starts like "%%MatrixMarket matrix coordinate real general"; unpack an archive first`)
	}
	for i, known := range [][]string{
		{"coordinate", "array"},
		{"real", "double", "integer", "unsigned-integer", "pattern"},
		{"general", "symmetric", "skew-symmetric", "hermitian"},
	} {
		if !slices.Contains(known, words[2+i]) {
			return fmt.Errorf("%.40q is not supported, only %s", words[2+i], strings.Join(known, ", "))
		}
	}
	r.array, r.pattern = words[2] == "array", words[3] == "pattern"
	r.mirror = map[string]float32{"symmetric": 1, "hermitian": 1, "skew-symmetric": -1}[words[4]]
	if r.array && r.pattern {
		return errors.New("an array cannot be a pattern")
	}
	return nil
}

func (r *marketReader) readSize() (err error) {
	words := r.next(true)
	if r.array && len(words) != 2 {
		return errors.New("expected the numbers of rows and columns")
	} else if !r.array && len(words) != 3 {
		return errors.New("expected the numbers of rows, columns and entries")
	}
	if r.rows, err = whole("number of rows", words[0], 1, maxExtent); err != nil {
		return err
	}
	if r.cols, err = whole("number of columns", words[1], 1, maxExtent); err != nil {
		return err
	}
	switch {
	case r.mirror != 0 && r.rows != r.cols:
		return fmt.Errorf("a symmetric matrix must be square, not %d by %d", r.rows, r.cols)
	case !r.array:
		r.count, err = whole("number of entries", words[2], 0, maxEntries)
	case r.rows > maxEntries/r.cols:
		return fmt.Errorf("the array has more than %d entries", maxEntries)
	case r.mirror != 0: // a triangle, which lacks the diagonal if that must be zero
		r.count = r.rows * (r.rows + int(r.mirror)) / 2
	default:
		r.count = r.rows * r.cols
	}
	return err
}

func whole(what, word string, least, most int) (int, error) {
	n, err := strconv.Atoi(word)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("the %s is %.40q, not a whole number from %d to %d", what, word, least, most)
	}
	return n, nil
}

func (r *marketReader) readEntries() error {
	at := entry{row: r.firstRow(0)} // an array goes down each column in turn
	for i := range r.count {
		words := r.next(true)
		if words == nil {
			return fmt.Errorf("the file ends after %d of its %d entries", i, r.count)
		}
		e, err := r.parse(words, at)
		if err == nil {
			err = r.add(e)
		}
		if err != nil {
			return err
		}
		if at.row++; r.array && int(at.row) == r.rows {
			at = entry{row: r.firstRow(at.col + 1), col: at.col + 1}
		}
	}
	if r.next(true) != nil {
		return fmt.Errorf("the file has more than the %d entries that it declares", r.count)
	}
	return nil
}

func (r *marketReader) firstRow(col int32) int32 {
	switch r.mirror {
	case 1:
		return col
	case -1:
		return col + 1
	}
	return 0
}

// fortran turns the exponent of a Fortran double into one that Go reads.
var fortran = strings.NewReplacer("D", "e", "d", "e")

// parse reads an entry. That of an array has the place at.
func (r *marketReader) parse(words []string, at entry) (entry, error) {
	want, shape := 3, "a row, a column and a value"
	if r.array {
		want, shape = 1, "one value"
	} else if r.pattern {
		want, shape = 2, "a row and a column"
	}
	if len(words) != want {
		return at, fmt.Errorf("expected %s, not %.60q", shape, strings.Join(words, " "))
	}
	if !r.array {
		row, rowErr := whole("row", words[0], 1, r.rows)
		col, colErr := whole("column", words[1], 1, r.cols)
		if at = (entry{int32(row - 1), int32(col - 1), 1}); rowErr != nil || colErr != nil || r.pattern {
			return at, cmp.Or(rowErr, colErr)
		}
	}
	value, err := strconv.ParseFloat(fortran.Replace(words[want-1]), 32)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return at, fmt.Errorf("the value %.40q is not a finite number in single precision", words[want-1])
	}
	at.value = float32(value)
	return at, nil
}

func (r *marketReader) add(e entry) error {
	switch {
	case r.array && e.value == 0:
	case r.mirror < 0 && e.row == e.col && e.value != 0:
		return errors.New("a skew-symmetric matrix has an entry on its diagonal")
	case r.mirror == 0 || e.row == e.col:
		r.entries = append(r.entries, e)
	default:
		// With both triangles given, mirroring might count every entry twice.
		if r.below, r.above = r.below || e.row > e.col, r.above || e.row < e.col; r.below && r.above {
			return errors.New(`a symmetric file lists one triangle, and this has entries in both; if it lists all entries, call it "general"`)
		}
		r.entries = append(r.entries, e, entry{e.col, e.row, r.mirror * e.value})
	}
	return nil
}
