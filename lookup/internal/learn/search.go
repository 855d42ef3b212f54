package learn

const (
	// A long search that has not ended is a sign that the prior is too sure. Its
	// deviations are taken to grow by their own size in this many launches.
	boldAfter = 50
	// A short search should be spent on new candidates alone. After breadthFirst
	// launches, one in repeatEvery may time a candidate again.
	breadthFirst, repeatEvery = 16, 4
	// The first arm runs again whenever the launches have doubled, to show whether
	// the device has warmed up. From firstWarmCheck on, that costs 3% of a search.
	firstWarmCheck = 32
)

// search returns the launch that says most about which candidate is best.
func (l *Learner) search(w *Workspace, best *arm, sigma float64) int {
	if first := &l.arms[0]; first.lastAt > 0 && first.lastAt < l.launches/2 && l.fresh >= firstWarmCheck && l.fresh < mature {
		return first.candidate
	}
	boldness := 1 + float64(l.fresh)/boldAfter
	untried, again := None, None
	untriedGain, againGain := -1.0, -1.0
	for i, mark := range l.Marks {
		if mark > Timed || i == best.candidate {
			continue
		}
		gain, _ := w.trusting.outlook(i, best.candidate, sigma, boldness)
		if mark == Open && gain > untriedGain {
			untried, untriedGain = i, gain
		} else if mark == Timed && gain > againGain {
			again, againGain = i, gain
		}
	}
	if untried != None && (l.fresh < breadthFirst || l.fresh%repeatEvery != 0 || untriedGain >= againGain) {
		return untried
	}
	if untried == None && l.fresh%2 == 0 {
		// A few timings may all have been outliers, however hopeless they look.
		if few := l.leastTimed(); few.count*few.count*len(l.arms) <= l.fresh {
			return few.candidate
		}
	}
	if again == None || best.count <= l.armOf(again).count {
		return best.candidate
	}
	return again
}

// leastTimed returns the fastest of the arms with the fewest timings.
func (l *Learner) leastTimed() *arm {
	least := &l.arms[0]
	for i := range l.arms {
		if a := &l.arms[i]; a.count < least.count || a.count == least.count && a.level < least.level {
			least = a
		}
	}
	return least
}

// bestOpen returns the most promising candidate that has not been handed out, or None.
func (l *Learner) bestOpen() int {
	if l.Marks[l.Guess] == Open {
		return l.Guess
	}
	best := None
	for i, mark := range l.Marks {
		if mark == Open && (best == None || l.Prior[i] < l.Prior[best]) {
			best = i
		}
	}
	return best
}
