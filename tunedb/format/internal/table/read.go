package table

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tunedb/tunedb/tunedb/format/internal/input"
	"github.com/tunedb/tunedb/tunedb/format/internal/intake"
	"github.com/tunedb/tunedb/tunedb/format/internal/sheet"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// maxCount is the largest count that both a float64 and an int hold exactly.
const maxCount = min(math.MaxInt, 1<<53)

// maxListBytes bounds a cell of samples or JSON, which takes many times its size once parsed.
const maxListBytes = 2 << 20

type reader struct {
	*sheet.Reader
	sink     *intake.Sink
	headings map[string]bool
	columns  []column // of each of the file's cells, or -1
	row      row
	stated   *row  // the scenario's cells in the previous row
	err      error // the first bad cell
}

// Read delivers a table's rows to sink. People edit these files, so any bad row
// is an error, for them to mend.
func Read(file input.File, sink *intake.Sink) error {
	rows, err := sheet.Open(file, IsHeader)
	if errors.Is(err, sheet.ErrNoStart) {
		return fmt.Errorf("no row is a header such as %s; %w", strings.Join(columnNames[:colLocalZ], ","), ErrNoColumns)
	} else if err != nil {
		return err
	}
	sink.Join = joinRows
	r := reader{Reader: rows, sink: sink}
	return rows.Each(func(cells []string) error {
		if r.columns == nil || r.isAnotherHeader(cells) {
			return r.header(cells)
		}
		return r.addRow(cells)
	})
}

// isAnotherHeader reports whether a row holds nothing but headings, as where files were joined.
func (r *reader) isAnotherHeader(cells []string) bool {
	isData := func(cell string) bool { return columnOf(cell) < 0 && !r.headings[cell] }
	return !slices.ContainsFunc(cells, isData) && IsHeader(cells)
}

func (r *reader) header(cells []string) error {
	r.columns, r.headings = r.columns[:0], map[string]bool{}
	for _, cell := range cells {
		r.headings[cell] = true
		c := columnOf(cell)
		if c >= 0 && slices.Contains(r.columns, c) {
			return fmt.Errorf("the header has the column %s twice", columnNames[c])
		} else if c < 0 && strings.TrimSpace(cell) != "" {
			r.sink.Warn("the column %.40q is not known, and is ignored", cell)
		}
		r.columns = append(r.columns, c)
	}
	has := func(c column) bool { return slices.Contains(r.columns, c) }
	switch {
	case !has(colLocalX) && !has(colParams):
		return fmt.Errorf("the header has neither local_x nor params; %w", ErrNoColumns)
	case !has(colTime) && !has(colSamples) && !has(colWinner):
		return fmt.Errorf("the header has neither time_ns nor samples_ns; %w", ErrNoColumns)
	}
	return nil
}

func (r *reader) addRow(cells []string) error {
	if len(cells) > len(r.columns) {
		return fmt.Errorf("the row has %d cells, and the header %d", len(cells), len(r.columns))
	}
	r.row = row{}
	for i, cell := range cells {
		if c := r.columns[i]; c >= 0 {
			r.row[c] = sheet.Text(cell)
		}
	}
	if stated := r.row.scenarioCells(); r.stated == nil || stated != *r.stated {
		scenario := r.scenario()
		if r.err != nil {
			return r.err
		}
		if err := r.sink.Scenario(scenario); err != nil {
			return err
		}
		r.stated = new(stated)
	}
	m := r.measurement()
	if r.err != nil {
		return r.err
	}
	return r.sink.Add(m)
}

func (cells row) scenarioCells() row {
	clear(cells[colLocalX:colTag])
	clear(cells[colOrigin:])
	return cells
}

// cell passes a column's text to parse, unless it is empty.
func (r *reader) cell(c column, parse func(text string) error) {
	if r.err == nil && len(r.row[c]) > maxListBytes {
		r.err = fmt.Errorf("%s: the cell is larger than %d MiB", columnNames[c], maxListBytes>>20)
	}
	if r.err == nil && r.row[c] != "" {
		if err := parse(r.row[c]); err != nil {
			r.err = fmt.Errorf("%s: %w", columnNames[c], err)
		}
	}
}

func (r *reader) jsonCell(c column, target any) {
	r.cell(c, func(text string) error { return json.Unmarshal([]byte(text), target) })
}

func (r *reader) wholeCell(c column, limit int) (n int) {
	r.cell(c, func(text string) (err error) {
		n, err = r.Whole(text, limit)
		return err
	})
	return n
}

