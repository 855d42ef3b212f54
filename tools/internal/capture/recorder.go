package capture

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// DefaultLimit is the most that one capture writes, unless the user says otherwise.
const DefaultLimit = 4 << 30

const (
	// A kernel with up to mostShapes shapes has a kind of launch for each. With more,
	// as where the grid shrinks at each step, a kind holds the grids whose work-items
	// agree within bitsPerRange doublings.
	mostShapes, bitsPerRange = 4, 3
	// Past mostSaves for one kernel, only a launch that is larger than all before is saved.
	mostSaves = 12
	// mostLater bounds the later launches that are kept with each kind.
	mostLater = 2
	// A range of grids that takes less than one part in leastShare of its kernel's time is dropped.
	leastShare = 50
)

// laterCounts are the launches of a kind from which on one that differs from the first is saved too.
var laterCounts = [mostLater]int{2, 64}

// A Recorder follows a program's launches, and saves a typical one of each kind.
// Its methods must be called one at a time.
type Recorder struct {
	dir     string
	names   []string
	limit   int64
	written int64
	kernels []*Kernel
}

// NewRecorder returns a recorder that writes at most limit bytes of data into a
// folder, which it makes. Given names, it saves only those kernels.
func NewRecorder(dir string, names []string, limit int64) (*Recorder, error) {
	if err := os.MkdirAll(dir, privateFolder); err != nil {
		return nil, err
	}
	// Launches are saved in a folder of their own until their names are known. Making it also shows that dir is writable.
	work, err := os.MkdirTemp(dir, ".saving-")
	return &Recorder{dir: work, names: names, limit: limit}, err
}

// A Kernel is one kernel on one device.
type Kernel struct {
	// Params is empty for a kernel whose launches cannot be saved.
	Params []clc.Param

	described tune.Kernel
	device    string
	refusal   error // why none can be saved
	failure   error // why the latest was not
	launches  int
	shapes    []*kind // nil once there are too many
	ranges    []*kind
	latest    []*kind // of the last launch
	saves     []*save
}

// A Seen is a launch as the layer reports it.
type Seen struct {
	Grid, Own, Offset tune.Size
	Args              []Argument
}

// An Argument is what a launch passes for one parameter.
type Argument struct {
	Value      []byte // of one that is passed by value
	LocalBytes int
	Memory     Memory
	Sampler    string // as an argument's text
	Lack       string // why it cannot be saved, such as "points to shared virtual memory"
}

// A Memory is a buffer or an image. Two overlap if their space is the same and their bytes meet.
type Memory struct {
	Handle       uint64 // zero for none
	Space        uint64
	Start, Bytes int
	// These are zero for a buffer.
	Order, Channel uint32
	PixelBytes     int
	Extents        tune.Size
}

func (m Memory) overlaps(other Memory) bool {
	return m.Handle != 0 && other.Handle != 0 && m.Space == other.Space && m.Start < other.Start+other.Bytes && other.Start < m.Start+m.Bytes
}

// A shape is what the launches of a kind have in common.
type shape struct {
	grid, own tune.Size // a range's grid has its number in each dimension
	overlaps  bool
}

func shapeOf(l *Seen) shape {
	s := shape{grid: l.Grid, own: l.Own}
	for i, a := range l.Args {
		s.overlaps = s.overlaps || slices.ContainsFunc(l.Args[:i], func(b Argument) bool { return a.Memory.overlaps(b.Memory) })
	}
	return s
}

func (s shape) inRange() shape {
	number := 1 + bits.Len(uint(s.grid.Items()))/bitsPerRange
	for dim := range s.grid.Dims() {
		s.grid[dim] = number
	}
	return s
}

// A kind is launches that one rewrite can serve.
type kind struct {
	shape
	Usage
	first Seen
	later int // how many later launches were due to be saved
}

