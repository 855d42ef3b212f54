package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tunedb/tunedb/tunedb/format/internal/input"
	"github.com/tunedb/tunedb/tunedb/format/internal/intake"
	"github.com/tunedb/tunedb/tunedb/format/internal/sheet"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// ErrNoColumns is the error for a table that is not ours, and whose columns were not named.
var ErrNoColumns = errors.New("a table with a column for each parameter needs its columns named")

// summaryWords start the rows that people add below a table.
var summaryWords = regexp.MustCompile(`(?i)^\s*(grand )?(totals?|average):?\s*$`)

// Columns name the columns of a flat table. It has the fields of format.Columns.
type Columns struct {
	Time, Unit             string
	Params, Dataset        []string
	Device, Kernel, Status string
}

// A flatReader reads a table with a row for each configuration and a column for each parameter.
type flatReader struct {
	*sheet.Reader
	sink  *intake.Sink
	named Columns

	header                              []string
	time, device, kernel, status, group int // indexes in a row, or -1
	params, dataset                     []namedColumn
	unit                                time.Duration
}

type namedColumn struct {
	name  string
	index int
}

// ReadFlat delivers a flat table's rows to sink.
func ReadFlat(file input.File, sink *intake.Sink, named Columns) error {
	if named.Time == "" || len(named.Params) == 0 {
		return ErrNoColumns
	}
	r := flatReader{sink: sink, named: named}
	mark, err := r.decimalMark(file)
	if err != nil {
		return err
	}
	sink.Join = func(earlier, later tune.Measurement) tune.Measurement {
		sink.Warn("rows with the same parameters and dataset are taken as further timings; name any other column that tells them apart")
		return joinRows(earlier, later)
	}
	return r.each(file, func(cells []string) error {
		r.DecimalMark = mark
		return r.addRow(cells)
	})
}

// each visits the rows below the header, which is the first row with the heading of the time.
func (r *flatReader) each(file input.File, visit func(cells []string) error) (err error) {
	var widest []string
	r.Reader, err = sheet.Open(file, func(cells []string) bool {
		if len(cells) > len(widest) {
			widest = cells
		}
		return len(cells) > 1 && indexOf(cells, r.named.Time) >= 0
	})
	if errors.Is(err, sheet.ErrNoStart) {
		return missingColumn(r.named.Time, widest)
	} else if err != nil {
		return err
	}
	r.header = nil
	return r.Each(func(cells []string) error {
		switch {
		case r.header == nil || indexOf(cells, r.named.Time) >= 0: // files may have been joined
			return r.readHeader(cells)
		case summaryWords.MatchString(cellAt(cells, 0)) && slices.ContainsFunc(r.params, func(c namedColumn) bool { return c.index == 0 || cellAt(cells, c.index) == "" }):
			r.sink.Skip("the row sums up others", r.Line)
			return nil
		case len(cells) > len(r.header):
			return fmt.Errorf("the row has %d cells, and the header %d", len(cells), len(r.header))
		}
		return visit(cells)
	})
}

// decimalMark reads times until one shows which mark the table uses, since 77.408 alone does not.
func (r *flatReader) decimalMark(file input.File) (mark rune, err error) {
	found := errors.New("the mark is known")
	err = r.each(file, func(cells []string) error {
		if mark = sheet.DecimalMarkOf(cellAt(cells, r.time)); mark != 0 {
			return found
		}
		return nil
	})
	if err == nil && r.Delimiter == ',' {
		return '.', nil
	} else if errors.Is(err, found) {
		return mark, nil
	}
	return 0, err
}

// indexOf finds a heading as it is written, or else whatever its case, spaces and brackets.
func indexOf(headings []string, name string) int {
	if i := slices.Index(headings, name); i >= 0 {
		return i
	}
	name = plainHeading(name)
	return slices.IndexFunc(headings, func(heading string) bool { return name != "" && plainHeading(heading) == name })
}

func missingColumn(name string, headings []string) error {
	const listed = 12
	if len(headings) > listed {
		headings = append(headings[:listed:listed], "...")
	}
	return fmt.Errorf("no column is named %.60q; the table has %.60q", name, headings)
}

func cellAt(cells []string, index int) string {
	if index < 0 || index >= len(cells) {
		return ""
	}
	return sheet.Text(cells[index])
}

func (r *flatReader) readHeader(cells []string) (err error) {
	r.header = slices.Clone(cells)
	// find returns the column that was named, or else one with a usual heading.
	find := func(name string, usual ...string) int {
		for _, heading := range usual {
			if name == "" && indexOf(cells, heading) >= 0 {
				name = heading
			}
		}
		i := indexOf(cells, name)
		switch {
		case name == "":
			return -1
		case i < 0:
			err = cmp.Or(err, missingColumn(name, r.header))
		case slices.Contains(cells[i+1:], cells[i]):
			err = cmp.Or(err, fmt.Errorf("the header has the column %.60q twice", cells[i]))
		}
		return i
	}
	findAll := func(names []string) (columns []namedColumn) {
		for _, text := range names {
			name, heading, renamed := strings.Cut(text, "=")
			if !renamed || indexOf(cells, text) >= 0 {
				name, heading = text, text
			}
			columns = append(columns, namedColumn{strings.TrimSpace(name), find(heading)})
		}
		return columns
	}
	r.time, r.params, r.dataset = find(r.named.Time), findAll(r.named.Params), findAll(r.named.Dataset)
	r.device, r.kernel = find(r.named.Device, "device", "device_name"), find(r.named.Kernel, "kernel", "kernel_name")
	r.group = find("", "local_size", "work_group_size")
	if r.status = find(r.named.Status, "status"); err == nil {
		r.unit, err = unitOf(r.named.Unit, cells[r.time])
	}
	return err
}

