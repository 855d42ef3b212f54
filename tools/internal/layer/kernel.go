package layer

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/opencl/cltune"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// longLaunch is a kernel time that repays waiting for an answer, which may take
// some milliseconds if the arguments need a new analysis.
const longLaunch = 25 * time.Millisecond

// A kernel is a site, and what a [Tuning] has decided and seen of it.
type kernel struct {
	*site

	// The decision is made in the background. Until decided is closed, what
	// depends on it waits in backlog.
	decided chan struct{}
	backlog []func()
	permit  permit
	tuned   *lookup.Site // nil if the kernel is left alone
	stored  *storedKernel
	offers  []offer

	listeners map[*process]bool // the processes that have had its notice, or are to get it
	announced [2]uint64         // the flags and the spacing in that notice

	launched  bool
	launches  int // in the processes that have left
	missed    int // of those, the ones that the layer had no room to tell of
	followed  int // the scenarios that the layer has told of
	scenarios []*scenario
	// others counts the tunable launches that belong to none of the scenarios, and otherOwn is the size of one.
	others   counts
	otherOwn tune.Config
	times    []time.Duration // the latest, of any scenario
	coldTime time.Duration   // of a first launch
}

// decide starts the work on a kernel: the proof, the analysis and the reading of what is stored.
func (t *Tuning) decide(s *server, described *site, stored *storedKernel) *kernel {
	k := &kernel{site: described, stored: stored, decided: make(chan struct{}), listeners: map[*process]bool{}}
	t.kernels[k.siteKey] = k
	var tuned *lookup.Site
	var offers []offer
	permit := permit{Verdict: Verdict{Verdict: "unsure", Reason: "its analysis failed"}}
	s.background(func() {
		granted := permitFor(described, slices.Contains(t.reach.OptedIn, k.name), t.reach.KeepSizes)
		if granted.flags != 0 {
			var err error
			if tuned, err = t.tuner.Prepare(k.device, k.kernel, lookup.InMode(t.mode), lookup.SwitchCost(cltune.SwitchCost(k.device))); err != nil {
				granted.flags, granted.Reason = 0, err.Error()
			}
		}
		if permit = granted; tuned != nil && stored != nil && t.mode != lookup.Search {
			offers = stored.offers(newPlanner(described, tuned, permit, t.mode))
		}
	}, func() {
		k.permit, k.tuned, k.offers = permit, tuned, offers
		close(k.decided)
		for _, work := range k.backlog {
			work()
		}
		k.backlog = nil
	})
	return k
}

// whenDecided does some work now, or else in its turn once the kernel is decided.
func (k *kernel) whenDecided(work func()) {
	select {
	case <-k.decided:
		work()
	default:
		k.backlog = append(k.backlog, work)
	}
}

// introduceTo sends a process the decision and the offers, once.
func (k *kernel) introduceTo(p *process) {
	if k.listeners[p] {
		return
	}
	k.listeners[p] = true
	k.whenDecided(func() {
		k.announced = k.terms()
		p.notify(k.siteNotice())
		for _, o := range k.offers {
			p.notify(o.notice(k))
		}
	})
}

// addTime takes in a launch's time, and tells the processes if that changes their terms much.
func (k *kernel) addTime(elapsed time.Duration, cold bool) {
	const kept = 64
	if cold {
		k.coldTime = elapsed
	} else {
		k.times = append(k.times[max(len(k.times)-kept+1, 0):], elapsed)
	}
	terms, old := k.terms(), k.announced
	if terms[0] == old[0] && terms[1] <= 2*old[1] && old[1] <= 2*terms[1] {
		return
	}
	k.announced = terms
	for p := range k.listeners {
		p.notify(k.siteNotice())
	}
}

// typicalTime returns the time of a launch in no known scenario, or zero.
func (k *kernel) typicalTime() time.Duration {
	return cmp.Or(tune.Median(k.times), k.stored.typicalTime(), k.coldTime)
}

// terms returns the flags and the spacing of the kernel's notice.
func (k *kernel) terms() [2]uint64 {
	flags, typical := k.permit.flags, k.typicalTime()
	if flags == 0 {
		return [2]uint64{0, uint64(spacingFor(typical, watchingShare))}
	}
	if typical >= longLaunch || k.stored != nil && k.stored.pinned {
		flags |= waitIfNew
	}
	if k.tuned.Mode() == lookup.Frozen {
		return [2]uint64{flags, 1} // nothing is timed, so every scenario that recurs is to be told of
	}
	return [2]uint64{flags, uint64(spacingFor(typical, learningShare))}
}

// decisive returns the positions of the arguments that tell scenarios apart.
func (k *kernel) decisive() (positions []int) {
	for i, a := range k.arguments() {
		if (a.Strides || a.Work) && len(positions) < maxDecisive && i <= math.MaxUint16 {
			positions = append(positions, i)
		}
	}
	return positions
}

func (k *kernel) arguments() []clc.Argument {
	if k.tuned == nil {
		return nil
	}
	return k.tuned.Arguments()
}

func (k *kernel) siteNotice() notice {
	decisive := k.decisive()
	n := k.notice(noticeSite).words(k.announced[0], k.announced[1], uint64(len(decisive)))
	for _, i := range decisive {
		reading := uint64(readSigned)
		if name := k.arguments()[i].Type; name == "float" || name == "double" {
			reading = readFloat
		} else if strings.HasPrefix(name, "u") {
			reading = readUnsigned
		}
		n = n.words(uint64(i), reading)
	}
	return n
}
