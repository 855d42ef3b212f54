package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tunedb/tunedb/tunedb/format/internal/cheader"
	"github.com/tunedb/tunedb/tunedb/format/internal/input"
	"github.com/tunedb/tunedb/tunedb/format/internal/jsonstream"
	"github.com/tunedb/tunedb/tunedb/format/internal/sheet"
	"github.com/tunedb/tunedb/tunedb/format/internal/table"
	"github.com/tunedb/tunedb/tunedb/format/internal/tunableop"
	"github.com/tunedb/tunedb/tunedb/format/internal/wisdom"
)

// sniffBytes is how much of a file's text decides its format. A T4 file may
// start with a long description of its machine.
const sniffBytes = 1 << 20

// telltales are the places in a JSON document that one format alone has.
var telltales = map[jsontext.Pointer]Format{
	"/cache": KernelTuner, "/tune_params_keys": KernelTuner,
	"/results/0/configuration": T4, "/metadata/timeunit": T4,
	"/sections": CLBlast, "/kernel_family": CLBlast, "/results/0/parameters": CLBlast,
	"/Metadata": KTT, "/Results": KTT,
	"/tunable_parameters": Wisdom, "/configs_timings": Triton,
}

var errUnknown = fmt.Errorf("the file is in none of the formats %v", Readable())

// detect goes by a file's content, since names and extensions say little.
func detect(file input.File) (Format, error) {
	text, err := file.Open()
	if err != nil {
		return "", err
	}
	head, err := io.ReadAll(io.LimitReader(text, sniffBytes))
	if err != nil {
		return "", err
	}
	for head = bytes.TrimSpace(head); wisdom.IsComment(head); head = bytes.TrimSpace(head) {
		_, head, _ = bytes.Cut(head, []byte("\n"))
	}
	switch {
	case len(head) == 0:
		return "", errors.New("the file is empty")
	case bytes.HasPrefix(head, []byte(cheader.Signature)):
		return CHeader, nil
	case head[0] == '{' || bytes.HasPrefix(head, []byte("[[")):
		return detectJSON(head)
	}
	found := CSV
	_, err = sheet.Open(file, func(cells []string) bool {
		if table.IsHeader(cells) {
			return true
		} else if tunableop.IsFirstRow(cells) {
			found = TunableOp
		}
		return found == TunableOp
	})
	if errors.Is(err, sheet.ErrNoStart) {
		return "", fmt.Errorf("%w; %w", errUnknown, ErrNoColumns)
	}
	return found, err
}

func detectJSON(head []byte) (Format, error) {
	d := jsontext.NewDecoder(bytes.NewReader(head), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := d.ReadToken()
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			line := 1 + bytes.Count(head[:syntax.ByteOffset], []byte("\n"))
			return "", fmt.Errorf("%w: its JSON is malformed at line %d: %w", errUnknown, line, syntax.Err)
		} else if err != nil {
			return "", errUnknown
		}
		if d.StackDepth() > jsonstream.MaxDepth {
			return "", jsonstream.ErrTooDeep
		}
		if token.Kind() != '"' || d.StackDepth() > 3 {
			continue
		}
		place := d.StackPointer()
		if format, found := telltales[place]; found {
			return format, nil
		}
		if _, err := strconv.ParseUint(place.LastToken(), 10, 64); err == nil && d.StackDepth() == 1 && d.PeekKind() == '{' {
			return VLLM, nil
		}
	}
}
