package measure

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// The names are those of the OpenCL headers, in lower case and without CL_, and the codes their values.
var (
	imageTypes = map[string]imageType{
		"image1d_t": {0x10F4, 1, false}, "image1d_buffer_t": {0x10F6, 1, false}, "image1d_array_t": {0x10F5, 2, true},
		"image2d_t": {0x10F1, 2, false}, "image2d_depth_t": {0x10F1, 2, false}, "image3d_t": {0x10F2, 3, false},
		"image2d_array_t": {0x10F3, 3, true}, "image2d_array_depth_t": {0x10F3, 3, true},
	}
	channelOrders = map[string]channelOrder{
		"r": {0x10B0, 1}, "a": {0x10B1, 1}, "rg": {0x10B2, 2}, "ra": {0x10B3, 2}, "rgb": {0x10B4, 3}, "rgba": {0x10B5, 4},
		"bgra": {0x10B6, 4}, "argb": {0x10B7, 4}, "intensity": {0x10B8, 1}, "luminance": {0x10B9, 1}, "depth": {0x10BD, 1},
		"srgba": {0x10C1, 4}, "sbgra": {0x10C2, 4}, "abgr": {0x10C3, 4},
	}
	channelTypes = map[string]channelType{
		"snorm_int8": {0x10D0, "char", false}, "snorm_int16": {0x10D1, "short", false},
		"unorm_int8": {0x10D2, "uchar", false}, "unorm_int16": {0x10D3, "ushort", false},
		"unorm_short_565": {0x10D4, "ushort", true}, "unorm_short_555": {0x10D5, "ushort", true}, "unorm_int_101010": {0x10D6, "uint", true},
		"signed_int8": {0x10D7, "char", false}, "signed_int16": {0x10D8, "short", false}, "signed_int32": {0x10D9, "int", false},
		"unsigned_int8": {0x10DA, "uchar", false}, "unsigned_int16": {0x10DB, "ushort", false}, "unsigned_int32": {0x10DC, "uint", false},
		"half_float": {0x10DD, "half", false}, "float": {0x10DE, "float", false},
	}
)

type imageType struct {
	code    uint32
	dims    int
	isArray bool // its last extent is the number of images
}

type channelOrder struct {
	code     uint32
	channels int
}

type channelType struct {
	code   uint32
	number string
	packed bool // one number holds all channels
}

// An imageArgument is image:EXTENTS:ORDER:TYPE, which @FILE.npy may follow.
type imageArgument struct {
	kind           imageType
	order, channel uint32
	extents        []*Expr
}

// IsImage reports whether a parameter is an image.
func IsImage(param clc.Param) bool { return imageTypes[param.Type].dims > 0 && !param.Pointer }

// withDefaultImage completes an image that is not described: it has the grid's
// size and four channels, of the kind of number that the source reads or writes.
func withDefaultImage(text string, param clc.Param, l Launch) string {
	if text != "" && text[0] != '@' {
		return text
	}
	channel := "float"
	access := regexp.MustCompile(`_image(u?i)\s*\(\s*` + regexp.QuoteMeta(param.Name) + `\b`)
	kernel := l.Kernel.Source[max(strings.Index(l.Kernel.Source, l.Kernel.Name), 0):]
	if body, _, _ := strings.Cut(kernel, "\n}"); access.MatchString(body) {
		channel = map[string]string{"i": "signed_int32", "ui": "unsigned_int32"}[access.FindStringSubmatch(body)[1]]
	}
	extents := []string{"x", "y", "z"}[:imageTypes[param.Type].dims]
	return fmt.Sprintf("%s%s:rgba:%s%s", formImage, strings.Join(extents, ","), channel, text)
}

func (a *argument) parseImage(text string) (err error) {
	a.Const = false // an image's qualifier is not known here
	if name, isSame := strings.CutPrefix(text, string(formSame)); isSame {
		a.form, a.shared.name = formSame, strings.TrimSpace(name)
		return nil
	}
	description, path, hasFile := strings.Cut(text, "@")
	parts := strings.Split(strings.ToLower(strings.Join(strings.Fields(description), "")), ":")
	kind := imageTypes[a.Type]
	if len(parts) != 4 || parts[0]+":" != string(formImage) || strings.Count(parts[1], ",") != kind.dims-1 {
		return fmt.Errorf("it takes image:EXTENTS:ORDER:TYPE, such as %s", withDefaultImage("", a.Param, Launch{}))
	}
	order, channel := channelOrders[strings.TrimPrefix(parts[2], "cl_")], channelTypes[strings.TrimPrefix(parts[3], "cl_")]
	if order.code == 0 {
		return fmt.Errorf("channel order %.40q is none of %s", parts[2], sortedNames(channelOrders))
	} else if channel.code == 0 {
		return fmt.Errorf("channel type %.40q is none of %s", parts[3], sortedNames(channelTypes))
	}
	a.element, a.form = pixelOf(order, channel), formRandom
	a.image = &imageArgument{kind: kind, order: order.code, channel: channel.code}
	for text := range strings.SplitSeq(parts[1], ",") {
		extent, err := ParseExpr(text)
		if err != nil {
			return err
		}
		a.image.extents = append(a.image.extents, extent)
	}
	if hasFile {
		a.form = formFile
		a.file, err = readNpy(strings.TrimSpace(path), a.element)
	}
	return err
}

