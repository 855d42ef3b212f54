package learn

import "math"

// Where a model vouches for the first answer, trials have a budget.
const (
	// They may lose lossShare of the time that the scenario is expected to take in
	// all, which keeps a run within 1% of frozen where the model is right.
	lossShare = 0.006
	// They may also lose hopeShare of the gain that is still expected, and
	// gainShare of the gain that has been made, where it is not.
	hopeShare, gainShare = 0.2, 0.5
	// Noise hides small losses, so each trial is charged unseenLoss times the noise.
	unseenLoss = 0.1
	// A candidate's first launches are charged mostFirstLoss at most. A loss that
	// nothing foretold is a sign of a wrong model, and no reason to stop looking.
	mostFirstLoss = 0.5
)

func hiddenLoss(sigma float64) float64 { return unseenLoss * min(sigma, wildSigma) }

// lossLeft returns how many launches' time further trials may lose, with so many
// launches still to come.
func (l *Learner) lossLeft(w *Workspace, best *arm, sigma float64, hope float64, toCome int) float64 {
	if !l.vouched {
		return math.Inf(1)
	}
	first := l.predicted()
	// Only a gain that is beyond doubt is spent, or noise would pay for its own trials.
	gained := max(float64(first.level-best.level)-certainErrors*gapError(first, best, sigma), 0)
	left := (lossShare + hopeShare*hope + gainShare*gained) * float64(l.launches+toCome)
	for i := range l.arms {
		if a := &l.arms[i]; a != first && a.launches > 0 {
			loss := math.Expm1(max(unwarp(w.mean(a.candidate))-unwarp(w.mean(first.candidate)), 0))
			if a != best {
				loss += hiddenLoss(sigma)
			}
			left -= float64(a.launches)*loss - float64(min(a.launches, confirming))*max(loss-mostFirstLoss, 0)
		}
	}
	return left
}

// predicted returns the arm that a frozen site would have answered with.
func (l *Learner) predicted() *arm {
	first := &l.arms[0]
	for i := range l.arms {
		if a := &l.arms[i]; l.Prior[a.candidate] < l.Prior[first.candidate] {
			first = a
		}
	}
	return first
}

// appeal returns the predicted candidate if it should be compared afresh, or None.
// Noise may have cost it its place, and nothing else would give that back. So whenever
// the launches have doubled it is timed anew, up to a few times, if that costs little.
func (l *Learner) appeal(best *arm, sigma float64) int {
	a := l.predicted()
	switch {
	case !l.vouched || l.searching || a == best || a.rawAt == 0 || !l.adjusted && sigma <= quietSigma:
		return None
	case a.rawAt < l.launches/2 && math.Expm1(float64(a.level-best.level))*recheckShare < float64(l.fresh):
		a.doubt = max(a.doubt, float32(sigma*sigma))
	case a.doubt == 0 && (a.count >= trusted || lead(best, a, sigma) > tieErrors):
		return None
	case a.rawAt < l.launches-workWindow:
		return None
	}
	return a.candidate
}
