package inspect

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"testing"

	"github.com/tunedb/tunedb/internal/cltest"
	"github.com/tunedb/tunedb/internal/testenv"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func TestSkeletonKernelsKeepTheirOutput(t *testing.T) {
	cmd := exec.Command(testenv.Program(t, "go"), "run", "./skel/internal/samples")
	cmd.Dir = testenv.Root(t)
	output, err := cmd.Output()
	var samples []struct {
		Name, Kernel, Source string
		Global, Local        tune.Size
		Args                 []struct {
			Len, Value int
			Zeroed     bool
		}
	}
	if err != nil || json.Unmarshal(output, &samples) != nil || len(samples) == 0 {
		t.Fatalf("%v: %.200s", err, output)
	}
	for _, sample := range samples {
		t.Run(sample.Name, func(t *testing.T) {
			l := measure.Launch{Kernel: tune.Kernel{Name: sample.Kernel, Source: sample.Source}, Grid: sample.Global, Args: map[string]string{}}
			signatures, err := clc.Signatures(l.Kernel)
			at := slices.IndexFunc(signatures, func(s clc.Signature) bool { return s.Name == sample.Kernel })
			if at < 0 {
				t.Fatal("the kernel was not found: ", err)
			}
			for i, arg := range sample.Args {
				switch name := signatures[at].Params[i].Name; {
				case arg.Zeroed:
					l.Args[name] = fmt.Sprint("zero:", arg.Len)
				case arg.Len > 0:
					l.Args[name] = fmt.Sprint("random:", arg.Len)
				default:
					l.Args[name] = fmt.Sprint(arg.Value)
				}
			}
			r, err := Run(cltest.Queue(t), l, sample.Local, Options{NoCopy: true})
			if err != nil {
				t.Fatal(err)
			}
			if has(r, OutOfBounds) || has(r, Race) || !r.Timing.SameOutput || r.Counts.Global.Stores == 0 {
				t.Errorf("findings %+v, timing %+v, counts %+v", r.Findings, r.Timing, r.Counts)
			}
		})
	}
}
