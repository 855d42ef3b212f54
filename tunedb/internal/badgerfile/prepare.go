package badgerfile

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/dgraph-io/badger/v4"
	badgertable "github.com/dgraph-io/badger/v4/table"

	"github.com/tunedb/tunedb/tunedb/internal/table"
)

// Prepare makes sure that opening a directory, which nobody holds, will neither
// end the process nor delete a table. It returns whether Badger was left
// unfinished, and how large a memtable the logs from then may need.
func Prepare(dir string) (memTableSize int64, unfinished bool, err error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return 0, false, err
	}
	var empty []string
	for _, file := range files {
		info, err := file.Info()
		if err != nil {
			return 0, false, err
		}
		ext := filepath.Ext(file.Name())
		if (ext == ".mem" || ext == ".vlog") && info.Size() == 0 {
			empty, unfinished = append(empty, filepath.Join(dir, file.Name())), true
		} else if ext == ".mem" {
			memTableSize, unfinished = max(memTableSize, info.Size()), true
		}
	}
	if err := checkTables(dir, files, unfinished); err != nil {
		return 0, false, err
	}
	// A kill leaves these just after they are created, and Badger refuses them.
	for _, path := range empty {
		err = errors.Join(err, os.Remove(path))
	}
	return memTableSize, unfinished, err
}

func checkTables(dir string, files []os.DirEntry, unfinished bool) error {
	path := filepath.Join(dir, badger.ManifestFilename)
	file, err := os.Open(path)
	if err != nil {
		return &table.DamageError{File: path, Err: err}
	}
	defer file.Close()
	manifest, _, err := badger.ReplayManifestFile(file, 0, badger.DefaultOptions(dir).WithLogger(nil))
	if err != nil {
		return &table.DamageError{File: path, Err: err}
	}
	for _, file := range files {
		id, isTable := badgertable.ParseFileID(file.Name())
		// Only a kill in the middle of a compaction leaves such a table.
		if _, listed := manifest.Tables[id]; isTable && !listed && !unfinished {
			return &table.DamageError{File: path, Err: errors.New("it does not list " + file.Name() + ", which Badger would delete")}
		}
	}
	for id := range manifest.Tables {
		path := badgertable.NewFilename(id, dir)
		data, err := os.ReadFile(path)
		if err == nil {
			_, err = CutIndex(data)
		}
		if err != nil {
			return &table.DamageError{File: path, Err: err}
		}
	}
	return nil
}