func sortedNames[T any](byName map[string]T) string {
	return strings.Join(slices.Sorted(maps.Keys(byName)), ", ")
}

func pixelOf(order channelOrder, channel channelType) element {
	if channel.packed {
		order.channels = 1
	}
	n := numbers[channel.number]
	return element{number: n, lanes: order.channels, size: order.channels * n.bytes}
}

func (i *imageArgument) size(vars Vars) (size tune.Size, err error) {
	for axis := 0; axis < len(i.extents) && err == nil; axis++ {
		size[axis], err = i.extents[axis].Count(vars)
	}
	return size, err
}

func (i *imageArgument) spec(size tune.Size) opencl.ImageSpec {
	spec := opencl.ImageSpec{Type: i.kind.code, Order: i.order, Channel: i.channel}
	if last := &size[i.kind.dims-1]; i.kind.isArray {
		spec.Layers, *last = *last, 0
	}
	spec.Width, spec.Height, spec.Depth = size[0], size[1], size[2]
	return spec
}

// SpellImage returns the text of an image argument, and the header of a .npy file for its pixels.
func SpellImage(order, channel uint32, size tune.Size, pixelBytes int) (text string, header []byte, err error) {
	orderName := nameOf(channelOrders, func(o channelOrder) bool { return o.code == order })
	typeName := nameOf(channelTypes, func(t channelType) bool { return t.code == channel })
	pixel := pixelOf(channelOrders[orderName], channelTypes[typeName])
	if orderName == "" || typeName == "" || pixel.size != pixelBytes {
		return "", nil, fmt.Errorf("its channel order %#x with type %#x is not known", order, channel)
	}
	shape := slices.Clone(size.Slice())
	slices.Reverse(shape)
	text = fmt.Sprintf("%s%s:%s:%s", formImage, strings.ReplaceAll(size.String(), "x", ","), orderName, typeName)
	return text, npyHeader(pixel, shape...), nil
}

func nameOf[T any](byName map[string]T, matches func(T) bool) string {
	for name, value := range byName {
		if matches(value) {
			return name
		}
	}
	return ""
}

// A Sampler is a sampler argument, in the numbers of the OpenCL headers.
type Sampler struct {
	Normalized         bool
	Addressing, Filter uint32
}

var (
	addressingModes = map[string]uint32{"none": 0x1130, "clamp_to_edge": 0x1131, "clamp": 0x1132, "repeat": 0x1133, "mirrored_repeat": 0x1134}
	filterModes     = map[string]uint32{"nearest": 0x1140, "linear": 0x1141}
)

func parseSampler(text string) (*Sampler, error) {
	s := &Sampler{Addressing: addressingModes["clamp_to_edge"], Filter: filterModes["nearest"]}
	words, isSampler := strings.CutPrefix(strings.ToLower(text), string(formSampler))
	for word := range strings.FieldsFuncSeq(words, func(r rune) bool { return r == ',' || r == ' ' }) {
		switch {
		case isSampler && word == "normalized":
			s.Normalized = true
		case isSampler && addressingModes[word] != 0:
			s.Addressing = addressingModes[word]
		case isSampler && filterModes[word] != 0:
			s.Filter = filterModes[word]
		default:
			return nil, errors.New("it takes sampler: and any of normalized, " + sortedNames(addressingModes) + ", " + sortedNames(filterModes))
		}
	}
	return s, nil
}

// String returns the sampler as an argument's text.
func (s Sampler) String() string {
	text := string(formSampler) + nameOf(addressingModes, func(code uint32) bool { return code == s.Addressing }) +
		"," + nameOf(filterModes, func(code uint32) bool { return code == s.Filter })
	if s.Normalized {
		text += ",normalized"
	}
	return text
}
