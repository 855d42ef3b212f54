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
)

var (
	npyMagic = []byte("\x93NUMPY")
	npyType  = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([<>|=]?)([a-zA-Z])(\d+)['"]|\[)`)
	npyShape = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`)
	npyOrder = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*True`)
	digits   = regexp.MustCompile(`\d+`)
)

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
	header, data, err := splitNpy(file)
	if err != nil {
		return nil, err
	}
	descr, shape := npyType.FindSubmatch(header), npyShape.FindSubmatch(header)
	if descr == nil || shape == nil {
		return nil, errors.New("its header names no shape, or no type of a fixed size")
	}
	count, axes := 1, 0
	for _, text := range digits.FindAll(shape[1], -1) {
		extent, err := strconv.Atoi(string(text))
		if err != nil || extent > len(data) || count*extent > len(data) {
			return nil, errors.New("it is cut short")
		}
		if count *= extent; extent > 1 {
			axes++
		}
	}
	if count == 0 {
		return nil, errors.New("its array is empty")
	}
	if axes > 1 && npyOrder.Match(header) {
		return nil, errors.New("it is in Fortran order; save numpy.ascontiguousarray of it, or of its transpose")
	}
	if len(descr[2]) > 0 {
		size, _ := strconv.Atoi(string(descr[3])) // too many digits give a size that cannot match
		if size < 1 || size > len(data) || count*size != len(data) {
			return nil, fmt.Errorf("it holds %d bytes, which is not %d elements of %s bytes", len(data), count, descr[3])
		}
		if data, err = convert(data, number{descr[2][0], size}, string(descr[1]) == ">", e); err != nil {
			return nil, err
		}
	} else if !e.opaque {
		return nil, errors.New("it holds records, and the kernel takes numbers")
	}
	if len(data)%e.size != 0 {
		return nil, fmt.Errorf("its %d bytes are no whole number of the kernel's %d-byte elements", len(data), e.size)
	}
	return data, nil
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
	}
	return rest[:length], rest[length:], nil
}

// convert changes a file's numbers into the kernel's, since NumPy's defaults,
// float64 and int64, are seldom what a kernel takes.
func convert(data []byte, from number, bigEndian bool, to element) ([]byte, error) {
	switch from.kind {
	case 'b':
		from.kind = unsigned
	case 'c': // a complex number is two lanes
		from = number{floating, from.bytes / 2}
	}
	if !slices.Contains([]int{1, 2, 4, 8}, from.bytes) || from == (number{floating, 1}) ||
		!slices.Contains([]byte{signed, unsigned, floating}, from.kind) {
		return nil, fmt.Errorf("its type %c%d is no OpenCL type", from.kind, from.bytes)
	}
	if bigEndian {
		for lane := range slices.Chunk(data, from.bytes) {
			slices.Reverse(lane)
		}
	}
	if from == to.number || to.opaque {
		return data, nil
	}
	converted := make([]byte, len(data)/from.bytes*to.bytes)
	for i := range len(data) / from.bytes {
		if err := to.put(converted[i*to.bytes:], from.value(data[i*from.bytes:])); err != nil {
			return nil, fmt.Errorf("element %d does not fit the kernel's type: %w", i, err)
		}
	}
	return converted, nil
}
