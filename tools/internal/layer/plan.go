package layer

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tunedb/tunedb/internal/devicecost"
	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl/cltune"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// What a program may lose to tuning. The learner says which trials are worth
// making in the long run; these say when one run can afford them.
const (
	// timingCost is what a timed launch costs the program, on NVIDIA's driver.
	timingCost = 10 * time.Microsecond
	// The shares of a kernel's time that timing may cost, while it is being tuned
	// and while it is only watched for the summary.
	learningShare = 0.005
	watchingShare = 0.0005

	// Trials may lose smallLoss, trialShare of this run's kernel time, and savingShare
	// of what this run saves. No run borrows from earlier ones, or it could lose much.
	smallLoss   = 20 * time.Microsecond
	trialShare  = 0.01
	savingShare = 0.25
	// Where the driver compiles for each size, the compiles may come to compileShare of
	// the scenario's time in all runs.
	compileShare = 0.05
	// A scenario that takes less than this in a whole run would hardly save what timing its trials costs.
	leastWorthTrying = 15 * timingCost
	// doubt is how much slower than expected a size that was never timed may well be.
	doubt = 1.15
	// A size that is expected to take at most this part of the standing one's time
	// is tried at once, so that a kernel launched once in each run gains from the second.
	promising = 1 / doubt
	// A run that enqueues all its launches before any has ended can try this many such sizes.
	maxPromising = 3

	// The program's own size stays unless another is faster by leastGain, and by
	// more than timerNoise, the scatter of a single timing of a short kernel.
	leastGain  = 0.03
	timerNoise = 2 * time.Microsecond
	// enoughTimings of a size need no more at a run's first launch.
	enoughTimings = 3
	// To know the gain, the program's own size is timed at the 4th launch of a run, the 16th and so on.
	ownStep = 4
	// frozenLease is the launches after which a frozen site is asked again, in case a pin has come.
	frozenLease = 4096
)

// A lease is a scenario's size until further notice, and the next launches to time.
type lease struct {
	local  tune.Size
	orders []order
}

// An order is one launch to time.
type order struct {
	local tune.Size
	after int // launches since the lease came, or since the order before
}

func (l lease) appendTo(n notice) notice {
	n = n.size(l.local).words(uint64(len(l.orders)))
	for _, o := range l.orders {
		n = n.size(o.local).words(uint64(o.after))
	}
	return n
}

// spacingFor returns the launches from one timing to the next that keep their cost within a share.
func spacingFor(launch time.Duration, share float64) int {
	return int(math.Ceil(float64(timingCost) / (share * float64(max(launch, devicecost.ShortestLaunch)))))
}

// A planner makes the leases of one kernel.
type planner struct {
	site       *lookup.Site
	permit     permit
	mode       lookup.Mode
	switchCost time.Duration
}

func newPlanner(s *site, tuned *lookup.Site, permit permit, mode lookup.Mode) *planner {
	return &planner{tuned, permit, mode, cltune.SwitchCost(s.device)}
}

// fits reports whether the proof holds for a size. A driver that allows smaller
// last groups may choose them for NULL too.
func (p *planner) fits(local tune.Size, launch tune.Launch) bool {
	grid := launch.Dataset.Extents()
	return !p.permit.uniform || grid.RoundUp(local) == grid && (!local.IsZero() || launch.HasOwn && launch.Own.IsZero())
}

// An estimate is what is known of one size. Its ratio is to the site's best.
type estimate struct {
	lookup.Ranked
	local tune.Size
}

// An outlook is what a plan rests on.
type outlook struct {
	*scenario
	launches      int // so far in this run
	sizes         []estimate
	own, standing estimate
	time          time.Duration // of a launch with the standing size, as far as it is known
}

// plan returns the lease for a scenario that has had so many launches in this
// run. typical is the kernel's time in other scenarios, or zero.
func (s *scenario) plan(launches int, typical time.Duration) lease {
	x := s.site.ExplainFor(s.launch)
	o := outlook{scenario: s, launches: launches, own: estimate{local: s.launch.Own}}
	for _, ranked := range x.Ranking {
		if local, _ := ranked.Config.Local(); s.fits(local, s.launch) {
			o.sizes = append(o.sizes, estimate{ranked, local})
		}
	}
	if len(o.sizes) == 0 || x.Answer.Source() == lookup.Pinned && !s.fits(x.Answer.Local(), s.launch) {
		return lease{local: s.launch.Own}
	}
	o.own = cmp.Or(o.find(s.launch.Own), o.own)
	o.time = max(cmp.Or(o.sizes[0].Time, typical), devicecost.ShortestLaunch)
	o.standing = o.sizes[0]
	if x.Answer.Source() != lookup.Pinned && !o.beatsOwn(x.Answer.Source()) {
		o.standing = o.own
	}
	s.standing, s.source = o.standing.local, x.Answer.Source()

	switch {
	case s.mode == lookup.Frozen:
		return lease{s.standing, []order{{s.standing, frozenLease}}}
	case s.source == lookup.Pinned:
		return o.schedule([]turn{o.standingTurn(x.Answer)})
	case s.mode == lookup.Search:
		return o.search()
	}
	return o.schedule(slices.Concat(o.trialTurns(), o.ownTurns(), []turn{o.standingTurn(x.Answer)}))
}

func (o *outlook) find(local tune.Size) estimate {
	if i := slices.IndexFunc(o.sizes, func(e estimate) bool { return e.local == local }); i >= 0 {
		return o.sizes[i]
	}
	return estimate{}
}

