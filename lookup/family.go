package lookup

import (
	"maps"
	"runtime"
	"sync"
	"weak"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// largeFamily is more versions of a kernel than anyone writes by hand, and few
// enough to go through at each Prepare. A larger family is generated, and its
// sites no longer follow what the other versions learn later.
const largeFamily = 64

// families is a tuner's sites by their kernels' names. It keeps the cost of a
// Prepare or a Refresh from growing with the sites, or with the stored kernels
// of one name.
type families struct {
	db *tunedb.DB

	mu       sync.Mutex // guards the rest
	byName   map[string]*family
	outdated siteSet // something that they read has changed
}

// A siteSet lets go of a site that its host has dropped.
type siteSet map[weak.Pointer[Site]]bool

// A family is the sites and the stored kernels that share a name.
type family struct {
	sites map[tune.ID]siteSet // by versionOf
	index pairIndex           // nil unless at least largeFamily pairs are stored
}

// anyVersion stands for a kernel that is known by its name alone.
var anyVersion tune.ID

func versionOf(kernel tune.Kernel, id tune.ID) tune.ID {
	if kernel.NameOnly() {
		return anyVersion
	}
	return id
}

func newFamilies(db *tunedb.DB) *families {
	return &families{db: db, byName: map[string]*family{}, outdated: siteSet{}}
}

func (f *families) familyOf(name string) *family {
	if f.byName[name] == nil {
		f.byName[name] = &family{sites: map[tune.ID]siteSet{}}
	}
	return f.byName[name]
}

// add has a site reloaded whenever what it reads changes, until its host drops it.
func (f *families) add(s *Site) {
	f.mu.Lock()
	defer f.mu.Unlock()
	_ = f.takeChanges() // the site is about to load, and will report an error then
	name, version := s.kernel.Name, versionOf(s.kernel, s.kernelID)
	members := f.familyOf(name)
	if members.sites[version] == nil {
		members.sites[version] = siteSet{}
	}
	members.sites[version][weak.Make(s)] = true
	runtime.AddCleanup(s, func(site weak.Pointer[Site]) { f.remove(name, version, site) }, weak.Make(s))
}

func (f *families) remove(name string, version tune.ID, site weak.Pointer[Site]) {
	f.mu.Lock()
	defer f.mu.Unlock()
	members := f.byName[name]
	if delete(members.sites[version], site); len(members.sites[version]) == 0 {
		delete(members.sites, version)
	}
	if len(members.sites) == 0 && members.index == nil {
		delete(f.byName, name)
	}
}

// related returns the sites that bear on a version of the kernel, and that it bears on.
func (m *family) related(version tune.ID) (sets []siteSet) {
	if version != anyVersion && (m.index != nil || len(m.sites) > largeFamily) {
		return []siteSet{m.sites[version], m.sites[anyVersion]}
	}
	for _, set := range m.sites {
		sets = append(sets, set)
	}
	return sets
}

// hasRelated reports whether a new site could learn from one that is in use.
func (f *families) hasRelated(s *Site) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if members := f.byName[s.kernel.Name]; members != nil {
		for _, set := range members.related(versionOf(s.kernel, s.kernelID)) {
			if len(set) > 0 {
				return true
			}
		}
	}
	return false
}

// pairs returns the stored pairs among which a site's relatives are.
func (f *families) pairs(s *Site) ([]tunedb.Pair, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.takeChanges(); err != nil {
		return nil, err
	}
	members := f.byName[s.kernel.Name]
	if members == nil || members.index == nil {
		pairs, err := f.db.LatestPairs(s.kernel.Name, largeFamily)
		if err != nil || len(pairs) < largeFamily {
			return pairs, err
		}
		members = f.familyOf(s.kernel.Name)
		members.index = newPairIndex(pairs)
	}
	return members.index.near(f.db, s)
}

// takeChanges brings the indexes up to date, and marks the sites that are not.
func (f *families) takeChanges() error {
	changes, err := f.db.Changes(func(name string) bool { return f.byName[name] != nil })
	if changes.Everything || err != nil {
		for _, members := range f.byName {
			members.index = nil
			f.outdate(members.related(anyVersion))
		}
		return err
	}
	for _, pair := range changes.Pairs {
		members := f.byName[pair.Kernel.Name]
		if members.index != nil {
			members.index.put(pair)
		}
		f.outdate(members.related(versionOf(pair.Kernel, pair.Kernel.ID())))
	}
	return nil
}

func (f *families) outdate(sets []siteSet) {
	for _, set := range sets {
		maps.Copy(f.outdated, set)
	}
}

// takeOutdated returns the sites that need reloading.
func (f *families) takeOutdated() (sites []*Site, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	err = f.takeChanges()
	for pointer := range f.outdated {
		if site := pointer.Value(); site != nil {
			sites = append(sites, site)
		}
	}
	f.outdated = siteSet{}
	return sites, err
}
