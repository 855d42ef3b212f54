package lookup

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/tunedb/tunedb/lookup/internal/learn"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// maxCandidates is far above the largest published search spaces that were measured whole.
const maxCandidates = 1 << 20

// A Site is one kernel on one device: the place in a program that launches it.
type Site struct {
	// What Choose reads comes first, and is seldom written.
	table atomic.Pointer[table]
	// epoch counts the changes to what the site has learnt, which outdate the
	// answers for datasets that have no timings of their own.
	epoch atomic.Uint32
	tuner *Tuner

	// Fixed by Prepare.
	siteSettings
	device    tune.Device
	kernel    tune.Kernel
	kernelID  tune.ID
	analysed  tune.Kernel  // the same, with the stored source if the host gave none
	analysis  clc.Analysis // without a launch's arguments
	mattering []int        // the positions of the arguments that tell scenarios apart
	limits    tune.Limits
	given     []*candidate // for siteSettings.candidates

	detailed  atomic.Bool // some launch has given its arguments or its own size
	analyses  launchAnalyses
	knowledge atomic.Pointer[knowledge]
	reloading sync.Mutex
	admitted  atomic.Int64 // datasets that this site has added to the database
	crowded   sync.Once    // the warning that it adds no more

	// mu guards the rest, and all of a cell that is not atomic. Its holders only
	// compute, and a warm Choose or Record never waits for it.
	mu        sync.Mutex
	sizes     [3]map[uint64]*candidate // work-group sizes by dimensions and shape, shared between spaces
	recent    recentEvidence
	workspace learn.Workspace
	spread    learn.Spread
	scratch   []float32
	versions  uint64 // the last that was given to a prior
	usage     usage
	shapes    shapeScratch
}

// Prepare returns the site for a kernel on a device. It reads the files that the
// source includes unless kernel.Headers is set, analyses the source, and loads
// what is stored. Keep the site for as long as the kernel is in use.
func (t *Tuner) Prepare(device tune.Device, kernel tune.Kernel, options ...SiteOption) (*Site, error) {
	s := &Site{tuner: t, device: device, siteSettings: siteSettings{mode: t.mode, misses: t.misses}}
	for _, option := range options {
		option(&s.siteSettings)
	}
	if err := errors.Join(device.Validate(), kernel.Validate(), s.validate()); err != nil {
		return nil, err
	}
	if t.isClosed() {
		return nil, ErrClosed
	}
	_, err := t.db.Refresh()
	s.describe(kernel)
	if err := s.acceptCandidates(); err != nil {
		return nil, err
	}
	if s.mode != Frozen || s.misses {
		t.journal.open()
	}
	if t.families.hasRelated(s) {
		_ = t.journal.flush() // so that this site starts from what the other has learnt; Flush reports a failure
	}
	s.sizes = [...]map[uint64]*candidate{{}, {}, {}}
	s.table.Store(newTable(0))
	t.families.add(s)
	if err = errors.Join(err, s.reload()); err != nil {
		t.log.Warn("stored results cannot be read, so answers are predicted", "kernel", kernel.Name, "error", err)
	}
	return s, nil
}

func (s *siteSettings) validate() (err error) {
	switch {
	case len(s.candidates) > maxCandidates:
		return fmt.Errorf("%d candidates are more than the limit of %d", len(s.candidates), maxCandidates)
	case len(s.candidates) > 0 && s.stored:
		return errors.New("a site takes either candidates or stored parameters, not both")
	case s.timer != tune.Event && s.timer != tune.Wall:
		return fmt.Errorf("timer %d is neither event nor wall", s.timer)
	}
	s.mode, err = ParseMode(string(s.mode))
	return err
}

// describe settles the kernel's identity, features and limits.
func (s *Site) describe(kernel tune.Kernel) {
	if kernel.Source != "" && kernel.Headers == nil {
		kernel.Headers = clc.Headers(kernel.Source, kernel.Options)
	}
	s.kernel, s.kernelID = kernel, kernel.ID()
	if kernel.Source == "" {
		// The database may hold the source. If it cannot be read, reload says so.
		pairs, _ := s.tuner.families.pairs(s)
		kernel, _, _ = s.tuner.db.Kernel(s.resolveKernel(pairs))
	}
	if kernel.Source != "" {
		s.analysed, s.analysis = kernel, clc.Analyze(kernel)
		s.mattering = matteringOf(s.analysis.Arguments)
		s.kernel.RequiredSize = cmp.Or(s.kernel.RequiredSize, s.analysis.RequiredSize)
	}
	s.setLimits()
}

func (s *Site) acceptCandidates() error {
	seen := make(map[tune.Config]bool, len(s.candidates))
	var illegal error
	legal := len(s.candidates) == 0
	for i, config := range s.candidates {
		if err := config.Validate(); err != nil {
			return fmt.Errorf("candidate %d: %w", i+1, err)
		}
		if seen[config] {
			continue
		}
		seen[config] = true
		c := newCandidate(config, i)
		s.given = append(s.given, c)
		if err := s.check(c, tune.Size{}); err == nil {
			legal = true
		} else if illegal == nil {
			illegal = fmt.Errorf("no candidate is legal for kernel %s on %s; of %v, %w", s.kernel.Name, s.device.Name, config, err)
		}
	}
	if !legal {
		return illegal
	}
	return nil
}

// check returns why a candidate may not be launched on a grid, or nil.
func (s *Site) check(c *candidate, grid tune.Size) error {
	switch {
	case !c.sized:
		return s.checkGroup(impliedGroup(c.config))
	case c.foreign:
		grid = tune.Size{}
	case c.local.IsZero() && s.localBytes != nil && s.given == nil:
		return errLocalUnknown
	}
	return s.limits.Check(c.local, grid)
}

const errLocalUnknown tune.Illegal = "its local memory depends on a size that only the driver would know"

// Mode returns the site's mode.
func (s *Site) Mode() Mode { return s.mode }
