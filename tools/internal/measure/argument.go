package measure

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A form is what an argument's text starts with.
type form string

const (
	formValue   form = ""
	formRandom  form = "random:"
	formZero    form = "zero:"
	formLocal   form = "local:"
	formFile    form = "@"
	formBytes   form = "bytes:"
	formNull    form = "null"
	formSame    form = "same:"
	formPart    form = "part:"
	formImage   form = "image:"
	formSampler form = "sampler:"
)

// An argument is a parameter, and the text that it was given, parsed.
type argument struct {
	clc.Param
	element element
	form    form
	literal any    // a scalar that is a plain number
	expr    *Expr  // a scalar's lanes, or a count; nil for one element for each work-item
	limit   *Expr  // of random values
	file    []byte // the contents of a file, or a value's bytes
	shared  sharing
	image   *imageArgument
	sampler *Sampler
}

func (a *argument) blame(err error) error {
	if err == nil {
		return nil
	}
	declared := a.Type
	if a.Pointer {
		declared = fmt.Sprintf("__%s %s*", a.Space, a.Type)
	}
	return fmt.Errorf("argument %s (%s): %w", a.Name, declared, err)
}

// hasMemory reports whether the argument is an image, or a buffer that is not another argument's.
func (a *argument) hasMemory() bool {
	return a.image != nil || a.Pointer && !slices.Contains([]form{formLocal, formNull, formSame, formPart}, a.form)
}

func parseArgument(param clc.Param, fields []field, text string) (a argument, err error) {
	a.Param = param
	if IsImage(param) {
		return a, a.parseImage(text)
	} else if param.Type == "sampler_t" {
		a.form = formSampler
		a.sampler, err = parseSampler(text)
		return a, err
	}
	var known bool
	if a.element, known = elementOf(param.Type, param.ElemBytes); !known {
		return a, errors.New("only numbers, vectors, structs, pointers to them, images and samplers can be supplied")
	}
	a.element = a.element.withFields(fields)
	for _, f := range []form{formRandom, formZero, formLocal, formFile, formBytes, formNull, formSame, formPart} {
		if strings.HasPrefix(strings.ToLower(text), string(f)) {
			a.form = f
		}
	}
	rest := strings.TrimSpace(text[len(a.form):])
	switch {
	case a.form == formFile && param.Space != clc.Local:
		if a.file, err = readNpy(rest, a.element); err == nil && !param.Pointer && len(a.file) != a.element.size {
			err = fmt.Errorf("%s holds more than one value", rest)
		}
	case a.form == formBytes && !param.Pointer:
		if a.file, err = hex.DecodeString(strings.Join(strings.Fields(rest), "")); err != nil || len(a.file) == 0 {
			err = errors.New("bytes: takes two hexadecimal digits for each byte")
		}
	case !param.Pointer:
		err = a.parseScalar(text)
	case param.Space == clc.Local && a.form != formLocal:
		err = fmt.Errorf("it takes local:COUNT, such as %s=local:local_x*local_y", param.Name)
	case text == "":
		a.form = formRandom
	case a.form == formNull && rest == "":
	case a.form == formSame || a.form == formPart:
		a.shared, err = parseSharing(a.form, rest)
	case a.form != formRandom && a.form != formZero && param.Space != clc.Local:
		err = fmt.Errorf("it takes random:COUNT, zero:COUNT or @FILE.npy, not %.40q", text)
	default:
		err = a.parseCount(rest)
	}
	return a, err
}

func (a *argument) parseCount(text string) (err error) {
	if count, limit, found := strings.Cut(text, ":"); found && a.form == formRandom && !strings.Contains(count, "?") {
		if a.limit, err = ParseExpr(limit); err != nil {
			return err
		}
		text = count
	}
	a.expr, err = ParseExpr(text)
	return err
}

func (a *argument) parseScalar(text string) (err error) {
	switch {
	case a.element.opaque:
		return errors.New("a struct takes @FILE.npy or bytes:HEX")
	case text == "" || a.form != formValue:
		return fmt.Errorf("it takes a number, or x, y or z for that extent, such as %s=x", a.Name)
	}
	if n, err := strconv.ParseInt(text, 0, 0); err == nil {
		a.literal = int(n)
	} else if n, err := strconv.ParseUint(text, 0, 64); err == nil && a.element.kind != floating {
		a.literal = n
	} else if x, err := strconv.ParseFloat(text, 64); err == nil {
		a.literal = x
	} else if x, err := strconv.ParseFloat(strings.TrimRight(text, "fF"), 64); err == nil {
		a.literal = x
	}
	if a.literal == nil {
		if a.element.lanes > 1 {
			text = "[" + text + "]"
		}
		a.expr, err = parseExpr(text, a.element.kind != floating) // so that a float may be 1/3
	}
	return err
}

// scalar returns the bytes of an argument that is passed by value.
func (a *argument) scalar(vars Vars) ([]byte, error) {
	if a.form == formFile || a.form == formBytes {
		return a.file, nil
	}
	value := a.literal
	if a.expr != nil {
		var err error
		if value, err = a.expr.eval(vars); err != nil {
			return nil, err
		}
	}
	lanes, isList := value.([]any)
	if !isList {
		lanes = []any{value}
	}
	if len(lanes) != 1 && len(lanes) != a.element.lanes {
		return nil, fmt.Errorf("it takes 1 or %d numbers, not %d", a.element.lanes, len(lanes))
	}
	data := make([]byte, a.element.size)
	for i := range a.element.lanes {
		if err := a.element.put(data[i*a.element.bytes:], lanes[i%len(lanes)]); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// maxCount keeps sums and products of counts from overflowing. No device holds as much.
const maxCount = 1 << 40

// count returns the number of elements of a buffer or of local memory.
func (a *argument) count(grid tune.Size, vars Vars) (count int, err error) {
	switch {
	case a.image != nil:
		var size tune.Size
		size, err = a.image.size(vars)
		count = size.Items()
	case a.form == formFile:
		count = len(a.file) / a.element.size
	case a.expr == nil:
		count = grid.Items()
	default:
		count, err = a.expr.Count(vars)
	}
	if count > maxCount/a.element.size {
		return 0, fmt.Errorf("%d elements are more than any device holds", count)
	}
	return count, err
}
