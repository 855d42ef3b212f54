package badgerengine

import (
	"bytes"
	"log/slog"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dgraph-io/badger/v4"

	"github.com/tunedb/tunedb/tunedb/internal/badgerfile"
	"github.com/tunedb/tunedb/tunedb/internal/engine"
	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
)

// Keys lie around the size at which Badger stops ordering them, values around
// the size of a piece, and each round leaves old versions and deleted keys behind.
func TestBadgerReadsAsATableDoes(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := badger.Open(badger.DefaultOptions("").WithInMemory(true).WithLogger(nil).WithMemTableSize(1 << 20).WithValueThreshold(2 << 10))
	must(err)
	defer db.Close()
	e, err := Open(db, engine.NewLog(slog.Default()))
	must(err)
	random := rand.New(rand.NewPCG(1, 1))
	randomKey := func() []byte {
		key := bytes.Repeat([]byte{'M' + byte(random.IntN(2))}, []int{1, badgerfile.LongKey - 2}[random.IntN(2)])
		for range random.IntN(5) {
			key = append(key, []byte{0, 'N', 0xff}[random.IntN(3)])
		}
		return key
	}
	walk := func(s stack.Stack, prefix, start []byte) (found []string) {
		scan := s.ScanFrom(prefix, start)
		for scan.Next() {
			found = append(found, string(scan.Key()), string(scan.Value()))
		}
		must(scan.Err())
		return found
	}
	for round := range 4 {
		entries := e.NewSorter(entry.Join)
		for range 200 {
			entries.Add(randomKey(), entry.Register{Rank: random.Int64N(9), Data: make([]byte, random.IntN(3*e.pieceSize))}.Encode())
		}
		all, err := entries.Table(t.Context(), "all")
		must(err)
		must(e.Replace(t.Context(), entries))
		v, err := e.View()
		must(err)
		got, want := v.Layers, stack.Of(entry.Join, all)
		for range 40 {
			key := randomKey()
			prefix := key[:max(0, len(key)-random.IntN(4))]
			value, err := got.Get(key)
			must(err)
			wanted, _ := want.Get(key)
			if !bytes.Equal(value, wanted) || !bytes.Equal(got.Before(key), want.Before(key)) || !slices.Equal(walk(got, prefix, key), walk(want, prefix, key)) {
				t.Fatalf("round %d: they differ at a key of %d bytes that ends in %q", round, len(key), key[max(0, len(key)-6):])
			}
		}
		v.Release()
	}
}
