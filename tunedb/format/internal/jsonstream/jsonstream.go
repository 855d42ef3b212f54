// Package jsonstream reads the shape that most tuners write, an object with a
// few header members and one long member, an entry at a time.
package jsonstream

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/transform"

	"github.com/tunedb/tunedb/tunedb/format/internal/input"
)

// ErrCutShort is the error for a document that ends before its last brace.
var ErrCutShort = errors.New("the JSON is cut short")

// Interrupted and resumed runs repeat names.
var lenient = jsontext.AllowDuplicateNames(true)

// A Decoder is a JSON decoder that knows its line.
type Decoder struct {
	*jsontext.Decoder
	text  *input.Reader
	lines *lineCounter
}

// Open returns a decoder at the start of a file.
func Open(file input.File) (*Decoder, error) {
	text, err := file.Open()
	if err != nil {
		return nil, err
	}
	lines := &lineCounter{Reader: transform.NewReader(text, &filter{})}
	return &Decoder{jsontext.NewDecoder(lines, lenient), text, lines}, nil
}

// Unmarshal decodes a whole small document as a [Decoder] would.
func Unmarshal(data []byte, v any) error {
	data, _, err := transform.Bytes(&filter{}, data)
	if err != nil {
		return err
	}
	return explain(json.Unmarshal(data, v, lenient))
}

// Line returns the line on which the latest token ends.
func (d *Decoder) Line() int {
	return 1 + d.lines.n - bytes.Count(d.UnreadBuffer(), []byte{'\n'})
}

// Decode reads the next value into v.
func (d *Decoder) Decode(v any) error { return json.UnmarshalDecode(d.Decoder, v) }

// Members calls visit for each member of the next value, an object. Visit must
// read the member's value.
func (d *Decoder) Members(visit func(name string) error) error {
	return d.within('{', '}', func() error {
		name, err := d.ReadToken()
		if err != nil {
			return err
		}
		return visit(name.String())
	})
}

// Elements calls visit for each element of the next value, an array. Visit must
// read the element.
func (d *Decoder) Elements(visit func() error) error { return d.within('[', ']', visit) }

func (d *Decoder) within(open, end jsontext.Kind, visit func() error) error {
	token, err := d.ReadToken()
	if err != nil {
		return err
	}
	if token.Kind() != open {
		return fmt.Errorf("found %s where %q should be", token.Kind(), open.String())
	}
	// A long member is bounded entry by entry; an entry is bounded as a whole.
	isEntry := d.StackDepth() <= 2
	for d.PeekKind() != end {
		if err := visit(); err != nil {
			return err
		}
		if isEntry {
			d.text.Mark()
		}
	}
	_, err = d.ReadToken()
	return err
}

// Document reads the file's one object with [Decoder.Members], and gives any
// error its line.
func (d *Decoder) Document(visit func(name string) error) error {
	err := d.Members(visit)
	if err == nil {
		if _, err = d.ReadToken(); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil || errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("more text follows the JSON document")
		}
	}
	line := d.Line()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		unread := d.UnreadBuffer()
		ahead := min(max(syntax.ByteOffset-d.InputOffset(), 0), int64(len(unread)))
		line += bytes.Count(unread[:ahead], []byte{'\n'})
	}
	return input.AtLine(line, explain(err))
}

// explain words the JSON library's errors for people who do not know Go.
func explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return ErrCutShort
	}
	if cause, ok := errors.AsType[input.Error](err); ok {
		return cause
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if strings.Contains(syntax.Err.Error(), "invalid UTF-8") { // the library exports no error for it
			return errors.New("the text is not UTF-8; save the file as UTF-8")
		}
		return fmt.Errorf("malformed JSON: %w", syntax.Err)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		if semantic.Err != nil {
			return fmt.Errorf("%.80s: %w", semantic.JSONPointer, semantic.Err)
		}
		return fmt.Errorf("%.80s has a value of the wrong type", semantic.JSONPointer)
	}
	return err
}

// Read decodes the members of a file's object that header lists, each into its
// pointer, and calls body to read the member with the given name.
//
// Tools write the header first, but programs that sort keys do not. So unless
// all that needed names has come before the body, Read looks past it first.
func Read(file input.File, header map[string]any, needed []string, name string, body func(*Decoder) error) error {
	d, err := Open(file)
	if err != nil {
		return err
	}
	missing, found := slices.Clone(needed), false
	err = d.Document(func(member string) error {
		if member != name {
			missing = slices.DeleteFunc(missing, func(n string) bool { return n == member })
			return d.decodeOrSkip(header[member])
		}
		if len(missing) > 0 {
			LookAhead(file, header)
		}
		found = true
		return body(d)
	})
	if err == nil && !found {
		return fmt.Errorf("the JSON has no member %q", name)
	}
	return err
}

// LookAhead decodes the members that header lists, wherever they are. It leaves
// any error to the pass that reads the body, which meets it too.
func LookAhead(file input.File, header map[string]any) {
	if d, err := Open(file); err == nil {
		_ = d.Members(func(member string) error { return d.decodeOrSkip(header[member]) })
	}
}

func (d *Decoder) decodeOrSkip(target any) error {
	switch {
	case target != nil:
		return d.Decode(target)
	case d.PeekKind() == '{':
		return d.Members(func(string) error { return d.SkipValue() })
	case d.PeekKind() == '[':
		return d.Elements(d.SkipValue)
	}
	return d.SkipValue()
}

type lineCounter struct {
	io.Reader
	n int
}

func (c *lineCounter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.n += bytes.Count(p[:n], []byte{'\n'})
	return n, err
}
