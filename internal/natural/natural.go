// Package natural orders text as people do, so that version 9 comes before version 10.
package natural

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var runs = regexp.MustCompile(`\d+|\D+`)

// Compare compares runs of digits by their value, and other text by its bytes.
func Compare(a, b string) int {
	if a == b {
		return 0
	}
	return slices.CompareFunc(runs.FindAllString(a, -1), runs.FindAllString(b, -1), func(x, y string) int {
		if isDigit(x[0]) && isDigit(y[0]) {
			x, y = strings.TrimLeft(x, "0"), strings.TrimLeft(y, "0")
			return cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y))
		}
		return strings.Compare(x, y)
	})
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
