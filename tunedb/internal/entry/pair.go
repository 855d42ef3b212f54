package entry

import (
	"bytes"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// Describe returns the stored form of a device and a kernel without its source.
func Describe(device tune.Device, kernel tune.Kernel) []byte {
	e := newEncoder()
	e.array(2)
	e.descriptor(device)
	e.descriptor(kernel.WithoutSource())
	return e.finish()
}

// DecodeDescription reads what Describe wrote.
func DecodeDescription(data []byte) (device tune.Device, kernel tune.Kernel, err error) {
	d := newDecoder(data)
	d.fields(2)
	d.descriptor(&device)
	d.descriptor(&kernel)
	return device, kernel, d.finish()
}

// A launchedKernel is a kernel's descriptor with one more field, which readers of
// a plain description pass over.
type launchedKernel struct {
	tune.Kernel `json:",inline"`
	Args        []float64 `json:"args"`
}

// DescribeLaunch is Describe with the arguments of a launch.
func DescribeLaunch(device tune.Device, kernel tune.Kernel, args []float64) []byte {
	e := newEncoder()
	e.array(2)
	e.descriptor(device)
	e.descriptor(launchedKernel{kernel.WithoutSource(), args})
	return e.finish()
}

// DecodeLaunch reads what DescribeLaunch or Describe wrote.
func DecodeLaunch(data []byte) (device tune.Device, kernel tune.Kernel, args []float64, err error) {
	var launched launchedKernel
	d := newDecoder(data)
	d.fields(2)
	d.descriptor(&device)
	d.descriptor(&launched)
	return device, launched.Kernel, launched.Args, d.finish()
}

// A Pair describes a device and a kernel. Every table that holds one of their
// histories or pins holds their Pair too.
type Pair struct {
	// Description holds what [Describe] returns, ranked by the latest timing.
	Description Register
	Datasets    Sketch
}

// Join merges two pairs. It is commutative, associative and idempotent.
func (p Pair) Join(other Pair) Pair {
	joined := Pair{p.Description.Join(other.Description), slices.Clone(p.Datasets)}
	for _, hash := range other.Datasets {
		joined.Datasets.insert(hash)
	}
	return joined
}

// Encode returns the pair's stored form.
func (p Pair) Encode() []byte {
	e := newEncoder()
	e.array(3)
	e.int(p.Description.Rank)
	e.bytes(p.Description.Data)
	e.array(len(p.Datasets))
	for _, hash := range p.Datasets {
		e.int(hash)
	}
	return e.finish()
}

// DecodePair reads what Encode wrote.
func DecodePair(value []byte) (Pair, error) {
	d := newDecoder(value)
	d.fields(3)
	p := Pair{Description: Register{Rank: d.int(), Data: d.bytes()}}
	for range d.array(sketchSize) {
		p.Datasets.insert(d.int())
	}
	return p, d.finish()
}

// PeekPair returns a stored pair's rank, and bytes that stand for its device's
// descriptor. likely is such bytes from an earlier call, or nil; where they
// match, the descriptor is not read.
func PeekPair(value, likely []byte) (device []byte, rank int64, err error) {
	d := newDecoder(value)
	d.fields(3)
	rank, description := d.int(), d.bytes()
	if device = likely; likely == nil || !bytes.HasPrefix(description, likely) {
		d.data = description
		d.rest.Reset(description)
		d.fields(2)
		d.skip(maxNesting)
		device = description[:len(description)-d.rest.Len()]
	}
	d.rest.Reset(nil)
	if err := d.finish(); err != nil {
		return nil, 0, err
	}
	return device, rank, nil
}

// sketchSize gives a standard error of 1/sqrt(64-2), or 13%.
const sketchSize = 64

// A Sketch counts distinct datasets by their smallest 32-bit hashes, in order.
// Unlike a counter, two sketches can be merged without knowing what they share.
type Sketch []int64

// Add counts the dataset with the given part of a key.
func (s *Sketch) Add(datasetPart []byte) { s.insert(int64(xxhash.Sum64(datasetPart) >> 32)) }

func (s *Sketch) insert(hash int64) {
	if i, found := slices.BinarySearch(*s, hash); !found && i < sketchSize {
		*s = slices.Insert((*s)[:min(len(*s), sketchSize-1)], i, hash)
	}
}

// Count is exact below 64, and an estimate from there on.
func (s Sketch) Count() int {
	if len(s) < sketchSize {
		return len(s)
	}
	return max(sketchSize, int((sketchSize-1)*math.MaxUint32/s[sketchSize-1]))
}
