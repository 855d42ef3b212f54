package gen

import (
	"github.com/tunedb/tunedb/internal/maker"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// gpuMenu is ordered by sweeps of an H200. What matters most there is to have at
// least 16 bytes in flight for each work-item. The forms of one element are for
// costly functions and short inputs.
func (s *Spec) gpuMenu(d tune.Device) menu {
	wide := 16 / min(max(s.X.Bytes, s.Y.Bytes, s.Out.Bytes), 8)
	one := Config{Vector: 1, Items: 1}
	switch {
	case s.Kind == Map || s.Kind == Zip:
		return menu{[]Config{{Vector: wide, Items: 1}, {Vector: 1, Items: 4}, one}, []group{{256, 1}, {128, 1}, {512, 1}}}
	case s.combines():
		forms := []Config{{Vector: wide, Items: 8, Staging: Local}, {Vector: wide, Items: 4, Staging: Local}, {Vector: wide, Items: 2}}
		if s.Kind == Reduce {
			return menu{forms, []group{{256, 1}, {512, 1}}}
		}
		// OpenCL does not promise that a group runs on while another waits for
		// it, so looking back is only for NVIDIA's GPUs, where it has been tested.
		if maker.Of(d) == maker.NVIDIA {
			forms = append([]Config{{Vector: min(wide, 4), Items: 16, Staging: Local, LookBack: true}}, forms[:2]...)
		}
		return menu{forms, []group{{128, 1}, {256, 1}}}
	case s.Flat:
		return menu{[]Config{{Vector: wide, Items: 1, Staging: Private}, {Vector: 1, Items: 1, Staging: Local}, one}, []group{{256, 1}, {128, 1}}}
	case s.isStencil():
		return menu{[]Config{
			{Vector: min(wide, 8), Items: 4, Staging: Private},
			{Vector: 1, Items: 8, Staging: Local},
			{Vector: 2, Items: 8, Staging: Private}, // for unaligned rows where the first form cannot lean
			{Vector: 1, Items: 4},
			one,
		}, []group{{32, 4}, {64, 2}}}
	case s.Kind == AllPairs:
		return menu{[]Config{one, {Vector: 4, Items: 2}}, []group{{32, 8}, {16, 16}, {16, 4}}}
	}
	forms := []Config{{Vector: 8, Items: 8, Staging: Local}, {Vector: 4, Items: 4, Staging: Local}, {Vector: 4, Items: 4}}
	if s.Out.Bytes <= 4 { // or the results would not fit the registers
		forms = append([]Config{{Vector: 8, Items: 16, Staging: Local}}, forms...)
	}
	return menu{forms, []group{{16, 8}, {16, 16}}}
}

// cpuMenu is ordered by sweeps of PoCL. A group is one thread's loop there, and
// local memory is only another copy.
func (s *Spec) cpuMenu() menu {
	one := Config{Vector: 1, Items: 1}
	switch {
	case s.Kind == Map || s.Kind == Zip:
		return menu{[]Config{{Vector: 16, Items: 1}, {Vector: 8, Items: 1}, one}, []group{{256, 1}, {64, 1}}}
	case s.combines():
		return menu{[]Config{{Vector: 16, Items: 2048}, {Vector: 4, Items: 2048}}, []group{{1, 1}}}
	case s.Flat:
		return menu{[]Config{{Vector: 16, Items: 1}, {Vector: 16, Items: 1, Staging: Private}, one}, []group{{256, 1}, {64, 1}}}
	case s.isStencil():
		return menu{[]Config{{Vector: 8, Items: 2}, {Vector: 16, Items: 1}, one}, []group{{64, 4}, {256, 1}}}
	case s.Kind == AllPairs:
		return menu{[]Config{one, {Vector: 4, Items: 2}}, []group{{16, 16}, {64, 4}}}
	}
	return menu{[]Config{{Vector: 8, Items: 8}, {Vector: 16, Items: 4}}, []group{{4, 16}, {16, 4}}}
}
