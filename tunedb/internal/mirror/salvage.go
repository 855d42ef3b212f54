package mirror

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/tunedb/tunedb/tunedb/internal/badgerfile"
	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

// Salvage passes every entry that can be read to visit, in any order and perhaps
// in several versions, and returns the gaps among them. The seal may be nil.
//
// It reads Badger's files and does not open Badger, so it changes nothing and
// works whatever state they are in. Old versions do no harm, since the mirror
// only ever grows by joins.
func (m Mirror) Salvage(ctx context.Context, seal *Seal, visit func(key, value []byte)) (gaps []table.Gap, err error) {
	for _, name := range m.tables(seal) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		data, err := os.ReadFile(filepath.Join(m.Dir, name))
		if err != nil && !os.IsNotExist(err) {
			return nil, err
		}
		var finder table.GapFinder
		for block := range badgerfile.Blocks(data) {
			if block == nil {
				finder.Lost()
			}
			for _, stored := range block {
				if isBound(stored.Key) {
					finder.Found(stored.Key)
				} else if key, value, err := m.read(stored); err != nil {
					finder.Lost()
				} else {
					finder.Found(key)
					visit(key, value)
				}
			}
		}
		gaps = append(gaps, finder.Gaps()...)
	}
	return gaps, nil
}

func (m Mirror) read(stored badgerfile.Entry) (key, value []byte, err error) {
	if value, err = stored.ReadValue(m.Dir); err == nil {
		key, value, err = unpack(stored.Key, value)
	}
	if err == nil {
		err = entry.Validate(key, value)
	}
	return key, value, err
}

// tables returns the names of the tables that are there, or should be.
func (m Mirror) tables(seal *Seal) (names []string) {
	files, _ := os.ReadDir(m.Dir) // there may be no mirror
	for _, file := range files {
		names = append(names, file.Name())
	}
	if seal != nil {
		for name := range seal.Files {
			names = append(names, filepath.Base(name))
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return filepath.Ext(name) != badgerfile.TableExt })
}
