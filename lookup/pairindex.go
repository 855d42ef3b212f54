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
// kernel's name. It holds for each device the pairs that were measured last:
// of other versions than its own, a site would pick no others.
type pairIndex map[tune.ID][]indexedPair

type indexedPair struct {
	tunedb.Pair
	kernelID tune.ID
}

func compareIDs(a, b tune.ID) int { return bytes.Compare(a[:], b[:]) }

func newPairIndex(pairs []tunedb.Pair) pairIndex {
	x := pairIndex{}
	for _, pair := range pairs {
		x.put(pair)
	}
	return x
}

func (x pairIndex) put(pair tunedb.Pair) {
	device, kernel := pair.Device.ID(), pair.Kernel.ID()
	latest := slices.DeleteFunc(x[device], func(other indexedPair) bool { return other.kernelID == kernel })
	latest = append(latest, indexedPair{pair, kernel})
	slices.SortFunc(latest, func(a, b indexedPair) int {
		return cmp.Or(cmp.Compare(b.Updated, a.Updated), compareIDs(a.kernelID, b.kernelID))
	})
	x[device] = latest[:min(len(latest), maxRelatives)]
}

// near returns for each device its latest pairs, and those of a site's own
// kernel and of the name alone, in an order that depends on nothing else.
func (x pairIndex) near(db *tunedb.DB, s *Site) (pairs []tunedb.Pair, err error) {
	wanted := slices.Compact([]tune.ID{s.kernelID, tune.Kernel{Name: s.kernel.Name}.ID()})
	for _, device := range slices.SortedFunc(maps.Keys(x), compareIDs) {
		latest := x[device]
		for _, p := range latest {
			pairs = append(pairs, p.Pair)
		}
		for _, kernel := range wanted {
			if len(latest) < maxRelatives || slices.ContainsFunc(latest, func(p indexedPair) bool { return p.kernelID == kernel }) {
				continue // it is among them, if it is stored
			}
			pair, found, err := db.Pair(latest[0].Device, tune.Kernel{Name: s.kernel.Name, Digest: kernel})
			if err != nil {
				return nil, err
			}
			if found {
				pairs = append(pairs, pair)
			}
		}
	}
	return pairs, nil
}
