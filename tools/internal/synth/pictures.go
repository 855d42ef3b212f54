package synth

import (
	"fmt"
	"strings"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// A pixel is the type of a picture's points: so many channels of one depth.
type pixel struct {
	depth    string
	channels int
}

var depthBytes = map[string]int{"uchar": 1, "ushort": 2, "short": 2, "int": 4, "float": 4}

func (p pixel) bytes() int { return depthBytes[p.depth] * p.channels }

// as returns the type of a pixel's channels in another depth.
func (p pixel) as(depth string) string {
	if p.channels == 1 {
		return depth
	}
	return fmt.Sprint(depth, p.channels)
}

func (g *builder) anyPixel() pixel {
	return pixel{pick(g, "uchar", "uchar", "uchar", "uchar", "float", "float", "float", "ushort", "short", "int"), pick(g, 1, 1, 1, 1, 2, 3, 3, 3, 4)}
}

// A picture is a buffer that holds rows of pixels, a pitch apart.
type picture struct {
	pixel
	name, space string
	inBytes     bool // its pointer, pitch and offset count bytes, and not channels
	spelling    int  // how a pixel is read or written
}

// picture declares a picture's pointer, pitch and offset.
func (g *builder) picture(p pixel, written bool, width, height measure) picture {
	pic := picture{pixel: p, space: "__global const ", inBytes: g.bytePointers, spelling: g.random.IntN(3)}
	elem, unit := p.depth, depthBytes[p.depth]
	if written {
		pic.space = "__global "
	}
	if pic.inBytes {
		elem, unit = "uchar", 1
	}
	// A picture may have its rows aligned, or be a region of a larger one.
	align, margin := pick(g, 1, 1, 1, 64, 256), pick(g, 0, 0, 0, 0, 0, 3, 8)
	pitch := func(problem tune.Size) int { return ((width(problem)+2*margin)*p.bytes() + align - 1) / align * align }
	pic.name = g.buffer(elem, written, func(problem tune.Size) int { return pitch(problem)*(height(problem)+2*margin) + 16 })
	g.integer(pic.name+"_pitch", func(problem tune.Size) int { return pitch(problem) / unit })
	g.integer(pic.name+"_start", func(problem tune.Size) int { return margin * (pitch(problem) + p.bytes()) / unit })
	return pic
}

// at returns a pointer to the first channel of a pixel.
func (p picture) at(x, y string) string {
	if p.inBytes {
		return fmt.Sprintf("((%s%s *)(%s + mad24(%s, %[3]s_pitch, mad24(%[5]s, %d, %[3]s_start))))", p.space, p.depth, p.name, y, x, p.bytes())
	}
	return fmt.Sprintf("(%s + %[1]s_start + (%s) * %[1]s_pitch + (%[3]s) * %d)", p.name, y, x, p.channels)
}

// The ways to read or write a pixel of several channels.
const (
	byChannel = iota
	byVload
	byCast // or for three channels, by reading four
)

// read returns a pixel's channels in another depth.
func (p picture) read(depth, x, y string) string {
	at := p.at(x, y)
	var value string
	switch {
	case p.channels == 1:
		value = "*" + at
	case p.spelling == byChannel && p.channels <= 4:
		parts := make([]string, p.channels)
		for c := range parts {
			parts[c] = fmt.Sprintf("%s[%d]", at, c)
		}
		value = fmt.Sprintf("(%s)(%s)", p.as(p.depth), strings.Join(parts, ", "))
	case p.spelling == byVload:
		value = fmt.Sprintf("vload%d(0, %s)", p.channels, at)
	case p.channels == 3:
		value = fmt.Sprintf("vload4(0, %s).xyz", at)
	default:
		value = fmt.Sprintf("*(%s%s *)%s", p.space, p.as(p.depth), at)
	}
	return fmt.Sprintf("convert_%s(%s)", p.as(depth), value)
}

// write stores a value with as many channels as the picture.
func (g *builder) write(p picture, x, y, value string) {
	saturate := ""
	if p.depth != "float" && g.chance(0.6) {
		saturate = "_sat"
	}
	at := p.at(x, y)
	g.emit("{ const %s v = convert_%[1]s%s(%s);", p.as(p.depth), saturate, value)
	switch {
	case p.channels == 1:
		g.emit("  *%s = v; }", at)
	case p.spelling == byChannel && p.channels <= 4:
		for c := range p.channels {
			g.emit("  %s[%d] = v.s%[2]d;", at, c)
		}
		g.emit("}")
	case p.spelling == byVload || p.channels == 3:
		g.emit("  vstore%d(v, 0, %s); }", p.channels, at)
	default:
		g.emit("  *(__global %s *)%s = v; }", p.as(p.depth), at)
	}
}

// mixed returns one number that depends on every channel of a value.
func (p pixel) mixed(value string) string {
	if p.channels == 1 {
		return value
	}
	parts := make([]string, p.channels)
	for c := range parts {
		parts[c] = fmt.Sprintf("%d * %s.s%x", c+1, value, c)
	}
	return "(" + strings.Join(parts, " + ") + ")"
}

// from returns a value of another pixel with this one's channels.
func (p pixel) from(other pixel, depth, value string) string {
	if p.channels == other.channels {
		return value
	}
	parts := make([]string, p.channels)
	for c := range parts {
		parts[c] = fmt.Sprintf("%s + %d", other.mixed(value), c)
	}
	return fmt.Sprintf("(%s)(%s)", p.as(depth), strings.Join(parts, ", "))
}

// eachPixel runs a body for the work-item's pixels, with x and y set and inside
// the picture. A work-item may take several rows, as a setting says.
func (g *builder) eachPixel(body func()) {
	rows := pick(g, 1, 1, 1, 1, 1, 1, 2, 4, 4, 8)
	g.integer("w", extent(0))
	g.integer("h", extent(1))
	g.perWorkItem[1] = rows
	g.emit("const int x = get_global_id(0);")
	if rows == 1 && g.chance(0.5) {
		g.emit("const int y = get_global_id(1);")
		g.emit("if (x < w && y < h) {")
	} else {
		each := g.setting("rows_each", rows)
		g.emit("const int first = get_global_id(1) * %s;", each)
		g.emit("if (x < w) for (int y = first; %s; y++) {", pick(g, "y < min(h, first + "+each+")", "y < first + "+each+" && y < h"))
	}
	body()
	g.emit("}")
}