// add counts a launch, and reports whether it is one to save.
func (k *kind) add(l *Seen, params []clc.Param) (isFirst, isLater bool) {
	if k.Launches++; k.Launches == 1 {
		k.first, k.Smallest, k.Largest, k.Step = *l, l.Grid, l.Grid, l.Grid
		return true, false
	}
	differs := l.Grid != k.first.Grid || l.Offset != k.first.Offset
	k.AnyOffset = k.AnyOffset || l.Offset != k.first.Offset
	for dim, extent := range l.Grid {
		k.Smallest[dim], k.Largest[dim], k.Step[dim] = min(k.Smallest[dim], extent), max(k.Largest[dim], extent), gcd(k.Step[dim], extent)
	}
	for i, a := range l.Args {
		if !bytes.Equal(a.Value, k.first.Args[i].Value) {
			if differs = true; !slices.Contains(k.Varying, params[i].Name) {
				k.Varying = append(k.Varying, params[i].Name)
			}
		}
	}
	if isLater = differs && k.later < mostLater && k.Launches >= laterCounts[k.later]; isLater {
		k.later++
	}
	return false, isLater
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// Watch starts to follow a kernel, unless others were named. Lack says why it has no source, if it has none.
func (r *Recorder) Watch(device string, described tune.Kernel, lack string) *Kernel {
	if len(r.names) > 0 && !slices.Contains(r.names, described.Name) {
		return nil
	}
	k := &Kernel{described: described, device: device, shapes: []*kind{}}
	r.kernels = append(r.kernels, k)
	if lack != "" {
		k.refusal = errors.New(lack)
		return k
	}
	for name := range described.Headers {
		if stem, isRival := strings.CutSuffix(name, cpp.RivalSuffix); isRival {
			k.refusal = fmt.Errorf("it is not clear which file its header %s is", stem)
			return k
		}
	}
	signatures, err := clc.Signatures(described)
	at := slices.IndexFunc(signatures, func(s clc.Signature) bool { return s.Name == described.Name })
	if at < 0 {
		k.refusal = fmt.Errorf("its parameters could not be read: %w", cmp.Or(err, errors.New("the source does not show it")))
		return k
	}
	k.Params = signatures[at].Params
	return k
}

// Launch is told of a launch before it runs. It returns what to read for it, or nil.
func (r *Recorder) Launch(k *Kernel, l *Seen) *Request {
	if k.launches++; k.refusal != nil {
		return nil
	}
	if len(l.Args) != len(k.Params) {
		k.failure = errors.New("its arguments are not those that its source shows")
		return nil
	}
	s := shapeOf(l)
	k.latest = append(k.latest[:0], kindIn(&k.ranges, s.inRange()))
	isFirst, isLater := k.latest[0].add(l, k.Params)
	if len(k.shapes) == mostShapes && !slices.ContainsFunc(k.shapes, func(known *kind) bool { return known.shape == s }) {
		k.shapes = nil
	}
	if k.shapes != nil {
		k.latest = append(k.latest, kindIn(&k.shapes, s))
		isFirst, isLater = k.latest[1].add(l, k.Params)
	}
	isLargest := !slices.ContainsFunc(k.saves, func(other *save) bool { return other.shape.grid.Items() >= l.Grid.Items() })
	// Half of the limit is kept for kernels that are yet to come.
	if wanted := isFirst || isLater && r.written < r.limit/2; !wanted || len(k.saves) >= mostSaves && !isLargest {
		return nil
	}
	saved, request, err := r.save(k, l, s)
	if err != nil {
		k.failure = err
		return nil
	}
	k.saves = append(k.saves, saved)
	return request
}

// Repeat is told of a launch that is just like the last.
func (k *Kernel) Repeat() {
	k.launches++
	for _, kind := range k.latest {
		kind.Launches++
	}
}

func kindIn(kinds *[]*kind, s shape) *kind {
	at := slices.IndexFunc(*kinds, func(k *kind) bool { return k.shape == s })
	if at < 0 {
		at, *kinds = len(*kinds), append(*kinds, &kind{shape: s})
	}
	return (*kinds)[at]
}

// AddTime is told how long a launch took on the device.
func (k *Kernel) AddTime(grid, own tune.Size, elapsed time.Duration) {
	s := shape{grid: grid, own: own}
	addTime(k.shapes, s, elapsed)
	addTime(k.ranges, s.inRange(), elapsed)
}

// addTime shares a time between the kinds that differ only in their overlap, which a timing does not tell.
func addTime(kinds []*kind, s shape, elapsed time.Duration) {
	launches := 0
	for _, k := range kinds {
		if k.grid == s.grid && k.own == s.own {
			launches += k.Launches
		}
	}
	for _, k := range kinds {
		if k.grid == s.grid && k.own == s.own {
			k.Time += time.Duration(float64(elapsed) * float64(k.Launches) / float64(launches))
		}
	}
}
