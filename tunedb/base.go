package tunedb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/tunedb/tunedb/tunedb/internal/badgerengine"
	"github.com/tunedb/tunedb/tunedb/internal/engine"
	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
	"github.com/tunedb/tunedb/tunedb/internal/store"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

// bases are the read-only databases under the user's, as they were at Open.
type bases struct {
	stores []*store.Store
	layers stack.Stack
}

// open passes over a base that is missing or damaged, with a warning:
// a host must start all the same.
func (b *bases) open(o Options, log *engine.Log) error {
	count := 0
	add := func(layers stack.Stack, err error) error {
		if errors.Is(err, ErrNewerFormat) {
			return err
		}
		log.Warn("a base database cannot be read", err)
		count++
		for _, layer := range layers {
			layer.Base = count
			b.layers = append(b.layers, layer)
		}
		return nil
	}
	for _, path := range slices.Concat(o.BaseDirs, filepath.SplitList(os.Getenv("TUNEDB_BASE"))) {
		if path == "" {
			continue
		}
		if err := add(b.openPath(path, log)); err != nil {
			return err
		}
	}
	for i, data := range o.Bundles {
		if err := add(openBundle(fmt.Sprintf("bundle %d", i+1), data)); err != nil {
			return err
		}
	}
	return nil
}

func (b *bases) openPath(path string, log *engine.Log) (stack.Stack, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	if isHostsBadger(path) {
		return copyBadger(path, log)
	}
	base := store.New(path, log)
	b.stores = append(b.stores, base)
	if err := base.Load(); err != nil {
		return nil, err
	}
	v, err := base.View()
	if err != nil {
		return nil, err
	}
	defer v.Release() // the store holds it until it is closed
	return v.Layers, nil
}

// copyBadger reads a host's Badger into memory, since holding it open would lock the host out.
func copyBadger(dir string, log *engine.Log) (stack.Stack, error) {
	e, err := badgerengine.OpenDir(dir, true, log)
	if err != nil {
		return nil, err
	}
	defer e.Close()
	v, err := e.View()
	if err != nil {
		return nil, err
	}
	defer v.Release()
	t, err := table.InMemory(dir, func(out io.Writer) error { return v.Layers.Write(context.Background(), out, nil) })
	if err != nil {
		return nil, err
	}
	return stack.Of(entry.Join, t), nil
}

func openBundle(name string, data []byte) (stack.Stack, error) {
	t, err := table.FromBytes(name, data)
	if err != nil {
		return nil, err
	}
	return stack.Of(entry.Join, t), nil
}

func (b *bases) close() {
	for _, base := range b.stores {
		base.Close()
	}
}
