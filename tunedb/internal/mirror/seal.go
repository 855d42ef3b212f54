package mirror

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/cespare/xxhash/v2"

	"github.com/tunedb/tunedb/internal/atomicfile"
	"github.com/tunedb/tunedb/tunedb/internal/badgerfile"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

const sealName = "SEAL"

// A Seal describes the mirror as Badger left it at a clean close. It is removed
// before Badger is opened, so a mirror without one was interrupted.
type Seal struct {
	Generation uint64            `json:"generation"` // of the snapshot that the mirror holds
	Segments   []string          `json:"segments"`   // the names of that snapshot's files
	Files      map[string]uint64 `json:"files"`      // the checksum of each of Badger's files
}

// checksum returns what the seal, which may be nil, says of a file.
func (s *Seal) checksum(name string) (sum uint64, sealed bool) {
	if s != nil {
		sum, sealed = s.Files[name]
	}
	return sum, sealed
}

// Seal returns the seal, or nil if there is none.
func (m Mirror) Seal() (*Seal, error) {
	f := filepath.Join(m.Dir, sealName)
	data, err := os.ReadFile(f)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	t, err := table.FromBytes(f, data)
	if err != nil {
		return nil, err
	}
	text, err := t.Get([]byte(sealName))
	if err != nil {
		return nil, err
	}
	seal := new(Seal)
	if err := json.Unmarshal(text, seal); err != nil {
		return nil, &table.DamageError{File: f, Err: err}
	}
	return seal, nil
}

// Verify returns the seal, and a fault for each file that is not as it says.
// It needs no lock: a mirror that changes meanwhile counts as having no seal.
func (m Mirror) Verify() (*Seal, []error) {
	seal, err := m.Seal()
	if err != nil {
		return nil, []error{err}
	}
	if seal == nil {
		return nil, nil
	}
	var faults []error
	for _, name := range slices.Sorted(maps.Keys(seal.Files)) {
		path := filepath.Join(m.Dir, filepath.Base(name))
		if sum, err := checksum(path); err != nil {
			faults = append(faults, &table.DamageError{File: path, Err: err})
		} else if sum != seal.Files[name] {
			faults = append(faults, &table.DamageError{File: path, Err: errors.New("it is not as it was when last closed")})
		}
	}
	if again, _ := m.Seal(); again == nil || !maps.Equal(again.Files, seal.Files) {
		return nil, nil
	}
	return seal, faults
}

func checksum(path string) (uint64, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	hash := xxhash.New()
	_, err = io.Copy(hash, file)
	return hash.Sum64(), err
}

// Identity returns a name for the mirror as it is sealed now, which no later
// mirror has. Without a seal it is empty.
func (m Mirror) Identity() string {
	sum, err := checksum(filepath.Join(m.Dir, sealName))
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%s-%016x", DirName, sum)
}

// unseal removes the seal, and then the files that it does not vouch for. With
// a nil seal, those are all.
func (m Mirror) unseal(seal *Seal) error {
	if err := os.Remove(filepath.Join(m.Dir, sealName)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	files, err := os.ReadDir(m.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, file := range files {
		if _, sealed := seal.checksum(file.Name()); !sealed {
			err = errors.Join(err, os.RemoveAll(filepath.Join(m.Dir, file.Name())))
		}
	}
	return err
}

// seal writes the seal for the files that are there now. Badger never changes a
// table, so those that the previous seal, which may be nil, lists are not read.
func (m Mirror) seal(seal Seal, previous *Seal) error {
	dir, err := os.Stat(m.Dir)
	if err != nil {
		return err
	}
	files, err := os.ReadDir(m.Dir)
	if err != nil {
		return err
	}
	seal.Files = map[string]uint64{}
	for _, file := range files {
		if sum, sealed := previous.checksum(file.Name()); sealed && filepath.Ext(file.Name()) == badgerfile.TableExt {
			seal.Files[file.Name()] = sum
			continue
		}
		path := filepath.Join(m.Dir, file.Name())
		// Badger keeps some files to their owner. This fails for another user's,
		// who has done it already.
		_ = os.Chmod(path, dir.Mode().Perm()&0o666)
		if seal.Files[file.Name()], err = checksum(path); err != nil {
			return err
		}
	}
	text, err := json.Marshal(seal)
	if err != nil {
		return err
	}
	err = atomicfile.Write(filepath.Join(m.Dir, sealName), func(out io.Writer) error {
		w := table.NewWriter(out)
		return errors.Join(w.Add([]byte(sealName), text), w.Close())
	})
	if err != nil {
		return fmt.Errorf("sealing the mirror: %w", err)
	}
	return nil
}
