package layer

import (
	"cmp"
	"slices"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// maxAhead bounds the kernels that are prepared ahead, each of which takes some 10 ms of a core.
const maxAhead = 256

// A pastSite is a kernel that a command launched in its last run.
type pastSite struct {
	Program programKey
	Device  tune.Device
	Name    string
}

// begin prepares the kernels of the command's last run while the program starts, which on a
// GPU takes longer. Its builds then find their answers ready, and its launches have the
// machine to themselves. A wrong guess changes nothing, since a program is known by its code.
func (t *Tuning) begin(s *server, command []string) {
	t.command, t.ballast = command, make([]byte, ballastBytes)
	expected := s.catalog.cache.sites(command)
	waiting := make(chan pastSite, len(expected))
	for _, past := range expected {
		waiting <- past
	}
	close(waiting)
	for range min(cap(s.workers), len(expected)) {
		s.serving.Go(func() {
			for past := range waiting {
				select {
				case <-s.accepted: // the program has ended
					return
				default:
					_ = contained(func() { t.prepareAhead(s, past) }) // a fault recurs at the build, which reports it
				}
			}
		})
	}
}

// prepareAhead does a build's work for one kernel. It is called without the lock.
func (t *Tuning) prepareAhead(s *server, past pastSite) {
	code, found := s.catalog.cache.code(past.Program)
	if !found {
		return
	}
	described := &site{siteKey: siteKey{name: past.Name}, device: past.Device}
	s.locked(func() {
		described.program, described.deviceNumber = s.catalog.withSource(code), s.catalog.numberOf(past.Device)
	})
	if described.program.lack != "" || described.deviceNumber == 0 {
		return
	}
	described.kernel = described.program.kernel(past.Name)
	described.program.proof()
	var plans storedPlans
	if !t.reach.NoRewrites {
		plans = readPlans(t.tuner.DB(), described)
	}
	var k *kernel
	s.locked(func() {
		if _, looked := t.kernels[described.siteKey]; !looked {
			k = t.decideIfStored(s, described)
		}
		if len(plans.recipes) > 0 {
			t.rewrites.ready[described.siteKey] = plans
		}
	})
	if k != nil {
		<-k.decided
	}
}

// saveSites notes this run's kernels for the next, those of the earliest programs first.
func (t *Tuning) saveSites(cache Cache) {
	var sites []*site
	for _, k := range t.launched {
		sites = append(sites, k.site)
	}
	for _, r := range t.rewrites.all {
		if k := t.kernels[r.siteKey]; r.launches > 0 && (k == nil || !k.launched) && !slices.Contains(sites, r.site) {
			sites = append(sites, r.site)
		}
	}
	sites = slices.DeleteFunc(sites, func(s *site) bool { return s.program.lack != "" })
	slices.SortStableFunc(sites, func(a, b *site) int { return cmp.Compare(a.program.number, b.program.number) })
	var all []pastSite
	for _, s := range sites[:min(len(sites), maxAhead)] {
		all = append(all, pastSite{s.program.key, s.device, s.name})
		if _, cached := cache.code(s.program.key); !cached {
			cache.putCode(s.program.key, s.program.code)
		}
	}
	if len(all) > 0 {
		cache.putSites(t.command, all)
	}
}
