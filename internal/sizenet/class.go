package sizenet

import (
	"cmp"
	"strings"

	"github.com/tunedb/tunedb/internal/maker"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// The classes of device that have a built-in network.
const (
	NVIDIA   = "nvidia"
	PoCL     = "pocl"
	IntelCPU = "cpu intel" // Intel's driver, on any maker's processor
)

// ClassOf names the devices that share what is learned on this one: those of
// one type and maker.
func ClassOf(d tune.Device) string {
	name := maker.Of(d)
	isGPU := d.Type != "cpu" && d.Type != "accelerator"
	switch {
	case maker.IsPoCLProcessor(d):
		return PoCL
	case isGPU && name == maker.NVIDIA:
		return NVIDIA
	case isGPU && name == maker.AMD:
		return "gpu amd"
	}
	return strings.TrimSpace(cmp.Or(d.Type, "gpu") + " " + name)
}

// Limits are a device's compute units, and the most items in a group.
type Limits struct{ Units, MaxItems int }

// LimitsOf returns a device's limits, with usual ones where it gives none.
func LimitsOf(d tune.Device) Limits {
	usualUnits := 64
	if d.Type == "cpu" {
		usualUnits = 4
	}
	return Limits{cmp.Or(max(d.ComputeUnits, 0), usualUnits), cmp.Or(max(d.MaxWorkGroupSize, 0), 1<<octaves)}
}
