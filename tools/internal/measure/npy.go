package measure

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxNpyHeader is all that version 1 of the format allows; NumPy itself reads 10,000 bytes.
const maxNpyHeader = 1 << 16

var (
	npyMagic = []byte("\x93NUMPY")
	npyType  = regexp.MustCompile(`^([<>|=]?)([a-zA-Z])(\d{1,9})$`)
	// A header is a Python literal, which is YAML once its tuples are lists.
	tuplesToLists = strings.NewReplacer("(", "[", ")", "]")
)

// An array is the contents of a .npy file.
type array struct {
	data    []byte
	shape   []int   // without extents of one
	fields  []field // of one item; a complex number has two
	size    int     // of one item
	records bool
}

// readNpy returns the contents of a NumPy file as elements of the given type.
func readNpy(path string, e element) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, err := parseNpy(file, e)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

func parseNpy(file []byte, e element) ([]byte, error) {
	text, data, err := splitNpy(file)
	if err != nil {
		return nil, err
	}
	var header struct {
		Descr   any
		Fortran bool `yaml:"fortran_order"`
		Shape   []any
	}
	if err := yaml.Unmarshal([]byte(tuplesToLists.Replace(string(text))), &header); err != nil || header.Shape == nil {
		return nil, errors.New("its header names no shape, or no type of a fixed size")
	}
	a := array{data: data}
	_, a.records = header.Descr.([]any)
	if err := a.appendType(header.Descr, nil); err != nil {
		return nil, err
	}
	count := 0
	if a.shape, count, err = parseShape(header.Shape, len(data)); err != nil {
		return nil, err
	}
	switch {
	case count == 0 || a.size == 0:
		return nil, errors.New("its array is empty")
	case len(a.shape) > 1 && header.Fortran:
		return nil, errors.New("it is in Fortran order; save numpy.ascontiguousarray of it, or of its transpose")
	case len(data)%a.size != 0 || len(data)/a.size != count:
		return nil, fmt.Errorf("it holds %d bytes, which is not %d elements of %d bytes", len(data), count, a.size)
	}
	return a.as(e)
}

// parseShape returns the extents above one, and their product, which may not pass most.
func parseShape(extents []any, most int) (shape []int, count int, err error) {
	count = 1
	for _, value := range extents {
		extent, err := strconv.Atoi(strings.TrimSuffix(fmt.Sprint(value), "L")) // Python 2 wrote 3L
		if err != nil || extent < 0 || extent > 0 && count > most/extent {
			return nil, 0, errors.New("it is cut short, or its shape is damaged")
		}
		if count *= extent; extent > 1 {
			shape = append(shape, extent)
		}
	}
	return shape, count, nil
}

// appendType adds a type to the item: a code such as "<f4", or a list of
// members, each a name, a type and perhaps a shape. Padding has the kind V.
func (a *array) appendType(descr any, path []string) error {
	members, isRecord := descr.([]any)
	if !isRecord {
		return a.appendNumber(fmt.Sprint(descr), path)
	}
	for _, member := range members {
		parts, _ := member.([]any)
		if len(parts) < 2 {
			return errors.New("its header has a damaged list of fields")
		}
		name := parts[0]
		if titled, _ := name.([]any); len(titled) == 2 {
			name = titled[1]
		}
		extents, _ := parts[len(parts)-1].([]any)
		if len(parts) == 2 {
			extents = nil
		}
		_, count, err := parseShape(extents, len(a.data))
		for i := 0; i < count && err == nil; i++ {
			before := a.size
			if err = a.appendType(parts[1], append(slices.Clip(path), fmt.Sprint(name))); a.size == before {
				break
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *array) appendNumber(code string, path []string) error {
	match := npyType.FindStringSubmatch(code)
	if match == nil {
		return fmt.Errorf("its type %.20q is no OpenCL type", code)
	}
	size, _ := strconv.Atoi(match[3]) // nine digits fit
	f, lanes := field{number: number{match[2][0], size}, path: path, bigEndian: match[1] == ">"}, 1
	switch f.kind {
	case 'V':
		lanes = 0
	case 'b':
		f.kind = unsigned
	case 'c':
		f.number, lanes = number{floating, size / 2}, 2
	}
	if lanes > 0 && (!slices.Contains([]int{1, 2, 4, 8}, f.bytes) || f.number == number{floating, 1} ||
		!slices.Contains([]byte{signed, unsigned, floating}, f.kind)) {
		return fmt.Errorf("its type %s%s is no OpenCL type", match[2], match[3])
	}
	for lane := range lanes {
		f.offset = a.size + lane*f.bytes
		a.fields = append(a.fields, f)
	}
	if a.size += size; len(a.fields) > maxFields || a.size > len(a.data) && len(path) > 0 {
		return fmt.Errorf("it is cut short, or its records have more than %d numbers", maxFields)
	}
	return nil
}

func splitNpy(file []byte) (header, data []byte, err error) {
	rest, isNpy := bytes.CutPrefix(file, npyMagic)
	if !isNpy || len(rest) < 6 {
		return nil, nil, errors.New("it is not a .npy file, as numpy.save writes")
	}
	var length int
	switch major := rest[0]; major {
	case 1:
		length, rest = int(binary.LittleEndian.Uint16(rest[2:])), rest[4:]
	case 2, 3:
		length, rest = int(binary.LittleEndian.Uint32(rest[2:])), rest[6:]
	default:
		return nil, nil, fmt.Errorf("version %d of the .npy format is unknown", major)
	}
	if length > len(rest) {
		return nil, nil, errors.New("it is cut short")
	} else if length > maxNpyHeader {
		return nil, nil, fmt.Errorf("its header is larger than %d KiB", maxNpyHeader>>10)
	}
	return rest[:length], rest[length:], nil
}
