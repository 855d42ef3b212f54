package sizefit

import (
	"slices"

	"github.com/tunedb/tunedb/internal/sizenet"
)

// examples is how many kernels stand for a corpus. They take as much room as one layer.
const examples = 96

// addExamples gives a network what it needs for [sizenet.Network.Novelty]. Each
// example is the kernel that is farthest from those before it, so that no kernel
// of the corpus is far from all of them.
func addExamples(n *sizenet.Network, kernels []*Kernel) {
	var places [][]float32
	for _, k := range kernels {
		places = append(places, n.Place(k.describe(k.Device, k.Features)), n.Place(k.describe(k.Device, k.Guessed)))
	}
	distances, next := slices.Repeat([]float32{1e9}, len(places)), 0
	for range examples {
		n.Examples = append(n.Examples, places[next])
		latest := sizenet.Network{Examples: places[next : next+1]}
		for i, place := range places {
			_, distance := latest.NearestExample(place)
			distances[i] = min(distances[i], distance)
		}
		n.Reach = slices.Max(distances)
		next = slices.Index(distances, n.Reach)
	}
}
