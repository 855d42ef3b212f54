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
	first := &l.arms[0] // the answer that a frozen site would have given
	for i := range l.arms {
		if a := &l.arms[i]; l.Prior[a.candidate] < l.Prior[first.candidate] {
			first = a
		}
	}
	// Only a gain that is beyond doubt is spent, or noise would pay for its own trials.
	gained := max(float64(first.level-best.level)-certainErrors*gapError(first, best, sigma), 0)
	// The more noise, the more of a loss goes unseen.
	left := ((lossShare+hopeShare*hope)/(1+sigma) + gainShare*gained) * float64(l.launches+toCome)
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