// beatsOwn reports whether the site's best size is worth leaving the program's own for.
func (o *outlook) beatsOwn(source lookup.Source) bool {
	best, own := o.sizes[0], o.own
	switch {
	case best.Time > 0 && own.Time > 0:
		noise := float64(timerNoise) / math.Sqrt(float64(max(min(best.Timings, own.Timings), 1)))
		return float64(own.Time-best.Time) > max(leastGain*float64(own.Time), noise)
	case source == lookup.Predicted || source == lookup.Default:
		return o.switchRepaidAt(best.Ratio/own.Ratio) <= o.launches
	}
	return true
}

// switchRepaidAt returns the launch of this run by which a new size with a ratio
// to the present one would have saved what the driver takes to compile for it.
func (o *outlook) switchRepaidAt(ratio float64) int {
	if o.switchCost == 0 {
		return 0
	}
	return launchesFor(float64(o.switchCost), (1-ratio)*float64(o.time)) - o.earlier
}

// launchesFor returns the launches that it takes to gather an amount, at so much each.
func launchesFor(amount, each float64) int {
	const never = 1 << 30
	if !(each > 0) {
		return never
	}
	return int(min(max(math.Ceil(amount/each), 0), never))
}

// A turn is an order that may come once the scenario has had so many launches.
type turn struct {
	local tune.Size
	at    int
}

// trialTurns returns the promising sizes or else the learner's trial, each at the
// launch by which this run can afford that it turns out slow.
func (o *outlook) trialTurns() (turns []turn) {
	if o.lastRun > 0 && float64(max(o.lastRun, o.launches))*float64(o.time) < float64(leastWorthTrying) {
		return nil
	}
	saving := 0.0
	if o.own.Time > 0 && o.standing.Time > 0 {
		saving = float64(o.own.Time - o.standing.Time)
	}
	credit := float64(smallLoss - o.lost)
	afford := func(e estimate) int {
		credit -= max(e.Ratio/o.standing.Ratio*doubt-1, 0) * float64(o.time)
		return launchesFor(-credit, trialShare*float64(o.time)+savingShare*saving) - 1
	}
	// A promise that failed says that the model is wrong about this kernel.
	timed := slices.DeleteFunc(slices.Clone(o.sizes), func(e estimate) bool { return e.Time == 0 })
	if len(timed) == 1 || saving > 0 {
		for _, e := range o.sizes {
			if ratio := e.Ratio / o.standing.Ratio; e.Time == 0 && ratio <= promising && len(turns) < maxPromising {
				turns = append(turns, turn{e.local, max(afford(e), o.switchRepaidAt(ratio)*(len(turns)+1))})
			}
		}
	}
	if len(turns) > 0 && turns[0].at <= 2*o.launches {
		return turns
	}
	if o.trial.Source() != lookup.Trial || o.find(o.trial.Local()).Ratio == 0 {
		o.trial = o.site.ChooseFor(o.launch)
	}
	if e := o.find(o.trial.Local()); o.trial.Source() == lookup.Trial && e.Ratio > 0 {
		at := afford(e)
		if e.Time == 0 {
			compiles := float64(max(len(timed), 1)) * float64(o.switchCost)
			at = max(at, launchesFor(compiles, compileShare*float64(o.time)+savingShare*saving)-o.earlier)
		}
		turns = append(turns, turn{e.local, at})
	}
	return turns
}

// ownTurns returns the next timing of the program's own size, if another one stands.
func (o *outlook) ownTurns() []turn {
	if o.standing.local == o.own.local {
		return nil
	}
	at := ownStep
	for range o.timed[o.own.local] + min(o.own.Timings/enoughTimings, enoughTimings) {
		at = min(at*ownStep, math.MaxInt32)
	}
	return []turn{{o.own.local, at - 1}}
}

// standingTurn returns the next timing of the standing size. It is drawn at
// random, so that it cannot fall in step with a period in the program's work.
func (o *outlook) standingTurn(answer lookup.Choice) turn {
	if o.standing.Timings < enoughTimings && o.timed[o.standing.local] == 0 {
		return turn{o.standing.local, 0}
	}
	n := max(answer.TimeOneIn(), spacingFor(o.time, learningShare))
	return turn{o.standing.local, o.launches + n/2 + rand.N(n)}
}

// schedule orders the turns, and keeps them far enough apart for their timing to cost little.
func (o *outlook) schedule(turns []turn) lease {
	slices.SortStableFunc(turns, func(a, b turn) int { return cmp.Compare(max(a.at, o.launches), max(b.at, o.launches)) })
	timings := 0
	for _, count := range o.timed {
		timings += count
	}
	l, launches, spacing := lease{local: o.standing.local}, o.launches, spacingFor(o.time, learningShare)
	for i, t := range turns[:min(len(turns), maxOrders)] {
		// A size that stands or promises gets its first timing early, as does the one to compare it with.
		const unspaced = 2
		at := max(t.at, launches, (timings+i-unspaced)*spacing)
		if o.lastRun > 1 && o.time < coldMatters {
			at = max(at, 1)
		}
		l.orders, launches = append(l.orders, order{t.local, at - launches}), at+1
	}
	return l
}

// search spends the next launch on what the learner asks for, whatever that costs.
func (o *outlook) search() lease {
	local := o.site.ChooseFor(o.launch).Local()
	if own := o.ownTurns(); len(own) > 0 && own[0].at <= o.launches || !o.fits(local, o.launch) {
		local = o.own.local
	}
	return lease{o.standing.local, []order{{local: local}}}
}
