package format_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tunedb/tunedb/tunedb/format"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// describe lists results as "device [driver] kernel dataset: config time, ...", each ranked.
func describe(results []tune.Result) string {
	var lines []string
	for _, r := range results {
		var standings []string
		for _, s := range tune.Rank(r.Measurements) {
			if s.Failure != "" {
				standings = append(standings, fmt.Sprint(s.Config, " ", s.Failure))
			} else {
				standings = append(standings, fmt.Sprint(s.Config, " ", s.Time))
			}
		}
		lines = append(lines, fmt.Sprintf("%s [%s] %s %v: %s", r.Device.Name, r.Device.Driver, r.Kernel.Name, r.Dataset, strings.Join(standings, ", ")))
	}
	return strings.Join(lines, "\n")
}

func TestFlatTables(t *testing.T) {
	const want = "d [] add 1024x8: fast=true,tile=64 63.52µs, fast=false,tile=32 77.408µs"
	usual := format.Columns{Time: "Duration (us)", Params: []string{"tile", "fast"}, Dataset: []string{"m", "n"}}
	for _, c := range []struct {
		text    string
		columns format.Columns
		want    string // the results, or the cause of a refusal
	}{
		{"Kernel name,Duration (us),m,n,tile,fast,hits\nadd,77.408,1024,8,32,False,9\nadd,63.52,1024,8,64,True,3\n", usual, want},
		{"\ufeffRuns of May\r\n\r\n;KERNEL;duration_us;M;N;TILE;Fast\r\n;add;77,408;1.024;8;32;FALSE\r\n;;;\r\n;add;63,52;1 024;8;64;TRUE\r\n;Total;140,928\r\n", usual, want},
		{"kernel\tDuration (us)\tm\tn\ttile\tfast\nadd\t77.408\t1024\t8\t32\tfalse\nadd\t63.52\t1024.0\t8\t64.0\ttrue", usual, want},
		{"kernel,t,size,Local size,status\nadd,1.250,8x8,16,OK\nadd,0,8x8,32,compile\nadd,Error,8x8,64,\nadd,nan,8x8,8,\nadd,,8x8,4,\n",
			format.Columns{Time: "t", Unit: "ms", Params: []string{"local_x=local size"}, Dataset: []string{"size"}}, "d [] add 8x8: 16 1.25ms, 32 compile, 64 failed"},
		{"op,us,n,type,a\nadd,3,64,f16,1\n", format.Columns{Time: "us", Kernel: "op", Params: []string{"a"}, Dataset: []string{"n", "type"}}, "type=f16"},
		{"kernel;us;a\nadd;1.250;1\n", format.Columns{Time: "us", Params: []string{"a"}}, "may be 1250"},
		{"kernel,time,a\nadd,1,1\n", format.Columns{Time: "time", Params: []string{"a"}}, "names no unit"},
		{"kernel,GB/s,a\nadd,1,1\n", format.Columns{Time: "GB/s", Params: []string{"a"}}, "names no unit"},
		{"kernel,us,a\nadd,1,1\n", format.Columns{Time: "ms", Params: []string{"a"}}, `no column is named "ms"; the table has ["kernel" "us" "a"]`},
		{"kernel,us,a\nadd,1,1\n", format.Columns{Time: "us", Params: []string{"b"}}, `no column is named "b"`},
		{"kernel,us,a,a\nadd,1,1,2\n", format.Columns{Time: "us", Params: []string{"a"}}, `"a" twice`},
		{"kernel,us,a\nadd,1,5,1\n", format.Columns{Time: "us", Params: []string{"a"}}, "line 2: the row has 4 cells"},
		{"kernel,us,a\nadd,1x2,1\n", format.Columns{Time: "us", Params: []string{"a"}}, `line 2: us: "1x2"`},
	} {
		_, results, err := read("f", c.text, format.Options{Device: tune.Device{Name: "d"}, Columns: &c.columns})
		if got := describe(results); err == nil && !strings.Contains(got, c.want) || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %s, %v; want %s", c.text, got, err, c.want)
		}
	}
	_, results := mustRead(t, "f", "device,kernel,us,Local size,a\nd,k,1,32x8,1\n", format.Options{Columns: &format.Columns{Time: "us", Params: []string{"a"}}})
	if got := results[0].Measurements[0].Group; got != (tune.Size{32, 8}) {
		t.Errorf("the work-group is %v", got)
	}
	if _, _, err := read("f", "tile,us\n1,2\n", format.Options{}); !errors.Is(err, format.ErrNoColumns) {
		t.Errorf("without columns: %v", err)
	}
}
