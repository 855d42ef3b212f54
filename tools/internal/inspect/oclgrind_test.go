package inspect

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tunedb/tunedb/internal/testenv"
	"github.com/tunedb/tunedb/opencl/clc"
)

// Oclgrind interprets a kernel, and shares no code or method with this package.
func TestBoundsAndRacesAgreeWithOclgrind(t *testing.T) {
	oclgrind := testenv.Program(t, "oclgrind-kernel")
	eachCase(t, func(t *testing.T, name, source string) {
		r := run(t, name, source, "", Options{})
		dir := t.TempDir()
		for file, text := range map[string]string{"k.cl": source, "k.sim": simulation(t, r)} {
			if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		cmd := exec.Command(oclgrind, "--data-races", "--max-errors", "100000", "--build-options", "-cl-opt-disable", "k.sim")
		cmd.Dir = dir
		report, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %.2000s", err, report)
		}

		ours := map[FindingKind][]int{}
		for _, f := range r.Findings {
			ours[f.Kind] = append(ours[f.Kind], f.Line)
		}
		for kind, heading := range map[FindingKind]string{OutOfBounds: `Invalid (read|write) of size`, Race: `data race at local memory`} {
			if theirs := reportedLines(string(report), heading); !slices.Equal(ours[kind], theirs) {
				t.Errorf("%s on lines %v, and by Oclgrind on %v", kind, ours[kind], theirs)
			}
		}
	})
}

// simulation describes the launch in the format of oclgrind-kernel.
func simulation(t *testing.T, r *Result) string {
	l, _ := launchOf(t, r.Kernel, r.Source, "")
	signatures, err := clc.Signatures(l.Kernel)
	if err != nil {
		t.Fatal(err)
	}
	text := "k.cl\n" + r.Kernel + "\n"
	for _, extent := range append(r.Global[:], r.Local[:]...) {
		text += fmt.Sprintln(max(extent, 1))
	}
	buffers := r.Buffers
	for _, param := range signatures[len(signatures)-1].Params {
		switch {
		case !param.Pointer:
			text += fmt.Sprintln("<size=4 int>", l.Grid[strings.Index("xyz", l.Args[param.Name])])
			continue
		case param.Space == clc.Local:
			text += fmt.Sprintf("<size=%d>\n", buffers[0].Bytes)
		case param.Type == "float": // distinct values, since equal stores do not race
			text += fmt.Sprintf("<size=%d float range=1:1:%d>\n", buffers[0].Bytes, buffers[0].Bytes/4)
		default:
			text += fmt.Sprintf("<size=%d uchar fill=0>\n", buffers[0].Bytes)
		}
		buffers = buffers[1:]
	}
	return text
}

// reportedLines returns the last line that each error of one kind names.
func reportedLines(report, heading string) (lines []int) {
	starts := regexp.MustCompile(`(?m)^\S.*$`).FindAllStringIndex(report, -1)
	isWanted, atLine := regexp.MustCompile(heading), regexp.MustCompile(`At line (\d+) \(column \d+\) of input\.cl`)
	for i, start := range starts {
		end := len(report)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		if !isWanted.MatchString(report[start[0]:start[1]]) {
			continue
		}
		last := 0
		for _, match := range atLine.FindAllStringSubmatch(report[start[0]:end], -1) {
			line, _ := strconv.Atoi(match[1])
			last = max(last, line)
		}
		lines = append(lines, last)
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}
