package measure

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// A noisyDevice injects noise and drift into known times.
type noisyDevice struct {
	time     func(size, launch int) time.Duration
	launches map[int]int
	total    int
}

func (d *noisyDevice) Run(_ context.Context, c tune.Config) (Timing, error) {
	size, _ := c.Local()
	d.launches[size[0]]++
	d.total++
	return Timing{Elapsed: d.time(size[0], d.total), Cold: d.launches[size[0]] == 1}, nil
}

func raceOf(t *testing.T, candidates int, race Race, timeOf func(size, launch int) time.Duration) (*Race, *noisyDevice, error) {
	device := &noisyDevice{time: timeOf, launches: map[int]int{}}
	race.Runner, race.Report = device, func(tune.Measurement, error) {}
	for size := 1; size <= candidates; size++ {
		if err := race.Enter(t.Context(), tune.Local(size)); err != nil {
			return &race, device, err
		}
	}
	err := race.Finish(t.Context(), nil)
	return &race, device, err
}

func TestTrueWinnerShowsThroughNoise(t *testing.T) {
	wins := 0
	for seed := range uint64(100) {
		noise := rand.New(rand.NewPCG(seed, 0))
		winner := 1 + noise.IntN(30)
		race, _, err := raceOf(t, 30, Race{Seed: seed}, func(size, _ int) time.Duration {
			elapsed := 1e6 * (1 + 0.1*noise.NormFloat64())
			if size == winner {
				elapsed *= 0.85
			}
			if noise.IntN(20) == 0 {
				elapsed *= 3
			}
			return time.Duration(elapsed)
		})
		if check(t, err); race.Standings()[0].Config == tune.Local(winner) {
			wins++
		}
	}
	if wins < 95 {
		t.Errorf("the true winner won %d races of 100", wins)
	}
}

func TestSlowStartFavoursNobody(t *testing.T) {
	for winner := 1; winner <= 12; winner++ {
		race, _, err := raceOf(t, 12, Race{}, func(size, launch int) time.Duration {
			elapsed := time.Millisecond
			if size == winner {
				elapsed = elapsed * 9 / 10
			}
			if launch <= 20 {
				elapsed *= 2
			}
			return elapsed
		})
		if check(t, err); race.Standings()[0].Config != tune.Local(winner) {
			t.Errorf("%v won, not %d", race.Standings()[0].Config, winner)
		}
	}
}

func TestClearlySlowerOnesAreDroppedEarly(t *testing.T) {
	_, device, err := raceOf(t, 10, Race{}, func(size, _ int) time.Duration { return time.Duration(size) * time.Millisecond })
	check(t, err)
	if got := device.launches; got[1] != 1+DefaultRounds || got[2] != 3 || got[10] != 2 {
		t.Errorf("launches by size: %v", got)
	}
}

func TestBudgetIsOvershotByOneLaunchAtMost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const budget, each = 50 * time.Millisecond, 40 * time.Millisecond
		start := time.Now()
		race, _, err := raceOf(t, 10, Race{Deadline: start.Add(budget)}, func(int, int) time.Duration {
			time.Sleep(each)
			return each
		})
		if spent := time.Since(start); !errors.Is(err, ErrBudget) || spent > budget+each || len(race.Standings()) != 1 {
			t.Errorf("%v after %v, with %v", err, spent, race.Standings())
		}
	})
}

func TestTimerThatSaysZeroIsAFailure(t *testing.T) {
	race, _, err := raceOf(t, 2, Race{}, func(size, _ int) time.Duration { return time.Duration(size - 1) })
	if got := race.Standings(); err != nil || got[0].Config != tune.Local(2) || got[1].Failure != tune.Failed {
		t.Errorf("%v, %v", got, err)
	}
}
