package tune

import "slices"

// withoutReplacedWinners drops the configurations of which nothing is known but
// that a table named them its winner, where a later table named another.
func withoutReplacedWinners(standings []Standing, measurements []Measurement) []Standing {
	onlyNamed := func(m *Measurement) bool { return m.Winner && m.Timings() == 0 && m.Failure == "" }
	var latest int64
	for i := range measurements {
		if m := &measurements[i]; onlyNamed(m) {
			latest = max(latest, m.Updated)
		}
	}
	if latest == 0 {
		return standings
	}
	kept := map[Config]bool{}
	for i := range measurements {
		if m := &measurements[i]; !onlyNamed(m) || m.Updated == latest {
			kept[m.Config] = true
		}
	}
	return slices.DeleteFunc(standings, func(s Standing) bool { return !kept[s.Config] })
}
