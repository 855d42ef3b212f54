package jsonkeys

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/tunedb/tunedb/tunedb/tune"
)

func TestKeysAreTakenOrReturned(t *testing.T) {
	type request struct {
		Device tune.Device `json:"device"`
		Kernel tune.Kernel `json:"kernel"`
		Own    tune.Config `json:"own"`
	}
	for _, c := range []struct {
		text, unused string
		want         request
	}{
		{`{"device": {"NAME": "d", "max_work_group_size": 16, "CL_DEVICE_MAX_WORK_ITEM_SIZES": [4, 5, 6], "localMemSize": 7, "CL_DRIVER_VERSION": "1"}}`, "[]",
			request{Device: tune.Device{Name: "d", MaxWorkGroupSize: 16, MaxItemSizes: tune.Size{4, 5, 6}, LocalMemBytes: 7, Driver: "1"}}},
		{`{"kernel": {"CL_KERNEL_WORK_GROUP_SIZE": 8, "reqd_work_group_size": [2, 2, 1]}, "own": {"local_x": 2}}`, "[]",
			request{Kernel: tune.Kernel{MaxWorkGroupSize: 8, RequiredSize: tune.Size{2, 2, 1}}, Own: tune.Local(2)}},
		{`{"id": 1, "kernel": {"max_threads": 8, "max_work_group_size": "many"}}`, "[id kernel.max_threads kernel.max_work_group_size]", request{}},
		{`{"device": {"max_workgroup_size": 8, "max_work_group_size": 16}}`, "[device.max_work_group_size]", request{Device: tune.Device{MaxWorkGroupSize: 8}}},
	} {
		var got request
		if unused, err := Unmarshal([]byte(c.text), &got); err != nil || fmt.Sprint(unused) != c.unused || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, %v, %v", c.text, got, unused, err)
		}
	}
	for _, text := range []string{`{} {}`, `{"device": 3}`, ``} {
		if _, err := Unmarshal([]byte(text), new(request)); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
