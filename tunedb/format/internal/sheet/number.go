package sheet

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var (
	plain = regexp.MustCompile(`^[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?$`)
	// 1,234 is a little over one in Paris and over a thousand in London.
	twoReadings = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
	// Thousands in groups, and then a fraction after a mark of another kind.
	grouped = regexp.MustCompile(`^([-+]?[1-9]\d{0,2}(?:(?:,\d{3})+|(?:\.\d{3})+|(?:[ '’\x{a0}\x{202f}]\d{3})+))([.,]\d+)?$`)
	marks   = strings.NewReplacer(",", "", ".", "", " ", "", "'", "", "’", "", "\u00a0", "", "\u202f", "")
)

// Number reads a finite number with a decimal point or comma, an exponent or
// grouped thousands. One that has two readings is an error.
func (r *Reader) Number(cell string) (float64, error) {
	cell = strings.TrimSpace(cell)
	if n, err := strconv.Atoi(cell); err == nil {
		return float64(n), nil
	}
	// Where commas part cells, a spreadsheet's decimal mark is the point.
	commaGroups := r.Delimiter == ',' && strings.Contains(cell, ",")
	text := ""
	switch ambiguous := twoReadings.MatchString(cell); {
	case ambiguous && r.DecimalMark != 0:
		if text = cell; !strings.ContainsRune(cell, r.DecimalMark) {
			text = marks.Replace(cell)
		}
	case ambiguous && !commaGroups:
		return 0, fmt.Errorf("%q may be %s or a number below 1000; save the file without thousands separators", cell, marks.Replace(cell))
	case !ambiguous && plain.MatchString(cell):
		text = cell
	default:
		if match := grouped.FindStringSubmatch(cell); match != nil && (match[2] == "" || !strings.Contains(match[1], match[2][:1])) {
			text = marks.Replace(match[1]) + match[2]
		}
	}
	x, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a finite number", cell)
	}
	return x, nil
}

// DecimalMarkOf returns the point or comma of a number that has only one reading, and else zero.
func DecimalMarkOf(cell string) rune {
	if at := strings.LastIndexAny(cell, ".,"); at >= 0 && !twoReadings.MatchString(cell) {
		if match := grouped.FindStringSubmatch(cell); plain.MatchString(cell) || match != nil && match[2] != "" {
			return rune(cell[at])
		}
	}
	return 0
}

// Whole reads a whole number from 0 to limit, as [Reader.Number] does.
func (r *Reader) Whole(cell string, limit int) (int, error) {
	x, err := r.Number(cell)
	if err == nil && (x != math.Trunc(x) || x < 0 || x > float64(limit)) {
		return 0, fmt.Errorf("%.40q is not a whole number from 0 to %d", strings.TrimSpace(cell), limit)
	}
	return int(x), err
}
