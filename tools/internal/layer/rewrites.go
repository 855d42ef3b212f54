package layer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tunedb/tunedb/internal/clc/rewrite"
	"github.com/tunedb/tunedb/internal/human"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A rewritten is a plan that `optimize` stored for a site, and how often the layer followed it.
type rewritten struct {
	*site
	*rewrite.Recipe
	number   uint64 // its place among a mailbox's counts
	launches int
}

// rewrites holds the plans of a [Tuning]. The layer builds them when the program
// builds the original, and checks their conditions by itself at each launch.
type rewrites struct {
	all    []*rewritten
	bySite map[siteKey][]*rewritten
	ready  map[siteKey]storedPlans // read ahead of the build
	notes  []string
}

// offerRewrites answers askRewrites.
func (t *Tuning) offerRewrites(p *process, m *message) []uint64 {
	program, number, names := p.catalog.program(m.word()), m.word(), m.text()
	device, known := numbered(p.catalog.devices, number)
	if !known || program.lack != "" || t.reach.NoRewrites {
		return nil
	}
	kernels := strings.Split(names, ";")
	if names == "" { // the driver is still building
		kernels = program.proof().Kernels()
	}
	var n notice
	for _, name := range kernels {
		key := siteKey{program, number, name}
		if _, looked := t.rewrites.bySite[key]; !looked && name != "" && len(t.rewrites.bySite) < maxSites {
			t.findRewrites(&site{siteKey: key, device: device, kernel: program.kernel(name)})
		}
		for _, r := range t.rewrites.bySite[key] {
			n = r.appendTo(n)
		}
	}
	return longReply(n)
}

func (t *Tuning) findRewrites(s *site) {
	t.rewrites.bySite[s.siteKey] = nil
	if k := t.kernels[s.siteKey]; k != nil && k.stored != nil && k.stored.pinned {
		return
	}
	plans, ready := t.rewrites.ready[s.siteKey]
	if !ready {
		plans = readPlans(t.tuner.DB(), s)
	}
	for _, problem := range plans.problems {
		t.rewrites.notes = append(t.rewrites.notes, "did not rewrite "+s.name+": "+problem)
	}
	for _, recipe := range plans.recipes {
		keepsSize := recipe.Own.IsZero() || recipe.Group == recipe.Own && !recipe.Rewrite.Remaps()
		if (keepsSize || !t.reach.KeepSizes) && len(t.rewrites.all) < maxRewrites {
			r := &rewritten{site: s, Recipe: recipe, number: uint64(len(t.rewrites.all))}
			t.rewrites.all, t.rewrites.bySite[s.siteKey] = append(t.rewrites.all, r), append(t.rewrites.bySite[s.siteKey], r)
		}
	}
}

// storedPlans holds a site's plans with their sources, and why others cannot be used.
type storedPlans struct {
	recipes  []*rewrite.Recipe
	problems []string
}

func readPlans(db *tunedb.DB, s *site) (plans storedPlans) {
	pairs, _ := db.Pairs(s.name) // what cannot be read is a miss; preparing the site reports it
	if len(pairs) == 0 {
		return plans
	}
	storedFor := func(p tunedb.Pair) []tune.Result {
		results, _ := db.Near(p, rewrite.FirstDataset, rewrite.MostDatasets)
		return results
	}
	id := s.kernel.ID()
	pairs = slices.DeleteFunc(pairs, func(p tunedb.Pair) bool { return p.Kernel.ID() != id || p.Device.Model() != s.device.Model() })
	at := slices.IndexFunc(pairs, func(p tunedb.Pair) bool { return p.Device.ID() == s.device.ID() })
	var results []tune.Result
	if at >= 0 {
		results = storedFor(pairs[at])
	}
	if !rewrite.HasChecked(results) && slices.ContainsFunc(pairs, func(p tunedb.Pair) bool { return rewrite.HasChecked(storedFor(p)) }) {
		plans.problems = append(plans.problems, "it was checked with another driver; run optimize again")
	}
	plans.recipes = rewrite.Recipes(s.kernel, results, func(err error) { plans.problems = append(plans.problems, err.Error()) })
	return plans
}

// appendTo writes what tools/layer/src/rewrite.c reads.
func (r *rewritten) appendTo(n notice) notice {
	var spans, strides tune.Size
	for dim := range spans {
		strides[dim] = max(r.Rewrite.Stride[dim], 1)
		spans[dim] = max(r.Rewrite.Factor[dim], 1) * strides[dim]
	}
	n = n.text(r.name).text(r.Source).text(r.Options).words(r.number)
	n = n.size(r.Smallest).size(r.Largest).size(r.Own).size(r.Offset).size(r.Group).size(spans).size(strides)
	n = n.words(wordOf(r.AnyOffset), wordOf(r.Distinct), wordOf(r.Rewrite.Tail), wordOf(r.PassesGrid(r.Rewrite)), uint64(len(r.Values)))
	for i, value := range r.Values {
		word := make([]byte, wordBytes)
		copy(word, value)
		n = append(n.words(uint64(r.Accesses[i]), uint64(len(value))), word...)
	}
	return n
}

// count takes in the launches of a process that has ended.
func (all *rewrites) count(box *mailbox) {
	for _, r := range all.all {
		r.launches += countOf(box.rewriteLaunches[r.number].Load())
	}
}

// addRewrites adds an entry for each plan that was followed, and returns their time.
func (g *Gains) addRewrites(all *rewrites, kernels map[siteKey]*kernel) (total time.Duration) {
	for _, r := range all.all {
		if r.launches == 0 {
			continue
		}
		dims, elapsed := r.Largest.Dims(), time.Duration(r.launches)*r.Time
		gain := Gain{
			Entry: Entry{
				Kernel: r.name, ID: r.kernel.ID(), Options: r.kernel.Options, Device: r.device.Name, Launches: r.launches,
				Verdict: Verdict{Verdict: "optimized"}, of: cmp.Or(kernels[r.siteKey], &kernel{site: r.site}), time: elapsed,
			},
			Dataset: r.Largest.String(), Rewrite: r.Rewrite.String(), Source: "measured", optimized: true,
			Best: tune.Local(r.Group[:dims]...), Time: r.Time, Own: tune.Local(r.Own[:dims]...), OwnTime: r.OriginalTime,
		}
		if r.Group != r.Own {
			gain.Resized = r.launches
		}
		if r.OriginalTime > 0 {
			gain.Saved = time.Duration(r.launches)*r.OriginalTime - elapsed
		}
		g.Tuned, total = append(g.Tuned, gain), total+elapsed
		g.NotSeen = slices.DeleteFunc(g.NotSeen, func(name string) bool { return name == r.name })
	}
	g.Notes = append(g.Notes, all.notes...)
	return total
}

// optimizedText is the summary's line for a plan. Its times are those that `optimize` measured.
func (g *Gain) optimizedText(name string) string {
	if g.Dataset == "" {
		return fmt.Sprintf("optimized %s over other sizes on %s, %s", name, g.Device, g.amount())
	}
	text := fmt.Sprintf("optimized %s over %s on %s, %s: %s", name, g.Dataset, g.Device, g.amount(), strings.TrimPrefix(g.Rewrite+", size "+g.Best.String(), ", "))
	if g.OwnTime == 0 {
		return text
	}
	return fmt.Sprintf("%s took %s for %s when checked, gain %.2fx", text, human.Duration(g.Time), human.Duration(g.OwnTime), float64(g.OwnTime)/float64(g.Time))
}
