package sizenet

import "math"

// NumFactors is in how many ways a prediction may be wrong.
const NumFactors = 16

// Factors are the principal components of an error in [Weights], each scaled by
// its standard deviation.
type Factors [NumFactors]Weights

// Errors says how a network was wrong, on kernels that it had not
// seen, when it predicted one kind of profile.
type Errors struct {
	Dims    int
	Unknown bool // whether the kernels' sources were withheld
	// A prediction w is of the kind for which Toward·w + Bias is greatest.
	Toward  Weights
	Bias    float32
	Factors Factors
}

// ErrorsOf returns how a prediction may be wrong. It is nil only if the
// network saw no kernel of so many dimensions.
func (n *Network) ErrorsOf(w *Weights, dims int, unknown bool) *Factors {
	var nearest *Factors
	greatest := float32(math.Inf(-1))
	for i := range n.Errors {
		if e := &n.Errors[i]; e.Dims == dims && e.Unknown == unknown {
			if score := w.Dot((*Shape)(e.Toward[:]), (*Waste)(e.Toward[Rank:])) + e.Bias; score > greatest {
				nearest, greatest = &e.Factors, score
			}
		}
	}
	return nearest
}
