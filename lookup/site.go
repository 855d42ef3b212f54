package lookup

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Site is one kernel on one device: the place in a program that launches it.
type Site struct {
	// What Choose reads comes first, and is seldom written.
	table atomic.Pointer[table]
	// epoch counts the changes to what the site has learnt, which outdate the
	// answers for datasets that have no timings of their own.
	epoch atomic.Uint32
	used  atomic.Bool // since the tuner last looked for idle sites
	tuner *Tuner

	target // fixed by Prepare

	detailed  atomic.Bool // some launch has given its arguments or its own size
	analyses  launchAnalyses
	quota     quota
	knowledge atomic.Pointer[knowledge]
	reloading sync.Mutex
	asleep    atomic.Bool // it has let go of its knowledge and its scenarios

	// mu guards the rest, and all of a scenario that is not atomic. Its holders only
	// compute, and a warm Choose or Record never waits for it.
	mu     sync.Mutex
	spaces spaceMaker
	recent recentEvidence
	usage  usage
}

// Prepare returns the site for a kernel on a device. It reads the files that the
// source includes unless kernel.Headers is set, analyses the source, and loads
// what is stored. Keep the site for as long as the kernel is in use.
func (t *Tuner) Prepare(device tune.Device, kernel tune.Kernel, options ...SiteOption) (*Site, error) {
	s := &Site{tuner: t, target: target{device: device, siteSettings: siteSettings{mode: t.mode, misses: t.misses}}}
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
	s.spaces = newSpaceMaker(&s.target)
	s.table.Store(newTable(0))
	t.families.add(s)
	t.unloadIdleSites(false)
	if err = errors.Join(err, s.reload()); err != nil {
		t.log.Warn("stored results cannot be read, so answers are predicted", "kernel", kernel.Name, "error", err)
	}
	return s, nil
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

// Mode returns the site's mode.
func (s *Site) Mode() Mode { return s.mode }
