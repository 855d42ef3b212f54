package dbtest

import (
	"path"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/dgraph-io/badger/v4"

	"github.com/tunedb/tunedb/tunedb"
)

// SmallBadger returns options with which a transaction holds some 150 KB, so
// that tests meet its limits. With an empty dir it is in memory.
func SmallBadger(dir string) badger.Options {
	return badger.DefaultOptions(dir).WithInMemory(dir == "").WithLogger(nil).WithMetricsEnabled(false).
		WithMemTableSize(1 << 20).WithValueThreshold(16 << 10).WithValueLogFileSize(1 << 20).
		WithBlockCacheSize(1 << 20).WithIndexCacheSize(1 << 20).WithNumCompactors(2)
}

// OpenBadger opens a Badger until the test ends.
func OpenBadger(tb testing.TB, o badger.Options) *badger.DB {
	tb.Helper()
	db, err := badger.Open(o)
	Must(tb, err)
	tb.Cleanup(func() { Must(tb, db.Close()) })
	return db
}

const onBadgerSuffix = "OnBadger"

// AgainOnBadger runs tests once more. Where they open a directory through this
// package, they now get a host's Badger that lies there.
func AgainOnBadger(t *testing.T, tests ...func(*testing.T)) {
	for _, test := range tests {
		name := path.Ext(runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name())
		t.Run(strings.TrimPrefix(name, ".Test")+onBadgerSuffix, test)
	}
}

// OnBadger reports whether [AgainOnBadger] runs the test.
func OnBadger(tb testing.TB) bool { return strings.Contains(tb.Name(), onBadgerSuffix) }

var hosts sync.Map // a directory's path to its open Badger

// open opens a database on the test's engine.
func open(tb testing.TB, dir string, o tunedb.Options) (*tunedb.DB, error) {
	if !OnBadger(tb) {
		return tunedb.Open(dir, o)
	}
	host, found := hosts.Load(dir)
	if !found {
		host = OpenBadger(tb, SmallBadger(dir))
		hosts.Store(dir, host)
		tb.Cleanup(func() { hosts.Delete(dir) })
	}
	o.Badger = host.(*badger.DB)
	return tunedb.Open("", o)
}
