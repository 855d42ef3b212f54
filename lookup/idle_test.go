package lookup_test

import (
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestIdleSitesAreSmall(t *testing.T) {
	const sites, mostEach = 300, 16 << 10
	tuner, kept := openTuner(t, t.TempDir()), []*lookup.Site{}
	generate := func(n int) {
		for range n {
			source := fmt.Sprintf("kernel void k(global float *a) { a[get_global_id(1) * 1920 + get_global_id(0)] *= %d.5f; }", len(kept))
			kept = append(kept, prepareSite(t, tuner, gpu, tune.Kernel{Name: "k", Source: source, Padded: true}))
			launch(kept[len(kept)-1], fullHD, 3, bowl(tune.Size{32, 8}))
		}
		must(t, tuner.Refresh())
	}
	generate(sites)
	before := liveBytes()
	generate(sites)
	if each := (liveBytes() - before) / sites; each > mostEach {
		t.Errorf("an idle site holds %d bytes", each)
	}
	for _, site := range kept {
		if choice := site.Best(fullHD); choice.Source() != lookup.Measured {
			t.Fatalf("a site that was idle answers %v (%v)", choice.Config(), choice.Source())
		}
	}
}

func TestSitesSleepAndWakeUnderConcurrentHosts(t *testing.T) {
	const hosts, sitesEach, rounds = 4, 60, 3
	tuner := openTuner(t, t.TempDir())
	var running sync.WaitGroup
	for host := range hosts {
		var sites []*lookup.Site
		for i := range sitesEach {
			sites = append(sites, dozenSite(t, tuner, lookup.Learn, host*sitesEach+i))
		}
		running.Go(func() {
			for round := range rounds {
				for i, site := range sites {
					if source := site.Best(fullHD).Source(); round > 0 && source != lookup.Measured {
						t.Errorf("in round %d an answer is %v", round, source)
					}
					if launch(site, fullHD, 2, bowl(tune.Size{32, 8})); i%10 == 0 && tuner.Refresh() != nil {
						t.Error("Refresh failed")
					}
				}
			}
		})
	}
	running.Wait()
	must(t, tuner.Flush())
	if written := tuner.Counters().Written; written != 2*hosts*sitesEach*rounds {
		t.Errorf("%d timings were written", written)
	}
}
