package cli

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/tunedb/tunedb/tunedb/fleet"
)

// storeHelp is shared by push, pull and compact.
const storeHelp = `URL is a directory, or s3://BUCKET/PREFIX with keys in $AWS_ACCESS_KEY_ID and
$AWS_SECRET_ACCESS_KEY. For a store other than Amazon's, set $AWS_ENDPOINT_URL or
add ?endpoint=https://HOST:PORT.`

// sayWaiting tells the user that a store is silent.
func (a *app) sayWaiting(silence, limit time.Duration) {
	fmt.Fprintf(a.errOut, "waiting for the store, which has not answered for %v; giving up at %v\n", silence, limit)
}

// reportTransfer prints what a transfer moved, unless it ended in an error.
func (a *app) reportTransfer(asJSON bool, verb string, r fleet.Report, err error) error {
	for _, skipped := range r.Skipped {
		fmt.Fprintf(a.errOut, "warning: skipped batch %s: %s\n", skipped.Name, skipped.Reason)
	}
	if r.Forgotten > 0 {
		fmt.Fprintf(a.errOut, "left out %d measurements of forgotten origins; `pull --all` takes them again\n", r.Forgotten)
	}
	if err != nil {
		return err
	}
	if r.Batches == 0 {
		return a.report(asJSON, r, "nothing new")
	}
	return a.report(asJSON, r, "%s %d measurements in %d batches (%s)", verb, r.Measurements, r.Batches, humanize.IBytes(uint64(r.Bytes)))
}
