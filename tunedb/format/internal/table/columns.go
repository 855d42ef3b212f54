// Package table reads and writes this project's own CSV, and reads flat tables
// whose columns the caller names.
package table

import (
	"slices"
	"strings"
)

type column int

// The columns, in the order of an export.
const (
	colDevice column = iota
	colKernel
	colDataset
	colLocalX
	colLocalY
	colStatus
	colTime
	colSamples
	colLocalZ
	colParams
	colTimer
	colCount
	colWinner
	colGroup
	colAccuracy
	colTag
	colTypes
	colFeatures
	colComputeUnits
	colDriver
	colDeviceDetails
	colKernelDigest
	colKernelDetails
	colOrigin // this and the next are written on request, and not read
	colUpdated
	columnCount
)

var columnNames = [columnCount]string{
	"device", "kernel", "dataset", "local_x", "local_y", "status", "time_ns", "samples_ns",
	"local_z", "params", "timer", "count", "winner", "group", "accuracy", "tag", "types", "features",
	"compute_units", "driver", "device_details", "kernel_digest", "kernel_details", "origin", "updated",
}

var localColumns = [3]column{colLocalX, colLocalY, colLocalZ}

// A row has each column's cell, which is empty where a file lacks the column.
type row [columnCount]string

// columnOf returns the column with a heading such as "time_ns" or "Time (ns)", or -1.
func columnOf(heading string) column {
	return column(slices.Index(columnNames[:], plainHeading(heading)))
}

// plainHeading joins a heading's words in lower case with underscores.
func plainHeading(heading string) string {
	const longest = 256
	if len(heading) > longest {
		return heading
	}
	words := strings.FieldsFunc(strings.ToLower(heading), func(c rune) bool { return strings.ContainsRune("_- \t\u00a0()[]", c) })
	return strings.Join(words, "_")
}

// IsHeader reports whether a row is the table's header.
func IsHeader(cells []string) bool {
	known := 0
	for _, cell := range cells {
		if columnOf(cell) >= 0 {
			known++
		}
	}
	return known >= 2 && 2*known >= len(cells) || known >= 3
}
