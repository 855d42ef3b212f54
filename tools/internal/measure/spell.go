package measure

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// SpellValue returns a text that gives an argument exactly these bytes: numbers
// where those read back the same, and else bytes:HEX.
func SpellValue(param clc.Param, data []byte) string {
	if e, known := elementOf(param.Type, param.ElemBytes); known && !e.opaque && len(data) == e.size {
		lanes := make([]string, e.lanes)
		for i := range lanes {
			lanes[i] = e.spell(data[i*e.bytes:])
		}
		text := strings.Join(lanes, ",")
		if a, err := parseArgument(param, nil, text); err == nil {
			if again, err := a.scalar(VarsOf(tune.Size{1}, tune.Config{})); err == nil && bytes.Equal(again[:e.lanes*e.bytes], data[:e.lanes*e.bytes]) {
				return text
			}
		}
	}
	return string(formBytes) + hex.EncodeToString(data)
}

func (n number) spell(data []byte) string {
	switch spare := 64 - 8*n.bytes; n.kind {
	case unsigned:
		return strconv.FormatUint(n.bits(data), 10)
	case signed:
		return strconv.FormatInt(int64(n.bits(data)<<spare)>>spare, 10)
	}
	return strconv.FormatFloat(n.value(data), 'g', -1, max(8*n.bytes, 32))
}

// elementOrByte returns what a pointer points to, and a byte where that is not known.
func elementOrByte(param clc.Param) element {
	e, known := elementOf(param.Type, param.ElemBytes)
	if !known {
		e, _ = elementOf("uchar", 0)
	}
	return e
}

// SpellLocal returns the text of a __local argument of at least that many bytes.
func SpellLocal(param clc.Param, bytes int) string {
	size := elementOrByte(param).size
	return string(formLocal) + strconv.Itoa((bytes+size-1)/size)
}

// BufferHeader returns the header of a .npy file for a buffer, and the bytes of
// data that it promises: those given, rounded up to whole elements.
func BufferHeader(param clc.Param, bytes int) (header []byte, padded int) {
	e := elementOrByte(param)
	count := (bytes + e.size - 1) / e.size
	return npyHeader(e, count), count * e.size
}

// npyAlignment is what NumPy aligns its data to.
const npyAlignment = 64

// npyHeader returns the start of a version 1 file with elements in a shape. A vector adds an axis.
func npyHeader(e element, shape ...int) []byte {
	code := fmt.Sprintf("<%c%d", e.kind, e.bytes)
	if e.opaque {
		code = fmt.Sprintf("|V%d", e.size)
	} else if e.lanes > 1 {
		shape = append(slices.Clip(shape), e.size/e.bytes)
	}
	var extents strings.Builder
	for _, extent := range shape {
		fmt.Fprintf(&extents, "%d,", extent)
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", code, extents.String())
	header := append(slices.Clone(npyMagic), 1, 0)
	text += strings.Repeat(" ", npyAlignment-1-(len(header)+2+len(text))%npyAlignment) + "\n"
	return append(binary.LittleEndian.AppendUint16(header, uint16(len(text))), text...)
}

// Scalars returns the bytes of each argument that is passed by value and does not depend on the configuration.
func (p *Plan) Scalars() map[string][]byte {
	values := map[string][]byte{}
	for i := range p.args {
		if a := &p.args[i]; !a.Pointer && !IsImage(a.Param) && a.sampler == nil && (a.expr == nil || !a.expr.usesLocal()) {
			if value, err := a.scalar(VarsOf(p.launch.Grid, tune.Config{})); err == nil {
				values[a.Name] = value
			}
		}
	}
	return values
}
