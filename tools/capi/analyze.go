package main

// #include "bridge.h"
import "C"

import "github.com/tunedb/tunedb/opencl/clc"

//export goAnalyze
func goAnalyze(k *C.tunedb_kernel, out **C.char) C.tunedb_status {
	return guarded(func() error {
		kernel, err := kernelOf(k)
		if err != nil {
			return err
		}
		kernel.Headers = clc.Headers(kernel.Source, kernel.Options)
		a := clc.Analyze(kernel)
		return giveJSON(map[string]any{
			"language": a.Language, "notes": append([]string{}, a.Notes...), "arguments": append([]clc.Argument{}, a.Arguments...),
			"uses_group_shape": a.UsesGroupShape, "checks_bounds": a.ChecksBounds,
		}, out)
	})
}
