package lookup_test

import (
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tunedb/tunedb/internal/testenv"
	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A recording is the measured timings of every candidate in one scenario.
type recording struct {
	kernel  string
	dataset tune.Dataset
	configs []tune.Config
	samples [][]time.Duration // sorted; empty for a candidate that failed
}

func (r *recording) median(index int) float64 {
	return float64(r.samples[index][len(r.samples[index])/2])
}

func (r *recording) draw(random *rand.Rand, index int) time.Duration {
	return r.samples[index][random.IntN(len(r.samples[index]))]
}

func (r *recording) best() float64 {
	best := math.Inf(1)
	for i := range r.samples {
		if len(r.samples[i]) > 0 {
			best = min(best, r.median(i))
		}
	}
	return best
}

// readRecordings reads a table of the reference data. configOf gives a row's
// configuration, or the zero one to leave the row out.
func readRecordings(tb testing.TB, name string, configOf func(field func(string) string) tune.Config) (all []*recording) {
	file, err := os.Open(testenv.Shared(tb, name))
	must(tb, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	must(tb, err)
	rows, err := csv.NewReader(unzipped).ReadAll()
	must(tb, err)
	byScenario := map[string]*recording{}
	for _, row := range rows[1:] {
		field := func(name string) string { return row[slices.Index(rows[0], name)] }
		config, key := configOf(field), field("kernel")+" "+field("dataset")
		if config.IsZero() {
			continue
		}
		if byScenario[key] == nil {
			byScenario[key] = &recording{kernel: field("kernel"), dataset: tune.Grid(numbers[int](tb, field("dataset"), "x")...)}
			all = append(all, byScenario[key])
		}
		r, samples := byScenario[key], numbers[time.Duration](tb, field("samples_ns"), " ")
		slices.Sort(samples)
		r.configs, r.samples = append(r.configs, config), append(r.samples, samples)
	}
	return all
}

func numbers[T ~int | ~int64](tb testing.TB, text, separator string) (list []T) {
	for word := range strings.FieldsSeq(strings.ReplaceAll(text, separator, " ")) {
		n, err := strconv.Atoi(word)
		must(tb, err)
		list = append(list, T(n))
	}
	return list
}

// A sweep is the recordings of work-group sizes on one device.
type sweep struct {
	device     tune.Device
	recordings []*recording
}

func readSweep(tb testing.TB, device string) (s sweep) {
	description, err := os.ReadFile(testenv.Shared(tb, "sweeps/"+device+".json"))
	must(tb, err)
	must(tb, json.Unmarshal(description, &s.device))
	s.recordings = readRecordings(tb, "sweeps/"+device+".csv.gz", func(field func(string) string) tune.Config {
		size := numbers[int](tb, field("local_x")+" "+field("local_y"), " ")
		if items := size[0] * size[1]; field("status") != "ok" || items == 0 || items > 256 {
			return tune.Config{}
		}
		return tune.Local(size...)
	})
	return s
}

// site returns a site for a recording's candidates, which predicts from the named kernel's source.
func (s sweep) site(tb testing.TB, tuner *lookup.Tuner, r *recording, kernel string, mode lookup.Mode) *lookup.Site {
	source, err := os.ReadFile(testenv.Shared(tb, "sweeps/kernels/"+kernel+".cl"))
	must(tb, err)
	described := tune.Kernel{Name: kernel, Source: string(source), Padded: true, MaxWorkGroupSize: 256}
	return prepareSite(tb, tuner, s.device, described, lookup.Candidates(r.configs...), lookup.InMode(mode))
}

// readShapes returns the recordings of a Triton kernel, one for each shape.
func readShapes(tb testing.TB, kernel string) []*recording {
	return readRecordings(tb, "triton/h100.csv.gz", func(field func(string) string) tune.Config {
		if field("kernel") != kernel {
			return tune.Config{}
		}
		return configOf(tb, `{"`+strings.NewReplacer("=", `":`, " ", `,"`).Replace(field("config"))+"}")
	})
}

func geometricMean(ratios []float64) float64 {
	var sum float64
	for _, ratio := range ratios {
		sum += math.Log(ratio)
	}
	return math.Exp(sum / float64(len(ratios)))
}
