package cltune

import (
	"math/bits"
	"slices"
	"time"

	"github.com/tunedb/tunedb/internal/devicecost"
	"github.com/tunedb/tunedb/lookup"
)

// A Chain joins calls that work on the same data, such as the steps of an
// iteration. The zero Chain is ready to use; take a new one for new data.
//
// A chain moves to another device once the time that it would have saved there
// repays the move. So it never bounces, and costs at most about twice as much as
// if its length had been known. A chain that begins like an earlier one is
// expected to go on like it, and starts on the device that was best for the whole.
type Chain struct {
	mapper    *Mapper // nil before the first call
	device    int     // of the latest call
	downloads int
	// For each device, what all but the first call would have cost there, and its credit.
	later, credit []time.Duration
}

// An opening is the calls that begin a chain, or stand alone, with one scenario
// and with their inputs in the same places.
type opening struct {
	count  int
	chosen []int           // how often each device was
	credit []time.Duration // for each device
	// The later costs of the last chains. With two, long and short chains in turn do not mislead.
	past [2][]time.Duration
}

// A weighing is the choice of a device for one call.
type weighing struct {
	call     *Call
	scenario *scenario
	opening  *opening // nil within a chain
	sums     Sums
}

func (t *Task) weigh(call *Call, room Sums) weighing {
	m := t.mapper
	w := weighing{call: call, scenario: t.scenarioOf(call), sums: slices.Grow(room[:0], len(m.devices))[:len(m.devices)]}
	clear(w.sums)
	if call.Chain == nil || call.Chain.mapper == nil {
		w.opening = w.scenario.openingOf(call)
	}
	for i, d := range m.devices {
		s := &w.sums[i]
		s.Device, s.Kernel, s.Download = d.Device.Name, w.scenario.kernelTime(i), d.download.of(call.Result)
		for _, input := range call.Inputs {
			s.Upload = s.Upload.plus(m.moveCost(input, i))
		}
		first, further := d.launchCosts()
		s.Later = time.Duration(min(float64(call.Following)*float64(further.Time+s.Kernel.Time), float64(longest)))
		if w.opening != nil {
			s.Launch, s.Credit = first, w.opening.credit[i]
			if later, known := w.opening.expected(i); known && call.Chain != nil && call.Following == 0 {
				s.Later, s.Download = later, Term{}
			}
		} else {
			s.Launch, s.Credit = further, max(call.Chain.credit[i], 0)
			// The result may never be downloaded, so a cheaper download is no reason to move.
			if here := m.devices[call.Chain.device].download.of(call.Result); here.Time > s.Download.Time {
				s.Download = here
			}
		}
		if t.hasRun && !t.on[i].hasRun {
			s.Compile = t.on[i].compile
		}
		s.Resting = t.on[i].rest.applies(t.calls, w.scenario.work.Bytes)
		s.Total = s.cost() + s.Compile - s.Credit
	}
	return w
}

func (s *Sum) cost() time.Duration {
	return s.Upload.Time + s.Launch.Time + s.Kernel.Time + s.Download.Time + s.Later
}

// moveCost returns what it takes to bring an input to a device.
func (m *Mapper) moveCost(input Input, device int) (cost Term) {
	if slices.Contains(input.On, device) {
		return cost
	}
	to := m.devices[device]
	if len(input.On) > 0 && !slices.Contains(input.On, Host) {
		for i, holder := range input.On {
			var fetch Term
			if from := m.devices[holder]; !from.InPlace || to.InPlace {
				fetch = from.download.of(input.Bytes)
			}
			if i == 0 || fetch.Time < cost.Time {
				cost = fetch
			}
		}
	}
	if to.InPlace {
		return cost
	}
	return cost.plus(to.upload.of(input.Bytes))
}

// maxOpenings is more than the ways in which a program's inputs lie.
const maxOpenings = 64

func (s *scenario) openingOf(call *Call) *opening {
	var key uint64
	for _, input := range call.Inputs {
		places := uint64(0)
		for _, device := range input.On {
			places |= 1 << (device - Host)
		}
		key = key*1_000_003 + max(places, 1)
	}
	if s.openings[key] == nil {
		if len(s.openings) == maxOpenings {
			clear(s.openings)
		}
		s.openings[key] = &opening{chosen: make([]int, len(s.on)), credit: make([]time.Duration, len(s.on))}
	}
	return s.openings[key]
}

