package selection

import "math"

// An outcome is how well held-out predictions choose.
type outcome struct {
	loss   float64 // the mean log of the slowdown, where the choice was usable
	missed float64 // the share of inputs on which the choice failed
	cost   float64 // both in one number, to compare fits by
}

// blur is the gap between two scores within which either might have come out
// lower. Spreading a choice over such ties makes the cost vary smoothly, so that
// comparing two fits does not hang on a row or two.
const blur = 0.02

// assess tells how well scores choose among the configurations that each row has tried.
// If share is not zero, that share of the inputs must not fail, and failures within
// that allowance cost little.
func assess(rows []Row, scores [][]float32, share float64) outcome {
	var o outcome
	n := float64(len(rows))
	for r, row := range rows {
		chosen := argmin(len(row.Cells), func(c int) float64 {
			if !row.Cells[c].tried() {
				return math.Inf(1)
			}
			return float64(scores[r][c])
		})
		if row.Cells[chosen].Failed {
			o.missed += 1 / n
		} else {
			o.loss += row.loss(chosen) / n
		}
		var loss, sum float64
		for c, cell := range row.Cells {
			if gap := float64(scores[r][c]-scores[r][chosen]) / blur; cell.tried() && gap < 10 {
				weight := math.Exp(-gap)
				loss, sum = loss+weight*row.loss(c), sum+weight
			}
		}
		o.cost += loss / sum / n
	}
	if share > 0 {
		// New inputs must meet the share too, so leave room for the error of an
		// estimate from n rows: a one-sided 95% interval.
		allowed := max(1-share-1.645*math.Sqrt(share*(1-share)/n), 0)
		o.cost += 100*max(o.missed-allowed, 0) - o.missed*failureLoss/2
	}
	return o
}
