package sizefit

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/tunedb/tunedb/internal/sizenet"
)

const width = sizenet.NumWeights

// A miss is one profile's held-out error, in the final network's weights.
type miss struct {
	predicted, err *mat.VecDense
	// gram turns a difference of weights into the mean square that it makes
	// over the profile's sizes, those near the best counting most.
	gram *mat.SymDense
}

// AddErrors gives a network its [sizenet.Errors], from [HeldOut]'s predictions.
func AddErrors(n *sizenet.Network, kernels []*Kernel, heldOut [][][]float32) {
	n.Errors = nil
	for dims := 1; dims <= 3; dims++ {
		var known, unknown []miss
		for i, k := range kernels {
			if k.Profiles[0].Grid.Dims() == dims {
				withheld := *k
				withheld.Features = nil
				known = append(known, missesOf(n, k, heldOut[i])...)
				unknown = append(unknown, missesOf(n, &withheld, Predict(n, &withheld))...)
			}
		}
		n.Errors = append(n.Errors, kindsOf(known, min(len(known)/250+1, 24), sizenet.Errors{Dims: dims})...)
		n.Errors = append(n.Errors, kindsOf(unknown, min(len(unknown)/1000+1, 3), sizenet.Errors{Dims: dims, Unknown: true})...)
	}
}

// missesOf finds, for each profile, the change of weights that best explains its error.
func missesOf(n *sizenet.Network, k *Kernel, predictions [][]float32) []miss {
	const near, ridge = 0.3, 1e-5
	code := n.Code(k.describe(k.Device, k.Features))
	var misses []miss
	for i := range k.Profiles {
		p, predicted := &k.Profiles[i], predictions[i]
		// The last column is the error. Centring removes the common offset.
		rows, weights := mat.NewDense(len(p.Points), width+1, nil), make([]float64, len(p.Points))
		lowest := slices.Min(predicted)
		for j, point := range p.Points {
			shape := n.ShapeOf(*point.terms)
			for column, value := range slices.Concat(shape[:], point.waste[:], []float32{point.Log - predicted[j]}) {
				rows.Set(j, column, float64(value))
			}
			weights[j] = 1e6 * math.Pow(near/(near+float64(min(predicted[j]-lowest, point.Log))), 2)
		}
		var moments mat.SymDense
		stat.CovarianceMatrix(&moments, rows, weights)
		m := miss{predicted: vectorOf(n.Weigh(code, &p.inputs)), err: new(mat.VecDense), gram: moments.SliceSym(0, width).(*mat.SymDense)}
		along := mat.NewVecDense(width, mat.Col(nil, width, &moments)[:width])
		if m.err.SolveVec(plusDiagonal(m.gram, ridge), along) == nil {
			misses = append(misses, m)
		}
	}
	return misses
}

// kindsOf clusters misses by what was predicted, with k-means, and sums up each cluster.
func kindsOf(misses []miss, count int, like sizenet.Errors) []sizenet.Errors {
	if len(misses) == 0 {
		return nil
	}
	gram := meanGram(misses)
	groups := make([][]miss, count)
	for i := range groups {
		groups[i] = misses[i*len(misses)/count:][:1]
	}
	var kinds []sizenet.Errors
	for range 20 {
		groups = slices.DeleteFunc(groups, func(group []miss) bool { return len(group) == 0 })
		kinds = kinds[:0]
		towards := make([]mat.VecDense, len(groups))
		for i, group := range groups {
			centre := mat.NewVecDense(width, nil)
			for _, m := range group {
				centre.AddScaledVec(centre, 1/float64(len(group)), m.predicted)
			}
			towards[i].MulVec(gram, centre)
			like.Toward, like.Bias = weightsOf(&towards[i]), float32(-mat.Dot(&towards[i], centre)/2)
			kinds, groups[i] = append(kinds, like), nil
		}
		for _, m := range misses {
			nearest, greatest := 0, math.Inf(-1)
			for i := range kinds {
				if score := mat.Dot(&towards[i], m.predicted) + float64(kinds[i].Bias); score > greatest {
					nearest, greatest = i, score
				}
			}
			groups[nearest] = append(groups[nearest], m)
		}
	}
	var kept []sizenet.Errors
	for i, group := range groups {
		// Too few misses understate the ways to be wrong; a neighbour serves better.
		if len(group) >= min(3*sizenet.NumFactors, len(misses)/count) && len(group) > 0 {
			kinds[i].Factors = factorsOf(group)
			kept = append(kept, kinds[i])
		}
	}
	return kept
}

// factorsOf returns the principal components of errors, as the sizes feel them.
func factorsOf(misses []miss) (factors sizenet.Factors) {
	var root mat.Cholesky
	root.Factorize(plusDiagonal(meanGram(misses), 1e-6))
	felt := make([]*mat.VecDense, len(misses))
	for i, m := range misses {
		felt[i] = new(mat.VecDense)
		felt[i].MulVec(root.RawU(), m.err)
	}
	// A few gross errors would otherwise have every kernel tried as if it were one.
	slices.SortFunc(felt, func(a, b *mat.VecDense) int { return cmp.Compare(a.Norm(2), b.Norm(2)) })
	bound := felt[len(felt)*9/10].Norm(2) + 1e-9
	covariance := mat.NewSymDense(width, nil)
	for _, e := range felt {
		covariance.SymRankOne(covariance, math.Pow(bound/max(e.Norm(2), bound), 2)/float64(len(felt)), e)
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	if !eigen.Factorize(covariance, true) {
		return factors
	}
	eigen.VectorsTo(&vectors)
	for k := range factors {
		var factor mat.VecDense
		if factor.SolveVec(root.RawU(), vectors.ColView(width-1-k)) == nil {
			factor.ScaleVec(math.Sqrt(max(eigen.RawValues()[width-1-k], 0)), &factor)
			factors[k] = weightsOf(&factor)
		}
	}
	return factors
}

func meanGram(misses []miss) *mat.SymDense {
	gram := mat.NewSymDense(width, nil)
	for _, m := range misses {
		gram.AddSym(gram, m.gram)
	}
	gram.ScaleSym(1/float64(len(misses)), gram)
	return gram
}

func plusDiagonal(a *mat.SymDense, value float64) *mat.SymDense {
	sum := mat.NewSymDense(width, nil)
	sum.AddSym(a, mat.NewDiagDense(width, slices.Repeat([]float64{value}, width)))
	return sum
}

func vectorOf(w sizenet.Weights) *mat.VecDense {
	v := mat.NewVecDense(width, nil)
	for i, value := range w {
		v.SetVec(i, float64(value))
	}
	return v
}

func weightsOf(v mat.Vector) (w sizenet.Weights) {
	for i := range w {
		w[i] = float32(v.AtVec(i))
	}
	return w
}
