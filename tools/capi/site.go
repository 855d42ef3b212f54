package main

// #include "bridge.h"
import "C"

import (
	"encoding/json"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	// remembered is the number of choices that can still be recorded.
	remembered = 1 << 16
	// A ticket's low bits count choices and the rest count sites, so that
	// one site does not take another's for its own.
	ticketBits = 44
)

var sitesMade atomic.Uint64

// A site is a tunedb_site.
type site struct {
	*lookup.Site
	tuner       *tuner
	callback    gate
	firstTicket uint64
	candidates  int
	allowed     sync.Map // from a restricted dataset to a bool for each candidate

	mu sync.Mutex
	// C cannot hold a Go pointer, so it gets a ticket to this ring of choices.
	choices []lookup.Choice
	issued  uint64
	texts   map[string]*C.char // what choices point to; nil once released
	configs map[tune.Config]configTexts
}

type configTexts struct{ json, defines *C.char }

//export goChoose
func goChoose(handle C.uintptr_t, d *C.tunedb_dataset, l *C.tunedb_launch, out *C.tunedb_choice) C.tunedb_status {
	return withLaunch(handle, d, l, func(s *site, launch tune.Launch) error { return s.give(s.ChooseFor(launch), out) })
}

//export goBest
func goBest(handle C.uintptr_t, d *C.tunedb_dataset, l *C.tunedb_launch, out *C.tunedb_choice) C.tunedb_status {
	return withLaunch(handle, d, l, func(s *site, launch tune.Launch) error { return s.give(s.BestFor(launch), out) })
}

//export goInsist
func goInsist(handle C.uintptr_t, d *C.tunedb_dataset, l *C.tunedb_launch, text *C.char, out *C.tunedb_choice) C.tunedb_status {
	return withLaunch(handle, d, l, func(s *site, launch tune.Launch) error {
		var config tune.Config
		if err := json.Unmarshal([]byte(C.GoString(text)), &config); err != nil {
			return fmt.Errorf("config must be a JSON object: %w", err)
		}
		choice, found := s.InsistFor(launch, config)
		if !found {
			return fmt.Errorf("%v is no legal candidate for dataset %v", config, launch.Dataset)
		}
		return s.give(choice, out)
	})
}

//export goExplain
func goExplain(handle C.uintptr_t, d *C.tunedb_dataset, l *C.tunedb_launch, out **C.char) C.tunedb_status {
	return withLaunch(handle, d, l, func(s *site, launch tune.Launch) error {
		return giveJSON(s.ExplainFor(launch), out)
	})
}

func giveJSON(value any, out **C.char) error {
	text, err := json.Marshal(value)
	if err == nil {
		*out = C.CString(string(text))
	}
	return withStatus(C.TUNEDB_ERROR_INTERNAL, err)
}

//export goRestrict
func goRestrict(handle C.uintptr_t, d *C.tunedb_dataset, first *C.size_t, count C.size_t) C.tunedb_status {
	return withLaunch(handle, d, nil, func(s *site, launch tune.Launch) error {
		if count == 0 || signed(count) > s.candidates {
			return fmt.Errorf("a dataset cannot be restricted to %d of the site's %d candidates", count, s.candidates)
		}
		allowed := make([]bool, s.candidates)
		for _, index := range unsafe.Slice(first, count) {
			if signed(index) >= len(allowed) {
				return fmt.Errorf("the site has no candidate %d", index)
			}
			allowed[index] = true
		}
		s.allowed.Store(launch.Dataset, allowed)
		return nil
	})
}

func (s *site) allows(dataset tune.Dataset, candidate int) bool {
	allowed, restricted := s.allowed.Load(dataset)
	return !restricted || allowed.([]bool)[candidate]
}

//export goShouldTime
func goShouldTime(handle C.uintptr_t, ticket C.uint64_t) C.int {
	return flagOf(choiceOf(handle, ticket).ShouldTime())
}

//export goTimeOneIn
func goTimeOneIn(handle C.uintptr_t, ticket C.uint64_t) C.size_t {
	return C.size_t(choiceOf(handle, ticket).TimeOneIn())
}

// choiceOf returns the zero choice, which is never timed, for a ticket that is not the site's.
func choiceOf(handle C.uintptr_t, ticket C.uint64_t) (choice lookup.Choice) {
	with(handle, "site", func(s *site) (err error) {
		choice, err = s.redeem(uint64(ticket))
		return err
	})
	return choice
}

func withLaunch(handle C.uintptr_t, d *C.tunedb_dataset, l *C.tunedb_launch, work func(*site, tune.Launch) error) C.tunedb_status {
	return with(handle, "site", func(s *site) error {
		launch, err := launchOf(d, l)
		if err != nil {
			return err
		}
		return work(s, launch)
	})
}

// give hands a choice to C.
func (s *site) give(choice lookup.Choice, out *C.tunedb_choice) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.texts == nil {
		return errStale("site")
	}
	texts, known := s.configs[choice.Config()]
	if !known {
		text, _ := choice.Config().MarshalJSON() // a configuration always encodes
		texts = configTexts{s.text(string(text)), s.text(choice.Config().Defines())}
		s.configs[choice.Config()] = texts
	}
	if len(s.choices) < remembered {
		s.choices = append(s.choices, choice)
	}
	s.choices[s.issued%remembered] = choice
	*out = C.tunedb_choice{
		struct_size: out.struct_size, global: extentsOf(choice.Global()), local: extentsOf(choice.Local()),
		config: texts.json, defines: texts.defines, source: s.text(choice.Source().String()),
		time_ns: C.uint64_t(choice.Time()), index: C.int(choice.Index()), settled: flagOf(choice.Settled()),
		ticket: C.uint64_t(s.firstTicket + s.issued),
	}
	s.issued++
	return nil
}

func (s *site) text(text string) *C.char {
	if s.texts[text] == nil {
		s.texts[text] = C.CString(text)
	}
	return s.texts[text]
}

//export goRecord
func goRecord(handle C.uintptr_t, ticket, nanoseconds C.uint64_t, failure *C.char) C.tunedb_status {
	return with(handle, "site", func(s *site) error {
		choice, err := s.redeem(uint64(ticket))
		if err != nil {
			return err
		}
		var outcome error
		if failure != nil {
			if outcome, err = tune.ParseFailure(C.GoString(failure)); err != nil {
				return err
			}
		}
		s.Record(choice, time.Duration(min(nanoseconds, math.MaxInt64)), outcome)
		return nil
	})
}

func (s *site) redeem(ticket uint64) (lookup.Choice, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	number := ticket - s.firstTicket
	if number >= s.issued || s.issued-number > remembered {
		return lookup.Choice{}, fmt.Errorf("the choice is not among the latest %d of this site", remembered)
	}
	return s.choices[number%remembered], nil
}

//export goRelease
func goRelease(handle C.uintptr_t) C.tunedb_status {
	return with(handle, "site", func(s *site) error {
		s.tuner.mu.Lock()
		delete(s.tuner.sites, handle)
		s.tuner.mu.Unlock()
		s.release(handle)
		return nil
	})
}

func (s *site) release(handle C.uintptr_t) {
	handles.Delete(handle)
	s.callback.close()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, text := range s.texts {
		C.free(unsafe.Pointer(text))
	}
	s.texts = nil
}
