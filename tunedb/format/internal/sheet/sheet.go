// Package sheet reads delimited text as spreadsheets save it, and writes cells
// that spreadsheets will not run.
package sheet

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/tunedb/tunedb/tunedb/format/internal/input"
)

// maxPreamble bounds the titles and blank rows above a table.
const maxPreamble = 64 << 10

// maxCells bounds a row, since each cell costs the parser about 100 bytes. Spreadsheets have 16,384 columns.
const maxCells = 20_000

// ErrNoStart is the error for a file in which no row starts the table.
var ErrNoStart = errors.New("no row starts a table")

// A Reader reads a table's rows.
type Reader struct {
	// Delimiter is the comma, semicolon, tab or bar between cells.
	Delimiter rune
	// DecimalMark, if it is known, settles how [Reader.Number] reads 1.234 and 1,234.
	DecimalMark rune

	text    *input.Reader
	rows    *csv.Reader
	cells   *cellCounter
	skipped int // lines above the table
	indent  int // empty columns to its left
}

// Open finds the first row for which starts is true, under any delimiter.
func Open(file input.File, starts func(cells []string) bool) (*Reader, error) {
	text, err := file.Open()
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewReaderSize(text, maxPreamble)
	head, err := buffered.Peek(maxPreamble)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if !bytes.Contains(head, []byte("\n")) { // Excel's "CSV (Macintosh)" ends lines with CR
		head, buffered = bytes.Map(crToLF, head), bufio.NewReader(transform.NewReader(buffered, runes.Map(crToLF)))
	}
	r, offset := &Reader{text: text}, 0
	for line := range bytes.Lines(head) {
		for _, r.Delimiter = range ",;\t|" {
			cells, err := r.parser(bytes.NewReader(line)).Read()
			for r.indent = 0; r.indent < len(cells) && blank(cells[r.indent]); {
				r.indent++
			}
			if err == nil && starts(cells[r.indent:]) {
				_, err := buffered.Discard(offset)
				r.cells = &cellCounter{Reader: buffered, delimiter: []byte{byte(r.Delimiter)}}
				r.rows = r.parser(r.cells)
				return r, err
			}
		}
		offset += len(line)
		r.skipped++
	}
	return nil, ErrNoStart
}

// A cellCounter fails when one row has too many delimiters, before the parser holds them all.
type cellCounter struct {
	io.Reader
	delimiter []byte
	count     int
}

func (c *cellCounter) Read(p []byte) (int, error) {
	if c.count > maxCells {
		return 0, input.Error(fmt.Sprintf("one row has more than %d cells", maxCells))
	}
	n, err := c.Reader.Read(p)
	c.count += bytes.Count(p[:n], c.delimiter)
	return n, err
}

// AllowBareQuotes lets cells hold quotes that are not doubled, for files that no CSV library wrote.
func (r *Reader) AllowBareQuotes() { r.rows.LazyQuotes = true }

func crToLF(c rune) rune {
	if c == '\r' {
		return '\n'
	}
	return c
}

func (r *Reader) parser(text io.Reader) *csv.Reader {
	rows := csv.NewReader(text)
	rows.Comma, rows.FieldsPerRecord, rows.ReuseRecord = r.Delimiter, -1, true
	rows.TrimLeadingSpace = r.Delimiter != '\t'
	return rows
}

// Each calls visit for each row that is not blank, from the one that starts the
// table, without its trailing empty cells. It gives any error its line.
func (r *Reader) Each(visit func(cells []string) error) error {
	for {
		cells, err := r.rows.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			return input.AtLine(r.skipped+syntax.StartLine, syntax.Err)
		} else if err != nil {
			return err
		}
		for len(cells) > 0 && blank(cells[len(cells)-1]) {
			cells = cells[:len(cells)-1]
		}
		r.text.Mark()
		if r.cells.count = 0; len(cells) == 0 {
			continue
		}
		for _, cell := range cells {
			if !utf8.ValidString(cell) {
				return input.AtLine(r.Line(), errors.New(`the text is not UTF-8; save the file as "CSV UTF-8"`))
			}
		}
		if err := visit(cells[min(r.indent, len(cells)):]); err != nil {
			return input.AtLine(r.Line(), err)
		}
	}
}

// Line returns the line on which the current row starts.
func (r *Reader) Line() int {
	line, _ := r.rows.FieldPos(0)
	return r.skipped + line
}

func blank(cell string) bool { return strings.TrimSpace(cell) == "" }

// Guard puts an apostrophe before text that a spreadsheet would take for a
// formula, or that [Text] would change.
func Guard(text string) string {
	if needsGuard(text) {
		return "'" + text
	}
	return text
}

// Text returns a cell's text without its padding or its guard.
func Text(cell string) string {
	if text, guarded := strings.CutPrefix(strings.TrimLeftFunc(cell, unicode.IsSpace), "'"); guarded && needsGuard(text) {
		return text
	}
	return strings.TrimSpace(cell)
}

func needsGuard(text string) bool {
	return text != "" && (strings.ContainsRune("=+-@'", rune(text[0])) || text != strings.TrimSpace(text))
}
