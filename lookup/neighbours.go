package lookup

import "math"

// maxNeighbours covers the scenarios on both sides of a dataset in each dimension, and a few more.
const maxNeighbours = 8

// neighbours are the similar scenarios that a scenario's prior rests on, nearest first.
type neighbours struct {
	count int
	list  [maxNeighbours]neighbour
}

type neighbour struct {
	*evidence
	distance, weight float32
}

func (n *neighbours) all() []neighbour { return n.list[:n.count] }

// consider keeps evidence if it is among the nearest that say something of the scenario's candidates.
func (n *neighbours) consider(e *evidence, sc *scenario) {
	if len(e.standings) == 0 || sc.space.bySize == nil && e.set != sc.space.set {
		return
	}
	distance := e.distanceTo(sc)
	at := n.count
	for at > 0 && distance < n.list[at-1].distance {
		at--
	}
	if at < maxNeighbours {
		n.count = min(n.count+1, maxNeighbours)
		copy(n.list[at+1:n.count], n.list[at:])
		n.list[at] = neighbour{evidence: e, distance: distance}
	}
}

// findNeighbours picks and weighs a scenario's neighbours.
func (sc *scenario) findNeighbours() {
	// One that is this much farther than the nearest would weigh under 2%.
	const farthest = 4
	n := &sc.neighbours
	n.count = 0
	for _, stored := range [][]*evidence{sc.fetched, sc.knowledge.evidence} {
		for _, e := range stored {
			if !e.from.same || sc.space.borrows(e, sc.site.timer) || e.dataset != sc.dataset && !sc.site.recent.has(e.dataset) {
				n.consider(e, sc)
			}
		}
	}
	for _, e := range sc.site.recent.entries {
		if e.dataset != sc.dataset {
			n.consider(e, sc)
		}
	}
	if n.count > 0 && n.list[0].isListed() && n.list[0].position.kind == sc.position.kind {
		n.count, n.list[0].evidence = 1, nearestListed(sc, n.list[0].evidence)
	}
	candidates, total := n.all(), float32(0)
	n.count = 0
	for _, near := range candidates {
		if n.count > 0 && near.distance > n.list[0].distance+farthest || !near.profileIn(sc.space) {
			continue
		}
		n.list[n.count] = near
		n.list[n.count].weight = float32(math.Exp(float64(n.list[0].distance - near.distance)))
		total += n.list[n.count].weight
		n.count++
	}
	for i := range n.count {
		n.list[i].weight /= total
	}
}
