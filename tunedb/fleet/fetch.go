package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// parallelRequests hides a store's latency, and bounds the batches in memory.
	parallelRequests = 8
	// requestTimeout ends a request that only trickles. It allows 100 KB/s.
	requestTimeout = 10 * time.Minute
)

var errTooLarge = fmt.Errorf("it is larger than %d MiB", maxBatch>>20)

// fetch passes each good batch to use, one at a time and in any order. It
// returns the others, and whether any of those was no longer there.
func fetch(ctx context.Context, from remote, names []string, use func(*batch) error) (skipped []Skipped, gone bool, err error) {
	var mu sync.Mutex
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for _, name := range names {
		group.Go(func() error {
			data, err := download(groupCtx, from, name)
			var b *batch
			if err == nil {
				b, err = openBatch(name, data)
			} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, errTooLarge) {
				return fmt.Errorf("fetching %s from %s: %w", name, from, err)
			}
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				return use(b)
			}
			skipped, gone = append(skipped, Skipped{name, err.Error()}), gone || errors.Is(err, fs.ErrNotExist)
			return nil
		})
	}
	err = group.Wait()
	slices.SortFunc(skipped, func(a, b Skipped) int { return strings.Compare(a.Name, b.Name) })
	return skipped, gone, err
}

func download(ctx context.Context, from remote, name string) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	body, err := from.get(ctx, name)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data, err := io.ReadAll(io.LimitReader(body, maxBatch+1))
	if len(data) > maxBatch {
		return nil, errTooLarge
	}
	return data, err
}
