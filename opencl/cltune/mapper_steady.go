package cltune

import (
	"slices"
	"time"
)

// A steadyCall goes on with a chain where all of its data lies, while no other device
// has credit. Weighing each such call would add several percent to a GPU's shortest,
// so those that are alike share their sums.
type steadyCall struct {
	chain                            *Chain
	device, bytes, result, following int
}

// steadyCallOf returns zero for a call that is not steady.
func steadyCallOf(call *Call) steadyCall {
	chain := call.Chain
	if chain == nil || chain.mapper == nil || slices.ContainsFunc(chain.credit, func(c time.Duration) bool { return c > 0 }) {
		return steadyCall{}
	}
	steady := steadyCall{chain: chain, device: chain.device, result: call.Result, following: call.Following}
	for _, input := range call.Inputs {
		if !input.Reused || !slices.Contains(input.On, chain.device) {
			return steadyCall{}
		}
		steady.bytes += input.Bytes
	}
	return steady
}

// mayReuseSums reports whether the latest sums still hold for a steady call like theirs.
func (t *Task) mayReuseSums(call *Call) bool {
	s, device := t.weighed.scenario, t.steady.device
	if s != t.latest || s.device != device || s.asksLearner() || t.on[device].rest.applies(t.calls, s.work.Bytes) {
		return false
	}
	_, launch := t.on[0].launchOn(call)
	return s.isFor(launch)
}
