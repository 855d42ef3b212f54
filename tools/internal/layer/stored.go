package layer

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/model"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	// A kernel's offers are for the scenarios that take longest, among the first that are read.
	maxOffers    = 32
	maxReadAhead = 512

	// Builds may wait for their stored answers for one part in so many of the
	// program's time so far, besides the time that those answers could save.
	buildWaitShare = 50
	// A good size is taken to save one part in so many of a launch.
	savingParts = 4
	// longestWait is for answers that the user has ordered, and is within the layer's patience.
	longestWait = 8 * time.Second
)

// A storedKernel is what earlier runs and other commands have left for a site.
type storedKernel struct {
	pinned    bool
	scenarios []storedScenario // the longest first
	past      []pastLaunch
}

type storedScenario struct {
	dataset tune.Dataset
	time    time.Duration // of its best size
}

// building starts the proof, and the work on the kernels that have something
// stored, so that both go on while the driver compiles.
func (t *Tuning) building(p *process, b build) {
	t.sessionOf(p).devices[b.program] = b.devices
	for _, number := range b.devices {
		if device, known := numbered(p.catalog.devices, number); known && !t.modelled[device] {
			// The model takes some milliseconds to load, which the first launches would have to share a core with.
			t.modelled[device] = true
			p.background(func() { model.Builtin().For(device, nil, 1) }, func() {})
		}
	}
	var names []string
	// A binary loads too fast to hide the proof, and most of a large program's are never launched.
	if b.compiles && b.program.lack == "" {
		p.background(func() { names = b.program.proof().Kernels() }, func() { t.preload(p, b, names) })
	}
}

// built waits until the stored answers for a program are in the mail, so that
// they serve its kernels' first launches.
func (t *Tuning) built(p *process, program *program, names string) {
	start := time.Now()
	kernels := t.preload(p, build{program: program, devices: t.sessionOf(p).devices[program]}, strings.Split(names, ";"))
	patience := max(start.Sub(p.started)/buildWaitShare-t.buildWaits, 0)
	for _, k := range kernels {
		if patience += k.stored.repays(); k.stored.pinned {
			patience = longestWait
		}
	}
	for _, k := range kernels {
		p.await(k.decided, start.Add(min(patience, longestWait)))
	}
	t.buildWaits += time.Since(start)
}

// preload introduces a process to those of a program's kernels that have something stored.
func (t *Tuning) preload(p *process, b build, names []string) (kernels []*kernel) {
	for _, number := range b.devices {
		device, known := numbered(p.catalog.devices, number)
		for _, name := range names {
			key := siteKey{b.program, number, name}
			if _, looked := t.kernels[key]; !looked && known && name != "" && p.mailbox != nil && len(t.kernels) < maxSites {
				t.kernels[key] = t.decideIfStored(p.server, &site{siteKey: key, device: device, kernel: b.program.kernel(name)})
			}
			if k := t.kernels[key]; k != nil && k.stored != nil && p.mailbox != nil {
				k.introduceTo(p)
				kernels = append(kernels, k)
			}
		}
	}
	return kernels
}

// decideIfStored starts the work on a kernel that has something stored, and else returns nil.
func (t *Tuning) decideIfStored(server *server, s *site) *kernel {
	if stored := t.findStored(server, s); stored != nil {
		return t.decide(server, s, stored)
	}
	return nil
}

// findStored returns nil if nothing is stored for a site. Otherwise it also gives
// the site the kernel's limit as it was, which the driver tells only at a launch.
// What cannot be read is a miss here; preparing the site reports it.
func (t *Tuning) findStored(server *server, s *site) *storedKernel {
	db := t.tuner.DB()
	pairs, _ := db.Pairs(s.name)
	if len(pairs) == 0 {
		return nil
	}
	id, stored := s.kernel.ID(), &storedKernel{}
	for _, pair := range pairs {
		same := pair.Kernel.ID() == id
		if pair.Device.Model() != s.device.Model() || !same && !pair.Kernel.NameOnly() {
			continue
		}
		pins, _ := db.Pins(pair)
		stored.pinned = stored.pinned || len(pins) > 0
		if same {
			s.kernel.MaxWorkGroupSize = cmp.Or(s.kernel.MaxWorkGroupSize, pair.Kernel.MaxWorkGroupSize)
			stored.read(db, pair)
		}
	}
	if !stored.pinned && len(stored.scenarios) == 0 {
		return nil
	}
	slices.SortStableFunc(stored.scenarios, func(a, b storedScenario) int { return cmp.Compare(b.time, a.time) })
	deviceID := s.device.ID()
	for _, past := range t.pastOf(server, s.program) {
		if past.Kernel == s.name && past.Device == deviceID {
			stored.past = append(stored.past, past)
		}
	}
	return stored
}

func (s *storedKernel) read(db *tunedb.DB, pair tunedb.Pair) {
	read := 0
	for result, err := range db.Results(pair) {
		if read++; err != nil || read > maxReadAhead {
			return
		}
		d := result.Dataset
		if d.Dims() == 0 || d.WithArgs(nil) != tune.Grid(d.Extents().Slice()...) {
			continue // no launch through the layer has a tag or types
		}
		if ranked := tune.Rank(result.Measurements); len(ranked) > 0 && ranked[0].Failure == "" {
			s.scenarios = append(s.scenarios, storedScenario{d, ranked[0].Time})
		}
	}
}

