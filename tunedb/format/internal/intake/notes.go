package intake

import (
	"fmt"
	"slices"
)

const maxWarnings = 20

// Notes are what a user should hear of a file that was accepted.
type Notes struct {
	Warnings []string
	Skipped  []Skipped
	Notation []byte // see format.File
}

// Skipped counts the entries that were left out for one reason.
type Skipped struct {
	Reason    string
	Count     int
	FirstLine int
}

// Warn adds a warning, once.
func (n *Notes) Warn(format string, args ...any) {
	if len(n.Warnings) == maxWarnings {
		return
	}
	if text := fmt.Sprintf(format, args...); !slices.Contains(n.Warnings, text) {
		n.Warnings = append(n.Warnings, text)
	}
}

// Skip counts an entry that is left out. Finding a line takes time, so line is
// called only for the first entry with each reason.
func (n *Notes) Skip(reason string, line func() int) {
	if i := slices.IndexFunc(n.Skipped, func(s Skipped) bool { return s.Reason == reason }); i >= 0 {
		n.Skipped[i].Count++
	} else if len(n.Skipped) < maxWarnings {
		n.Skipped = append(n.Skipped, Skipped{reason, 1, line()})
	} else {
		n.Skipped[maxWarnings-1].Reason = "of various faults"
		n.Skipped[maxWarnings-1].Count++
	}
}
