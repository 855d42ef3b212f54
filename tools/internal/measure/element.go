package measure

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"

	"github.com/x448/float16"
)

// A number is the type of one lane of an element. Its kinds are NumPy's letters.
type number struct {
	kind  byte
	bytes int
}

const (
	signed   = 'i'
	unsigned = 'u'
	floating = 'f'
)

var numbers = map[string]number{
	"char": {signed, 1}, "short": {signed, 2}, "int": {signed, 4}, "long": {signed, 8},
	"uchar": {unsigned, 1}, "ushort": {unsigned, 2}, "uint": {unsigned, 4}, "ulong": {unsigned, 8},
	"half": {floating, 2}, "float": {floating, 4}, "double": {floating, 8},
	"bool": {unsigned, 1}, "void": {unsigned, 1},
}

// An element is what a scalar argument is, or what a buffer holds.
type element struct {
	number
	lanes  int     // 3 for a float3
	size   int     // in bytes; 16 for a float3
	opaque bool    // a struct: its lanes are a guess
	fields []field // of a struct, where the source shows them
}

var builtinType = regexp.MustCompile(`^(?:atomic_)?([a-z]+)(2|3|4|8|16)?$`)

// elementOf reads a type's name. The size counts only for a type that is not built in.
func elementOf(name string, size int) (element, bool) {
	if match := builtinType.FindStringSubmatch(name); match != nil {
		if n, known := numbers[match[1]]; known {
			lanes, _ := strconv.Atoi(match[2]) // none is zero
			e := element{number: n, lanes: max(lanes, 1), size: max(lanes, 1) * n.bytes}
			if lanes == 3 {
				e.size = 4 * n.bytes
			}
			return e, true
		}
	}
	lane := numbers["float"] // what most structs of kernels hold
	if size%lane.bytes != 0 {
		lane = numbers["uchar"]
	}
	return element{number: lane, lanes: size / lane.bytes, size: size, opaque: true}, size > 0
}

func (n number) bits(data []byte) uint64 {
	switch n.bytes {
	case 1:
		return uint64(data[0])
	case 2:
		return uint64(binary.LittleEndian.Uint16(data))
	case 4:
		return uint64(binary.LittleEndian.Uint32(data))
	}
	return binary.LittleEndian.Uint64(data)
}

func (n number) putBits(data []byte, bits uint64) {
	for i := range n.bytes {
		data[i] = byte(bits >> (8 * i))
	}
}

// value returns the lane that data starts with.
func (n number) value(data []byte) float64 {
	bits, spare := n.bits(data), 64-8*n.bytes
	switch {
	case n.kind == unsigned:
		return float64(bits)
	case n.kind == signed:
		return float64(int64(bits<<spare) >> spare)
	case n.bytes == 2:
		return float64(float16.Frombits(uint16(bits)).Float32())
	case n.bytes == 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

func (n number) putFloat(data []byte, x float64) {
	switch n.bytes {
	case 2:
		n.putBits(data, uint64(float16.Fromfloat32(float32(x)).Bits()))
	case 4:
		n.putBits(data, uint64(math.Float32bits(float32(x))))
	default:
		n.putBits(data, math.Float64bits(x))
	}
}

// put stores an expression's value, if the type can hold it.
func (n number) put(data []byte, value any) error {
	if flag, isBool := value.(bool); isBool {
		value = map[bool]int{true: 1}[flag]
	}
	if n.kind == floating {
		x, isNumber := asFloat(value)
		if n.putFloat(data, x); !isNumber || math.IsInf(n.value(data), 0) != math.IsInf(x, 0) {
			return fmt.Errorf("%v is no number of %d bits", value, 8*n.bytes)
		}
		return nil
	}
	if large, isLarge := value.(uint64); isLarge && n == numbers["ulong"] {
		n.putBits(data, large)
		return nil
	}
	whole, err := asInt(value)
	if n.putBits(data, uint64(whole)); err == nil && n.value(data) != float64(whole) {
		return fmt.Errorf("%d is out of range", whole)
	}
	return err
}

// randomize fills data with floating-point numbers above 0 and up to limit, or whole
// numbers from 0 to below limit. Longer data starts with the same numbers.
func (n number) randomize(data []byte, source *rand.Rand, limit int) {
	if n.kind != floating && n.bytes < 8 {
		magnitude := 8 * n.bytes
		if n.kind == signed {
			magnitude--
		}
		limit = min(limit, 1<<magnitude)
	}
	for ; len(data) >= n.bytes; data = data[n.bytes:] {
		if n.kind == floating {
			n.putFloat(data, float64(limit)*(1-source.Float64()))
		} else {
			n.putBits(data, uint64(source.IntN(limit)))
		}
	}
}
