package layer

import (
	"slices"

	"github.com/tunedb/tunedb/internal/maker"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A site is a kernel on a device.
type site struct {
	siteKey
	device          tune.Device
	kernel          tune.Kernel
	privateMemBytes int64
}

type siteKey struct {
	program      *program
	deviceNumber uint64
	name         string
}

// notice starts a notice about the site.
func (k siteKey) notice(kind uint64) notice {
	return newNotice(kind).words(k.program.number, k.deviceNumber).text(k.name)
}

// A catalog numbers the devices and programs of all the processes, from 1. Equal
// ones share a number, which therefore holds across a fork.
type catalog struct {
	cache    Cache
	devices  []tune.Device
	programs []*program
	byKey    map[programKey]*program
	unknown  *program // stands for all that have no number
	sites    map[siteKey]*site
	// texts lets programs that differ only in their options share their source.
	texts     map[string]string
	textBytes int
	full      bool
}

func newCatalog(cache Cache) catalog {
	return catalog{
		cache: cache, byKey: map[programKey]*program{}, sites: map[siteKey]*site{}, texts: map[string]string{},
		unknown: &program{lack: lackBuild},
	}
}

// addDevice answers askDevice.
func (c *catalog) addDevice(m *message) uint64 {
	info := map[uint32][]byte{}
	for len(m.rest) > 0 {
		param := uint32(m.word())
		if value := m.text(); value != "" {
			info[param] = []byte(value)
		}
	}
	return c.numberOf(opencl.DescribeDevice(func(param uint32) []byte { return info[param] }))
}

// numberOf returns a device's number, or zero if its description is not valid.
func (c *catalog) numberOf(device tune.Device) uint64 {
	if device.Validate() != nil {
		return 0
	}
	if !slices.Contains(c.devices, device) {
		c.devices = append(c.devices, device)
	}
	return uint64(slices.Index(c.devices, device) + 1)
}

// switchesProfiling reports whether a device's driver is NVIDIA's, which still has
// OpenCL 1.0's clSetCommandQueueProperty. It cannot be tried: PoCL crashes.
func switchesProfiling(d tune.Device) bool { return maker.HasNVIDIADriver(d) }

// addSite reads the rest of sayKernel. It returns nil for a kernel that is to be left alone.
func (c *catalog) addSite(m *message) *site {
	key := siteKey{c.program(m.word()), m.word(), m.text()}
	s := &site{siteKey: key, kernel: key.program.kernel(key.name)}
	s.kernel.MaxWorkGroupSize, s.kernel.LocalMemBytes = m.number(), int64(m.number())
	s.privateMemBytes, s.kernel.RequiredSize = int64(m.number()), m.size()
	var known bool
	if s.device, known = numbered(c.devices, key.deviceNumber); !known || m.err != nil || s.kernel.Validate() != nil {
		return nil
	}
	if c.sites[key] == nil && len(c.sites) < maxSites {
		c.sites[key] = s
	}
	c.full = c.full || c.sites[key] == nil
	return c.sites[key]
}

// numbered returns the element with a number that counts from 1.
func numbered[T any](all []T, number uint64) (element T, known bool) {
	if number == 0 || number > uint64(len(all)) {
		return element, false
	}
	return all[number-1], true
}
