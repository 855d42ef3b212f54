// Package version holds the number of the release. The file VERSION is its one
// source: the Makefile reads it for the packages, and `make version` copies it
// into the C header and the Python package, which are shipped as plain files.
package version

import (
	_ "embed"
	"strings"
)

//go:embed VERSION
var file string

// Number is the release, such as "1.2.3".
var Number = strings.TrimSpace(file)
