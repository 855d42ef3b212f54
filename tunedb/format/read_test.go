package format_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/tunedb/tunedb/tunedb/format"
	"github.com/tunedb/tunedb/tunedb/tune"
)

var update = flag.Bool("update", false, "rewrite testdata/samples.golden")

// optionsFor names the kernel for the one format that has no field for it.
func optionsFor(name string) format.Options {
	if name == "matmul.autotune.json" {
		return format.Options{Device: tune.Device{Name: "Example GPU"}}
	}
	if name == "t4.json" {
		return format.Options{Kernel: "copy"}
	}
	return format.Options{}
}

func TestSamples(t *testing.T) {
	var got strings.Builder
	texts := samples(t)
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		file, results := mustRead(t, name, texts[name], optionsFor(name))
		_, rows, _ := strings.Cut(written(t, format.CSV, results), "\n")
		fmt.Fprintf(&got, "== %s: %s\n%+v\n%s", name, file.Origin, file.Summary, rows)
	}
	if *update {
		if err := os.WriteFile("testdata/samples.golden", []byte(got.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile("testdata/samples.golden")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got.String()); diff != "" {
		t.Error(diff)
	}
}

func TestEncodingsKeepTheOrigin(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			text, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			return text
		}
	}
	forms := map[string]func(string) string{
		"gzip":     gzipped,
		"BOM":      func(text string) string { return "\ufeff" + text },
		"CRLF":     func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"blank":    func(text string) string { return "\n\n" + text + "\n \n" },
		"UTF-16LE": utf16(unicode.LittleEndian),
		"UTF-16BE": utf16(unicode.BigEndian),
	}
	for name, text := range samples(t) {
		clean, _ := mustRead(t, name, text, optionsFor(name))
		for form, change := range forms {
			if file, _, err := read(name, change(text), optionsFor(name)); err != nil || file.Origin != clean.Origin {
				t.Errorf("%s as %s: error %v, or another origin", name, form, err)
			}
		}
	}
}

func TestInterruptedCacheKeepsWholeEntries(t *testing.T) {
	text := samples(t)["cache.json"]
	body := strings.Index(text, `"16,True`)
	for end := body; end < len(text)-1; end++ {
		file, _ := mustRead(t, "cut", text[:end], format.Options{})
		got := file.Timed + file.Failed
		for _, skipped := range file.Skipped {
			got += skipped.Count
		}
		if want := min(strings.Count(text[body:end], "}"), 7); got != want || !strings.Contains(file.Warnings[0], "cut short") {
			t.Fatalf("cut at %d: %d entries, want %d; warnings %q", end, got, want, file.Warnings)
		}
	}
}

func TestOptions(t *testing.T) {
	text := samples(t)["clblast_tuner.json"]
	plain, _ := mustRead(t, "f", text, format.Options{})
	if same, _ := mustRead(t, "f", text, format.Options{Format: "CLBlast", Device: tune.Device{Name: "example gpu"}}); same.Origin != plain.Origin {
		t.Error("options that change nothing changed the origin")
	}
	device := tune.Device{Name: "Mine", ComputeUnits: 9}
	source := func(name string) (tune.Kernel, error) { return tune.Kernel{Source: "// " + name}, nil }
	file, results := mustRead(t, "f", text, format.Options{Device: device, Kernel: "k", Dataset: new(tune.Grid(7)), Source: source})
	r := results[0]
	if file.Origin == plain.Origin || r.Device != device || r.Kernel.Source != "// k" || r.Dataset != tune.Grid(7).WithTypes("double") {
		t.Errorf("got %+v", r.Scenario)
	}

	file, _ = mustRead(t, "f", samples(t)["fill.wisdom"], format.Options{Device: device})
	if len(file.Warnings) != 1 || !strings.Contains(file.Warnings[0], "more than one device") {
		t.Errorf("merging two devices gave the warnings %q", file.Warnings)
	}

	_, _, err := read("f", `{"results": [{"configuration": {"a": 1}}]}`, format.Options{})
	if !errors.Is(err, format.ErrNoDevice) || !errors.Is(err, format.ErrNoKernel) {
		t.Errorf("a file without names gave %v", err)
	}
}

func TestSourceMustMatchTheDigest(t *testing.T) {
	measured := tune.Kernel{Name: "k", Source: "old"}
	text := written(t, format.CSV, []tune.Result{{
		Scenario:     tune.Scenario{Device: tune.Device{Name: "d"}, Kernel: measured},
		Measurements: []tune.Measurement{{Config: tune.Local(8), Reported: 5}},
	}})
	for source, kept := range map[string]string{"old": "old", "new": ""} {
		file, results := mustRead(t, "f", text, format.Options{Source: func(string) (tune.Kernel, error) { return tune.Kernel{Source: source}, nil }})
		if k := results[0].Kernel; k.ID() != measured.ID() || k.Source != kept || (len(file.Warnings) == 0) != (kept != "") {
			t.Errorf("with source %q: got %+v and warnings %q", source, k, file.Warnings)
		}
	}
}

func TestRejections(t *testing.T) {
	const cache = `{"device_name": "d", "kernel_name": "k", "tune_params_keys": ["a"], "problem_size": `
	const wisdom = `{"key": "k", "tunable_parameters": ["a"]}` + "\n"
	whole := gzipped(samples(t)["cache.json"])
	for text, want := range map[string]string{
		"":                           "is empty",
		"hello\nworld\n":             "none of the formats",
		`{"a": 1}`:                   "none of the formats",
		"{\n\"a\" 1}":                "malformed at line 2",
		whole[:len(whole)-20]:        "gzip data is damaged",
		cache + "1}":                 `no member "cache"`,
		cache + `1, "cac`:            "cut short",
		cache + `1, "cache": 3}`:     "line 1: found number",
		cache + `[-1], "cache": {}}`: "not an extent",
		cache + `9223372036854775808, "cache": {}}`:                                   "impossible extent",
		cache + "1, \"cache\": {\n\"1\": {\"time\": 1},\n\n\"2\" {}}}":                "line 4: malformed JSON",
		cache + `1, "cache": {"1,2": {"time": 1}}}`:                                   `no value for "a"`,
		cache + `1, "cache": {"1": {"time": 1}}} {}`:                                  "more text follows",
		cache + `1, "objective": "score", "cache": {"1": {"score": 1}}}`:              `no time (the objective is "score")`,
		`{"Metadata": {"Device": "d", "TimeUnit": "Weeks"}, "Results": []}`:           "not a unit of time",
		`{"Metadata": {"Device": "d", "TimeUnit": "ns"}, "Results": [`:                "cut short",
		`{"Metadata": {"Device": 5}}`:                                                 "/Metadata/Device has a value of the wrong type",
		wisdom + `{"config": [1, 2], "time": 1, "environment": {"device_name": "d"}}`: "line 2: an entry has 2 values for 1",
		"Validator,GCN_ARCH_NAME,g\nGemmTunableOp,s,Default,fast\n":                   `line 2: the time "fast"`,
	} {
		if _, _, err := read("bad", text, format.Options{}); err == nil || !strings.HasPrefix(err.Error(), "bad: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
}
