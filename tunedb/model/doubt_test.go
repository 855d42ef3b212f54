package model_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb/model"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func TestAStrangeKernelGetsASafeSizeAndWideDoubt(t *testing.T) {
	device, grid := tune.Device{Name: "NVIDIA H200", Type: "gpu", ComputeUnits: 132}, tune.Size{2048, 2048}
	sizes := usualSizes(grid, 256)
	ask := func(features map[string]float64) (answer tune.Size, variance float32) {
		predictor := model.Builtin().For(device, features, 2)
		factors := make([]float32, model.MaxRank*len(sizes))
		for _, f := range factors[:predictor.Over(sizes).Factors(grid, factors)*len(sizes)] {
			variance += f * f
		}
		return sizes[firstAnswer(predictor, grid, sizes)], variance
	}
	usual := clc.Analyze(tune.Kernel{Name: "k", Source: `kernel void k(global float *v, int h) { v[get_global_id(0) * h + get_global_id(1)] *= 2; }`}).Features
	strange := maps.Clone(usual)
	for _, name := range slices.Concat(slices.Collect(maps.Keys(usual)), []string{"barriers", "atomics", "local_atomics", "images", "int_div"}) {
		strange[name] = 1e9
	}
	safe, _ := ask(nil)
	usualAnswer, usualVariance := ask(usual)
	if answer, variance := ask(strange); answer != safe || usualAnswer == safe || variance < 4*usualVariance {
		t.Errorf("it gets %v with a variance of %v; a usual kernel gets %v with %v, and one with no source %v", answer, variance, usualAnswer, usualVariance, safe)
	}
}
