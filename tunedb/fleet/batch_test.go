package fleet

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/tunedb/tunedb/tunedb/internal/dbtest"
	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/table"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func TestABatchWithAGoodChecksumIsStillChecked(t *testing.T) {
	s := dbtest.Scenario("k", 64)
	scenario := entry.KindHistory.Key(entry.PairPart(s.Device, s.Kernel), entry.DatasetPart(s.Dataset))
	history := entry.History{entry.NewSummary(tune.Measurement{Reported: 5}, "origin", 1)}.Encode()
	for cause, content := range map[string][2][]byte{
		"local_x is -1":  {entry.AppendConfigKey(bytes.Clone(scenario), tune.Local(-1), tune.Event), history},
		"does not fit":   {entry.AppendConfigKey(bytes.Clone(scenario), tune.Local(8), tune.Event), []byte("\xdd\xff\xff\xff\xff")},
		"batches do not": {entry.KindModel.Key([]byte("sizes")), entry.Register{Rank: 1}.Encode()},
		"does not match": {entry.KernelKey(tune.ID{1}), entry.EncodeKernel(s.Kernel)},
		"malformed":      {entry.KindHistory.Key(), history},
	} {
		var data bytes.Buffer
		w := table.NewWriter(&data)
		dbtest.Must(t, w.Add(content[0], content[1]))
		dbtest.Must(t, w.Close())
		if _, err := openBatch(checksumName(data.Bytes()), data.Bytes()); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestEachBatchOfALargePushStandsAlone(t *testing.T) {
	db := dbtest.Open(t, t.TempDir())
	var results []tune.Result
	for n := range 100 {
		results = append(results, dbtest.Timed(dbtest.Scenario(string(rune('a'+n%3)), 1+n), 8, 5))
	}
	dbtest.Must(t, db.Append(results))
	transfer, err := startTransfer(db, t.TempDir(), Options{})
	dbtest.Must(t, err)
	defer transfer.close()

	batches, arrived := 0, 0
	p := packer{from: transfer.view.Layers, target: 2000, send: func(b *batch) error {
		alone, other := directory(t.TempDir()), dbtest.Open(t, t.TempDir())
		dbtest.Must(t, os.WriteFile(alone.path(b.name), b.data, 0o666))
		_, err := Pull(t.Context(), other, alone.String(), Options{})
		batches, arrived = batches+1, arrived+strings.Count(dbtest.Dump(t, other), "\n")
		return err
	}}
	if err := p.run(t.Context()); err != nil || batches < 3 || arrived != len(results) {
		t.Errorf("%d scenarios in %d batches: %v", arrived, batches, err)
	}
}
