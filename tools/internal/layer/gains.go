package layer

import (
	"cmp"
	"slices"
	"time"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// launchCost is what the layer adds to a launch that it does not time, with the setting of its arguments.
const launchCost = 60 * time.Nanosecond

// Gains says what a [Tuning] did. Both lists start with the most kernel time.
type Gains struct {
	Tuned     []Gain      `json:"tuned"`
	LeftAlone []LeftAlone `json:"left_alone"`
	// Saved is the sum over the scenarios whose gain is known, less Cost.
	Saved time.Duration `json:"saved_ns"`
	// Cost estimates the program's time that went to the layer, and to the
	// driver's compiling for new sizes.
	Cost time.Duration `json:"cost_ns"`
	// NotSeen lists the kernels that were opted in and never launched.
	NotSeen []string `json:"not_seen,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

// An Entry is what both lists say of some launches of a kernel.
type Entry struct {
	Kernel   string  `json:"kernel"`
	ID       tune.ID `json:"source_id,omitzero"` // as "tunedb list" gives it
	Options  string  `json:"options,omitempty"`
	Device   string  `json:"device"`
	Launches int     `json:"launches"`
	// Share is the part of all kernel time, estimated from the launches that were
	// timed. It is zero if that is unknown.
	Share float64 `json:"share,omitempty"`
	Verdict

	of   *kernel
	time time.Duration
}

// A Gain is one tuned scenario. Times that were not measured are zero.
type Gain struct {
	Entry
	Dataset string `json:"dataset"` // empty for the sum of a kernel's further ones
	Timed   int    `json:"timed"`   // of the launches
	Resized int    `json:"resized"` // the launches that did not have the program's own size

	Best    tune.Config   `json:"config,omitzero"` // the fastest that is stored, else the one in use
	Source  string        `json:"source,omitempty"`
	Time    time.Duration `json:"time_ns,omitempty"`
	Own     tune.Config   `json:"own_config,omitzero"` // what the program asked for
	OwnTime time.Duration `json:"own_time_ns,omitempty"`
	// Saved estimates the kernel time saved in this run, less what trials cost.
	Saved time.Duration `json:"saved_ns"`
	// Varies says that the arguments changed the work between timings, so that stored times cannot be compared.
	Varies bool `json:"work_varies,omitempty"`
	// Rewrite names what was done to the source, if anything was.
	Rewrite string `json:"rewrite,omitempty"`

	optimized bool // the launches followed a plan of "tunedb optimize"
}

// A LeftAlone is a kernel's launches that were made as the program asked.
type LeftAlone struct{ Entry }

// Gains sums up the task, once the program has ended.
func (t *Tuning) Gains() *Gains {
	g := &Gains{Tuned: []Gain{}, LeftAlone: []LeftAlone{}, NotSeen: slices.Clone(t.reach.OptedIn)}
	_ = t.tuner.Refresh() // so that this run's timings are stored; closing the tuner reports a failure
	g.Cost = t.spent + time.Duration(t.timed)*timingCost
	var total time.Duration
	for _, k := range t.launched {
		total += g.addKernel(t.tuner.DB(), k)
		g.NotSeen = slices.DeleteFunc(g.NotSeen, func(name string) bool { return name == k.name })
		if k.program.lack == lackBinary && k.permit.flags == 0 {
			g.Notes = []string{howToShowSource}
		}
	}
	total += g.addRewrites(&t.rewrites, t.kernels)
	for i := range g.Tuned {
		g.Tuned[i].share(total)
		g.Saved += g.Tuned[i].Saved
	}
	for i := range g.LeftAlone {
		g.LeftAlone[i].share(total)
	}
	g.Saved -= g.Cost
	slices.SortStableFunc(g.Tuned, func(a, b Gain) int { return a.compare(&b.Entry) })
	slices.SortStableFunc(g.LeftAlone, func(a, b LeftAlone) int { return a.compare(&b.Entry) })
	return g
}

const howToShowSource = "to let a binary's source be seen, delete the program's cache of binaries (OpenCV's is ~/.cache/opencv, " +
	"darktable's ~/.cache/darktable/cached_*kernels*), and run it once under tunedb run, not frozen"

// addKernel adds a kernel's entries, and returns its time as far as that is known.
func (g *Gains) addKernel(db *tunedb.DB, k *kernel) (total time.Duration) {
	base := Entry{Kernel: k.name, Options: k.kernel.Options, Device: k.device.Name, Verdict: k.permit.Verdict, of: k}
	pair := tunedb.Pair{Device: k.device, Kernel: k.kernel.WithoutSource()}
	base.ID = pair.Kernel.Digest
	alone := k.launches
	entry := func(launches int, elapsed time.Duration) Entry {
		e := base
		e.Launches, e.time = launches, cmp.Or(elapsed, time.Duration(launches)*k.typicalTime())
		alone, total = alone-launches, total+e.time
		return e
	}
	for _, s := range k.scenarios {
		stored, _ := db.Get(pair, s.dataset) // without them, the summary has fewer times
		gain := s.gain(stored)
		gain.Entry = entry(s.launches, s.kernelTime())
		g.Tuned, g.Cost = append(g.Tuned, gain), g.Cost+time.Duration(s.compiled)*s.switchCost
	}
	others := k.others.launches
	if len(k.scenarios) > 0 || k.permit.covers(true) {
		others += k.missed
	}
	if others > 0 {
		g.Tuned = append(g.Tuned, Gain{Entry: entry(others, 0), Resized: k.others.resized, Best: k.otherOwn, Own: k.otherOwn})
	}
	if alone > 0 {
		left := LeftAlone{entry(alone, 0)}
		left.Reason = k.permit.whyLeftAlone()
		g.LeftAlone = append(g.LeftAlone, left)
	}
	g.Cost += time.Duration(k.launches) * launchCost
	return total
}

func (e *Entry) share(total time.Duration) {
	if total > 0 {
		e.Share = float64(e.time) / float64(total)
	}
}

func (e *Entry) compare(other *Entry) int {
	return cmp.Or(cmp.Compare(other.time, e.time), cmp.Compare(other.Launches, e.Launches))
}

// gain returns all but the entry, given the scenario's stored measurements.
func (s *scenario) gain(stored []tune.Measurement) Gain {
	g := Gain{Dataset: s.dataset.String(), Resized: s.resized, Own: s.config(s.launch.Own), Varies: s.varies()}
	for _, count := range s.timed {
		g.Timed += count
	}
	answer := s.site.BestFor(s.launch)
	g.Best, g.Source = answer.Config(), answer.Source().String()
	times := map[tune.Size]time.Duration{}
	for _, standing := range slices.Backward(tune.Rank(stored)) {
		if standing.Failure == "" && standing.Time > 0 && standing.Config.IsLocal() {
			times[standing.Group] = standing.Time
			if answer.Source() != lookup.Pinned {
				g.Best = standing.Config
			}
		}
	}
	best, _ := g.Best.Local()
	if len(times) == 0 && s.resized == 0 {
		g.Best = g.Own
	}
	g.Time, g.OwnTime, g.Saved = times[best], times[s.launch.Own], s.saved(times)
	return g
}

// varies reports whether the timed launches differed in an argument that matters.
func (s *scenario) varies() bool {
	var first uint64
	return slices.ContainsFunc(s.samples, func(timing sample) bool {
		first = cmp.Or(first, timing.work)
		return timing.work != 0 && timing.work != first
	})
}

// saved returns what the launches with other sizes saved against the program's own.
// Where the work varies, only timings with the very same arguments are compared.
func (s *scenario) saved(stored map[tune.Size]time.Duration) (saved time.Duration) {
	varies := s.varies()
	savedByOne := func(local tune.Size) time.Duration {
		var savings []time.Duration
		for _, timing := range s.samples {
			own := s.median(func(other sample) bool { return other.local == s.launch.Own && other.work == timing.work })
			if !varies {
				own = cmp.Or(stored[s.launch.Own], own)
			}
			if timing.local == local && own > 0 {
				savings = append(savings, own-timing.time)
			}
		}
		if len(savings) == 0 && !varies && stored[local] > 0 && stored[s.launch.Own] > 0 {
			return stored[s.launch.Own] - stored[local]
		}
		return tune.Median(savings)
	}
	untimed := s.resized
	for local, count := range s.timed {
		if local != s.launch.Own {
			saved += time.Duration(count) * savedByOne(local)
			untimed -= count
		}
	}
	if s.standing != s.launch.Own {
		saved += time.Duration(max(untimed, 0)) * savedByOne(s.standing)
	}
	return saved
}