func (s *storedKernel) typicalTime() time.Duration {
	if s == nil || len(s.scenarios) == 0 {
		return 0
	}
	return s.scenarios[len(s.scenarios)/2].time
}

// repays returns what a good size may save in the first launch.
func (s *storedKernel) repays() time.Duration {
	if len(s.scenarios) == 0 {
		return 0
	}
	return s.scenarios[0].time / savingParts
}

// An offer is a lease for a scenario that has yet to be launched.
type offer struct {
	launch tune.Launch // its NaN arguments match any, as does its own size unless it has one
	lease  lease
}

// offers returns the best known size for each stored scenario, and after those,
// which makes them take precedence, a full plan for each launch of the last run.
func (s *storedKernel) offers(p *planner) (offers []offer) {
	if s.pinned {
		return nil // its launches ask
	}
	var planned []offer
	covered := map[tune.Dataset]bool{}
	for _, past := range s.past {
		launch := tune.Launch{Dataset: tune.Grid(past.Grid.Slice()...), Args: past.Args, Own: past.Own, HasOwn: true}
		if p.permit.covers(!past.Own.IsZero()) {
			scenario := p.newScenario(launch)
			scenario.earlier, scenario.lastRun, covered[scenario.dataset] = past.Launches, past.LastRun, true
			planned = append(planned, offer{launch, scenario.plan(0, 0)})
		}
	}
	for _, stored := range s.scenarios[:min(len(s.scenarios), maxOffers)] {
		if covered[stored.dataset] {
			continue
		}
		launch := p.launchOf(stored.dataset)
		if best := p.site.BestFor(launch); p.fits(best.Local(), launch) {
			offers = append(offers, offer{launch, lease{local: best.Local(), orders: []order{{local: best.Local()}}}})
		}
	}
	slices.SortStableFunc(offers, func(a, b offer) int { return len(a.launch.Args) - len(b.launch.Args) })
	return append(offers, planned...)
}

// launchOf returns a launch that belongs to a stored dataset.
func (p *planner) launchOf(dataset tune.Dataset) tune.Launch {
	launch, buckets := tune.Launch{Dataset: dataset.WithArgs(nil)}, dataset.Args()
	if len(buckets) == 0 {
		return launch
	}
	for _, a := range p.site.Arguments() {
		bucket, stored := buckets[a.Name]
		if !stored {
			bucket = math.NaN()
		}
		launch.Args = append(launch.Args, bucket)
	}
	return launch
}

func (o *offer) notice(k *kernel) notice {
	const fractionBits = 52
	decisive := k.decisive()
	n := k.notice(noticeOffer).size(o.launch.Dataset.Extents()).words(uint64(len(decisive)))
	for _, i := range decisive {
		bucket := uint64(anyBucket)
		if i < len(o.launch.Args) && !math.IsNaN(o.launch.Args[i]) {
			bucket = math.Float64bits(tune.Bucket(o.launch.Args[i])) >> fractionBits
		}
		n = n.words(bucket)
	}
	return o.lease.appendTo(n.words(wordOf(!o.launch.HasOwn)).size(o.launch.Own))
}

// pastOf returns a program's launches in earlier runs.
func (t *Tuning) pastOf(s *server, p *program) []pastLaunch {
	if _, read := t.past[p]; !read {
		t.past[p] = s.catalog.cache.launches(p.key)
	}
	return t.past[p]
}

// savePast adds this run's launches to the cache. Each kernel keeps those that
// took longest in this run, and then earlier ones.
func (t *Tuning) savePast(s *server) {
	byProgram := map[*program][]pastLaunch{}
	for _, k := range t.launched {
		scenarios := slices.Clone(k.scenarios)
		slices.SortStableFunc(scenarios, func(a, b *scenario) int { return cmp.Compare(b.kernelTime(), a.kernelTime()) })
		for _, sc := range scenarios[:min(len(scenarios), maxOffers)] {
			if len(sc.samples) > 0 || sc.earlier > 0 {
				byProgram[k.program] = append(byProgram[k.program],
					pastLaunch{k.name, k.device.ID(), sc.launch.Dataset.Extents(), sc.launch.Own, sc.launch.Args, sc.dataset.String(), sc.earlier + sc.launches, sc.launches})
			}
		}
	}
	for program, launches := range byProgram {
		var kept []pastLaunch
		counts := map[string]int{}
		for _, past := range append(launches, t.pastOf(s, program)...) {
			name := past.Kernel + past.Device.String()
			if counts[name] < maxOffers && !slices.ContainsFunc(kept, past.sameScenario) {
				kept = append(kept, past)
				counts[name]++
			}
		}
		s.catalog.cache.putLaunches(program.key, kept)
	}
}

// recall tells a scenario how often earlier runs launched it.
func (s *storedKernel) recall(sc *scenario) {
	if s == nil {
		return
	}
	dataset := sc.dataset.String()
	for _, past := range s.past {
		if past.Own == sc.launch.Own && past.Dataset == dataset {
			sc.earlier, sc.lastRun = past.Launches, past.LastRun
		}
	}
}
