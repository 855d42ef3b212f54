package fleet_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tunedb/tunedb/tunedb/fleet"
	"github.com/tunedb/tunedb/tunedb/internal/dbtest"
)

// A faultyStore serves batches as a bucket and as a website do, with no network,
// and has one fault.
type faultyStore struct {
	batches       map[string]string
	victim, fault string
}

func newFaultyStore(t *testing.T) faultyStore {
	s := directory(t)
	for _, name := range []string{"a", "b", "c"} {
		s.push(machine(t, name))
	}
	batches := dbtest.Files(t, s.url)
	return faultyStore{batches: batches, victim: slices.Sorted(maps.Keys(batches))[1]}
}

func (s faultyStore) options() fleet.Options {
	return fleet.Options{Transport: s, S3: fleet.S3Options{Endpoint: "http://127.0.0.1", Region: "here", AccessKey: "key", SecretKey: "secret"}}
}

var faultyURLs = []string{"s3://tuning", "http://127.0.0.1/tuning"}

func (s faultyStore) RoundTrip(r *http.Request) (*http.Response, error) {
	reply := func(status int, body io.Reader) (*http.Response, error) {
		header := http.Header{"Last-Modified": {time.Unix(0, 0).UTC().Format(http.TimeFormat)}}
		return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(body), Request: r}, nil
	}
	name := path.Base(r.URL.Path)
	content, isBatch := s.batches[name]
	switch {
	case s.fault == "silent" || name == s.victim && s.fault == "no reply":
		select { // as a connection that times out, and is tried again
		case <-time.After(30 * time.Second):
			if r.URL.Query().Has("list-type") {
				return nil, io.ErrUnexpectedEOF
			}
			<-r.Context().Done()
		case <-r.Context().Done():
		}
		return nil, r.Context().Err()
	case !isBatch:
		listing := "<ListBucketResult>"
		for name := range s.batches {
			listing += fmt.Sprintf("<Contents><Key>%s</Key></Contents>", name)
		}
		return reply(http.StatusOK, strings.NewReader(listing+"</ListBucketResult>"))
	case name != s.victim:
		return reply(http.StatusOK, strings.NewReader(content))
	case s.fault == "forbidden":
		return reply(http.StatusForbidden, strings.NewReader("<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>"))
	}
	pause := map[string]time.Duration{"slow": 30 * time.Second, "half a reply": time.Hour}[s.fault]
	return reply(http.StatusOK, io.MultiReader(strings.NewReader(content[:9]), wait{r.Context(), pause},
		strings.NewReader(content[9:99]), wait{r.Context(), pause}, strings.NewReader(content[99:])))
}

// A wait is an empty reader that takes its time.
type wait struct {
	ctx   context.Context
	pause time.Duration
}

func (w wait) Read([]byte) (int, error) {
	select {
	case <-time.After(w.pause):
		return 0, io.EOF
	case <-w.ctx.Done():
		return 0, w.ctx.Err()
	}
}

// The clock is synctest's, so this takes no time.
func TestASilentStoreIsAnnouncedAndGivenUpWithinAMinute(t *testing.T) {
	s := newFaultyStore(t)
	for fault, kept := range map[string]int{"silent": 0, "no reply": 2, "half a reply": 2, "slow": 3} {
		for _, url := range faultyURLs {
			synctest.Test(t, func(t *testing.T) {
				s.fault = fault
				db, o, start := dbtest.Open(t, t.TempDir()), s.options(), time.Now()
				var notices []time.Duration
				o.Waiting = func(_, _ time.Duration) { notices = append(notices, time.Since(start)) }
				_, err := fleet.Pull(t.Context(), db, url, o)
				gaveUp := err != nil && strings.Contains(err.Error(), "has not answered") && time.Since(start) < time.Minute
				if fault == "slow" && err != nil || fault != "slow" && !gaveUp {
					t.Errorf("%s, %s: after %v: %v", url, fault, time.Since(start), err)
				}
				if got := dbtest.Timings(t, db, common); got != kept || len(notices) == 0 || notices[0] > 5*time.Second {
					t.Errorf("%s, %s: %d batches are kept, with notices at %v", url, fault, got, notices)
				}
			})
		}
	}
}

func TestAForbiddenObjectIsSkippedByName(t *testing.T) {
	s := newFaultyStore(t)
	s.fault = "forbidden"
	for _, url := range faultyURLs {
		report := store{t, url, s.options()}.pull(dbtest.Open(t, t.TempDir()))
		if report.Batches != 2 || len(report.Skipped) != 1 || report.Skipped[0].Name != s.victim {
			t.Errorf("%s: %+v", url, report)
		}
	}
}