func (r *reader) scenario() tune.Scenario {
	var s tune.Scenario
	r.jsonCell(colDeviceDetails, &s.Device)
	s.Device.Name, s.Device.Driver = r.row[colDevice], r.row[colDriver]
	s.Device.ComputeUnits = r.wholeCell(colComputeUnits, math.MaxInt32)

	r.jsonCell(colKernelDetails, &s.Kernel)
	s.Kernel.Name, s.Kernel.Digest = r.row[colKernel], tune.ID{}
	s.Kernel.Source, s.Kernel.Headers, s.Kernel.Options = "", nil, ""
	r.cell(colKernelDigest, func(text string) error { return s.Kernel.Digest.UnmarshalText([]byte(text)) })

	r.cell(colDataset, func(text string) (err error) {
		s.Dataset, err = parseDataset(text)
		return err
	})
	if tag := r.row[colTag]; tag != "" {
		s.Dataset = s.Dataset.WithTag(tag)
	}
	var features map[string]float64
	r.jsonCell(colFeatures, &features)
	s.Dataset = s.Dataset.WithTypes(r.row[colTypes]).WithFeatures(features)
	return s
}

// A spreadsheet takes one extent for a number, and may write it as 4.194304E+06,
// 4096.0 or 4,194,304.
var (
	scaledExtent  = regexp.MustCompile(`^\d+([.,]\d+)?E\+\d+$|^\d+[.,]00?$`)
	groupedExtent = regexp.MustCompile(`^[1-9]\d{0,2}((,\d{3})+|(\.\d{3}){2,})$`)
)

func parseDataset(text string) (tune.Dataset, error) {
	if groupedExtent.MatchString(text) {
		text = strings.NewReplacer(",", "", ".", "").Replace(text)
	} else if scaledExtent.MatchString(strings.ToUpper(text)) {
		if x, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64); err == nil && x == math.Trunc(x) {
			text = strconv.FormatFloat(x, 'f', 0, 64)
		}
	}
	return tune.ParseDataset(text)
}

func (r *reader) measurement() tune.Measurement {
	m := tune.Measurement{Config: r.config(), Count: r.wholeCell(colCount, maxCount)}
	r.cell(colStatus, func(text string) (err error) {
		if text = strings.ToLower(text); text != "ok" {
			m.Failure, err = tune.ParseFailure(text)
		}
		return err
	})
	r.cell(colTime, func(text string) (err error) {
		if m.Failure == "" || text != "0" {
			m.Reported, err = r.duration(text)
		}
		return err
	})
	r.cell(colSamples, func(text string) error {
		fields := strings.Fields(text)
		m.Samples = make([]time.Duration, len(fields))
		for i, field := range fields {
			var err error
			if m.Samples[i], err = r.duration(field); err != nil {
				return err
			}
		}
		return nil
	})
	r.cell(colTimer, func(text string) error { return m.Timer.UnmarshalText([]byte(strings.ToLower(text))) })
	r.cell(colWinner, func(text string) (err error) {
		if m.Winner, err = strconv.ParseBool(text); err != nil {
			return fmt.Errorf("%.40q is neither 1 nor 0", text)
		}
		return nil
	})
	r.cell(colGroup, func(text string) (err error) {
		m.Group, err = tune.ParseSize(text)
		return err
	})
	r.cell(colAccuracy, func(text string) error {
		accuracy, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
		if err != nil {
			return fmt.Errorf("%.40q is not a number", text)
		}
		m.Accuracy = &accuracy
		return nil
	})
	return m
}

func (r *reader) config() tune.Config {
	var others tune.Config
	r.jsonCell(colParams, &others)
	var locals []tune.Param
	for axis, c := range localColumns {
		if r.row[c] != "" && len(locals) < axis && r.err == nil {
			r.err = fmt.Errorf("%s is given, and %s is empty", columnNames[c], columnNames[localColumns[len(locals)]])
		} else if r.row[c] != "" {
			locals = append(locals, tune.Param{Name: columnNames[c], Value: tune.Int(r.wholeCell(c, tune.MaxLocalExtent))})
		}
	}
	return others.With(locals...)
}

func (r *reader) duration(text string) (time.Duration, error) {
	ns, err := r.Number(text)
	if err != nil {
		return 0, err
	}
	elapsed, ok := intake.Duration(ns, time.Nanosecond)
	if !ok {
		return 0, fmt.Errorf("%.40q is not a time above zero and at most %v", text, tune.MaxTime)
	}
	return elapsed, nil
}

// joinRows takes repeated rows of one configuration as further timings of it,
// as in a log with a row for each launch.
func joinRows(earlier, later tune.Measurement) tune.Measurement {
	joined := intake.Faster(earlier, later)
	joined.Reported, joined.Samples, joined.Count = 0, nil, earlier.Timings()+later.Timings()
	for _, m := range []tune.Measurement{earlier, later} {
		if len(m.Samples) == 0 && m.Reported > 0 {
			m.Samples = []time.Duration{m.Reported}
		}
		joined.Samples = append(joined.Samples, m.Samples...)
		if m.Failure == "" && joined.Failure != tune.Wrong {
			joined.Failure = ""
		}
	}
	return joined
}
