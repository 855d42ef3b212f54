package layer

import (
	"maps"
	"slices"
	"time"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	// maxScenarios bounds the scenarios that one run follows. Later ones keep the program's size.
	maxScenarios = 1 << 15
	// A kernel's first few scenarios get an answer, and a line in the summary, even
	// if they are launched once and never timed. A program that makes a new one at
	// each launch would otherwise keep a core busy.
	eagerScenarios = 8
	// NVIDIA's driver adds some 17 µs to the time of a kernel's first launch. A time
	// below coldMatters would make any other size look better than that launch's, so
	// it is recorded only where no later launch gives one.
	coldMatters = 600 * time.Microsecond
	// Go collects garbage on all cores whenever its heap has doubled. Without this much
	// in it from the start, that is about once for each new kernel, during its first launches.
	ballastBytes = 32 << 20
)

// Tuning is the task of "tunedb run": it chooses work-group sizes, and learns
// from their timings.
type Tuning struct {
	tuner *lookup.Tuner
	mode  lookup.Mode
	reach Reach

	command   []string
	ballast   []byte              // never touched; see ballastBytes
	kernels   map[siteKey]*kernel // nil for one that has nothing stored and has not been launched
	launched  []*kernel
	scenarios map[scenarioKey]*scenario
	sessions  map[*process]*session
	past      map[*program][]pastLaunch
	modelled  map[tune.Device]bool // the devices whose model has been loaded

	rewrites rewrites

	buildWaits time.Duration
	spent      time.Duration // of the program's time, as the layer measured it
	timed      int           // launches
}

type scenarioKey struct {
	kernel  *kernel
	dataset tune.Dataset
	own     tune.Size
}

// A session is what a Tuning knows of one process.
type session struct {
	devices map[*program][]uint64 // of each one's latest build
	slots   map[uint64]*slot      // by their place in the mailbox
}

// A slot is a scenario as one process knows it. Several may belong to one scenario here.
type slot struct {
	process    *process
	number     uint64
	kernel     *kernel
	grid, own  tune.Size
	args       rawArguments
	eager      bool
	scenario   *scenario // nil until it is needed
	outcomes   uint64    // of orders
	cold       sample    // of a short kernel's first launch
	hasLease   bool
	superseded bool // the process has ended, or has given the place to another
}

// NewTuning returns the task that tunes in the given mode.
func NewTuning(tuner *lookup.Tuner, mode lookup.Mode, reach Reach) *Tuning {
	return &Tuning{
		tuner: tuner, mode: mode, reach: reach, kernels: map[siteKey]*kernel{}, scenarios: map[scenarioKey]*scenario{},
		sessions: map[*process]*session{}, past: map[*program][]pastLaunch{}, modelled: map[tune.Device]bool{},
		rewrites: rewrites{bySite: map[siteKey][]*rewritten{}, ready: map[siteKey]storedPlans{}},
	}
}

func (t *Tuning) kind() uint64 {
	return map[lookup.Mode]uint64{lookup.Frozen: taskApply, lookup.Learn: taskTune, lookup.Search: taskSearch}[t.mode]
}

func (t *Tuning) sessionOf(p *process) *session {
	if t.sessions[p] == nil {
		t.sessions[p] = &session{devices: map[*program][]uint64{}, slots: map[uint64]*slot{}}
	}
	return t.sessions[p]
}

func (t *Tuning) addSite(p *process, s *site) {
	if s == nil {
		return
	}
	k := t.kernels[s.siteKey]
	isNew := k == nil || !k.launched
	switch {
	case k == nil:
		k = t.decide(p.server, s, nil)
	case isNew && !k.assumed(s):
		k = t.decide(p.server, s, k.stored)
	}
	if isNew {
		k.launched, t.launched = true, append(t.launched, k)
	}
	k.introduceTo(p)
}

// assumed reports whether a decision that was made ahead holds for what the driver now says.
func (k *kernel) assumed(s *site) bool {
	return k.kernel.MaxWorkGroupSize == s.kernel.MaxWorkGroupSize && s.kernel.LocalMemBytes < leastLocalMem && s.kernel.RequiredSize.IsZero()
}

// kernelAt returns the kernel of one of a process's sites, or nil.
func (t *Tuning) kernelAt(p *process, number uint64) *kernel {
	if s, _ := numbered(p.sites, number); s != nil {
		return t.kernels[s.siteKey]
	}
	return nil
}

// slotAt returns one of a process's scenarios, or nil.
func (t *Tuning) slotAt(p *process, number uint64) *slot {
	if s := t.sessionOf(p).slots[number%scenarioSlots]; s != nil && s.number == number {
		return s
	}
	return nil
}

func (t *Tuning) handle(p *process, m *message) []uint64 {
	switch m.kind {
	case sayScenario:
		t.addSlot(p, m)
	case sayRecurs:
		if s := t.slotAt(p, m.word()); s != nil {
			s.kernel.whenDecided(func() { t.leaseOnce(s) })
		}
	case sayTiming:
		t.addOutcome(p, m)
	case askRewrites:
		return t.offerRewrites(p, m)
	case askAnswer:
		k, s, taken := t.kernelAt(p, m.word()), t.slotAt(p, m.word()), m.word()
		if k != nil {
			p.await(k.decided, time.Now().Add(longestWait))
		}
		if s != nil {
			s.kernel.whenDecided(func() { t.sendLease(s, taken) })
		}
	}
	return nil
}

