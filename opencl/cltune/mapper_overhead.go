package cltune

import (
	"cmp"
	"math/bits"
	"slices"
	"time"

	"github.com/tunedb/tunedb/internal/devicecost"
	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// The database holds a device's overheads as kernels of these names. A dataset is
// a number of bytes, or of launches.
const (
	uploadKernel   = "tunedb_upload"
	downloadKernel = "tunedb_download"
	copyKernel     = "tunedb_copy" // the download of a device that works in place
	launchKernel   = "tunedb_launch"
)

// overheadConfig is the only configuration of those kernels.
var overheadConfig = tune.NewConfig(tune.Param{Name: "waits", Value: tune.Bool(true)})

// An overhead is what a device takes for transfers in one direction, or for launches.
type overhead struct {
	site   *lookup.Site
	frozen bool
	passed int // transfers since the last that was timed
	// Most calls ask for the same few amounts as the last. Zero is no amount.
	recent [4]struct {
		amount int
		cost   Term
	}
	curve   devicecost.Curve
	timings [bits.UintSize]int // by the power of two of the amount, stored ones included
}

func openOverhead(tuner *lookup.Tuner, device tune.Device, name string, predicted devicecost.Line) (*overhead, error) {
	kernel := tune.Kernel{Name: name}
	site, err := tuner.Prepare(device, kernel, lookup.Candidates(overheadConfig), lookup.TimedBy(tune.Wall))
	if err != nil {
		return nil, err
	}
	o := &overhead{site: site, frozen: site.Mode() == lookup.Frozen, curve: devicecost.Curve{Line: predicted}}
	for _, pair := range storedPairs(tuner.DB(), device, name, kernel.ID()) {
		for _, stored := range storedNear(tuner.DB(), pair, tune.Grid(1), len(o.timings)) {
			if amount := stored.dataset.Extents()[0]; amount > 0 {
				o.timings[powerOf(amount)] += stored.timings
				o.follow(powerOf(amount), stored.dataset)
			}
		}
	}
	return o, nil
}

// powerOf returns the power of two that an amount is stored under: the nearest.
func powerOf(amount int) int { return bits.Len(uint(amount)+uint(amount)/3) - 1 }

// follow takes up the learner's time for a power of two.
func (o *overhead) follow(power int, dataset tune.Dataset) {
	if typical := o.site.Best(dataset).Time(); typical > 0 {
		o.curve.Set(float64(uint(1)<<power), float64(typical), o.timings[power])
	}
}

// Recording takes about a microsecond, which shows beside a small transfer. So once
// the database's window of samples is full, only one in timeOneIn is timed. It is
// a prime, so as not to fall in step with a loop's transfers.
const timeOneIn = 31

func (o *overhead) wantsTiming(amount int) bool {
	if amount <= 0 || o.frozen {
		return false
	}
	o.passed = (o.passed + 1) % timeOneIn
	return o.passed == 0 || o.timings[powerOf(amount)] < tune.MaxSamples
}

func (o *overhead) record(amount int, elapsed time.Duration) {
	power := powerOf(amount)
	o.timings[power]++
	dataset := tune.Grid(1 << power)
	scale := o.curve.Predict(float64(uint(1)<<power)) / o.curve.Predict(float64(amount))
	o.site.Record(o.site.Best(dataset), time.Duration(float64(elapsed)*scale), nil)
	o.follow(power, dataset)
	clear(o.recent[:])
}

// of returns the expected time of an amount.
func (o *overhead) of(amount int) Term {
	if amount <= 0 {
		return Term{}
	}
	for i := range o.recent {
		if o.recent[i].amount == amount {
			return o.recent[i].cost
		}
	}
	elapsed, basis := o.curve.At(float64(amount))
	if o.timings[powerOf(amount)] >= devicecost.Trusted {
		basis = devicecost.Measured
	}
	copy(o.recent[1:], o.recent[:])
	o.recent[0].amount, o.recent[0].cost = amount, termOf(elapsed, basis)
	return o.recent[0].cost
}

// launchCosts returns what a single launch costs with the wait for it, and what
// each further one that is queued behind it adds.
func (d *mappedDevice) launchCosts() (first, further Term) {
	const many = 16 // launches, among which the one wait counts for little
	first, all := d.launch.of(1), d.launch.of(many)
	return first, Term{max(all.Time-first.Time, 0) / (many - 1), all.Source}
}

// storedPairs returns what the database holds of a kernel on a device. If it
// cannot be read, the site has warned, and the estimates are predictions.
func storedPairs(db *tunedb.DB, device tune.Device, name string, id tune.ID) []tunedb.Pair {
	pairs, _ := db.Pairs(name)
	pairs = slices.DeleteFunc(pairs, func(p tunedb.Pair) bool { return !device.Matches(p.Device) })
	if len(pairs) > 0 && id == (tune.Kernel{Name: name}).ID() { // a name alone means the version last measured
		id = slices.MaxFunc(pairs, func(a, b tunedb.Pair) int { return cmp.Compare(a.Updated, b.Updated) }).Kernel.ID()
	}
	return slices.DeleteFunc(pairs, func(p tunedb.Pair) bool { return p.Kernel.ID() != id })
}

// A storedTime is the time of a dataset's best configuration.
type storedTime struct {
	dataset tune.Dataset
	time    time.Duration
	timings int
}

// storedNear returns the times of a dataset and of up to n on each side of it.
func storedNear(db *tunedb.DB, pair tunedb.Pair, dataset tune.Dataset, n int) (times []storedTime) {
	results, _ := db.Near(pair, dataset, n)
	for _, result := range results {
		if ranked := tune.Rank(result.Measurements); len(ranked) > 0 && ranked[0].Time > 0 && ranked[0].Failure == "" {
			best := &ranked[0]
			if best.Reported || best.Timings > 1 { // of two stored timings the faster counts, which is not cold
				best.Timings = max(best.Timings, devicecost.Trusted)
			}
			times = append(times, storedTime{result.Dataset, best.Time, best.Timings})
		}
	}
	return times
}
