package entry

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Kind is the first byte of a key.
type Kind byte

// The kinds. Large values sort first, so that no seek for anything else lands
// on one; descriptors come before histories, so that a file cut short keeps them.
const (
	KindKernel       Kind = 'K' // kernel ID: a Register with the whole descriptor
	KindModel        Kind = 'M' // name: a Register with the model
	KindPair         Kind = 'P' // pair: a Pair
	KindPin          Kind = 'Q' // pair, dataset: a Register with the configuration
	KindModelVersion Kind = 'V' // name: the model's Register without the model
	KindHistory      Kind = 'c' // pair, dataset, configuration, timer: a History
	KindRetired      Kind = 'f' // name of a batch or a mirror that this segment takes the place of: nothing
	KindMiss         Kind = 'm' // pair, dataset: a Register with the description, ranked by count
	KindReceipts     Kind = 'r' // remote: a Register with the names of its known batches
	KindShared       Kind = 's' // remote, another key: which version of it the remote holds
)

// KindOf returns the kind of a key.
func KindOf(key []byte) Kind {
	if len(key) == 0 {
		return 0
	}
	return Kind(key[0])
}

// Key returns the key of this kind that is made of parts. With the last parts
// left out, it is a prefix to scan.
func (k Kind) Key(parts ...[]byte) []byte {
	return slices.Concat(append([][]byte{{byte(k)}}, parts...)...)
}

const (
	pairHashSize = 16
	// RemoteSize is the size of the part that names a remote.
	RemoteSize = 8
)

// NamePart returns the start of the pair parts of all kernels with a name.
func NamePart(kernelName string) []byte { return appendText(nil, kernelName) }

// PairPart returns the part of a key that names a device and a kernel.
func PairPart(device tune.Device, kernel tune.Kernel) []byte {
	deviceID, kernelID := device.ID(), kernel.ID()
	sum := sha256.Sum256(append(deviceID[:], kernelID[:]...))
	return append(NamePart(kernel.Name), sum[:pairHashSize]...)
}

// DatasetPart returns the part of a key that names a dataset. No part is a
// prefix of another, and they sort by tag, dimensions, items and extents.
func DatasetPart(d tune.Dataset) []byte {
	part := append(appendText(make([]byte, 0, 32), d.Tag()), byte(d.Dims()))
	extents := d.Extents()
	part = appendNumber(part, uint64(extents.Items()))
	for _, extent := range extents[:d.Dims()] {
		part = appendNumber(part, uint64(extent))
	}
	part = appendText(part, d.Types())
	if features := d.Features(); features != nil {
		for _, name := range slices.Sorted(maps.Keys(features)) {
			part = appendNumber(appendText(append(part, 1), name), math.Float64bits(features[name]))
		}
	}
	return append(part, 0)
}

// AppendConfigKey appends what follows the dataset in a history's key.
func AppendConfigKey(scenario []byte, config tune.Config, timer tune.Timer) []byte {
	text, _ := config.MarshalBinary() // never fails
	return append(append(scenario, text...), byte(timer))
}

// appendText escapes NUL and ends with one, which keeps the order of texts.
func appendText(key []byte, text string) []byte {
	return append(append(key, strings.ReplaceAll(text, "\x00", "\x00\xff")...), 0, 0)
}

// appendNumber puts the count of bytes first, which keeps the order of numbers.
func appendNumber(key []byte, n uint64) []byte {
	var whole [8]byte
	binary.BigEndian.PutUint64(whole[:], n)
	size := (bits.Len64(n) + 7) / 8
	return append(append(key, byte(size)), whole[8-size:]...)
}

// A Place is the parsed key of a history, a pin or a miss.
type Place struct {
	Pair     []byte // the pair part
	Scenario []byte // the key up to the end of the dataset
	Dataset  tune.Dataset
}

// DatasetPart returns the part of the key that names the dataset.
func (p Place) DatasetPart() []byte { return p.Scenario[1+len(p.Pair):] }

var errKey = errors.New("a key is malformed")

// ParsePlace reads the key of a history, a pin or a miss.
func ParsePlace(key []byte) (Place, error) {
	r := keyReader{rest: key}
	r.take(1)
	r.text()
	r.take(pairHashSize)
	pairEnd := len(key) - len(r.rest)

	tag, extents := r.text(), make([]int, min(r.byte(), 3))
	r.number()
	for i := range extents {
		extents[i] = int(r.number())
	}
	dataset := tune.Grid(extents...).WithTag(tag)
	if types := r.text(); types != "" {
		dataset = dataset.WithTypes(types)
	}
	features := map[string]float64{}
	for r.byte() == 1 {
		name := r.text()
		features[name] = math.Float64frombits(r.number())
	}
	if r.short {
		return Place{}, errKey
	}
	if len(features) > 0 {
		dataset = dataset.WithFeatures(features)
	}
	return Place{Pair: key[1:pairEnd], Scenario: key[:len(key)-len(r.rest)], Dataset: dataset}, nil
}

// ParseConfigKey reads what follows the dataset in a history's key.
func ParseConfigKey(rest []byte) (config tune.Config, timer tune.Timer, err error) {
	if len(rest) == 0 {
		return config, timer, errKey
	}
	err = config.UnmarshalBinary(rest[:len(rest)-1])
	return config, tune.Timer(rest[len(rest)-1]), err
}

// A keyReader takes parts off a key. Past the end it gives zeros and sets short.
type keyReader struct {
	rest  []byte
	short bool
}

func (r *keyReader) take(n int) (taken []byte) {
	if n < 0 || n > len(r.rest) {
		r.rest, r.short = nil, true
		return nil
	}
	taken, r.rest = r.rest[:n], r.rest[n:]
	return taken
}

func (r *keyReader) byte() byte {
	if taken := r.take(1); taken != nil {
		return taken[0]
	}
	return 0
}

func (r *keyReader) text() string {
	text := r.take(bytes.Index(r.rest, []byte{0, 0}))
	r.take(2)
	return strings.ReplaceAll(string(text), "\x00\xff", "\x00")
}

func (r *keyReader) number() (n uint64) {
	for _, b := range r.take(int(r.byte())) {
		n = n<<8 | uint64(b)
	}
	return n
}