func (t *Tuning) addSlot(p *process, m *message) {
	s := &slot{process: p, number: m.word(), kernel: t.kernelAt(p, m.word())}
	slots, place := t.sessionOf(p).slots, s.number%scenarioSlots
	if last := (counts{countOf(m.word()), countOf(m.word())}); slots[place] != nil {
		t.closeSlot(slots[place], last)
		delete(slots, place)
	}
	s.grid, s.own, s.args = m.size(), m.size(), m.arguments()
	if grid := tune.Grid(s.grid.Slice()...); s.kernel == nil || s.number == 0 || grid.Dims() == 0 || grid.Validate() != nil {
		return
	}
	slots[place] = s
	s.kernel.followed++
	if s.eager = s.kernel.followed <= eagerScenarios; s.eager && t.mode != lookup.Search {
		s.kernel.whenDecided(func() { t.leaseOnce(s) })
	}
}

// scenarioOf returns nil if the slot's launches are left alone. Its kernel must have been decided.
func (t *Tuning) scenarioOf(s *slot) *scenario {
	k := s.kernel
	if s.scenario != nil || !k.permit.covers(!s.own.IsZero()) {
		return s.scenario
	}
	launch := tune.Launch{Dataset: tune.Grid(s.grid.Slice()...), Args: s.args.numbers(k.arguments()), Own: s.own, HasOwn: true}
	made := newPlanner(k.site, k.tuned, k.permit, t.mode).newScenario(launch)
	key := scenarioKey{k, made.dataset, s.own}
	if t.scenarios[key] == nil && len(t.scenarios) < maxScenarios {
		k.stored.recall(made)
		t.scenarios[key], k.scenarios = made, append(k.scenarios, made)
	}
	s.scenario = t.scenarios[key]
	return s.scenario
}

func (t *Tuning) leaseOnce(s *slot) {
	if !s.hasLease && t.mode != lookup.Search {
		t.sendLease(s, s.outcomes)
	}
}

// sendLease plans a slot's next launches, knowing of so many orders that the layer has taken.
func (t *Tuning) sendLease(s *slot, ordersKnown uint64) {
	if s.superseded || t.scenarioOf(s) == nil {
		return
	}
	s.hasLease = true
	launches := s.scenario.launches + s.counts().launches
	s.process.notify(s.scenario.plan(launches, s.kernel.typicalTime()).appendTo(newNotice(noticeLease).words(s.number, ordersKnown)))
}

func (t *Tuning) addOutcome(p *process, m *message) {
	k, s, ordered, cold, outcome := t.kernelAt(p, m.word()), t.slotAt(p, m.word()), m.flag(), m.flag(), m.word()
	timing := sample{time: time.Duration(m.number()), work: m.word(), local: m.size()}
	if k == nil {
		return
	}
	timed := outcome == outcomeTimed && tune.Plausible(timing.time)
	if timed {
		t.timed++
		k.whenDecided(func() { k.addTime(timing.time, cold) })
	}
	if s == nil {
		return
	}
	s.kernel.whenDecided(func() {
		s.outcomes += wordOf(ordered)
		switch {
		case t.scenarioOf(s) == nil:
			return
		case timed && cold && timing.time < coldMatters && t.mode != lookup.Search:
			s.cold = timing
		case timed:
			s.scenario.addTiming(timing)
		case outcome == outcomeRefused:
			s.scenario.addRefusal(timing.local)
		}
		if t.mode != lookup.Search { // which asks before each launch
			t.sendLease(s, s.outcomes)
		}
	})
}

func (s *slot) counts() counts {
	shared := &s.process.mailbox.scenarios[s.number%scenarioSlots]
	return counts{countOf(shared.launches.Load()), countOf(shared.resized.Load())}
}

// closeSlot takes in a slot's last counts.
func (t *Tuning) closeSlot(s *slot, last counts) {
	s.superseded = true
	k := s.kernel
	k.whenDecided(func() {
		switch {
		case s.scenario != nil || (s.eager || last.resized > 0) && t.scenarioOf(s) != nil:
			s.scenario.add(last)
			if s.cold.time > 0 && (last.launches == 1 || s.scenario.site.BestFor(s.scenario.launch).Time() == 0) {
				s.scenario.addTiming(s.cold)
			}
		case k.permit.covers(!s.own.IsZero()):
			k.others.add(last)
			k.otherOwn = tune.Local(s.own[:s.grid.Dims()]...)
		}
	})
}

func (t *Tuning) leave(p *process) {
	slots := t.sessionOf(p).slots
	for _, place := range slices.Sorted(maps.Keys(slots)) {
		t.closeSlot(slots[place], slots[place].counts())
	}
	for number := range uint64(len(p.sites)) {
		if k := t.kernelAt(p, number+1); k != nil {
			shared := &p.mailbox.sites[number+1]
			k.launches += countOf(shared.launches.Load())
			k.missed += countOf(shared.missed.Load())
		}
	}
	for _, k := range t.kernels {
		if k != nil {
			delete(k.listeners, p)
		}
	}
	t.rewrites.count(p.mailbox)
	t.spent += time.Duration(countOf(p.mailbox.spent.Load()))
	delete(t.sessions, p)
}

func (t *Tuning) end(s *server) {
	t.savePast(s)
	t.saveSites(s.catalog.cache)
	for _, k := range t.launched {
		if k.permit.flags == 0 {
			s.catalog.cache.putVerdict(k.name, k.permit.Verdict)
		}
	}
}
