package main

// #include "bridge.h"
import "C"

import (
	"fmt"
	"math"
	"strings"
	"unsafe"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// maxList bounds a list of bases, features or arguments, far above real use.
const maxList = 4096

func sliceOf[T any](first *T, count C.size_t, name string) ([]T, error) {
	if count > maxList || count > 0 && first == nil {
		return nil, fmt.Errorf("%s is NULL or has more than %d elements, with a count of %d", name, maxList, count)
	}
	return unsafe.Slice(first, count), nil
}

// signed keeps a huge value from turning negative.
func signed(n C.size_t) int { return int(min(uint64(n), math.MaxInt)) }

func sizeOf(extents [3]C.size_t) tune.Size {
	return tune.Size{signed(extents[0]), signed(extents[1]), signed(extents[2])}
}

func extentsOf(size tune.Size) [3]C.size_t {
	return [3]C.size_t{C.size_t(size[0]), C.size_t(size[1]), C.size_t(size[2])}
}

// modeOf returns "" for the default.
func modeOf(mode C.tunedb_mode) (lookup.Mode, error) {
	modes := [...]lookup.Mode{C.TUNEDB_MODE_FROZEN: lookup.Frozen, C.TUNEDB_MODE_LEARN: lookup.Learn, C.TUNEDB_MODE_SEARCH: lookup.Search}
	if uint64(mode) >= uint64(len(modes)) {
		return "", fmt.Errorf("mode %d is no tunedb_mode", mode)
	}
	return modes[mode], nil
}

func deviceOf(d *C.tunedb_device) tune.Device {
	return tune.Device{
		Name: C.GoString(d.name), Vendor: C.GoString(d.vendor), Type: C.GoString(d._type),
		Driver: C.GoString(d.driver), Version: C.GoString(d.version),
		ComputeUnits: signed(d.compute_units), ClockMHz: signed(d.clock_mhz), CacheBytes: int64(d.cache_bytes),
		GlobalMemBytes: int64(d.global_mem_bytes), LocalMemBytes: int64(d.local_mem_bytes),
		MaxWorkGroupSize: signed(d.max_workgroup_size), MaxItemSizes: sizeOf(d.max_item_sizes),
		NonUniformGroups: d.non_uniform_groups != 0,
	}
}

func kernelOf(k *C.tunedb_kernel) (tune.Kernel, error) {
	languages := [...]tune.Language{C.TUNEDB_LANGUAGE_OPENCL: tune.OpenCL, C.TUNEDB_LANGUAGE_CUDA: tune.CUDA}
	if uint64(k.language) >= uint64(len(languages)) {
		return tune.Kernel{}, fmt.Errorf("language %d is no tunedb_language", k.language)
	}
	return tune.Kernel{
		Name: C.GoString(k.name), Source: C.GoString(k.source), Options: C.GoString(k.options), Language: languages[k.language],
		MaxWorkGroupSize: signed(k.max_workgroup_size), RequiredSize: sizeOf(k.required_size), LocalMemBytes: int64(k.local_mem_bytes),
	}, nil
}

// launchOf joins a dataset and a launch, which may be nil. Its arguments stay in the caller's memory.
func launchOf(d *C.tunedb_dataset, l *C.tunedb_launch) (launch tune.Launch, err error) {
	if launch.Dataset, err = datasetOf(d); err != nil || l == nil {
		return launch, err
	}
	launch.Own, launch.HasOwn = sizeOf(l.own), l.has_own != 0
	launch.Args, err = sliceOf((*float64)(unsafe.Pointer(l.args)), l.arg_count, "args")
	return launch, err
}

func datasetOf(d *C.tunedb_dataset) (tune.Dataset, error) {
	extents := sizeOf(d.extents)
	if uint64(d.dims) > uint64(len(extents)) {
		return tune.Dataset{}, fmt.Errorf("a dataset has at most three dimensions, not %d", d.dims)
	}
	dataset := tune.Grid(extents[:d.dims]...).WithTag(C.GoString(d.tag))
	if types := C.GoString(d.types); types != "" {
		dataset = dataset.WithTypes(commaList(types)...)
	}
	if d.feature_count > 0 {
		features, err := featuresOf(d)
		if err != nil {
			return tune.Dataset{}, err
		}
		dataset = dataset.WithFeatures(features)
	}
	return dataset, dataset.Validate()
}

func featuresOf(d *C.tunedb_dataset) (map[string]float64, error) {
	names, err := sliceOf(d.feature_names, d.feature_count, "feature_names")
	if err != nil {
		return nil, err
	}
	values, err := sliceOf(d.feature_values, d.feature_count, "feature_values")
	features := map[string]float64{}
	for i, value := range values {
		features[C.GoString(names[i])] = float64(value)
	}
	return features, err
}

func commaList(text string) []string {
	var words []string
	for word := range strings.SplitSeq(text, ",") {
		if word = strings.TrimSpace(word); word != "" {
			words = append(words, word)
		}
	}
	return words
}

func flagOf(set bool) C.int {
	if set {
		return 1
	}
	return 0
}
