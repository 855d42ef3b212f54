package proof

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tunedb/tunedb/internal/clc/syntax"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// BenchmarkDarktable reports the verdicts on darktable's kernels, and what finding
// the headers and proving a program cost beside parsing it once.
func BenchmarkDarktable(b *testing.B) {
	const dir = "/usr/share/darktable/kernels"
	files, _ := filepath.Glob(dir + "/*.cl")
	if len(files) == 0 {
		b.Skip("darktable is not installed")
	}
	var proving, parsing time.Duration
	counts := map[string]int{}
	for b.Loop() {
		for _, file := range files {
			source, err := os.ReadFile(file)
			if err != nil {
				b.Fatal(err)
			}
			k := tune.Kernel{Source: string(source), Options: `-w -cl-fast-relaxed-math -DNVIDIA_SM_20=1 -DNVIDIA=1 -I"` + dir + `"`}
			start := time.Now()
			k.Headers = Headers(k.Source, k.Options, ".")
			p := NewProgram(k)
			proved := time.Now()
			if _, err := syntax.ParseKernel(k, nil); err != nil {
				b.Fatal(err)
			}
			proving, parsing = proving+proved.Sub(start), parsing+time.Since(proved)
			for _, name := range p.Kernels() {
				counts[outcome(p.Verdict(name))]++
			}
		}
	}
	b.ReportMetric(proving.Seconds()*1000/float64(b.N*len(files)), "ms/program")
	b.ReportMetric(float64(proving)/float64(parsing), "parses")
	for name, count := range counts {
		b.ReportMetric(float64(count/b.N), name)
	}
}
