package fleet

import (
	"net/http"
	"time"
)

// Options are the settings of a transfer. The zero value suits most.
type Options struct {
	// All ignores what earlier transfers moved: Push sends everything, and Pull
	// fetches every batch, with all that was forgotten.
	All bool
	// WithSource makes Push send the kernels' source, headers and build options.
	WithSource bool
	// Index makes Push and Compact keep an index.html in the store, for web
	// servers that do not list directories. One that is there is always kept.
	Index bool

	// Waiting is called now and then while a store is silent, with for how long
	// it has been and when the transfer gives up. It may be nil.
	Waiting func(silence, limit time.Duration)

	// S3 holds what the URL and the environment do not say of a bucket.
	S3 S3Options
	// Transport replaces the default one, as for a private certificate authority.
	Transport http.RoundTripper
}

// A Report says what a transfer moved.
type Report struct {
	Batches      int       `json:"batches"`
	Measurements int       `json:"measurements"`
	Bytes        int64     `json:"bytes"`
	Removed      int       `json:"removed,omitempty"`   // batches that Compact replaced
	Forgotten    int       `json:"forgotten,omitempty"` // measurements that Pull left out, of origins that were forgotten
	Skipped      []Skipped `json:"skipped,omitempty"`
}

// Skipped is a bad batch. It is left in the store, and tried again next time.
type Skipped struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

func (r *Report) count(b *batch) {
	r.Batches++
	r.Measurements += b.measurements
	r.Bytes += int64(len(b.data))
}
