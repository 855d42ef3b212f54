package layer

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/tunedb/tunedb/opencl/profile"
	"github.com/tunedb/tunedb/tools/internal/nativetest"
)

func TestProfileHasARowForEachLaunch(t *testing.T) {
	b := newBench(t)
	b.pin("by_lane", 61)
	nativetest.Contains(t, b.same("profile --out P.CSV", b.host, "shaped"), "by_lane", "by_tile", "no hardware counters")
	rows := b.rows("P.CSV")
	if len(rows) != 1+80+1 || rows[0]["kind"] != "build" || rows[81]["name"] != "read buffer" {
		t.Fatalf("want a build, 80 launches and a read: %v", rows)
	}
	previousEnd := 0
	for _, row := range rows {
		queued, _ := strconv.Atoi(row["queued_ns"])
		start, _ := strconv.Atoi(row["start_ns"])
		end, _ := strconv.Atoi(row["end_ns"])
		if queued <= 0 || start < max(queued, previousEnd) || end <= start {
			t.Fatalf("after an end at %d: %v", previousEnd, row)
		}
		previousEnd = end
	}
	for name, want := range map[string]map[string]string{
		"by_lane": {"global": "122", "local": "driver", "loads": "1", "stores": "1", "tunedb_local": "", "tunedb_source": ""},
		"by_tile": {"local_mem_bytes": "488"},
	} {
		for column, value := range want {
			if got := named(rows, name)[39][column]; got != value {
				t.Errorf("%s has %s %q, want %q", name, column, got, value)
			}
		}
	}
	if b.timings("by_lane") > 0 {
		t.Error("profiling stored timings")
	}
}

func TestProfileChangesNoLaunch(t *testing.T) {
	b := newBench(t)
	b.pin("bump", 61)
	if got := b.spied("profile --out p.csv", "loop"); len(got) != 1 || got["122 0"] != 40 {
		t.Errorf("the driver saw %v", got)
	}
	if row := named(b.rows("p.csv"), "bump")[0]; row["tunedb_local"] != "61" || row["tunedb_source"] != "pinned" {
		t.Errorf("want the pin as the advice: %v", row)
	}
}

func TestProfileOfTransfers(t *testing.T) {
	b := newBench(t)
	b.same("profile --out p.csv", b.host, "transfers")
	var got []string
	for _, row := range b.rows("p.csv")[1:] {
		got = append(got, fmt.Sprint(row["name"], " ", row["bytes"], row["global"]))
		if rate, _ := strconv.ParseFloat(row["gb_per_s"], 64); row["kind"] == "transfer" && row["duration_ns"] != "0" && rate <= 0 {
			t.Errorf("no bandwidth: %v", row)
		}
	}
	want := []string{
		"write buffer 256", "fill buffer 128", "copy buffer 64", "read buffer 32", "map buffer 48", "unmap 48",
		"write image 128", "bump 1", "read buffer 488",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestProfileFormats(t *testing.T) {
	b := newBench(t)
	var report profile.Report
	must(t, json.Unmarshal([]byte(b.same("profile --json --out t.json", b.host, "threads", "1000")), &report))
	var trace struct{ TraceEvents []struct{ Name, Ph string } }
	must(t, json.Unmarshal([]byte(b.Read("t.json")), &trace))
	events := 0
	for _, event := range trace.TraceEvents {
		if event.Name == "bump" && event.Ph == "X" {
			events++
		}
	}
	row := slices.IndexFunc(report.Summary, func(row profile.Row) bool { return row.Name == "bump" })
	if events != 8000 || row < 0 || report.Summary[row].Count != 8000 {
		t.Errorf("the trace has %d launches of 8000, and the summary %+v", events, report.Summary)
	}

	b.same("profile --out t.html", b.host, "loop")
	nativetest.Contains(t, b.Read("t.html"), "<html", "bump")

	for out, cause := range map[string]string{"p.txt": ".csv, .json or .html", "missing/p.csv": "no such file"} {
		if got := b.Try(b.under("profile --out "+out, b.host, "loop")...); got.Out != "" || got.End != "exit status 1" {
			t.Errorf("the program ran, or tunedb succeeded, with --out %s: %+v", out, got)
		} else {
			nativetest.Contains(t, got.Err, cause)
		}
	}
}
