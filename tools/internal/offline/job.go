package offline

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Job is one kernel to tune, on each of its devices for each of its datasets.
type Job struct {
	Launch measure.Launch // without a grid
	// ByName stores the results under the kernel's name alone, for hosts that have no source.
	ByName    bool
	Devices   []string // as opencl.Select takes them
	Datasets  []tune.Dataset
	Space     Space
	Reference measure.Reference // with no panel, the builder picks one
	Strategy  Strategy
	Trials    int           // candidates in each scenario, those stored included; zero for all
	Time      time.Duration // for each scenario's search; zero for no limit
	Rounds    int           // see measure.Race
	Timeout   time.Duration // see worker.Options
	// Afresh measures again what is stored.
	Afresh bool
}

// Validate reports settings that are out of range.
func (j *Job) Validate() error {
	switch tolerance := j.Reference.Tolerance; {
	case !slices.Contains([]Strategy{Exhaustive, Random, Guided}, j.Strategy):
		return fmt.Errorf("strategy %.40q is not exhaustive, random or guided", j.Strategy)
	case j.Strategy != Exhaustive && j.Trials == 0 && j.Time == 0:
		return fmt.Errorf("strategy %s needs a budget of trials or time", j.Strategy)
	case j.Trials < 0 || j.Time < 0 || j.Timeout < 0:
		return errors.New("a budget or timeout is negative")
	case j.Rounds < 0 || j.Rounds > tune.MaxSamples:
		return fmt.Errorf("rounds must be from 1 to %d", tune.MaxSamples)
	case tolerance < 0 || math.IsNaN(tolerance) || math.IsInf(tolerance, 0):
		return errors.New("the tolerance must be a number above zero")
	}
	for _, c := range j.Reference.Panel {
		if err := c.Validate(); err != nil {
			return fmt.Errorf("reference: %w", err)
		}
	}
	return nil
}

// Scenarios yields each of the job's datasets on each of its devices.
func (j *Job) Scenarios() iter.Seq2[string, tune.Dataset] {
	return func(yield func(string, tune.Dataset) bool) {
		for _, device := range j.Devices {
			for _, dataset := range j.Datasets {
				if !yield(device, dataset) {
					return
				}
			}
		}
	}
}

// A Strategy is the order in which candidates are tried.
type Strategy string

// The strategies.
const (
	Exhaustive Strategy = "exhaustive" // the most promising first, by what is known at the start
	Random     Strategy = "random"
	Guided     Strategy = "guided" // each is picked by the model, which learns from those before
)

// A Shard is one of several equal parts of every scenario's candidates. The zero Shard is all of them.
type Shard struct{ index, count int }

// ParseShard reads "I/N". Job arrays count from 0 or from 1, so N/N is 0/N.
func ParseShard(text string) (Shard, error) {
	i, n, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(strings.TrimSpace(i))
	count, countErr := strconv.Atoi(strings.TrimSpace(n))
	if indexErr != nil || countErr != nil || count < 1 || index < 0 || index > count {
		return Shard{}, fmt.Errorf("shard %.40q is not I/N, with I from 0 to N-1 or from 1 to N", text)
	}
	return Shard{index % count, count}, nil
}

// IsWhole reports whether the shard holds every candidate.
func (s Shard) IsWhole() bool { return s.count < 2 }

// of returns the shard's part of a scenario's candidates.
func (s Shard) of(candidates []tune.Config) []tune.Config {
	if s.IsWhole() {
		return candidates
	}
	// If candidates were dealt in turn, a shard could get one value of the last parameter, and so
	// all the slow candidates. Shuffling with a fixed seed is as repeatable.
	var part []tune.Config
	for i, c := range shuffled(candidates, 0) {
		if i%s.count == s.index {
			part = append(part, c)
		}
	}
	return part
}

// Holds reports whether the shard's part includes the thing with the given number.
func (s Shard) Holds(number int) bool { return s.IsWhole() || number%s.count == s.index }
