package demo

import (
	"github.com/tunedb/tunedb/tools/internal/capture"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Product returns the launch that the demo rewrites, at a size that takes a device some milliseconds.
func Product(device tune.Device) *capture.Launch {
	side := 192
	if device.Type == "gpu" {
		side = 1024
	}
	l := &capture.Launch{}
	l.Kernel, l.Grid, l.Args = kernelOf("product"), tune.Size{side, side}, map[string]string{"n": "x"}
	l.FitUsage()
	return l
}
