package capture

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Report says what a capture saved, the longest first, and what it could not.
type Report struct {
	Saved    []Saved    `json:"saved"`
	NotSaved []NotSaved `json:"not_saved"`
	// NotSeen lists the kernels that were named and never launched.
	NotSeen []string `json:"not_seen,omitempty"`
}

// A Saved is a kind of launch that has a folder.
type Saved struct {
	Kernel   string        `json:"kernel"`
	Dataset  string        `json:"dataset"`
	Launches int           `json:"launches"`
	Time     time.Duration `json:"time_ns,omitempty"` // of them all
	Folder   string        `json:"folder"`

	kernel *Kernel
	usage  Usage
	saves  []*save
}

// A NotSaved is launches that have none.
type NotSaved struct {
	Kernel   string `json:"kernel"`
	Launches int    `json:"launches"`
	Reason   string `json:"reason"`
}

// Finish gives the saved launches their descriptions and their names, once the
// program has ended. It replaces nothing that the folder held before.
func (r *Recorder) Finish() (*Report, error) {
	report := &Report{Saved: []Saved{}, NotSaved: []NotSaved{}, NotSeen: slices.Clone(r.names)}
	for _, k := range r.kernels {
		report.addKernel(k)
		report.NotSeen = slices.DeleteFunc(report.NotSeen, func(name string) bool { return name == k.described.Name })
	}
	slices.SortStableFunc(report.Saved, func(a, b Saved) int { return cmp.Compare(b.Time, a.Time) })
	var err error
	for i := range report.Saved {
		err = cmp.Or(err, report.Saved[i].place(filepath.Dir(r.dir)))
	}
	return report, errors.Join(err, os.RemoveAll(r.dir))
}

func (report *Report) addKernel(k *Kernel) {
	kinds, left := k.shapes, k.launches
	if kinds == nil {
		kinds = k.ranges
	}
	var total time.Duration
	for _, kind := range kinds {
		total += kind.Time
	}
	for _, kind := range kinds {
		saves := slices.DeleteFunc(slices.Clone(k.saves), func(s *save) bool {
			return k.shapes != nil && s.shape != kind.shape || k.shapes == nil && s.shape.inRange() != kind.shape || !s.isWhole()
		})
		if k.shapes == nil && kind.Time < total/leastShare {
			left -= kind.Launches
		} else if len(saves) > 0 {
			left -= kind.Launches
			// The last are the least like the first.
			saves = append(saves[:1], saves[max(len(saves)-mostLater, 1):]...)
			report.Saved = append(report.Saved, Saved{
				Kernel: k.described.Name, Dataset: saves[0].shape.grid.String(), Launches: kind.Launches, Time: kind.Time,
				kernel: k, usage: kind.Usage, saves: saves,
			})
		}
	}
	if left <= 0 {
		return
	}
	cause := errors.New("its memory could not be read, or the launch never ran")
	if len(k.saves) >= mostSaves {
		cause = fmt.Errorf("it has more than %d kinds of launch", mostSaves)
	}
	report.NotSaved = append(report.NotSaved, NotSaved{k.described.Name, left, cmp.Or(k.refusal, k.failure, cause).Error()})
}

func (s *Saved) place(dir string) error {
	s.Folder = FreePath(filepath.Join(dir, s.Kernel), "")
	seen, u := &s.saves[0].description.Seen, s.usage
	seen.Launches, seen.Time, seen.Varying, seen.AnyOffset = u.Launches, u.Time, u.Varying, u.AnyOffset
	if u.Smallest != u.Largest {
		seen.Smallest, seen.Largest, seen.Step = size{u.Smallest}, size{u.Largest}, size{u.Step}
	}
	for i, saved := range s.saves {
		folder := s.Folder
		if i > 0 {
			folder = filepath.Join(folder, laterPrefix+strconv.Itoa(i))
		}
		k := s.kernel.described
		k = tune.Kernel{Name: k.Name, Source: k.Source, Headers: k.Headers, Options: k.Options}
		if err := cmp.Or(saved.description.write(saved.folder, k), os.Remove(filepath.Join(saved.folder, doneFile))); err != nil {
			return err
		}
		if err := os.Rename(saved.folder, folder); err != nil {
			return err
		}
	}
	return nil
}

// WriteText writes the report for people, each line with the prefix "tunedb: ".
func (report *Report) WriteText(w io.Writer) error {
	var lines []string
	for _, s := range report.Saved {
		lines = append(lines, fmt.Sprintf("saved %s over %s in %s, for %s", s.Kernel, s.Dataset, s.Folder, launchesText(s.Launches)))
	}
	lines = append(lines, report.Omissions()...)
	_, err := io.WriteString(w, "tunedb: "+strings.Join(lines, "\ntunedb: ")+"\n")
	return err
}

// Omissions returns a sentence for all that was not saved.
func (report *Report) Omissions() (lines []string) {
	for _, s := range report.NotSaved {
		lines = append(lines, fmt.Sprintf("could not save %s, %s: %s", s.Kernel, launchesText(s.Launches), s.Reason))
	}
	for _, name := range report.NotSeen {
		lines = append(lines, fmt.Sprintf("no kernel named %q was launched", name))
	}
	if len(lines)+len(report.Saved) == 0 {
		lines = append(lines, "no OpenCL launch was seen")
	}
	return lines
}

func launchesText(count int) string { return english.Plural(count, "launch", "launches") }
