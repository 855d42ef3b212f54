package maker

import (
	"testing"

	"github.com/tunedb/tunedb/tunedb/tune"
)

func TestMakersAndDrivers(t *testing.T) {
	for _, c := range []struct {
		tune.Device
		maker        string
		nvidia, pocl bool
	}{
		{tune.Device{Name: "NVIDIA H100", Vendor: "NVIDIA Corporation", Version: "OpenCL 3.0 CUDA"}, NVIDIA, true, false},
		{tune.Device{Name: "Tesla T4", Type: "gpu", Version: "OpenCL 3.0 PoCL HSTR: CUDA-sm_75"}, NVIDIA, false, false},
		{tune.Device{Name: "A100"}, NVIDIA, false, false},
		{tune.Device{Name: "MI250X"}, AMD, false, false},
		{tune.Device{Name: "Intel(R) Arc(TM) A770"}, "intel", false, false},
		{tune.Device{Name: "Mali-G78", Vendor: "ARM"}, "arm", false, false},
		{tune.Device{Name: "pthread-znver3", Vendor: "AuthenticAMD", Type: "cpu"}, "authenticamd", false, true},
		{tune.Device{Name: "GPU"}, "", false, false},
	} {
		if Of(c.Device) != c.maker || HasNVIDIADriver(c.Device) != c.nvidia || IsPoCLProcessor(c.Device) != c.pocl {
			t.Errorf("%s: %q, %v, %v", c.Name, Of(c.Device), HasNVIDIADriver(c.Device), IsPoCLProcessor(c.Device))
		}
	}
}
