package sample

const maxLanes = 33

// middleShare is how far along a known grid the samples lie: near enough to the
// middle for a triangular loop to have its mean length, and at no round
// fraction, where an id that is split into coordinates would be on an edge.
// endShare is where they lie if only the last of the grid has work to do.
const middleShare, endShare = 0.437, 0.97

type (
	coordinates [3]int64
	lanes       [maxLanes]int64
	laneSet     uint64
)

func (s laneSet) has(lane int) bool { return s>>lane&1 != 0 }

// samples holds, for 1, 2 and 3 dimensions, the work-group size that is assumed
// and the local ids that are sampled. Each list is closed under exchanging
// dimensions, so that swapping a kernel's ids swaps its features exactly. Each
// covers the residues of small powers of two, includes the group's first item,
// and begins in the interior.
var samples = [...]struct {
	side int64
	ids  []coordinates
}{
	1: {64, []coordinates{{27}, {31}, {33}, {37}, {41}, {45}, {50}, {54}, {58}, {62}, {0}, {4}, {8}, {12}, {19}, {23}}},
	2: {16, []coordinates{{6, 9}, {9, 6}, {0, 13}, {13, 0}, {1, 7}, {7, 1}, {3, 14}, {14, 3}, {4, 10}, {10, 4}, {0, 0}}},
	3: {8, []coordinates{{4, 1, 6}, {1, 4, 6}, {4, 6, 1}, {6, 4, 1}, {1, 6, 4}, {6, 1, 4}, {3, 3, 3}, {0, 0, 0}}},
}

// A team is the work-items that run. The lanes come in clusters: a sampled
// item, then its neighbour along each dimension.
type team struct {
	size    int // lanes
	cluster int
	all     laneSet
	local   coordinates // the work-group size
	grid    coordinates
	global  [3]lanes
	noises  [1 << 3]*lanes // by the dimensions along which they vary
}

func newTeam(a assumptions, required [3]int) *team {
	sample := samples[a.dims]
	t := &team{cluster: a.dims + 1, local: coordinates{1, 1, 1}, grid: coordinates{1, 1, 1}}
	t.size = len(sample.ids) * t.cluster
	t.all = 1<<t.size - 1
	for d := range a.dims {
		side := sample.side
		if required[d] > 0 {
			side = int64(required[d])
		}
		t.local[d], t.grid[d] = side, max(a.flatExtent, extent)
		origin := (max(a.origin, interior) + side - 1) / side * side
		if a.launched[d] > 0 {
			t.grid[d], origin = int64(a.launched[d]), int64(float64(a.launched[d])*a.share)/side*side
		}
		for i, ids := range sample.ids {
			id := ids[d] % side
			if side > sample.side && id != 0 {
				id += sample.side * (id * 7 % (side / sample.side))
			}
			id = max(min(id, side-2), 0) % max(t.grid[d]-1, 1) // the neighbour is in the same group, and in the grid
			for lane := range t.cluster {
				t.global[d][i*t.cluster+lane] = origin + id
			}
			t.global[d][i*t.cluster+1+d]++
		}
	}
	return t
}

// noise stands for loaded data that differs along the dimensions in t. It is
// small enough to pass as an index.
func (m *machine) noise(t taint) value {
	dims := t & alongAny
	if dims == 0 {
		return value{bits: 5, taint: t | fromData}
	}
	if m.noises[dims] == nil {
		noise := m.newLanes()
		for lane := range m.size {
			var hash uint64
			for d := range m.global {
				if dims&along(d) != 0 {
					hash = (hash + uint64(m.global[d][lane])) * 0x9e3779b97f4a7c15
					hash = (hash ^ hash>>29) * 0xbf58476d1ce4e5b9
				}
			}
			noise[lane] = int64(hash >> 56)
		}
		m.noises[dims] = noise
	}
	return value{lanes: m.noises[dims], taint: t | fromData}
}

// workItem answers get_global_id and its kin.
func (m *machine) workItem(name string, dimension int64) value {
	d := int(min(max(dimension, 0), 2))
	id := func(t taint, of func(global int64) int64) value {
		m.asked = max(m.asked, d+1)
		return m.each(value{lanes: &m.global[d], taint: t}, of)
	}
	switch name {
	case "get_global_id":
		return id(fromGlobalID|along(d), func(g int64) int64 { return g })
	case "get_local_id":
		return id(fromLocalID|along(d), func(g int64) int64 { return g % m.local[d] })
	case "get_group_id":
		return id(fromGlobalID, func(g int64) int64 { return g / m.local[d] })
	case "get_global_size":
		return value{bits: m.grid[d], taint: fromGridSize}
	case "get_num_groups":
		return value{bits: m.grid[d] / m.local[d], taint: fromGridSize}
	case "get_local_size", "get_enqueued_local_size":
		return value{bits: m.local[d], taint: fromGroupSize}
	case "get_work_dim":
		return value{bits: int64(m.dims)}
	case "get_global_linear_id":
		return m.linearID(fromGlobalID, m.grid)
	case "get_local_linear_id":
		return m.linearID(fromLocalID, m.local)
	}
	return value{}
}

func (m *machine) linearID(t taint, extents coordinates) value {
	m.asked = max(m.asked, 1)
	var id value
	for d := m.dims - 1; d >= 0; d-- {
		id = m.pair(id, value{lanes: &m.global[d], taint: t | along(d)}, func(outer, g int64) int64 {
			return outer*extents[d] + g%extents[d]
		})
	}
	return id
}
