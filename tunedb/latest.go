package tunedb

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Pair returns the pair of a device and a kernel, if it has results or pins.
func (db *DB) Pair(device tune.Device, kernel tune.Kernel) (p Pair, found bool, err error) {
	r, err := db.read()
	if err != nil {
		return p, false, err
	}
	defer r.close()
	for _, p := range r.pairs(entry.PairPart(device, kernel)) {
		return p, true, nil
	}
	return p, false, nil
}

// LatestPairs is [DB.Pairs] for one name, with only the n pairs of each device
// that were measured last. It does not decode the others, so it stays quick
// where thousands of generated kernels share the name.
func (db *DB) LatestPairs(kernelName string, n int) ([]Pair, error) {
	r, err := db.read()
	if err != nil {
		return nil, err
	}
	defer r.close()
	type undecoded struct {
		key, value []byte
		version    uint64
		updated    int64
	}
	latest := map[string][]undecoded{} // by the device's descriptor, the newest first
	var device []byte
	for scan := range r.scan(entry.KindPair.Key(entry.NamePart(kernelName))) {
		var updated int64
		if device, updated, err = entry.PeekPair(scan.Value(), device); !r.ok(err) {
			continue
		}
		kept := latest[string(device)]
		if at, _ := slices.BinarySearchFunc(kept, updated, func(u undecoded, updated int64) int {
			return cmp.Or(cmp.Compare(updated, u.updated), -1) // of equals, the earlier key stays
		}); at < n {
			latest[string(device)] = slices.Insert(kept[:min(len(kept), n-1)], at, undecoded{scan.Key(), scan.Value(), scan.Version(), updated})
		}
	}
	var all []undecoded
	for _, kept := range latest {
		all = append(all, kept...)
	}
	slices.SortFunc(all, func(a, b undecoded) int { return bytes.Compare(a.key, b.key) })
	var pairs []Pair
	for _, u := range all {
		if p, err := decodePair(u.value, u.version); r.ok(err) {
			pairs = append(pairs, p)
		}
	}
	return pairs, nil
}
