package rewrite

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tunedb/tunedb/internal/clc/syntax"
)

// Constants are values of scalar arguments, as "n=512 alpha=0.5". The text is
// never pasted into source: each value is read as its parameter's type first.
type Constants string

// Names returns the names of the arguments.
func (c Constants) Names() []string {
	var names []string
	for pair := range strings.FieldsSeq(string(c)) {
		name, _, _ := strings.Cut(pair, "=")
		names = append(names, name)
	}
	return names
}

// Constants returns those of the given values, by parameter, that can be
// constants: whole numbers, and with floats set, finite floating-point ones.
func (k *Kernel) Constants(values map[string][]byte, floats bool) Constants {
	var pairs []string
	for _, param := range k.entry.Params {
		data, t := values[param.Name], param.Type
		if !isNumber(t) || int64(len(data)) != t.Size() || t.Kind == syntax.Float && !floats || !k.used[param] {
			continue
		}
		bits := binary.LittleEndian.Uint64(append(slices.Clone(data), make([]byte, 8)...))
		text := spellNumber(t, bits)
		if again, err := parseNumber(t, text); err == nil && again == bits {
			pairs = append(pairs, param.Name+"="+text)
		}
	}
	return Constants(strings.Join(pairs, " "))
}

// Values returns the bytes that each constant argument must have, and nil for the other arguments.
func (k *Kernel) Values(c Constants) ([][]byte, error) {
	values := make([][]byte, len(k.entry.Params))
	for pair := range strings.FieldsSeq(string(c)) {
		name, text, _ := strings.Cut(pair, "=")
		i := slices.IndexFunc(k.entry.Params, func(param *syntax.Var) bool { return param.Name == name })
		if i < 0 || !isNumber(k.entry.Params[i].Type) {
			return nil, fmt.Errorf("kernel %s has no scalar argument %.40q", k.entry.Name, name)
		}
		t := k.entry.Params[i].Type
		bits, err := parseNumber(t, text)
		if err != nil {
			return nil, fmt.Errorf("constant %s: %w", name, err)
		}
		values[i] = binary.LittleEndian.AppendUint64(nil, bits)[:t.Size()]
	}
	return values, nil
}

func isNumber(t *syntax.Type) bool {
	return !t.Atomic && (t.Kind == syntax.Int && t.Name != "bool" || t.Kind == syntax.Float && t.Name != "half")
}

func floatOf(t *syntax.Type, bits uint64) float64 {
	if t.Size() == 4 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

func spellNumber(t *syntax.Type, bits uint64) string {
	switch {
	case t.Kind == syntax.Float:
		return strconv.FormatFloat(floatOf(t, bits), 'g', -1, 8*int(t.Size()))
	case t.Unsigned:
		return strconv.FormatUint(bits, 10)
	}
	return strconv.FormatInt(t.Wrap(int64(bits)), 10)
}

// smallestNormal bounds floating-point constants. A compiler computes with
// smaller ones exactly, where a device may flush them to zero.
const smallestNormal = 0x1p-126

func parseNumber(t *syntax.Type, text string) (uint64, error) {
	width := 8 * int(t.Size())
	switch {
	case t.Kind == syntax.Int && t.Unsigned:
		return strconv.ParseUint(text, 10, width)
	case t.Kind == syntax.Int:
		n, err := strconv.ParseInt(text, 10, width)
		return uint64(n) & (math.MaxUint64 >> (64 - width)), err
	}
	x, err := strconv.ParseFloat(text, width)
	if err == nil && (math.IsNaN(x) || math.IsInf(x, 0) || x != 0 && math.Abs(x) < smallestNormal) {
		err = fmt.Errorf("%.40s is not a normal number", text)
	}
	if width == 32 {
		return uint64(math.Float32bits(float32(x))), err
	}
	return math.Float64bits(x), err
}

// literal spells a value in OpenCL C, exactly.
func literal(t *syntax.Type, data []byte) string {
	bits := binary.LittleEndian.Uint64(append(slices.Clone(data), make([]byte, 8)...))
	switch {
	case t.Kind == syntax.Float && t.Size() == 4:
		return strconv.FormatFloat(floatOf(t, bits), 'x', -1, 32) + "f"
	case t.Kind == syntax.Float:
		return strconv.FormatFloat(floatOf(t, bits), 'x', -1, 64)
	case bits > math.MaxInt64: // no signed literal holds it, or its negation
		return fmt.Sprintf("%#xUL", bits)
	}
	return spellNumber(t, bits)
}
