package pipe

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	// A ticket lasts for this many later ones, so that a client that never
	// records does not fill the memory.
	maxTickets = 1 << 18
	// A client that does not wait for replies records faster than any device
	// launches. Flushing this often keeps the tuner from dropping any.
	flushEvery = 8192
)

type server struct {
	warner
	tuner    *lookup.Tuner
	sites    map[int]*lookup.Site
	lastSite int
	tickets  []ticket // a ring; ticket n is at n-1
	issued   uint64
	records  int
}

type ticket struct {
	site   *lookup.Site // nil once recorded
	choice lookup.Choice
}

type answer struct {
	Config tune.Config   `json:"config"`
	Source lookup.Source `json:"source"`
	Time   time.Duration `json:"time_ns,omitempty"`
	Global []int         `json:"global,omitempty"`
	Ticket uint64        `json:"ticket,omitempty"`
}

var done = struct{}{}

func (s *server) handle(line []byte) (any, error) {
	r, err := parse(line, &s.warner)
	if err != nil {
		return nil, err
	}
	switch r.Op {
	case "prepare":
		return s.prepare(r)
	case "choose", "best", "explain":
		return s.ask(r)
	case "record":
		return done, s.record(r)
	case "release":
		_, err := s.site(r)
		delete(s.sites, r.Site)
		return done, err
	case "counters":
		return s.tuner.Counters(), nil
	case "flush":
		if err := s.tuner.Flush(); err != nil {
			return nil, err
		}
		_ = s.tuner.Refresh() // the tuner warns of what it cannot read
		return done, nil
	}
	return nil, fmt.Errorf("op %.40q is none of prepare, choose, record, best, explain, release, counters and flush", r.Op)
}

func (s *server) prepare(r *request) (any, error) {
	options := []lookup.SiteOption{
		lookup.Candidates(r.Candidates...), lookup.TimedBy(r.Timer), lookup.SwitchCost(time.Duration(r.SwitchCostNS)),
	}
	if r.Mode != "" {
		options = append(options, lookup.InMode(r.Mode))
	}
	if r.Params != nil {
		options = append(options, lookup.StoredParams(r.Params...))
	}
	if r.LogMisses {
		options = append(options, lookup.LogMisses())
	}
	if r.Candidates != nil && len(r.Candidates) == 0 {
		return nil, errors.New("the list of candidates is empty; leave it out to allow every legal work-group size")
	}
	site, err := s.tuner.Prepare(r.Device, r.Kernel, options...)
	if err != nil {
		return nil, err
	}
	for _, warning := range site.Warnings() {
		s.warn(warning)
	}
	s.lastSite++
	s.sites[s.lastSite] = site
	return map[string]int{"site": s.lastSite}, nil
}

func (s *server) site(r *request) (*lookup.Site, error) {
	if s.sites[r.Site] == nil {
		return nil, fmt.Errorf("site %d has not been prepared, or has been released", r.Site)
	}
	return s.sites[r.Site], nil
}

func (s *server) ask(r *request) (any, error) {
	site, err := s.site(r)
	if err != nil {
		return nil, err
	}
	launch, err := r.launch()
	switch {
	case err != nil:
		return nil, err
	case r.Op == "explain":
		return site.ExplainFor(launch), nil
	case r.Op == "best":
		return answerOf(site.BestFor(launch), 0), nil
	}
	choice := site.ChooseFor(launch)
	if len(s.tickets) < maxTickets {
		s.tickets = append(s.tickets, ticket{})
	}
	s.tickets[s.issued%maxTickets] = ticket{site, choice}
	s.issued++
	return answerOf(choice, s.issued), nil
}

func answerOf(choice lookup.Choice, ticket uint64) answer {
	return answer{choice.Config(), choice.Source(), choice.Time(), choice.Global().Slice(), ticket}
}

func (s *server) record(r *request) error {
	switch {
	case r.Ticket == 0 || r.Ticket > s.issued:
		return fmt.Errorf("ticket %d has not been issued", r.Ticket)
	case s.issued-r.Ticket >= maxTickets:
		return fmt.Errorf("ticket %d has expired: %d later ones have been issued", r.Ticket, maxTickets)
	case r.TimeNS == nil && r.Failure == "":
		return errors.New("a record needs time_ns or failure")
	}
	t := &s.tickets[(r.Ticket-1)%maxTickets]
	if t.site == nil {
		return fmt.Errorf("ticket %d has been recorded already", r.Ticket)
	}
	if r.Failure != "" {
		failure, _ := tune.ParseFailure(r.Failure)
		t.site.Record(t.choice, 0, cmp.Or(failure, tune.Failed))
	} else {
		elapsed := time.Duration(math.Round(min(max(*r.TimeNS, 0), float64(2*tune.MaxTime))))
		if t.site.Record(t.choice, elapsed, nil); !tune.Plausible(elapsed) {
			return fmt.Errorf("time_ns %g is rejected: it must be above zero and at most %v", *r.TimeNS, tune.MaxTime)
		}
	}
	*t = ticket{}
	if s.records++; s.records%flushEvery == 0 {
		_ = s.tuner.Flush() // the client's own flush reports a failure
	}
	return nil
}
