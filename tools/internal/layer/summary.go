package layer

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/tunedb/tunedb/internal/human"
)

const (
	// maxLines bounds each list of the printed summary, and maxPerKernel a kernel's lines in it.
	maxLines     = 30
	maxPerKernel = 3
	// idDigits of a kernel's id tell it from others of its name, as in "tunedb list".
	idDigits = 8
)

// WriteText writes the summary for people, each line with the prefix "tunedb: ".
func (g *Gains) WriteText(w io.Writer) error {
	names := g.labels()
	var tuned, alone []string
	for _, gain := range fewPerKernel(g.Tuned) {
		tuned = append(tuned, gain.text(names[gain.of]))
	}
	for _, left := range g.LeftAlone {
		alone = append(alone, fmt.Sprintf("left %s alone, %s: %s", names[left.of], left.amount(), left.Reason))
	}
	lines := append(firstLines(tuned, "tuned %d more; --json lists all"), firstLines(alone, "left %d more alone; --json lists all")...)
	if len(lines) == 0 {
		lines = append(lines, "no OpenCL launch was seen")
	} else {
		lines = append(lines, g.balance())
	}
	for _, name := range g.NotSeen {
		lines = append(lines, fmt.Sprintf("no kernel named %q was launched", name))
	}
	_, err := io.WriteString(w, "tunedb: "+strings.Join(append(lines, g.Notes...), "\ntunedb: ")+"\n")
	return err
}

// labels returns each kernel's name, with its id if another has the same name.
func (g *Gains) labels() map[*kernel]string {
	entries, programs := map[*kernel]Entry{}, map[string]map[*program]bool{}
	add := func(e Entry) {
		if programs[e.Kernel] == nil {
			programs[e.Kernel] = map[*program]bool{}
		}
		entries[e.of], programs[e.Kernel][e.of.program] = e, true
	}
	for _, gain := range g.Tuned {
		add(gain.Entry)
	}
	for _, left := range g.LeftAlone {
		add(left.Entry)
	}
	labels := map[*kernel]string{}
	for k, e := range entries {
		switch {
		case len(programs[e.Kernel]) == 1:
			labels[k] = e.Kernel
		case k.program.lack != "":
			labels[k] = fmt.Sprintf("%s [program %d]", e.Kernel, k.program.number)
		default:
			labels[k] = fmt.Sprintf("%s [%s]", e.Kernel, e.ID.String()[:idDigits])
		}
	}
	return labels
}

// fewPerKernel sums each kernel's lesser scenarios into one entry, and its lesser plans into another.
func fewPerKernel(all []Gain) (few []Gain) {
	type sum struct {
		of        *kernel
		optimized bool
	}
	seen, rest := map[*kernel]int{}, map[sum]int{}
	for _, gain := range all {
		key := sum{gain.of, gain.optimized}
		if seen[gain.of]++; seen[gain.of] <= maxPerKernel && gain.Dataset != "" {
			few = append(few, gain)
		} else if at, has := rest[key]; has {
			few[at].Launches += gain.Launches
			few[at].Resized += gain.Resized
			few[at].Share += gain.Share
		} else {
			gain.Dataset = ""
			rest[key], few = len(few), append(few, gain)
		}
	}
	return few
}

func firstLines(lines []string, more string) []string {
	if len(lines) <= maxLines {
		return lines
	}
	return append(lines[:maxLines], fmt.Sprintf(more, len(lines)-maxLines))
}

func (g *Gains) balance() string {
	kernels, cost := g.Saved+g.Cost, human.Duration(g.Cost)
	switch {
	case g.Saved > 0:
		return fmt.Sprintf("saved about %s, after trials and tunedb's own cost of %s", human.Duration(g.Saved), cost)
	case kernels > 0:
		return fmt.Sprintf("kernels took about %s less, and tunedb itself cost about %s", human.Duration(kernels), cost)
	case kernels < 0:
		return fmt.Sprintf("trials cost about %s, and tunedb itself about %s", human.Duration(-kernels), cost)
	}
	return "no gain was measured; tunedb itself cost about " + cost
}

func (e *Entry) amount() string {
	text := english.Plural(e.Launches, "launch", "launches")
	switch {
	case e.Share >= 0.005:
		return fmt.Sprintf("%s, %.0f%% of kernel time", text, 100*e.Share)
	case e.Share > 0:
		return text + ", under 1% of kernel time"
	}
	return text
}

func (g *Gain) text(name string) string {
	if g.optimized {
		return g.optimizedText(name)
	}
	text := fmt.Sprintf("tuned %s over %s on %s, %s, %d resized", name, cmp.Or(g.Dataset, "other sizes"), g.Device, g.amount(), g.Resized)
	if g.Verdict.Verdict == "opted in" {
		text += ", opted in although " + g.Reason
	}
	own := "the program's " + g.Own.String()
	if local, _ := g.Own.Local(); local.IsZero() {
		own = "the driver's choice"
	}
	switch {
	case g.Dataset == "":
		return text
	case g.Best == g.Own:
		return fmt.Sprintf("%s: %s is the best known, no gain", text, own)
	case g.Varies:
		return fmt.Sprintf("%s: %s is the best known, but the work varies with the arguments", text, g.Best)
	case g.Time == 0 || g.OwnTime == 0:
		return fmt.Sprintf("%s: %s (%s), gain not measured", text, g.Best, g.Source)
	}
	return fmt.Sprintf("%s: %s takes %s, %s %s, gain %.2fx", text, g.Best, human.Duration(g.Time), own, human.Duration(g.OwnTime),
		float64(g.OwnTime)/float64(g.Time))
}
