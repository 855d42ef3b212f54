package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func encode(t *testing.T, entries map[string]string) []byte {
	t.Helper()
	var data bytes.Buffer
	w := NewWriter(&data)
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if err := w.Add([]byte(key), []byte(entries[key])); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

// randomEntries has some keys and values that are larger than a block.
func randomEntries(random *rand.Rand, n, keySize int) map[string]string {
	entries := map[string]string{}
	for range n {
		key, value := fmt.Sprintf("%0*d", keySize, random.IntN(4*n)), fmt.Sprint(random.Uint64())
		if random.IntN(200) == 0 {
			value = string(bytes.Repeat([]byte(value), blockSize/8))
		}
		entries[key] = value
	}
	return entries
}

// countedReads counts the reads of a table's file.
type countedReads struct {
	io.ReaderAt
	reads int
}

func (c *countedReads) ReadAt(to []byte, offset int64) (int, error) {
	c.reads++
	return c.ReaderAt.ReadAt(to, offset)
}

func TestRecallReadsEachKeyOnceInBoundedMemory(t *testing.T) {
	const n = 40_000
	entries := randomEntries(rand.New(rand.NewPCG(2, 2)), n, 8)
	data := encode(t, entries)
	file := &countedReads{ReaderAt: bytes.NewReader(data)}
	table, err := Open("table", file, int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	recallEvery := func(step int) (reads int) {
		file.reads = 0
		for i := 0; i < 4*n; i += step {
			key := fmt.Sprintf("%08d", i)
			want, stored := entries[key]
			if value, err := table.Recall([]byte(key)); err != nil || string(value) != want || stored != (value != nil) {
				t.Fatalf("%s gives %.20q, %v", key, value, err)
			}
		}
		return file.reads
	}
	if first, second := recallEvery(161), recallEvery(161); first < 100 || second > 0 {
		t.Errorf("%d reads, and then %d", first, second)
	}
	if recallEvery(3); table.recalled.size > maxRecalled || len(table.recalled.values) > maxRecalled/recalledOverhead {
		t.Errorf("it holds %d keys in %d bytes", len(table.recalled.values), table.recalled.size)
	}
}

func TestTableAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, shape := range [][2]int{{0, 8}, {1, 8}, {300, 8}, {3000, 400}, {40, 3 * blockSize}} {
		n, keySize := shape[0], shape[1]
		entries := randomEntries(random, n, keySize)
		keys := slices.Sorted(maps.Keys(entries))
		table, err := FromBytes("table", encode(t, entries))
		if err != nil {
			t.Fatal(err)
		}
		var seen []string
		if err := table.Verify(func(key, _ []byte) error { seen = append(seen, string(key)); return nil }); err != nil || !slices.Equal(seen, keys) {
			t.Fatalf("%v: walked %d of %d keys: %v", shape, len(seen), len(keys), err)
		}
		for range 500 {
			key := fmt.Sprintf("%0*d", keySize, random.IntN(4*n+2))
			i, _ := slices.BinarySearch(keys, key)
			if value, err := table.Get([]byte(key)); err != nil || string(value) != entries[key] {
				t.Fatalf("%v: Get gives %.20q, %v", shape, value, err)
			}
			if c := table.Seek([]byte(key)); c.Valid() != (i < len(keys)) || c.Valid() && string(c.Key()) != keys[i] {
				t.Fatalf("%v: Seek misses key %d", shape, i)
			}
			if before := table.Before([]byte(key)); (before == nil) != (i == 0) || i > 0 && string(before) != keys[i-1] {
				t.Fatalf("%v: Before misses key %d", shape, i-1)
			}
		}
	}
}

func TestEveryFlipAndCutIsFoundAndCostsOneBlock(t *testing.T) {
	entries := randomEntries(rand.New(rand.NewPCG(2, 2)), 100, 300)
	whole := encode(t, entries)
	for at := range whole {
		flipped := bytes.Clone(whole)
		flipped[at] ^= 1 << (at % 8)
		for _, data := range [][]byte{flipped, whole[:at]} {
			table, err := FromBytes("table", data)
			if err == nil {
				err = table.Verify(nil)
			}
			if damage, ok := errors.AsType[*DamageError](err); !ok || damage.File != "table" {
				t.Fatalf("damage at byte %d of %d gives %v", at, len(whole), err)
			}
		}
		if at%16 != 0 {
			continue
		}
		kept := 0
		gaps := Salvage(flipped, func(key, value []byte) bool {
			if kept++; entries[string(key)] != string(value) {
				t.Fatalf("salvaged a wrong entry after a flip at %d", at)
			}
			return true
		})
		if lost := kept < len(entries); lost != (len(gaps) > 0) {
			t.Fatalf("a flip at %d leaves %d of %d entries, and the gaps %q", at, kept, len(entries), gaps)
		}
		if kept < len(entries)-blockSize/300-1 {
			t.Fatalf("a flip at %d leaves %d of %d entries", at, kept, len(entries))
		}
	}
}

// Checksums do not stop a file that someone wrote to be wrong.
func TestForgedBlocksDoNotPanicOrLoop(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	refused := 0
	for range 20000 {
		var file []byte
		root := 0
		for range 1 + random.IntN(3) {
			var data []byte
			for key := range random.IntN(4) {
				data = appendEntry(data, []byte{byte(key + random.IntN(2))}, []byte{byte(root * random.IntN(2)), byte(len(file) - root + random.IntN(2))})
			}
			if len(data) > 0 && random.IntN(3) == 0 {
				data[random.IntN(len(data))] = byte(random.Uint32())
			}
			root = len(file)
			file = append(file, encodeFrame(nil, int64(root), uint8(random.IntN(3)), data)...)
		}
		table, err := FromBytes("table", append(file, footer{root: int64(root), rawSize: 100, format: Format}.encode()...))
		if err == nil {
			table.Before([]byte{2})
			_, _ = table.Get([]byte{1})
			err = table.Verify(nil)
		}
		if _, ok := errors.AsType[*DamageError](err); ok {
			refused++
		} else if err != nil {
			t.Fatal(err)
		}
	}
	if refused == 0 {
		t.Error("no forgery was refused")
	}
}

func TestNewerFormatIsNotDamage(t *testing.T) {
	if _, err := FromBytes("table", footer{format: Format + 1}.encode()); !errors.Is(err, ErrNewerFormat) {
		t.Errorf("got %v", err)
	}
}

func TestWriterRefusesDisorder(t *testing.T) {
	w := NewWriter(new(bytes.Buffer))
	if err := w.Add([]byte("b"), nil); err != nil {
		t.Fatal(err)
	}
	if w.Add([]byte("b"), nil) == nil || w.Add([]byte("a"), nil) == nil {
		t.Error("a key that is not above the last was taken")
	}
}
