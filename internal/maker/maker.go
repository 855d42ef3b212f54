// Package maker tells who made a device and its driver. Drivers spell vendors in
// many ways, and imported files often give a device's name alone.
package maker

import (
	"slices"
	"strings"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// The makers that are also known by the names of their models.
const (
	NVIDIA = "nvidia"
	AMD    = "amd"
)

// Of returns a device's maker as one word in lower case, or "" if nothing tells.
// The names of stored models hold this word, so it must not change for a device.
func Of(d tune.Device) string {
	model := d.Model()
	switch {
	case d.Type == "cpu" || d.Type == "accelerator":
	case mentions(d, "nvidia", "geforce", "quadro", "tesla", "titan", "rtx", "gtx"):
		return NVIDIA
	case mentions(d, "amd", "advanced micro", "radeon", "gfx", "instinct"), isNumbered(model, "mi", "w"):
		return AMD
	case d.Vendor == "" && !mentions(d, "intel", "apple") && isNumbered(model, "a", "b", "h", "k", "l", "p", "t", "v"):
		return NVIDIA
	}
	for _, maker := range []string{"intel", "apple", "qualcomm"} {
		if mentions(d, maker) {
			return maker
		}
	}
	maker, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(d.Vendor)), " ")
	return maker
}

// HasNVIDIADriver reports whether a device is driven by NVIDIA's own driver, and
// not by PoCL or Mesa, which can drive the same GPU.
func HasNVIDIADriver(d tune.Device) bool {
	words := strings.Fields(d.Version) // "OpenCL 3.0 CUDA"
	return len(words) > 2 && words[2] == "CUDA"
}

// IsPoCLProcessor reports whether a device is a CPU that PoCL drives.
func IsPoCLProcessor(d tune.Device) bool {
	model := d.Model()
	return d.Type == "cpu" && mentions(d, "pocl") || strings.HasPrefix(model, "pthread-") || strings.HasPrefix(model, "cpu-")
}

func mentions(d tune.Device, words ...string) bool {
	all := strings.ToLower(d.Name + " " + d.Vendor + " " + d.Version)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(all, word) })
}

// isNumbered reports whether a model's name is a prefix and then a number, as
// A100 and MI250X are.
func isNumbered(model string, prefixes ...string) bool {
	digit := strings.IndexAny(model, "0123456789")
	return digit > 0 && slices.Contains(prefixes, model[:digit])
}
