package sample

import (
	"math"

	"github.com/tunedb/tunedb/internal/clc/syntax"
)

// A counter is one kind of thing that a work-item does.
type counter int

const (
	operations counter = iota
	arithmetic
	doubleOps
	transcendentals
	integerDivisions
	floatDivisions
	barriers
	atomics
	localAtomics
	imageAccesses
	dataBranches
	divergeX
	divergeY
	divergeZ
	dataLoops
	idLoops
	argumentLoops
	counters
)

// A trace is what one run has done.
type trace struct {
	counts  [counters]float64
	events  []event
	streams map[pattern]*stream
	order   []*stream // as first met, so that sums do not depend on a map's order
	divided [2]value  // the last integer division, whose remainder comes free
	clock   int       // accesses so far

	gridStride, groupStride bool
	localArguments          int
	localBytes              int64
	privateArrays           map[*syntax.Var]bool
}

// A stride is how an address moves from one work-item to the next.
type stride struct {
	bytes     int64
	period    int64 // it moves once in this many items, as with x/2
	irregular bool
}

// A pattern is what the accesses of a stream have in common.
type pattern struct {
	object  *object
	write   bool
	size    int64
	strides [3]stride
}

// A stream is the accesses that move alike, such as the taps of a stencil.
type stream struct {
	pattern
	first map[int64]int // by the first lane's address, the event that touched it first
}

// An event is an access that a compiler could not drop.
type event struct {
	stream  *stream
	weight  float64
	fresh   bool // it touched its address first
	touched int  // if fresh, the clock when the address was last touched,
	writes  int  // and the object's count of writes then
}

func (m *machine) count(c counter, n float64) { m.counts[c] += n * m.weight() }

// access notes a read or write of shared memory, and returns the dimensions
// along which its address varies.
func (m *machine) access(address value, size int64, write bool) (varies taint) {
	o := address.object
	p := pattern{object: o, write: write, size: max(size, 1)}
	for d := range m.dims {
		if p.strides[d] = m.strideOf(address, d); p.strides[d] != (stride{}) {
			varies |= along(d)
		}
	}
	if write {
		o.writes++
		m.stored = m.stored || o.space != syntax.Local
	}
	if m.probing {
		m.roles.addressed |= address.args
	}
	if m.probing || m.flow == nil {
		return varies
	}
	s := m.streams[p]
	if s == nil {
		if s = (&stream{p, map[int64]int{}}); m.streams == nil {
			m.streams = map[pattern]*stream{}
		}
		m.streams[p], m.order = s, append(m.order, s)
	}
	m.clock++
	at := address.at(0)
	if address.is(fromData) {
		at += int64(m.clock) * 4096 // two unknown addresses may look equal, and must not count as one
	}
	i, again := s.first[at]
	if !again {
		s.first[at] = len(m.events)
		m.events = append(m.events, event{s, m.weight(), true, m.clock, o.writes})
		return varies
	}
	first := &m.events[i]
	free := first.writes == o.writes
	first.touched, first.writes = m.clock, o.writes
	if free {
		first.weight = max(first.weight, m.weight())
	} else {
		m.events = append(m.events, event{stream: s, weight: m.weight()})
	}
	return varies
}

// strideOf compares the addresses of neighbours along d. Most pairs decide, so
// that a wrap or a clamp in a few does not hide the pattern.
func (m *machine) strideOf(address value, d int) stride {
	if address.lanes == nil {
		return stride{}
	}
	var buffer [maxLanes]int64
	steps, pairs := buffer[:0], 0
	for needed, active := 2, m.active(); pairs == 0 && needed >= 0; needed-- {
		for lane := 0; lane < m.size; lane += m.cluster {
			if next := lane + 1 + d; int(active>>lane&1+active>>next&1) >= needed {
				pairs++
				if step := address.lanes[next] - address.lanes[lane]; step != 0 {
					steps = append(steps, step)
				}
			}
		}
	}
	if len(steps) == 0 {
		return stride{}
	}
	usual, votes := mode(steps)
	period := int64(1) << int(math.Round(math.Log2(float64(pairs)/float64(len(steps)))))
	switch {
	case address.is(scrambled) && max(usual, -usual) >= lineBytes, address.is(fromData) && votes < pairs:
		return stride{irregular: true}
	case votes*4 < len(steps) || votes == 1 && len(steps) > 2:
		return stride{irregular: true}
	}
	return stride{bytes: min(max(usual, -usual), 1<<40), period: period}
}

// mode returns the commonest step, the shortest among equals, and its count.
func mode(steps []int64) (usual int64, votes int) {
	for _, step := range steps {
		n := 0
		for _, other := range steps {
			if other == step {
				n++
			}
		}
		if n > votes || n == votes && max(step, -step) < max(usual, -usual) {
			usual, votes = step, n
		}
		if 2*votes > len(steps) {
			break
		}
	}
	return usual, votes
}

// A mark is a moment in a trace.
type mark struct {
	counts        [counters]float64
	events, clock int
}

func (m *machine) mark() mark { return mark{m.counts, len(m.events), m.clock} }

// extrapolate multiplies all that a loop has done since start. An address that
// both its first and its last trip touched does not move, and counts once.
func (m *machine) extrapolate(start, firstEnd, lastStart mark, factor float64) {
	for c := range m.counts {
		m.counts[c] = min(start.counts[c]+(m.counts[c]-start.counts[c])*factor, maxFeature)
	}
	m.steps += (len(m.events) - start.events) / 16
	for i := start.events; i < len(m.events); i++ {
		if e := &m.events[i]; !e.fresh || i >= firstEnd.events || e.touched <= lastStart.clock {
			e.weight = min(e.weight*factor, maxFeature)
		}
	}
}
