package main

// #include "bridge.h"
import "C"

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"time"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/opencl/cltune"
	"github.com/tunedb/tunedb/tunedb/tune"
)

//export goPrepare
func goPrepare(handle C.uintptr_t, d *C.tunedb_device, k *C.tunedb_kernel, o *C.tunedb_site_options, out *C.uintptr_t) C.tunedb_status {
	return with(handle, "tuner", func(t *tuner) error {
		kernel, err := kernelOf(k)
		if err != nil {
			return err
		}
		return t.prepare(deviceOf(d), kernel, o, out)
	})
}

//export goPrepareCL
func goPrepareCL(handle, clKernel, clDevice C.uintptr_t, o *C.tunedb_site_options, out *C.uintptr_t) C.tunedb_status {
	return with(handle, "tuner", func(t *tuner) error {
		device, kernel, err := describe(uintptr(clDevice), uintptr(clKernel))
		if err != nil {
			return withStatus(C.TUNEDB_ERROR_OPENCL, err)
		}
		kernel.Source = cmp.Or(C.GoString(o.source), kernel.Source)
		return t.prepare(device, kernel, o, out)
	})
}

func describe(clDevice, clKernel uintptr) (tune.Device, tune.Kernel, error) {
	device, err := opencl.DeviceFromHandle(clDevice)
	if err != nil {
		return tune.Device{}, tune.Kernel{}, err
	}
	kernel, err := opencl.KernelFromHandle(clKernel)
	if err != nil {
		return tune.Device{}, tune.Kernel{}, err
	}
	defer kernel.Release()
	described, err := kernel.Describe(device)
	return device.Describe(), described, err
}

func (t *tuner) prepare(device tune.Device, kernel tune.Kernel, o *C.tunedb_site_options, out *C.uintptr_t) error {
	s := &site{tuner: t, firstTicket: sitesMade.Add(1) << ticketBits, texts: map[string]*C.char{}, configs: map[tune.Config]configTexts{}}
	options, err := s.optionsOf(o, device)
	if err != nil {
		return err
	}
	kernel.Padded = o.padded != 0
	if s.Site, err = t.Prepare(device, kernel, options...); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.sites == nil {
		s.callback.close()
		return errStale("tuner")
	}
	*out = newHandle(s)
	t.sites[*out] = s
	return nil
}

func (s *site) optionsOf(o *C.tunedb_site_options, device tune.Device) ([]lookup.SiteOption, error) {
	options := []lookup.SiteOption{
		lookup.TimedBy(tune.Timer(min(o.timer, math.MaxUint8))),
		lookup.SwitchCost(cmp.Or(time.Duration(o.switch_cost_ns), cltune.SwitchCost(device))),
	}
	if mode, err := modeOf(o.mode); err != nil {
		return nil, err
	} else if mode != "" {
		options = append(options, lookup.InMode(mode))
	}
	if text := C.GoString(o.candidates); text != "" {
		var candidates []tune.Config
		if err := json.Unmarshal([]byte(text), &candidates); err != nil {
			return nil, fmt.Errorf("candidates must be a JSON array of objects: %w", err)
		}
		options, s.candidates = append(options, lookup.Candidates(candidates...), lookup.Allowing(s.allows)), len(candidates)
	}
	if o.stored_params != nil {
		options = append(options, lookup.StoredParams(commaList(C.GoString(o.stored_params))...))
	}
	if o.dividing != 0 {
		options = append(options, lookup.DividingSizes())
	}
	if o.log_misses != 0 {
		options = append(options, lookup.LogMisses())
	}
	if o.local_bytes != nil {
		callback := C.local_bytes_of(o)
		options = append(options, lookup.LocalBytes(func(local tune.Size) (bytes int64) {
			s.callback.pass(func() {
				need := C.call_local_bytes(callback, C.size_t(local[0]), C.size_t(local[1]), C.size_t(local[2]))
				bytes = int64(min(need, math.MaxInt64/2))
			})
			return bytes
		}))
	}
	return options, nil
}
