package lookup

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A pairIndex finds the few pairs that matter to a site among the many with its
// kernel's name.
type pairIndex struct {
	pairs     map[pairKey]tunedb.Pair
	byVersion map[tune.ID][]pairKey
	// latest holds for each device the pairs that were measured last. Of other
	// versions than its own, a site would pick no others.
	latest map[tune.ID][]pairKey
}

type pairKey struct{ device, kernel tune.ID }

func (k pairKey) compare(other pairKey) int {
	return cmp.Or(bytes.Compare(k.kernel[:], other.kernel[:]), bytes.Compare(k.device[:], other.device[:]))
}

func newPairIndex(pairs []tunedb.Pair) *pairIndex {
	x := &pairIndex{pairs: map[pairKey]tunedb.Pair{}, byVersion: map[tune.ID][]pairKey{}, latest: map[tune.ID][]pairKey{}}
	for _, pair := range pairs {
		x.put(pair)
	}
	return x
}

func (x *pairIndex) put(pair tunedb.Pair) {
	key := pairKey{pair.Device.ID(), pair.Kernel.ID()}
	if _, known := x.pairs[key]; !known {
		version := versionOf(pair.Kernel, key.kernel)
		x.byVersion[version] = append(x.byVersion[version], key)
	}
	x.pairs[key] = pair
	latest := slices.DeleteFunc(x.latest[key.device], func(other pairKey) bool { return other == key })
	at, _ := slices.BinarySearchFunc(latest, key, func(a, b pairKey) int {
		return cmp.Or(cmp.Compare(x.pairs[b].Updated, x.pairs[a].Updated), a.compare(b))
	})
	latest = slices.Insert(latest, at, key)
	x.latest[key.device] = latest[:min(len(latest), maxRelatives)]
}

// near returns the pairs of a version, those known by name alone and the latest
// of each device, in an order that depends on nothing else.
func (x *pairIndex) near(version tune.ID) []tunedb.Pair {
	keys := slices.Concat(append(slices.Collect(maps.Values(x.latest)), x.byVersion[version], x.byVersion[anyVersion])...)
	slices.SortFunc(keys, pairKey.compare)
	var pairs []tunedb.Pair
	for _, key := range slices.Compact(keys) {
		pairs = append(pairs, x.pairs[key])
	}
	return pairs
}
