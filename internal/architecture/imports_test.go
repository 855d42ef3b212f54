// Package architecture holds tests of the module as a whole.
package architecture

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/tunedb/tunedb/internal/testenv"
)

const module = "github.com/tunedb/tunedb/"

// layers lists the packages from the top down, as docs/architecture.md does. A
// package belongs to the longest entry that it starts with, and may import its
// own layer and those below, except what it must not know.
var layers = []struct{ packages, mustNotKnow []string }{
	{[]string{"tools"}, nil},
	{[]string{"skel"}, []string{"trainer", "github.com/dgraph-io"}},
	{[]string{"opencl/cltune", "opencl/profile", "internal/cltest"}, []string{"github.com/dgraph-io"}},
	{[]string{"trainer"}, []string{"github.com/ebitengine", "github.com/dgraph-io"}},
	{[]string{"lookup"}, []string{"github.com/sjwhitworth"}},
	{[]string{"tunedb/format", "tunedb/fleet"}, nil},
	{[]string{"tunedb"}, []string{"opencl"}},
	{[]string{"opencl"}, nil},
	{[]string{"opencl/clc"}, []string{"github.com/ebitengine"}},
	{[]string{"tunedb/model"}, []string{"github.com/sjwhitworth"}},
	{[]string{"internal"}, []string{"github.com/ebitengine", "github.com/sjwhitworth", "github.com/dgraph-io"}},
	{[]string{"tunedb/tune", "internal/utf8text"}, []string{"os", "net", "io/fs"}},
}

func within(path, prefix string) bool { return path == prefix || strings.HasPrefix(path, prefix+"/") }

func layerOf(path string) int {
	layer, longest := -1, 0
	for i := range layers {
		for _, prefix := range layers[i].packages {
			if within(path, prefix) && len(prefix) > longest {
				layer, longest = i, len(prefix)
			}
		}
	}
	return layer
}

func goList(t *testing.T, args ...string) []string {
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...)
	cmd.Dir = testenv.Root(t)
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

func TestImportsPointDown(t *testing.T) {
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		paths := strings.Fields(line)
		importer := strings.TrimPrefix(paths[0], module)
		layer := layerOf(importer)
		if layer < 0 {
			t.Fatalf("%s is in no layer", importer)
		}
		for _, path := range paths[1:] {
			imported, ours := strings.CutPrefix(path, module)
			if ours && layerOf(imported) < layer || path == "C" && !within(importer, "tools") ||
				slices.ContainsFunc(layers[layer].mustNotKnow, func(prefix string) bool { return within(imported, prefix) }) {
				t.Errorf("%s imports %s", importer, imported)
			}
		}
	}
}

// A host on another binding links lookup alone, and must get none of these with it.
func TestLookupLinksNoDriverTrainerOrObjectStore(t *testing.T) {
	for _, path := range goList(t, "-deps", "./lookup") {
		for _, unwanted := range []string{"github.com/ebitengine", "github.com/sjwhitworth", "github.com/minio", "gonum.org"} {
			if within(path, unwanted) {
				t.Errorf("lookup links %s", path)
			}
		}
	}
}
