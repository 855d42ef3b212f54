// Samples prints one generated kernel of each form as JSON, with a small launch
// of it, for the tests of tools that read or rewrite kernels.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/tunedb/tunedb/skel/internal/gen"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A sample builds without options.
type sample struct {
	Name   string `json:"name"`
	Kernel string `json:"kernel"`
	Source string `json:"source"`
	Global []int  `json:"global"`
	Local  []int  `json:"local"`
	Args   []arg  `json:"args"`
}

// An arg is a buffer of Len elements, or else a scalar. Any contents will do
// for a buffer, unless it is Zeroed.
type arg struct {
	Type   string `json:"type"`
	Len    int    `json:"len,omitempty"`
	Zeroed bool   `json:"zeroed,omitempty"`
	Value  int    `json:"value"`
}

const length, rows, columns, depth = 5003, 37, 100, 19

func buffer(n int) arg               { return arg{Type: "float", Len: n} }
func scalar(t string, value int) arg { return arg{Type: t, Value: value} }

func main() {
	float := gen.Type{Name: "float", Bytes: 4}
	in := gen.Input{Type: float}
	var samples []sample
	add := func(s gen.Spec, grid tune.Size, args []arg, configs ...gen.Config) {
		s.X, s.Out = in, float
		for _, c := range configs {
			source, err := s.Source(c)
			if err != nil {
				log.Fatal(err)
			}
			name := fmt.Sprintf("%s/%v", s.Kind, s.Params(c))
			samples = append(samples, sample{name, string(s.Kind), source, s.Global(c, grid).Slice(), s.Local(c).Slice(), args})
		}
	}
	form := func(x, y, vector, items int, staging gen.Staging) gen.Config {
		return gen.Config{LocalX: x, LocalY: y, Vector: vector, Items: items, Staging: staging}
	}
	line, grid := tune.Size{length}, tune.Size{columns, rows}
	n, zero := scalar("ulong", length), scalar("float", 0)

	position := []arg{n, scalar("ulong", 0), scalar("uint", length)}
	add(gen.Spec{Kind: gen.Map, Function: "2*x + 1"}, line, append([]arg{buffer(length), buffer(length)}, position...), form(64, 1, 4, 2, gen.Direct))
	add(gen.Spec{Kind: gen.Zip, Function: "x * y", Y: in}, line, append([]arg{buffer(length), buffer(length), buffer(length)}, position...), form(64, 1, 1, 1, gen.Direct))

	forms := []gen.Config{form(64, 1, 4, 4, gen.Local), form(64, 1, 4, 2, gen.Direct)}
	add(gen.Spec{Kind: gen.Reduce, Function: "x + y"}, line, []arg{buffer(16), buffer(length), n, zero}, forms...)
	lookBack := forms[0]
	lookBack.LookBack = true
	add(gen.Spec{Kind: gen.Scan, Function: "max(x, y)"}, line,
		[]arg{buffer(length), buffer(length), n, zero, zero, scalar("int", 0), {Type: "ulong", Len: 16, Zeroed: true}}, append(forms, lookBack)...)

	matrix := buffer(rows * columns)
	add(gen.Spec{Kind: gen.Stencil, Function: "at(x,-1,0) + at(x,1,0) + at(x,0,-1) + at(x,0,1)", Borders: gen.Borders{North: 1, South: 1, West: 1, East: 1}, Edge: gen.Nearest}, grid,
		[]arg{matrix, matrix, matrix, zero, scalar("int", columns), scalar("int", rows), scalar("int", 0), scalar("int", 0), {Type: "int", Len: 3, Zeroed: true}},
		form(8, 4, 4, 2, gen.Private), form(32, 4, 1, 2, gen.Local), form(32, 4, 1, 2, gen.Direct))

	pairs := []arg{matrix, buffer(rows * depth), buffer(depth * columns), scalar("int", rows), scalar("int", columns), scalar("int", depth)}
	const product = "float f(Row x, Column y) { float s = 0; for (int k = 0; k < x.length; k++) s += at(x, k) * at(y, k); return s; }"
	add(gen.Spec{Kind: gen.AllPairs, Function: product, Y: in}, grid, pairs, form(16, 4, 1, 1, gen.Direct))
	add(gen.Spec{Kind: gen.ZipReduce, Function: "x * y", Combine: "x + y", Y: in}, grid, append(pairs, zero), form(8, 8, 4, 4, gen.Local), form(8, 4, 4, 4, gen.Direct))

	if err := json.NewEncoder(os.Stdout).Encode(samples); err != nil {
		log.Fatal(err)
	}
}
