package rewrite

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tunedb/tunedb/internal/cltest"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tunedb/tune"
)

var kernels = flag.Int("kernels", 5, "how many generated kernels to rewrite")

// everyFactor gives each kernel every factor, along dimensions and at strides that the seed picks.
func everyFactor(draw *rand.Rand, k *Kernel, c Conditions) []Rewrite {
	constants := k.Constants(map[string][]byte{"m": {1, 0, 0, 0}}, true)
	rewrites := []Rewrite{Rewrite{}.Coarsened(0, 2, 2).Coarsened(1, 2, 1), {Tail: true}}
	for _, factor := range []int{2, 3, 4, 8} {
		rewrites = append(rewrites, Rewrite{}.Coarsened(draw.IntN(2), factor, []int{1, 1, 2, 32}[draw.IntN(4)]))
	}
	for i := range rewrites {
		r := &rewrites[i]
		r.Restrict, r.Tail = draw.IntN(2) == 0, r.Tail || c.GridVaries() || !r.Divides(c.Largest)
		if draw.IntN(2) == 0 {
			r.Constants = constants
		}
		if k.MayUnroll() && draw.IntN(4) == 0 {
			r.Unroll = 2
		}
	}
	return rewrites
}

// chooser returns a kernel that calls one of several, since PoCL compiles each kernel that is launched by itself.
func chooser(names []string, rewrites []Rewrite, c Conditions) string {
	var text strings.Builder
	text.WriteString("__kernel void choose(__global const uint *in, __global uint *out, uint n, uint m, int which, ulong w, ulong h) {\n")
	for i, name := range names {
		grid := ""
		if c.PassesGrid(rewrites[i]) {
			grid = ", w, h"
		}
		fmt.Fprintf(&text, "if (which == %d) %s(in, out, n, m%s);\n", i, name, grid)
	}
	return text.String() + "}\n"
}

func TestRewrittenKernelsGiveTheSameOutput(t *testing.T) {
	q := cltest.Queue(t)
	seed, _ := strconv.ParseUint(os.Getenv("RAPID_SEED"), 10, 64)
	written := []string{pitfalls, sums}
	for number := range len(written) + *kernels {
		draw := rand.New(rand.NewPCG(seed, uint64(number)))
		source, choices := (&generator{Rand: draw}).kernel(), []int{3}
		if number < len(written) {
			source, choices = written[number], draw.Perm(pitfallCount)
		}
		k, err := Parse(tune.Kernel{Name: "generated", Source: source}, "")
		if err != nil {
			t.Fatalf("%v\n%s", err, source)
		}
		grid := []tune.Size{{24, 8}, {23, 7}}[number%2]
		c := Conditions{Smallest: grid, Largest: grid, Distinct: true}
		if number%3 == 1 {
			c.Offset = tune.Size{5, 3}
		}
		if number%4 == 2 {
			c.Smallest, c.Largest = tune.Size{1, 1}, tune.Size{99, 99}
		}
		rewrites := everyFactor(draw, k, c)
		rewrites[0].Restrict = true
		rewritten, names, err := k.Sources(rewrites, c)
		if err != nil {
			t.Fatalf("%v\n%s", err, source)
		}
		input := make([]uint32, 4*grid.Items()+64) // what lies past the last work-item's elements must stay too
		for i := range input {
			input[i] = draw.Uint32()
		}
		in := cltest.Buffer(t, q, input)
		run := func(kernel *opencl.Kernel, global, group tune.Size, n int, more ...any) []uint32 {
			out := cltest.Buffer(t, q, input)
			err := kernel.SetArgs(append([]any{in, out, uint32(n), uint32(1)}, more...)...)
			if err = errors.Join(err, q.Enqueue(kernel, opencl.Range{Global: global, Local: group, Offset: c.Offset})); err != nil {
				t.Fatal(err)
			}
			return cltest.Read(t, q, out)
		}
		group := tune.Size{1, 1}
		original := cltest.Kernel(t, q, source, "-w", "generated")
		choose := cltest.Kernel(t, q, rewritten+chooser(names, rewrites, c), k.Options(), "choose")
		for _, n := range choices {
			want := run(original, grid, group, n)
			for i, r := range rewrites {
				global := r.Grid(grid, tune.Size{5, 3}) // rounded up, where there is a tail
				if got := run(choose, global, group, n, int32(i), uint64(grid[0]), uint64(grid[1])); !slices.Equal(got, want) {
					alone, _ := k.Source(r, c)
					t.Fatalf("kernel %d of seed %d differs for n=%d when %v under %+v:\n%s\n%s", number, seed, n, r, c, source, alone)
				}
			}
		}
	}
}
