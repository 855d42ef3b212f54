package badgerfile

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/dgraph-io/badger/v4/options"
	"github.com/dgraph-io/badger/v4/table"
	"github.com/dgraph-io/badger/v4/y"
)

// The table comes from Badger's own builder, so this fails if a release of Badger changes the layout.
func TestAFlipOrACutCostsOnlyItsBlocksAndIsReported(t *testing.T) {
	const entries, mostInABlock = 300, 40
	random := rand.New(rand.NewPCG(1, 1))
	builder := table.NewTableBuilder(table.Options{BlockSize: 1 << 10, TableSize: 1 << 20, Compression: options.Snappy})
	defer builder.Close()
	want := map[string][]byte{}
	for i := range entries {
		key, value := fmt.Sprintf("key %04d", i), make([]byte, 10+random.IntN(1<<random.IntN(10)))
		for j := range value {
			value[j] = byte(random.IntN(1 + i%3*127)) // from all zeros to noise, for every kind of Snappy's elements
		}
		want[key] = value
		builder.Add(y.KeyWithTs([]byte(key), 1), y.ValueStruct{Value: value}, 0)
	}
	whole := builder.Finish()
	read := func(data []byte) (found int, lost bool) {
		for block := range Blocks(data) {
			lost = lost || block == nil
			for _, e := range block {
				if found++; !bytes.Equal(e.Value, want[string(e.Key)]) {
					t.Fatalf("%q has a wrong value", e.Key)
				}
			}
		}
		return found, lost
	}
	if found, lost := read(whole); found != entries || lost {
		t.Fatalf("%d entries in the whole table, and a loss: %v", found, lost)
	}
	for range 100 {
		at, flipped := random.IntN(len(whole)), bytes.Clone(whole)
		flipped[at] ^= 1 << random.IntN(8)
		if found, lost := read(flipped); found < entries-mostInABlock || found < entries && !lost {
			t.Fatalf("a flip at %d leaves %d entries, and a loss: %v", at, found, lost)
		}
		if found, lost := read(whole[:at]); found < entries*at/len(whole)-2*mostInABlock || !lost {
			t.Fatalf("a cut at %d of %d leaves %d entries, and a loss: %v", at, len(whole), found, lost)
		}
	}
}
