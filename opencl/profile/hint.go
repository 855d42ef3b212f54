package profile

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tunedb/tunedb/internal/human"
)

// Below these thresholds a hint would be noise.
const (
	idleShare     = 0.2 // of a device's time
	transferShare = 0.2 // of a device's busy time
	poorSpeedup   = 1.15
	smallTransfer = 64 << 10 // bytes; the fixed cost of a command outweighs so few
	manyTransfers = 100
	fewestItems   = 256 // a smaller grid takes as long as its launch, at any size
	maxSizeHints  = 8
)

// A Hint points at time that the program could win back.
type Hint struct {
	Kind string        `json:"kind"` // "idle", "transfers" or "size"
	Text string        `json:"text"`
	Lost time.Duration `json:"lost_ns"` // an estimate of the time at stake
	// Start and End mark a stretch of the timeline to look at, if there is one.
	Start time.Duration `json:"start_ns,omitempty"`
	End   time.Duration `json:"end_ns,omitempty"`
}

// hints returns what stands out in a report, the most costly first.
func hints(r *Report) []Hint {
	all := sizeHints(r.Rows)
	for i := range r.Devices {
		if hint, found := idleHint(&r.Devices[i]); found {
			all = append(all, hint)
		}
		if hint, found := transferHint(&r.Devices[i], r.Summary); found {
			all = append(all, hint)
		}
	}
	return costliestFirst(all)
}

func costliestFirst(all []Hint) []Hint {
	slices.SortStableFunc(all, func(a, b Hint) int { return cmp.Compare(b.Lost, a.Lost) })
	return all
}

var gapCauses = map[string]string{
	"build": "the host was building programs",
	"host":  "the host had enqueued nothing",
	"wait":  "the next command was enqueued but waited for the driver or an event",
}

func idleHint(d *Device) (Hint, bool) {
	share := float64(d.Idle) / float64(max(d.End-d.Start, 1))
	if share < idleShare {
		return Hint{}, false
	}
	gap := d.Gaps[0]
	text := fmt.Sprintf("%s was idle for %s, %.0f%% of the time from its first command to its last. ", d.Name, human.Duration(d.Idle), 100*share)
	if gap.Duration() < d.Idle/10 {
		text += fmt.Sprintf("That is about %s for each command: wait less often, or do more work in each launch. ",
			human.Duration(d.Idle/time.Duration(d.Commands)))
	}
	text += fmt.Sprintf("The longest gap is %s at %s, between %s and %s; %s.",
		human.Duration(gap.Duration()), human.Duration(gap.Start), gap.After, gap.Before, gapCauses[gap.Cause])
	return Hint{Kind: "idle", Text: text, Lost: d.Idle, Start: gap.Start, End: gap.End}, true
}

func transferHint(d *Device, summary []Row) (Hint, bool) {
	share := float64(d.Transfers) / float64(max(d.Transfers+d.Kernels, 1))
	i := slices.IndexFunc(summary, func(row Row) bool { return row.Kind == Transfer && row.Device == d.Name })
	if share < transferShare || i < 0 {
		return Hint{}, false
	}
	worst := &summary[i]
	text := fmt.Sprintf("%s spent %s, %.0f%% of its busy time, on transfers while no kernel ran, most of all on %s (%d, at %.3g GB/s). ",
		d.Name, human.Duration(d.Transfers), 100*share, worst.Name, worst.Count, worst.Bandwidth())
	if worst.Count >= manyTransfers && worst.Bytes/int64(worst.Count) < smallTransfer {
		text += "They are small: gather them into fewer."
	} else {
		text += "Keep data on the device, or overlap transfers with kernels on a second queue."
	}
	return Hint{Kind: "transfers", Text: text, Lost: d.Transfers}, true
}

func sizeHints(rows []Row) []Hint {
	all := []Hint{}
	for i := range rows {
		row, advice := &rows[i], rows[i].Advice
		if advice.Speedup < poorSpeedup || advice.ChangesShape || advice.Local == row.Local || row.Global.Items() < fewestItems {
			continue
		}
		text := fmt.Sprintf("%s over %s has a poor work-group size (%s): %s should be %.2f times as fast (%s).",
			row.Name, row.Global, sizeText(row.Local), sizeText(advice.Local), advice.Speedup, advice.Source)
		all = append(all, Hint{Kind: "size", Text: text, Lost: time.Duration(float64(row.Total) * (1 - 1/advice.Speedup))})
	}
	return costliestFirst(all)[:min(len(all), maxSizeHints)]
}
