package sizenet

import "math"

// Novelty returns how unlike every kernel of its corpus a kernel is, from what
// [Describe] gave: 0 for one that is no stranger than the strangest there, rising
// to 1 for one of which the network's opinion is worth nothing.
func (n *Network) Novelty(inputs map[string]float64) float32 {
	// In units of Reach. Sound kernels from outside the corpus stay below the first.
	const familiar, alien = 1.5, 3
	if n.Reach == 0 || inputs[Unknown] != 0 {
		return 0
	}
	_, distance := n.NearestExample(n.Place(inputs))
	return min(max((distance/n.Reach-familiar)/(alien-familiar), 0), 1)
}

// Place returns a kernel's scaled inputs. Unlike [Network.Scale], it keeps what
// lies beyond all that the network has seen.
func (n *Network) Place(inputs map[string]float64) []float32 {
	place := make([]float32, len(n.Inputs))
	for i, in := range n.Inputs {
		if value := inputs[in.Name]; !math.IsNaN(value) {
			place[i] = (float32(value) - in.Mean) / in.Spread
		}
	}
	return place
}

// NearestExample returns which of the network's examples is nearest to a place, and how far it is.
func (n *Network) NearestExample(place []float32) (nearest int, distance float32) {
	least := float32(math.MaxFloat32)
	for i, example := range n.Examples {
		var squares float32
		for j, value := range example[:len(place)] {
			squares += (value - place[j]) * (value - place[j])
		}
		if squares < least {
			nearest, least = i, squares
		}
	}
	return nearest, float32(math.Sqrt(float64(least)))
}
