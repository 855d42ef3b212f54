package stack

import (
	"bytes"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/table"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func report(origin string, elapsed time.Duration) []byte {
	return entry.History{entry.NewSummary(tune.Measurement{Samples: []time.Duration{elapsed}}, origin, 1)}.Encode()
}

func TestSorterSpillsAndKeepsTheOrderOfReports(t *testing.T) {
	const keys, rounds = 3000, 4
	dir := t.TempDir()
	s := NewSorter(entry.Add, func() (string, error) { return dir, nil })
	for round := range rounds {
		for i := range keys {
			s.Add(fmt.Appendf(nil, "c%02000d", i*7%keys), report("here", time.Duration(round+1)))
		}
	}
	if len(s.runs) < 2 || cap(s.data) > 2*runSize {
		t.Fatalf("%d runs, and %d bytes in memory", len(s.runs), cap(s.data))
	}
	var data bytes.Buffer
	if err := s.Write(t.Context(), &data); err != nil {
		t.Fatal(err)
	}
	sorted, err := table.FromBytes("sorted", data.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	count := 0
	for c := sorted.Seek(nil); c.Valid(); c.Next() {
		if history, err := entry.DecodeHistory(c.Value()); err != nil || fmt.Sprint(history[0].Samples) != "[1ns 2ns 3ns 4ns]" {
			t.Fatalf("key %d has %v, %v", count, history, err)
		}
		count++
	}
	s.Close()
	if left, _ := os.ReadDir(dir); count != keys || len(left) > 0 {
		t.Errorf("%d keys, and %d files left", count, len(left))
	}
}

// A base may be a copy of the user's database, with the same batch in its spool.
func TestEachBaseAddsToItsOwnSummariesOnly(t *testing.T) {
	key := []byte("c")
	layer := func(mode entry.Mode, base int) Layer {
		one, err := table.Build("layer", func(yield func(key, value []byte) bool) { yield(key, report("here", 1)) })
		if err != nil {
			t.Fatal(err)
		}
		return Layer{Source: tableSource{one}, Mode: mode, Base: base}
	}
	value, err := Stack{layer(entry.Join, 0), layer(entry.Add, 0), layer(entry.Join, 1), layer(entry.Add, 1)}.Get(key)
	if history, _ := entry.DecodeHistory(value); err != nil || history[0].Count != 2 {
		t.Errorf("got %+v, %v; want 2 timings", history, err)
	}
}