// unitOf returns the unit that was given, or else the one that ends the heading, as in "Duration (us)".
func unitOf(given, heading string) (time.Duration, error) {
	words := strings.FieldsFunc(heading, func(c rune) bool { return !unicode.IsLetter(c) && c != '/' })
	if given == "" && len(words) > 0 {
		if unit, known := intake.Unit(words[len(words)-1]); known {
			return unit, nil
		}
	}
	if unit, known := intake.Unit(given); known {
		return unit, nil
	} else if given != "" {
		return 0, fmt.Errorf("%.40q is not a unit of time: ns, us, ms or s", given)
	}
	return 0, fmt.Errorf("the heading %.60q names no unit; give the time's unit: ns, us, ms or s", heading)
}

func (r *flatReader) addRow(cells []string) error {
	dataset, err := r.datasetOf(cells)
	if err != nil {
		return err
	}
	device, kernel := tune.Device{Name: cellAt(cells, r.device)}, tune.Kernel{Name: cellAt(cells, r.kernel)}
	if err := r.sink.Scenario(tune.Scenario{Device: device, Kernel: kernel, Dataset: dataset}); err != nil {
		return err
	}
	var params []tune.Param
	for _, column := range r.params {
		if cell := cellAt(cells, column.index); cell != "" {
			params = append(params, tune.Param{Name: column.name, Value: r.valueOf(cell)})
		}
	}
	m := tune.Measurement{Config: tune.NewConfig(params...), Failure: r.failureOf(cellAt(cells, r.status))}
	if _, sized := m.Config.Local(); !sized {
		if group, err := tune.ParseSize(r.ungrouped(cellAt(cells, r.group))); err == nil {
			m.Group = group
		}
	}
	cell, reported := cellAt(cells, r.time), math.NaN()
	switch special, err := strconv.ParseFloat(cell, 64); {
	case len(params) == 0:
		r.sink.Skip("there are no parameters", r.Line)
		return nil
	case m.Failure != "" || !strings.ContainsFunc(cell, isLetterOrDigit) || err == nil && (math.IsNaN(special) || math.IsInf(special, 0)):
	case !strings.ContainsFunc(cell, unicode.IsDigit) && !strings.EqualFold(strings.ReplaceAll(cell, "/", ""), "na"):
		m.Failure = tune.Failed // tuners write the name of an error in place of the time
	case strings.ContainsFunc(cell, unicode.IsDigit):
		if reported, err = r.Number(cell); err != nil {
			return fmt.Errorf("%s: %w", r.header[r.time], err)
		}
	}
	return r.sink.AddTimed(m, reported, r.unit, r.Line)
}

func isLetterOrDigit(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }

// valueOf reads a parameter as Python or a spreadsheet writes it.
func (r *flatReader) valueOf(cell string) tune.Value {
	if lower := strings.ToLower(cell); lower == "true" || lower == "false" {
		return tune.Bool(lower == "true")
	}
	return tune.ParseValue(r.ungrouped(cell))
}

// ungrouped returns a number without thousands separators and with a decimal point, and other text as it is.
// Beside decimal points, a comma may as well part the values of a list.
func (r *flatReader) ungrouped(cell string) string {
	if !strings.ContainsFunc(cell, func(c rune) bool { return !unicode.IsDigit(c) }) || r.DecimalMark != ',' && strings.Contains(cell, ",") {
		return cell
	}
	if x, err := r.Number(cell); err == nil && (r.DecimalMark == ',' || !strings.Contains(cell, ".")) && strings.Count(cell, ".") < 2 {
		return tune.Float(x).String()
	}
	return cell
}

func (r *flatReader) failureOf(status string) tune.Failure {
	status = strings.ToLower(status)
	if slices.Contains([]string{"", "ok", "correct", "valid", "success", "pass", "passed", "true"}, status) {
		return ""
	}
	if _, isNumber := intake.Number(status); isNumber { // some tools write 0 for success, and some 1
		r.sink.Warn("the column %.40q holds numbers, which do not say which rows failed, and is ignored", r.header[r.status])
		return ""
	}
	failure, _ := tune.ParseFailure(status) // any other word is Failed
	return cmp.Or(failure, tune.Failed)
}

// datasetOf takes the first three whole numbers as extents. The other cells make the tag.
func (r *flatReader) datasetOf(cells []string) (tune.Dataset, error) {
	var extents []int
	var others []string
	for _, column := range r.dataset {
		cell := cellAt(cells, column.index)
		part, err := parseDataset(r.ungrouped(cell))
		if len(r.dataset) == 1 {
			return part, err
		}
		if err == nil && part.Dims() > 0 && !part.Empty() && len(extents)+part.Dims() <= len(tune.Size{}) {
			extents = append(extents, part.Extents().Slice()...)
		} else {
			others = append(others, column.name+"="+cell)
		}
	}
	return tune.Grid(extents...).WithTag(strings.Join(others, ",")), nil
}
