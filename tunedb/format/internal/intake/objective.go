package intake

import (
	"regexp"
	"strings"

	"github.com/tunedb/tunedb/tunedb/tune"
)

var (
	timeWords = regexp.MustCompile(`(?i)time|duration|latency|elapsed`)
	// These make a rate, a product or a score of a time.
	otherWords = regexp.MustCompile(`(?i)(^|[^a-z])(per|inv|inverse|rate|neg|negative)([^a-z]|$)|[/*]|energy|power|speedup|flop`)
)

// IsTime reports whether an objective's name is that of a time, and not of a
// rate, an energy or a score.
func IsTime(objective string) bool {
	return timeWords.MatchString(objective) && !otherWords.MatchString(objective)
}

// ForObjective returns the dataset under which to store times other than the
// kernel's own, such as a total with transfers, so that the two are never ranked together.
func (s *Sink) ForObjective(d tune.Dataset, objective string) tune.Dataset {
	mark := "objective=" + strings.ReplaceAll(objective, ",", " ")
	s.Warn("the file is ranked by its objective %.40q, and kept apart from plain times under the types %.60q", objective, mark)
	return d.WithTypes(strings.TrimPrefix(d.Types()+","+mark, ","))
}

// WarnOfObjective says that the winner may not be the one that the file's tuner reported.
func (s *Sink) WarnOfObjective(objective string) {
	s.Warn("the file was tuned for %.40q, and is ranked by time", objective)
}
