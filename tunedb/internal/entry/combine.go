// Package entry defines what the keys and values of a table mean, and how two
// values of one key become one.
//
// Values form a semilattice under [Join]: merging the same entries in any
// order, any number of times, gives the same bytes. Only a host's new reports
// are counted with [Add], which the store applies exactly once.
package entry

import (
	"bytes"
	"math"
)

// A Mode says how a value is combined with those that came before it.
type Mode uint8

// The modes.
const (
	// Join merges two states.
	Join Mode = iota
	// Add counts new timings and misses in. Other kinds are joined.
	Add
	// Under joins a base database to the user's, whose pins and models stay.
	Under
)

// Combine returns the one value that stands for earlier, which may be nil, and later.
func Combine(mode Mode, key, earlier, later []byte) ([]byte, error) {
	if earlier == nil || mode != Add && bytes.Equal(earlier, later) {
		return later, nil
	}
	kind := KindOf(key)
	if sharesHistory(key) {
		kind = KindHistory
	}
	switch {
	case kind == KindHistory && mode == Add:
		return combine(DecodeHistory, History.Add, earlier, later)
	case kind == KindHistory:
		return joinHistories(earlier, later)
	case kind == KindPair:
		return combine(DecodePair, Pair.Join, earlier, later)
	case kind == KindMiss && mode == Add:
		return combine(DecodeRegister, addMisses, earlier, later)
	case kind == KindRetired, mode == Under && kind != KindKernel:
		return earlier, nil
	}
	return combine(DecodeRegister, Register.Join, earlier, later)
}

func combine[T interface{ Encode() []byte }](decode func([]byte) (T, error), merge func(T, T) T, earlier, later []byte) ([]byte, error) {
	a, err := decode(earlier)
	if err != nil {
		return nil, err
	}
	b, err := decode(later)
	if err != nil {
		return nil, err
	}
	return merge(a, b).Encode(), nil
}

// addMisses sums registers whose rank is a count.
func addMisses(a, b Register) Register {
	b.Rank += min(a.Rank, math.MaxInt64-b.Rank)
	return b
}

// sharesHistory reports whether the key's value is the versions of a history.
func sharesHistory(key []byte) bool {
	return KindOf(key) == KindShared && len(key) > RemoteSize && KindOf(key[1+RemoteSize:]) == KindHistory
}
