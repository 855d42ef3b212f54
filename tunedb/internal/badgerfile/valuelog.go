package badgerfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"

	"github.com/dgraph-io/badger/v4/y"
)

// inValueLog is the bit of an entry's Meta which says that its value is a file's
// number, a size and an offset.
const inValueLog = 1 << 1

// ReadValue returns the entry's value, which may lie in a value log in dir.
func (e *Entry) ReadValue(dir string) ([]byte, error) {
	if e.Meta&inValueLog == 0 {
		return e.Value, nil
	}
	field := func(i int) uint32 { return binary.NativeEndian.Uint32(e.Value[4*i:]) }
	file, err := os.Open(filepath.Join(dir, fmt.Sprintf("%06d.vlog", field(0))))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	logged := make([]byte, field(1))
	if _, err := file.ReadAt(logged, int64(field(2))); err != nil {
		return nil, err
	}
	// Two bytes of flags, the sizes of the key and the value, an expiry, the key,
	// the value and a checksum.
	body, checksum := logged[:len(logged)-crc32.Size], logged[len(logged)-crc32.Size:]
	if crc32.Checksum(body, y.CastagnoliCrcTable) != binary.BigEndian.Uint32(checksum) {
		return nil, errors.New("a value has the wrong checksum")
	}
	_, n := binary.Uvarint(body[2:])
	size, _ := binary.Uvarint(body[2+n:])
	return body[len(body)-int(size):], nil
}
