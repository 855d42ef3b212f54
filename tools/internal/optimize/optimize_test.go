package optimize

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tunedb/tunedb/tools/internal/capture"
)

func TestNoiseSeldomWinsAndAGainDoes(t *testing.T) {
	draw := rand.New(rand.NewPCG(1, 2))
	timings := func(micros float64) (samples []time.Duration) {
		for range 32 {
			samples = append(samples, time.Duration(1000*micros*(1+0.1*draw.ExpFloat64())))
		}
		return samples
	}
	const duels = 1000
	wins := func(before, after float64) (count int) {
		for range duels {
			if isFaster(timings(before), timings(after)) {
				count++
			}
		}
		return count
	}
	if equal, faster, tiny := wins(100, 100), wins(115, 100), wins(1.15, 1); equal > duels/50 || faster < duels*95/100 || tiny > 0 {
		t.Errorf("of %d duels, an equal plan won %d, a faster one %d, and one that saves 0.15 µs %d", duels, equal, faster, tiny)
	}
	if hidden := wins(4.5, 3); hidden > duels/50 {
		t.Errorf("a plan that gains only while the host is still launching won %d duels", hidden)
	}
	if gains(10*time.Microsecond, 9750*time.Nanosecond) || !gains(10*time.Microsecond, 9650*time.Nanosecond) {
		t.Error("of 10 µs, saving 0.25 µs should be too little, and 0.35 µs enough")
	}
}

func TestTheBudgetIsSharedByTimeAndWhatIsLeftIsUsed(t *testing.T) {
	long, short := &capture.Launch{Usage: capture.Usage{Time: 9}}, &capture.Launch{Usage: capture.Usage{Time: 1}}
	q := &queue{deadline: time.Now().Add(100 * time.Hour), workers: 1, waiting: []*capture.Launch{long, short}, results: map[*capture.Launch]*Result{}}
	var order []*capture.Launch
	var hours []int
	told := 0
	for turn := q.next(); turn.launch != nil; turn = q.next() {
		order, hours = append(order, turn.launch), append(hours, int(time.Until(turn.deadline).Round(time.Hour).Hours()))
		q.finish(turn, &Result{OutOfTime: len(order) == 1}, func(*Result) { told++ })
	}
	if !slices.Equal(order, []*capture.Launch{long, short, long}) || !slices.Equal(hours, []int{90, 50, 100}) || told != 2 || q.results[long].OutOfTime {
		t.Errorf("%d turns of %v hours, and %d results", len(order), hours, told)
	}
}
