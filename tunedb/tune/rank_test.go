package tune_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tunedb/tunedb/tunedb/tune"
)

func timed(size int, samples ...time.Duration) tune.Measurement {
	return tune.Measurement{Config: tune.Local(size), Samples: samples}
}

func with(m tune.Measurement, change func(*tune.Measurement)) tune.Measurement {
	change(&m)
	return m
}

func TestRank(t *testing.T) {
	steady := func(t time.Duration, n int) []time.Duration { return slices.Repeat([]time.Duration{t}, n) }
	for name, measurements := range map[string][]tune.Measurement{
		"a lucky sample does not count": {timed(8, 50, 120, 120), timed(64, 100, 100, 100)},
		"a cold first launch does not":  {timed(8, 120), timed(64, 90_000, 100)},
		"a file's own time does":        {timed(8, 100), with(timed(64, 200), func(m *tune.Measurement) { m.Reported = 90 })},
		"its named winner breaks a tie": {timed(8, 100), with(timed(64, 100), func(m *tune.Measurement) { m.Winner = true })},
		"a lasting slowdown shows":      {timed(8, append(steady(100, 27), steady(200, 5)...)...), timed(64, 120)},
		"a short one does not":          {timed(64, append(steady(100, 27), steady(200, 4)...)...), timed(8, 120)},
		"new timings outvote old ones": {
			timed(8, steady(50, 32)...), timed(64, 100),
			with(timed(8, steady(150, 8)...), func(m *tune.Measurement) { m.Updated = 1 }),
		},
		"wrong never wins": {
			with(timed(8), func(m *tune.Measurement) { m.Failure = tune.Wrong }), timed(64, 100),
			with(timed(8, 10), func(m *tune.Measurement) { m.Updated = 1 }),
		},
		"timers are not mixed": {timed(64, 100), timed(32, 110), with(timed(8, 10), func(m *tune.Measurement) { m.Timer = tune.Wall })},
	} {
		if got := tune.Rank(measurements)[0].Config; got != tune.Local(64) {
			t.Errorf("%s: %v wins", name, got)
		}
	}
}

func TestRankForWeighsOrigins(t *testing.T) {
	now, year := time.Now().UnixNano(), int64(365*24*time.Hour)
	from := func(origin string, updated int64, size int, elapsed time.Duration, failure tune.Failure) tune.Measurement {
		m := tune.Measurement{Config: tune.Local(size), Origin: origin, Updated: updated, Failure: failure}
		if elapsed > 0 {
			m.Samples = slices.Repeat([]time.Duration{elapsed}, 8)
		}
		return m
	}
	slow := from("a", now, 8, 200, "")
	for name, measurements := range map[string][]tune.Measurement{
		"own timings replace newer ones": {from("me", now-year, 64, 100, ""), from("me", now-year, 8, 200, ""), from("a", now, 8, 50, "")},
		"others' keep their ratio":       {from("me", now, 64, 300, ""), from("file", 0, 64, 100, ""), from("file", 0, 8, 110, "")},
		"and may win by it":              {from("me", now, 8, 30, ""), from("file", 0, 64, 100, ""), from("file", 0, 8, 110, "")},
		"a clock that is ahead loses":    {from("b", now+year, 8, 50, ""), slow, from("a", now, 64, 100, "")},
		"one failure does not ban a fleet": {
			slow, from("a", now-1, 64, 100, ""), from("b", now, 64, 0, tune.Refused), from("b", now, 8, 200, ""),
		},
		"two against one do": {
			from("a", now, 8, 50, ""), from("b", now, 8, 0, tune.Refused), from("c", now, 8, 0, tune.Refused), from("a", now, 64, 100, ""),
		},
		"an own success outweighs them": {
			slow, from("me", now-1, 64, 100, ""), from("b", now, 64, 0, tune.Refused), from("c", now, 64, 0, tune.Refused),
		},
		"an own failure outweighs a file":     {from("file", 0, 8, 50, ""), from("file", 0, 64, 100, ""), from("me", now, 8, 0, tune.Refused)},
		"a failure with no success since":     {from("me", now-1, 8, 200, ""), from("me", now, 64, 100, tune.Failed)},
		"one after which others ran does ban": {from("me", now, 64, 200, ""), from("me", now-1, 8, 100, tune.Failed)},
		"several that once ran are an outage": {
			from("me", now, 8, 200, ""), from("me", now-1, 64, 100, tune.Refused), from("me", now-1, 32, 110, tune.Refused), from("me", now-1, 16, 120, tune.Refused),
		},
		"wrong outweighs all": {from("me", now, 8, 50, ""), from("me", now, 64, 100, ""), from("file", 0, 8, 0, tune.Wrong)},
	} {
		if got := tune.RankFor("me", measurements)[0]; got.Config != tune.Local(64) || got.Failure != "" {
			t.Errorf("%s: %+v wins", name, got)
		}
	}
}

func TestRankIgnoresOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		measurements := make([]tune.Measurement, rapid.IntRange(0, 12).Draw(t, "count"))
		for i := range measurements {
			measurements[i] = tune.Measurement{
				Config: tune.Local(rapid.IntRange(1, 4).Draw(t, "size")), Origin: fmt.Sprint(i),
				Timer: tune.Timer(rapid.IntRange(0, 1).Draw(t, "timer")), Updated: rapid.Int64Range(0, 2).Draw(t, "updated"),
				Reported: time.Duration(rapid.IntRange(1, 5).Draw(t, "time")), Count: rapid.IntRange(1, 10).Draw(t, "timings"),
				Failure: rapid.SampledFrom([]tune.Failure{"", "", tune.Refused, tune.Wrong}).Draw(t, "failure"),
			}
		}
		if a, b := tune.Rank(measurements), tune.Rank(rapid.Permutation(measurements).Draw(t, "order")); !reflect.DeepEqual(a, b) {
			t.Fatalf("%v\n%v", a, b)
		}
	})
}

func ExampleRank() {
	for _, standing := range tune.Rank([]tune.Measurement{
		{Config: tune.Local(16, 16), Samples: []time.Duration{1200, 900, 1210}},
		{Config: tune.Local(32, 32), Failure: tune.Refused},
		{Config: tune.Local(32, 8), Samples: []time.Duration{1010, 1000, 1020}},
	}) {
		if standing.Failure != "" {
			fmt.Println(standing.Config, standing.Failure)
		} else {
			fmt.Println(standing.Config, standing.Time)
		}
	}
	// Output:
	// 32x8 1.01µs
	// 16x16 1.2µs
	// 32x32 refused
}
