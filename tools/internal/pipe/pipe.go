// Package pipe serves package lookup as lines of JSON, so that a program in any
// language can use it through a child process. docs/c-and-python.md has the protocol.
package pipe

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/tunedb/tunedb/internal/utf8text"
	"github.com/tunedb/tunedb/lookup"
)

// maxLine is room for some 300,000 candidates of ten parameters.
const maxLine = 64 << 20

var errLongLine = fmt.Errorf("a request is longer than %d MiB", maxLine>>20)

// Serve answers each line of in with a line on out, until in ends. Warnings go to log.
func Serve(tuner *lookup.Tuner, in io.Reader, out io.Writer, log *slog.Logger) error {
	s := &server{tuner: tuner, sites: map[int]*lookup.Site{}, warner: warner{log, map[string]bool{}}}
	reader, encoder := bufio.NewReaderSize(in, 64<<10), json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for {
		line, err := readLine(reader)
		var reply any
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err == nil:
			reply, err = s.handle(utf8text.Decode(line))
		case !errors.Is(err, errLongLine):
			return fmt.Errorf("reading a request: %w", err)
		}
		if err != nil {
			reply = map[string]string{"error": err.Error()}
		}
		if err := encoder.Encode(reply); err != nil {
			return fmt.Errorf("writing a reply: %w", err)
		}
	}
}

// readLine returns the next line, or skips it if it is too long. A
// bufio.Scanner could not go on after one.
func readLine(reader *bufio.Reader) ([]byte, error) {
	var line []byte
	for length := 0; ; {
		part, more, err := reader.ReadLine()
		if length += len(part); length <= maxLine {
			line = append(line, part...)
		}
		switch {
		case err != nil && (length == 0 || !errors.Is(err, io.EOF)):
			return nil, err
		case more:
		case length > maxLine:
			return nil, errLongLine
		default:
			return line, nil
		}
	}
}
