package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	// silenceLimit outlasts the retransmissions after a short outage, and lets a
	// command end within a minute.
	silenceLimit = 45 * time.Second
	// firstNotice is longer than a healthy store takes to answer.
	firstNotice = 3 * time.Second
	noticeEvery = 10 * time.Second
	watchEvery  = time.Second
)

var errSilent = fmt.Errorf("the store has not answered for %v", silenceLimit)

// A watchdog ends a transfer whose store is silent. It watches the transfer as
// a whole, because the S3 client repeats a request that fails, and a limit for
// each would add up. Time in which nothing waits for the store does not count.
type watchdog struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	done    chan struct{}
	waiting atomic.Int32 // calls that are blocked on the store
	heard   atomic.Bool  // since the last tick
}

type watchdogKey struct{}

// startWatchdog returns the context for a transfer's requests. notify may be nil.
func startWatchdog(ctx context.Context, notify func(silence, limit time.Duration)) (context.Context, *watchdog) {
	w := &watchdog{done: make(chan struct{})}
	w.ctx, w.cancel = context.WithCancelCause(context.WithValue(ctx, watchdogKey{}, w))
	go func() {
		defer close(w.done)
		var silence time.Duration
		for tick := time.Tick(watchEvery); silence < silenceLimit; {
			select {
			case <-w.ctx.Done():
				return
			case <-tick:
			}
			if w.heard.Swap(false) {
				silence = 0
			} else if w.waiting.Load() > 0 {
				if silence += watchEvery; notify != nil && silence%noticeEvery == firstNotice {
					notify(silence, silenceLimit)
				}
			}
		}
		w.cancel(errSilent)
	}()
	return w.ctx, w
}

// stop ends the watch. If that ended the transfer, it makes the error say so.
func (w *watchdog) stop(err *error) {
	w.cancel(nil)
	<-w.done
	if *err != nil && errors.Is(context.Cause(w.ctx), errSilent) && !errors.Is(*err, errSilent) {
		*err = fmt.Errorf("%w: %w", errSilent, *err)
	}
}

// A watchedTransport tells the watchdog in a request's context what moves.
type watchedTransport struct{ next http.RoundTripper }

func (t watchedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	w, watched := request.Context().Value(watchdogKey{}).(*watchdog)
	if !watched {
		return t.next.RoundTrip(request)
	}
	if request.Body != nil && request.Body != http.NoBody {
		request = request.Clone(request.Context())
		request.Body = watchedBody{request.Body, w}
	}
	w.waiting.Add(1)
	defer w.waiting.Add(-1)
	response, err := t.next.RoundTrip(request)
	if err == nil {
		w.heard.Store(true)
		response.Body = watchedBody{response.Body, w}
	}
	return response, err
}

// A watchedBody is that of a reply, or of a request, which is read as fast as
// the store takes it.
type watchedBody struct {
	io.ReadCloser
	watchdog *watchdog
}

func (b watchedBody) Read(data []byte) (int, error) {
	b.watchdog.waiting.Add(1)
	defer b.watchdog.waiting.Add(-1)
	n, err := b.ReadCloser.Read(data)
	if n > 0 {
		b.watchdog.heard.Store(true)
	}
	return n, err
}
