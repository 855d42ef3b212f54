package spmv

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

func dense(m *Matrix) [][]float32 {
	values := make([][]float32, m.Rows)
	for r := range values {
		values[r] = make([]float32, m.Cols)
		for at := m.starts[r]; at < m.starts[r+1]; at++ {
			values[r][m.columns[at]] += m.values[at]
		}
	}
	return values
}

func TestReadEveryKind(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		one := func(values ...string) string { return rapid.SampledFrom(values).Draw(t, values[0]) }
		format, field, symmetry := one("coordinate", "array"), one("real", "integer", "pattern"), one("general", "symmetric", "skew-symmetric")
		if format == "array" && field == "pattern" {
			field = "double"
		}
		rows, cols := rapid.IntRange(1, 5).Draw(t, "rows"), rapid.IntRange(1, 5).Draw(t, "cols")
		if symmetry != "general" {
			cols = rows
		}
		want := dense(assemble(rows, cols, func(int, func(int, float32)) {}))
		var lines []string
		for c := range cols {
			for r := range rows {
				if symmetry != "general" && r < c || symmetry == "skew-symmetric" && r == c {
					continue
				}
				value := float32(rapid.IntRange(-2, 2).Draw(t, "value"))
				word := map[string]string{"real": fmt.Sprintf("%.1fD+00", value), "pattern": ""}[field]
				if field == "pattern" {
					value = min(value*value, 1)
				} else if word == "" {
					word = fmt.Sprint(value)
				}
				if symmetry != "general" {
					want[c][r] = map[string]float32{"symmetric": 1, "skew-symmetric": -1}[symmetry] * value
				}
				if want[r][c] = value; format == "array" {
					lines = append(lines, word)
				} else if value != 0 {
					lines = append(lines, fmt.Sprintf(" %d\t%d  %s", r+1, c+1, word))
				}
			}
		}
		size := fmt.Sprint(rows, cols)
		if format == "coordinate" {
			size, lines = fmt.Sprint(rows, cols, len(lines)), rapid.Permutation(lines).Draw(t, "order")
		}
		text := strings.Join(append([]string{fmt.Sprintln("%%MatrixMarket matrix", format, field, symmetry), "% a comment", size}, lines...), "\n")
		if end := one("\n", "\r\n", "\r"); end != "\n" {
			text = "\ufeff" + strings.ToUpper(strings.ReplaceAll(text, "\n", end)) + end + end
		}
		m, err := Read(iotest.HalfReader(strings.NewReader(text)))
		if err != nil || !reflect.DeepEqual(dense(m), want) {
			t.Fatalf("%s\ngave %v, %v; want %v", text, m, err, want)
		}
	})
}

func TestReadNamesWhatIsWrong(t *testing.T) {
	const general, symmetric = "%%MatrixMarket matrix coordinate real general\n", "%%MatrixMarket matrix coordinate real symmetric\n"
	for text, want := range map[string]string{
		"":             "line 1: a Matrix Market file starts",
		"2 2 1\n1 1 1": "line 1: a Matrix Market file starts",
		"%%MatrixMarket matrix coordinate complex general":      `"complex" is not supported`,
		"%%MatrixMarket matrix array real general\n99999 99999": "more than 536870912 entries",
		general + "9999999999 2 1":                              "line 2: the number of rows",
		general + "2 2 500000000\n1 1 1":                        "ends after 1 of its 500000000",
		general + "2 2 1\n1 1 1\n2 2 1":                         "line 4: the file has more",
		general + "2 2 1\n0 1 1":                                `line 3: the row is "0"`,
		general + "2 2 1\n1 3 1":                                `the column is "3"`,
		general + "2 2 1\n1 1":                                  "expected a row, a column and a value",
		general + "2 2 1\n1 1 1,5":                              `"1,5" is not a finite number`,
		general + "2 2 1\n1 1 1e39":                             "single precision",
		general + strings.Repeat("%", 2<<20):                    "after line 1",
		symmetric + "2 3 0":                                     "must be square",
		symmetric + "2 2 2\n2 1 1\n1 2 1":                       "entries in both",
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q gave %v, want %q", text, err, want)
		}
	}
}
