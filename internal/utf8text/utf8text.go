// Package utf8text turns text, as editors save it, into UTF-8. A byte-order mark
// selects UTF-8 or UTF-16 and is dropped. Text without one is left as it is, since
// compilers accept any bytes in a comment.
package utf8text

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns saved text as UTF-8.
func Decode[T string | []byte](saved T) T {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), []byte(saved)) // bad UTF-16 is replaced, and is no error
	return T(text)
}

// NewReader is [Decode] for a stream.
func NewReader(saved io.Reader) io.Reader {
	return transform.NewReader(saved, unicode.BOMOverride(transform.Nop))
}