// expected returns what followed the first call of the last chains, as a time on a device.
func (o *opening) expected(device int) (later time.Duration, known bool) {
	switch {
	case o.past[0] == nil:
		return 0, false
	case o.past[1] == nil:
		return o.past[0][device], true
	}
	return (o.past[0][device] + o.past[1][device]) / 2, true
}

// settle brings the credits up to date for a call that has gone to a device.
func (w *weighing) settle(device int) {
	if w.opening != nil {
		w.settleOpening(device)
	} else {
		w.settleChain(device)
	}
	// A device that lost only by its compile puts its gain towards that.
	for i := range w.sums {
		s := &w.sums[i]
		if gain := w.sums[device].Total - (s.Total - s.Compile); i != device && s.Compile > 0 && gain > 0 {
			w.scenario.task.on[i].compile = max(s.Compile-gain, 0)
			if w.opening != nil {
				w.opening.credit[i] -= min(s.Credit, gain, w.opening.credit[i])
			} else {
				w.call.Chain.credit[i] -= min(s.Credit, gain)
			}
		}
	}
}

func (w *weighing) settleOpening(device int) {
	o, m := w.opening, w.scenario.task.mapper
	o.count++
	o.chosen[device]++
	for i := range w.sums {
		s := &w.sums[i]
		sure := s.Upload.isSure() && s.Launch.isSure() && s.Kernel.isSure() && m.devices[i].download.of(w.call.Result).isSure()
		if i == device || !w.inDoubt(i, sure, o.chosen[i], o.count) {
			o.credit[i] = 0
		} else {
			o.credit[i] = min(max(o.credit[i]+w.sums[device].cost()-s.cost()/doubt, 0), longest)
		}
	}
	if chain := w.call.Chain; chain != nil {
		times := make([]time.Duration, 2*len(w.sums))
		*chain = Chain{mapper: m, device: device, later: times[:len(w.sums)], credit: times[len(w.sums):]}
		o.past[0], o.past[1] = chain.later, o.past[0]
	}
}

func (w *weighing) settleChain(device int) {
	// A trial in the middle of a chain costs two moves, so only a long one makes any.
	const longChain = 32
	chain, s := w.call.Chain, w.scenario
	here := w.stepCost(device)
	for i := range w.sums {
		step := w.stepCost(i)
		chain.later[i] = min(chain.later[i]+step, longest)
		if s.calls >= longChain && w.inDoubt(i, w.sums[i].Kernel.isSure(), s.on[i].timings, s.calls/longChain) {
			step /= doubt
		}
		chain.credit[i] = min(max(chain.credit[i], 0)+here-step, longest)
		if i == device || device != chain.device {
			chain.credit[i] = 0
		}
	}
	chain.device = device
}

// stepCost returns what the call would have added to its chain, had all of that run on a device.
func (w *weighing) stepCost(device int) time.Duration {
	cost := w.sums[device].Launch.Time + w.sums[device].Kernel.Time
	for _, input := range w.call.Inputs {
		if !input.Reused {
			cost += w.scenario.task.mapper.moveCost(input, device).Time
		}
	}
	return cost
}

// downloaded counts a download of one of the chain's results.
func (c *Chain) downloaded(bytes int) {
	cost := func(d *mappedDevice) time.Duration {
		elapsed := d.download.of(bytes).Time
		if c.downloads > 0 { // the first call's launch holds one wait
			first, further := d.launchCosts()
			elapsed += max(first.Time-further.Time, 0)
		}
		return elapsed
	}
	here := cost(c.mapper.devices[c.device])
	for i, d := range c.mapper.devices {
		there := cost(d)
		c.later[i] = min(c.later[i]+there, longest)
		c.credit[i] += here - there
	}
	c.downloads++
}

// doubt is the factor by which a device in doubt may be faster than expected.
// It earns credit as if it were, and gets a trial when that repays the expected loss.
const doubt = 3

// inDoubt reports whether a device should be tried: a few times while its times are
// unsure, and once more for each doubling of the occasions, since its speed may change.
func (w *weighing) inDoubt(device int, sure bool, tried, occasions int) bool {
	const recurring, firstRetrial = 2, 64
	if occasions < recurring || w.scenario.task.on[device].currentSite().Mode() == lookup.Frozen {
		return false
	}
	wanted := bits.Len(uint(occasions / firstRetrial))
	if !sure || wanted > 0 {
		wanted += devicecost.Trusted
	}
	return tried < wanted
}
