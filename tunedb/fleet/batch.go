package fleet

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

const (
	// batchTarget is the size, before compression, at which a batch is closed.
	batchTarget = 16 << 20
	// maxBatch bounds a batch, compressed or not. It leaves room for one more
	// entry of any size.
	maxBatch = batchTarget + table.MaxEntry

	batchExt     = ".tunedb"
	mergedPrefix = "merged-"
	// mergedPrefixSize includes the random part.
	mergedPrefixSize = len(mergedPrefix) + 12
)

// batchName finds the names of batches: a checksum, after a mark for those that
// Compact wrote.
var batchName = regexp.MustCompile(`(?:` + mergedPrefix + `[a-z2-7]{12}-)?[0-9a-f]{32}\` + batchExt)

// A batch is a table of histories with the descriptors that they need.
type batch struct {
	name         string
	data         []byte
	table        *table.Table
	measurements int
}

func checksumName(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16]) + batchExt
}

// newMergedPrefix returns the start of the names of one compaction's batches.
// It is unique, so that no compaction can remove what another has just written
// in place of its own input.
func newMergedPrefix() string { return mergedPrefix + strings.ToLower(rand.Text()[:12]) + "-" }

func isMerged(name string) bool { return strings.HasPrefix(name, mergedPrefix) }

func anyMerged(names []string) bool { return slices.ContainsFunc(names, isMerged) }

// openBatch checks all of a batch, which anyone may have written.
func openBatch(name string, data []byte) (*batch, error) {
	if !strings.HasSuffix(name, checksumName(data)) {
		return nil, errors.New("its content does not match the checksum in its name")
	}
	t, err := table.FromBytes("it", data)
	if err != nil {
		return nil, err
	}
	if t.RawSize() > maxBatch {
		return nil, errTooLarge
	}
	b := &batch{name: name, data: data, table: t}
	return b, t.Verify(func(key, value []byte) error {
		switch kind := entry.KindOf(key); kind {
		case entry.KindHistory:
			history, _ := entry.DecodeHistory(value) // Validate reports it
			b.measurements += len(history)
		case entry.KindKernel, entry.KindPair:
		default:
			return fmt.Errorf("it holds an entry of kind %q, which batches do not", byte(kind))
		}
		return entry.Validate(key, value)
	})
}

func (b *batch) addTo(entries *stack.Sorter) {
	for c := b.table.Seek(nil); c.Valid(); c.Next() {
		entries.Add(c.Key(), c.Value())
	}
}
