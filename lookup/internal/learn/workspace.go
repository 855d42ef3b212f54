package learn

import "math"

const (
	// contrastDoubt is how far the model's profiles are flatter or steeper than measured ones.
	contrastDoubt = 0.35
	// One timing in twelve may be an outlier, so none counts against the model for
	// more than the logarithm of those odds.
	mostPerTiming = 2.5
	// The longer a scenario runs, the more it pays to doubt that candidates behave
	// like their neighbours. Their own deviation is at least ownPerRoot times the
	// root of the launches, up to mostOwn, and their smooth one twice that.
	ownPerRoot, mostOwn = 0.006, 0.035
)

// wrongModel is what holds where the model is wrong: little of the prior, and
// differences between candidates as large as those between rows and columns of memory.
var wrongModel = hypothesis{contrast: 0.3, contrastDoubt: 0.5, smooth: 0.4, own: 0.03}

// surest bounds the logarithm of a ratio of likelihoods, since real timings have
// heavier tails than a Gaussian.
const surest = 10

// A Workspace is the memory in which learners work out their posterior. Many
// can take turns with one.
//
// It weighs two posteriors by how well each explains the timings: one that trusts
// the prior, and one that holds it to be wrong. A single one that is narrow enough
// to ignore noise could never be talked out of a bad prediction.
type Workspace struct {
	spread             *Spread
	trusting, doubting posterior
	wrong              float64 // the weight of doubting
	marks              []Mark  // of the learner that was solved last
	best               int
}

// Reserve makes room for a learner, so that planning allocates nothing.
func (w *Workspace) Reserve(l *Learner) {
	if w.trusting.reserve(l); len(l.Prior) <= largeSpace {
		w.doubting.reserve(l)
	}
}

func (w *Workspace) solve(l *Learner, s *Spread, sigma float64) {
	w.spread, w.marks, w.wrong = s, l.Marks, 0
	h, small := hypothesis{contrast: 1, contrastDoubt: contrastDoubt, smooth: s.Smooth, own: s.Own}, len(l.Prior) <= largeSpace
	if small && len(s.Explained) == 0 {
		// Whole doublings, so that the rows can be kept in between.
		doublings := math.Floor(math.Log2(float64(max(l.launches, 1))))
		h.own = max(h.own, min(ownPerRoot*math.Exp2(doublings/2), mostOwn))
		h.smooth = max(h.smooth, 2*min(h.own, mostOwn))
	}
	w.trusting.solve(l, s, h, sigma)
	if small && l.vouched && !l.searching {
		w.doubting.solve(l, s, wrongModel, sigma)
		var evidence float64
		for k, row := range w.trusting.rows {
			evidence += min(w.doubting.rows[k].logLikelihood-row.logLikelihood, mostPerTiming*float64(l.arms[k].count))
		}
		odds := s.WrongChance / (1 - s.WrongChance) * math.Exp(min(evidence, surest))
		w.wrong = odds / (1 + odds)
	}
}

// mean returns a candidate's expected warped level, relative to the fastest arm.
func (w *Workspace) mean(candidate int) float64 {
	if w.wrong == 0 {
		return w.trusting.mean[candidate]
	}
	return (1-w.wrong)*w.trusting.mean[candidate] + w.wrong*w.doubting.mean[candidate]
}

// compareWith makes a candidate the one that outlook compares with.
func (w *Workspace) compareWith(best int) {
	w.best = best
	m := len(w.marks)
	if w.trusting.covariance(best, w.spread, w.trusting.withBest[:m]); w.wrong > 0 {
		w.doubting.covariance(best, w.spread, w.doubting.withBest[:m])
	}
}

// chanceFaster is [posterior.chanceFaster] over both posteriors.
func (w *Workspace) chanceFaster(candidate int) float64 {
	chance := w.trusting.chanceFaster(candidate, w.best)
	if w.wrong > 0 {
		chance += w.wrong * (w.doubting.chanceFaster(candidate, w.best) - chance)
	}
	return chance
}

// hope returns the most that any one candidate is expected to gain, were its level known.
func (w *Workspace) hope() (most float64) {
	for candidate, mark := range w.marks {
		if mark <= Issued {
			gain, _ := w.outlook(candidate, 0)
			most = max(most, gain)
		}
	}
	return most
}

// outlook is [posterior.outlook] over both posteriors.
func (w *Workspace) outlook(candidate int, sigma float64) (gain, loss float64) {
	gain, loss = w.trusting.outlook(candidate, w.best, sigma, 1)
	if w.wrong > 0 {
		wrongGain, wrongLoss := w.doubting.outlook(candidate, w.best, sigma, 1)
		gain, loss = gain+w.wrong*(wrongGain-gain), loss+w.wrong*(wrongLoss-loss)
	}
	return gain, loss
}
