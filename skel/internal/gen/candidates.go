package gen

import (
	"slices"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// A menu is forms of a kernel, the likeliest first, and work-group sizes.
//
// Every form comes in every size. The model ranks sizes but cannot see a form,
// which matters more, so a size that only a later form had could bring that
// form with it. The menus are short because most trials cost a compile.
type menu struct {
	forms  []Config
	groups []group
}

type group struct{ x, y int }

// Candidates returns the configurations worth trying on a device, the likeliest first.
func (s *Spec) Candidates(d tune.Device) []Config {
	m := s.gpuMenu(d)
	if d.Type == "cpu" {
		m = s.cpuMenu()
	}
	var configs []Config
	for _, c := range m.forms {
		for _, g := range m.groups {
			g = g.within(d)
			c.LocalX, c.LocalY = g.x, g.y
			if s.Allows(c, d) && !slices.Contains(configs, c) {
				configs = append(configs, c)
			}
		}
	}
	return configs
}

// maxPrivateWords bounds a stencil's tile in registers. On an H200, 64 words
// were faster than local memory, and 154 were four times slower.
const maxPrivateWords = 96

// Allows reports whether a configuration suits the skeleton and fits the device's memories.
func (s *Spec) Allows(c Config, d tune.Device) bool {
	switch {
	case c.LookBack && s.X.Bytes > 4: // a value and its state share 64 bits
		return false
	case c.Staging == Private && s.privateWords(c) > maxPrivateWords:
		return false
	}
	return d.LocalMemBytes == 0 || int64(s.localBytes(c)) <= d.LocalMemBytes
}

// within halves a group until the device allows it.
func (g group) within(d tune.Device) group {
	over := func(n, limit int) bool { return limit > 0 && n > limit }
	for over(g.y, d.MaxItemSizes[1]) || g.y > 1 && over(g.x*g.y, d.MaxWorkGroupSize) {
		g.y /= 2
	}
	for over(g.x, d.MaxItemSizes[0]) || over(g.x, d.MaxWorkGroupSize) {
		g.x /= 2
	}
	return g
}
