package format_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/tunedb/tunedb/tunedb/format"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func TestWhatMustNotBeRankedTogetherIsKeptApart(t *testing.T) {
	const cache = `{"device_name": "d", "kernel_name": "k", "problem_size": 8, "tune_params_keys": ["a"], "objective": "%s", "cache": {
		"0": {"time": "InvalidConfig"}, "1": {"time": 1, "total_time": 9, "flops_per_time": 1}, "2": {"time": 2, "total_time": 3, "flops_per_time": 0.5}}}`
	const t4 = `{"metadata": {"device": "d"}, "results": [{"configuration": {"a": 1}, "objectives": ["total_time"],
		"measurements": [{"name": "time", "value": 1}, {"name": "total_time", "value": 4}]}]}`
	const byTime = "d [] k 8: a=1 1ms, a=2 2ms, a=0 invalid"
	apart := tune.Grid(8).WithTypes("objective=total_time")
	for _, c := range []struct{ name, text, want, warning string }{
		{"f", fmt.Sprintf(cache, "time"), byTime, ""},
		{"f", fmt.Sprintf(cache, "total_time"), fmt.Sprintf("d [] k %v: a=2 3ms, a=1 9ms, a=0 invalid", apart), "ranked by its objective"},
		{"f", fmt.Sprintf(cache, "flops_per_time"), byTime, "is ranked by time"},
		{"f", fmt.Sprintf(cache, "absent_time"), byTime, "is ranked by time"},
		{"t4", t4, fmt.Sprintf("d [] k %v: a=1 4ms", tune.Dataset{}.WithTypes(apart.Types())), "ranked by its objective"},
		{"f", "Validator,ROCBLAS_VERSION,4\nValidator,PT_VERSION,2\nValidator,GCN_ARCH_NAME,d\nk,s,A,1\n" +
			"Validator,GCN_ARCH_NAME,d\nValidator,ROCBLAS_VERSION,5\nk,s,B,2,BLAS_PARAMS: - { function: \"matmul\", M: 4 }\n",
			"d [PT_VERSION=2 ROCBLAS_VERSION=4] k s: solution=A 1ms\nd [ROCBLAS_VERSION=5] k s: solution=B 2ms", ""},
		{"E=8,N=64,device_name=NVIDIA_H200_down.json", `{"8": {"a": 1}}`, "NVIDIA H200 [] fused_moe:E=8,N=64_down 8: a=1 0s", ""},
		{"triton_3_4_0/E=8,N=64,device_name=B200,block_shape=[128, 128]_down.json.gz", gzipped(`{"8": {"a": 1}}`),
			"B200 [triton=3.4.0] fused_moe:E=8,N=64,block_shape=[128,128]_down 8: a=1 0s", ""},
	} {
		var o format.Options
		if c.name == "t4" {
			o.Kernel = "k"
		}
		file, results := mustRead(t, c.name, c.text, o)
		if got, warnings := describe(results), strings.Join(file.Warnings, ""); got != c.want || !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
			t.Errorf("got %s with the warnings %q, want %s", got, warnings, c.want)
		}
	}
}

func TestMisleadingTextIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"{\"tune_params_keys\": [\"a\"],\n\"device_name\": \"Caf\xe9\", \"cache\": {}}": "line 2: the text is not UTF-8",
		"Validator,GCN_ARCH_NAME,d\nk,s,A,0,25\n":                                       "5 cells",
		"device,kernel,local_x,time_ns\nd,k,1,1" + strings.Repeat(",", 1<<20):           "more than 20000 cells",
		"device,kernel,local_x,samples_ns\nd,k,1," + strings.Repeat("1 ", 2<<20):        "larger than 2 MiB",
		"\xfd7zXZ\x00\x00\x04": "unpack this archive",
	} {
		if _, _, err := read("f", text, format.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func TestBzip2(t *testing.T) {
	text := samples(t)["cache.json"]
	pack := exec.Command("/usr/bin/python3", "-c", "import bz2, sys; sys.stdout.buffer.write(bz2.compress(sys.stdin.buffer.read()))")
	pack.Stdin = strings.NewReader(text)
	packed, err := pack.Output()
	if err != nil {
		t.Fatal(err)
	}
	plain, _ := mustRead(t, "f", text, format.Options{})
	if file, _ := mustRead(t, "f", string(packed), format.Options{}); file.Origin != plain.Origin {
		t.Error("the packed cache has other results")
	}
	if _, _, err := read("f", string(packed[:len(packed)-20]), format.Options{}); err == nil || !strings.Contains(err.Error(), "bzip2 data is damaged") {
		t.Errorf("cut short: %v", err)
	}
}

func TestCacheGoesBackInItsOwnNotation(t *testing.T) {
	file, results := mustRead(t, "f", `{"device_name": "d", "kernel_name": "k", "tune_params_keys": ["tile", "alpha", "halo"], "cache": {
		"1,1.0,(1, 2)": {"tile": 1, "alpha": 1.0, "halo": [1, 2], "time": 2.0, "times": [2.0]},
		"1,2,(1, 2)": {"tile": 1, "alpha": 2, "halo": [1, 2], "__error__": "InvalidConfig"}}}`, format.Options{})
	for order, wants := range map[string][]string{
		"": {`"tune_params_keys":["tile","alpha","halo"]`, `"alpha":[1.0,2]`, `"1,1.0,(1, 2)":{"alpha":1.0,`, `"1,2,(1, 2)":{"__error__":"InvalidConfig"`,
			`"time":2.0,"times":[2.0]`, `"compile_time":0.0`},
		"halo tile alpha": {`"(1, 2),1,1.0":`},
	} {
		var text strings.Builder
		writer := format.Writer{Order: strings.Fields(order), Notation: func(string) []byte { return file.Notation }}
		if err := writer.Write(&text, format.KernelTuner, all(results)); err != nil {
			t.Fatal(err)
		}
		for _, want := range wants {
			if !strings.Contains(text.String(), want) || strings.Contains(text.String(), "problem_size") {
				t.Errorf("%s is missing, or a problem size is stated:\n%s", want, &text)
			}
		}
	}
}

// KTT's reader demands these members, knows four invalidities, and ranks by the first of the runtimes.
func TestT4SuitsKTT(t *testing.T) {
	_, results := mustRead(t, "f", "device,kernel,local_x,status,samples_ns,winner\nd,k,1,ok,9000 2000 2000\nd,k,2,ok,1000 3000 3000\nd,k,4,timeout\nd,k,8,ok,,1\n", format.Options{})
	var file struct {
		Metadata map[string]any
		Results  []map[string]any
	}
	if err := json.Unmarshal([]byte(written(t, format.T4, results)), &file); err != nil {
		t.Fatal(err)
	}
	has := func(object map[string]any, names string) {
		for name := range strings.FieldsSeq(names) {
			if object[name] == nil {
				t.Errorf("%s is missing from %v", name, object)
			}
		}
	}
	has(file.Metadata, "compute_api platform device timestamp timeunit")
	got := ""
	for _, r := range file.Results {
		has(r, "timestamp configuration times measurements invalidity")
		times := r["times"].(map[string]any)
		has(times, "compilation compilation_time framework validation")
		got += fmt.Sprintf("%v %v, ", r["invalidity"], times["runtimes"].([]any)[0])
	}
	if want := "correct 0.002, correct 0.003, runtime 0, runtime 0, "; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
