package lookup

import (
	"sync/atomic"
	"time"

	"github.com/tunedb/tunedb/lookup/internal/learn"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A cell is a site's state for one kind of launch.
type cell struct {
	// What Choose reads.
	key    launchKey
	answer atomic.Uint32
	epoch  atomic.Uint32 // the site's, when the prior was worked out
	time   atomic.Int64

	// Fixed when the cell is made.
	scenario
	site       *Site
	space      *space
	recordable bool
	grid       tune.Size // the extents, or typical ones if the dataset has none
	position   position
	firstArgs  []float64 // of the launch that made the cell, for the log of misses

	_        [64]byte // keeps what Record writes off the cache lines that Choose reads
	mail     atomic.Uint64
	records  atomic.Int64
	admitted atomic.Bool // the dataset is in the database, or on its way there

	// Guarded by the site's lock.
	learner      learn.Learner
	plan         learn.Plan
	replan       bool
	retired      bool // it is no longer in the table
	pinned       int  // a slot, or learn.None
	knowledge    *knowledge
	fetched      []*evidence // read for this dataset alone
	own          *evidence   // the stored timings of this very scenario, if any
	borrowed     bool        // the learner's timings cannot be compared with the host's
	guessSource  Source      // what the answer rests on while nothing is timed
	neighbours   neighbours
	priorVersion uint64
	interpolated bool          // the prior comes from the kernel's other shapes
	timings      int           // taken in by the learner
	busy         time.Duration // their sum
	answered     int           // the slot that a frozen site last gave and has not heard fail, or learn.None
}

// A scenario is what a site works out of a launch when it first sees one like it.
type scenario struct {
	dataset  tune.Dataset // as it is stored: with the buckets of the arguments that matter
	analysis *clc.Analysis
	hostSize hostSize
}

// An answer is what a cell tells Choose, packed into one word.
type answer uint32

const (
	slotBits           = 24
	sourceMask         = 7
	isSettled   answer = 1 << 27
	isGuess     answer = 1 << 28 // it depends on what other datasets show
	hasTrial    answer = 1 << 29
	hasMail     answer = 1 << 30
	elapsedBits        = 64 - 22 // tune.MaxTime fits, and maxCandidates in the rest
)

func (c *cell) published() answer { return answer(c.answer.Load()) }

func (a answer) choice(c *cell) Choice {
	return Choice{cell: c, time: time.Duration(c.time.Load()), answer: a}
}

func answerOf(slot int, source Source) answer { return answer(slot) | answer(source)<<slotBits }

func (a answer) slot() int { return int(a & (1<<slotBits - 1)) }

func (a answer) source() Source { return Source(a >> slotBits & sourceMask) }

func (s *Site) outdated(c *cell, a answer) bool {
	return a&isGuess != 0 && c.epoch.Load() != s.epoch.Load()
}

// publish makes the plan the cell's answer. It writes only what has changed,
// since each write takes the cache line from the cores that are reading it.
func (c *cell) publish() {
	slot, source, flags := c.plan.Best, Measured, answer(0)
	switch {
	case c.pinned != learn.None:
		slot, source = c.pinned, Pinned
	case c.learner.Arms() == 0:
		source, flags = c.guessSource, isGuess
	}
	if c.plan.Settled {
		flags |= isSettled
	}
	if c.plan.Trial != learn.None || c.replan || c.site.mode == Frozen && c.learner.Failing() {
		flags |= hasTrial
	}
	if c.mail.Load() != 0 {
		flags |= hasMail
	}
	if elapsed := int64(c.learner.Time(slot)); c.time.Load() != elapsed {
		c.time.Store(elapsed)
	}
	if a := answerOf(slot, source) | flags; c.published() != a {
		c.answer.Store(uint32(a))
	}
}

// post leaves a timing for whoever next holds the site's lock. If one is there
// already the learner misses this one; the database still gets it.
func (c *cell) post(slot int, elapsed time.Duration) {
	if c.mail.Load() == 0 && c.mail.CompareAndSwap(0, uint64(slot)<<elapsedBits|uint64(elapsed)) &&
		c.published()&isSettled == 0 {
		c.answer.Or(uint32(hasMail))
	}
}

// update takes in the cell's mail and what other datasets have shown, and plans
// again if that is due.
func (s *Site) update(c *cell) {
	if mail := c.mail.Load(); mail != 0 {
		c.mail.Store(0)
		s.observe(c, int(mail>>elapsedBits), time.Duration(mail&(1<<elapsedBits-1)))
	}
	if c.epoch.Load() != s.epoch.Load() && (c.learner.Arms() == 0 || c.replan && !c.interpolated && c.space.interpolates()) {
		s.believe(c)
	}
	if c.replan {
		c.markAvoided()
		c.replan = false
		before := c.plan.Best
		c.plan = c.learner.Plan(&s.workspace, s.goal(c), func() *learn.Spread { return s.spreadOf(c) })
		if s.recent.note(c) || c.plan.Best != before && c.learner.Arms() > 0 {
			s.epoch.Add(1)
		}
	}
	c.publish()
}

func (s *Site) observe(c *cell, slot int, elapsed time.Duration) {
	if c.borrowed {
		c.borrowed = false
		c.learner.Reset()
	}
	s.usage.add(c, elapsed)
	arms := c.learner.Arms()
	if c.learner.Observe(slot, elapsed) {
		c.replan = true
	}
	if c.space.interpolates() && c.learner.Arms() > arms {
		s.epoch.Add(1)
	}
	s.noteSuccess(c, slot)
}
