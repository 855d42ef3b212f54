package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"sync/atomic"
	"time"
)

// OriginOf returns the origin of the database that holds a file which is
// created once and never changed.
//
// An origin is computed and not stored, because a stored name would be copied
// with the directory: two copies would then count on under one name, and merging
// them would keep only one's timings. The host's name tells apart clones of a disk.
func OriginOf(path string) (string, error) {
	identity, err := fingerprint(path)
	if err != nil {
		return "", err
	}
	host, _ := os.Hostname() // the fingerprint alone will do
	return OriginFrom(identity + host), nil
}

// OriginFrom returns the origin for a text that no other database has.
func OriginFrom(identity string) string {
	sum := sha256.Sum256([]byte(identity))
	return hex.EncodeToString(sum[:8])
}

var lastStamp atomic.Int64

// Stamp returns the time in Unix nanoseconds, never the same one twice.
func Stamp() int64 {
	for {
		last := lastStamp.Load()
		if next := max(last+1, time.Now().UnixNano()); lastStamp.CompareAndSwap(last, next) {
			return next
		}
	}
}
