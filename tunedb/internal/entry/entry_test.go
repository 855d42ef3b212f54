package entry

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/tunedb/tunedb/tunedb/tune"
)

var (
	device = tune.Device{Name: "gpu", ComputeUnits: 4, MaxItemSizes: tune.Size{64, 64, 1}}
	kernel = tune.Kernel{Name: "k", Source: "source", Headers: map[string]string{"b.h": "b", "a.h": "a"}, Padded: true}
	pair   = PairPart(device, kernel)
	place  = DatasetPart(tune.Grid(8, 8))

	historyKey = AppendConfigKey(KindHistory.Key(pair, place), tune.Local(4, 4), tune.Event)
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// The generators draw from few values, so that ties and evictions are common.
func randomHistory(random *rand.Rand) []byte {
	var history History
	for range pick(random, 1, 3, MaxOrigins+8) {
		m := tune.Measurement{
			Samples: []time.Duration{pick[time.Duration](random, 1, 2)}, Group: pick(random, tune.Size{}, tune.Size{4, 2}),
			Failure: pick(random, "", "", tune.Wrong, tune.Refused), Accuracy: pick(random, nil, new(0.5)),
		}
		history = history.Add(History{NewSummary(m, strconv.Itoa(random.IntN(MaxOrigins+16)), random.Int64N(3))})
	}
	return history.Encode()
}

func randomPair(random *rand.Rand) []byte {
	d := device
	d.ClockMHz = random.IntN(3)
	p := Pair{Description: Register{Rank: random.Int64N(2), Data: Describe(d, kernel)}}
	for range pick(random, 0, 5, 100) {
		p.Datasets.Add(DatasetPart(tune.Grid(random.IntN(200))))
	}
	return p.Encode()
}

func randomPin(random *rand.Rand) []byte {
	config, _ := pick(random, tune.Config{}, tune.Local(8), tune.Local(4), tune.Local(16)).MarshalBinary()
	return Register{Rank: random.Int64N(3), Data: config}.Encode()
}

func randomKernel(random *rand.Rand) []byte {
	k := pick(random, kernel, kernel.WithoutSource())
	k.MaxWorkGroupSize = random.IntN(3)
	return EncodeKernel(k)
}

var kinds = []struct {
	key   []byte
	value func(*rand.Rand) []byte
}{
	{historyKey, randomHistory},
	{KindShared.Key(make([]byte, RemoteSize), historyKey), randomHistory},
	{KindPair.Key(pair), randomPair},
	{KindPin.Key(pair, place), randomPin},
	{KernelKey(kernel.ID()), randomKernel},
}

func TestJoinIsASemilattice(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, kind := range kinds {
		join := func(a, b []byte) []byte {
			joined, err := Combine(Join, kind.key, a, b)
			if err == nil {
				err = Validate(kind.key, joined)
			}
			if err != nil {
				t.Fatalf("kind %c: %v", kind.key[0], err)
			}
			return joined
		}
		for range 300 {
			a, b, c := kind.value(random), kind.value(random), kind.value(random)
			ab := join(a, b)
			if !bytes.Equal(ab, join(b, a)) || !bytes.Equal(ab, join(ab, a)) || !bytes.Equal(join(ab, c), join(a, join(b, c))) {
				t.Fatalf("kind %c: the order or the repetition of joins matters for\n%x\n%x\n%x", kind.key[0], a, b, c)
			}
		}
	}
}

func TestStoredHistoriesJoinAsDecodedOnesDo(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 2000 {
		var histories [2]History
		for i := range histories {
			for range pick(random, 1, 1, 1, 2) {
				m := tune.Measurement{Failure: pick(random, "", tune.Wrong, tune.Refused), Reported: time.Duration(1 + random.IntN(9))}
				s := NewSummary(m, pick(random, "a", "a", "b"), random.Int64N(3))
				s.Seq = 1 + random.Int64N(2)
				histories[i] = histories[i].Join(History{s})
			}
		}
		if got, err := joinHistories(histories[0].Encode(), histories[1].Encode()); err != nil || !bytes.Equal(got, histories[0].Join(histories[1]).Encode()) {
			t.Fatalf("%+v gave %x, %v", histories, got, err)
		}
	}
}

func TestALaterSummaryReplacesEveryEarlierOne(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	var history History
	var all []time.Duration
	wrong := false
	for i := range 200 {
		m := tune.Measurement{Samples: []time.Duration{time.Duration(i + 1)}}
		if i%50 == 49 {
			m.Failure, wrong = tune.Wrong, true
		}
		all = append(all, m.Samples...)
		later := history.Add(History{NewSummary(m, "here", 1+random.Int64N(100))}) // a clock that jumps about
		if !reflect.DeepEqual(history.Join(later), later) || len(later.Beyond(history.Versions())) != 1 || len(history.Beyond(later.Versions())) != 0 {
			t.Fatalf("report %d does not raise the summary", i)
		}
		if history = later; history[0].Count != i+1 || !slices.Equal(history[0].Samples, latest(all)) || (history[0].Failure == tune.Wrong) != wrong {
			t.Fatalf("after report %d: %+v", i, history[0])
		}
	}
}

func TestAWrongOutputOutlastsAnyNumberOfOrigins(t *testing.T) {
	history := History{NewSummary(tune.Measurement{Failure: tune.Wrong}, "old", 1)}
	for i := range 3 * MaxOrigins {
		history = history.Join(History{NewSummary(tune.Measurement{Reported: 5}, strconv.Itoa(i), int64(2+i))})
	}
	if len(history) != MaxOrigins || history.index("old") < 0 {
		t.Errorf("%d origins, and the wrong one at %d", len(history), history.index("old"))
	}
}

func TestKeysKeepDatasetsAndTheirOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	dataset := func() tune.Dataset {
		extents := make([]int, random.IntN(4))
		for i := range extents {
			extents[i] = pick(random, 1, 2, 255, 256, 1<<20)
		}
		return tune.Grid(extents...).WithTag(pick(random, "", "a", "a\x00", "\x00\x00", "a\xff", "b")).
			WithTypes(pick(random, "", "float")).WithFeatures(pick(random, nil, map[string]float64{"": 0}, map[string]float64{"a": -1.5, "b": 1e300}))
	}
	for range 5000 {
		a, b := dataset(), dataset()
		partA, partB := DatasetPart(a), DatasetPart(b)
		if got, err := ParsePlace(KindHistory.Key(pair, partA, []byte("rest"))); err != nil || got.Dataset != a || !bytes.Equal(got.Pair, pair) {
			t.Fatalf("%q comes back as %q, %v", a, got.Dataset, err)
		}
		if bytes.HasPrefix(partA, partB) != (a == b) {
			t.Fatalf("the key of %q starts with that of %q", a, b)
		}
		plain := func(d tune.Dataset) tune.Dataset { return d.WithTypes().WithFeatures(nil) }
		if order := plain(a).Compare(plain(b)); order != 0 && order != bytes.Compare(partA, partB) {
			t.Fatalf("%q and %q are out of order", a, b)
		}
	}
}

func TestSketchEstimatesDatasets(t *testing.T) {
	var s Sketch
	for n := 1; n <= 100_000; n++ {
		s.Add(DatasetPart(tune.Grid(n)))
		if got := s.Count(); n < sketchSize && got != n || got < n*6/10 || got > n*15/10 {
			t.Fatalf("%d datasets count as %d", n, got)
		}
	}
}

func TestHostileValuesAreRefusedCheaply(t *testing.T) {
	described := func(data string) []byte { return Register{Data: []byte(data)}.Encode() }
	good := randomHistory(rand.New(rand.NewPCG(4, 4)))
	cases := map[string][2][]byte{
		"huge array":     {historyKey, []byte("\xdd\xff\xff\xff\xff")},
		"huge string":    {historyKey, []byte("\x91\x9a\xdb\xff\xff\xff\xff")},
		"huge map":       {KernelKey(kernel.ID()), described("\x81\xa7headers\xdf\xff\xff\xff\xff")},
		"huge extension": {KernelKey(kernel.ID()), described("\x81\xa1x\xc9\xff\xff\xff\xff\x01")},
		"deep nesting":   {KernelKey(kernel.ID()), described("\x81\xa1x" + string(bytes.Repeat([]byte{0x91}, 1<<20)))},
		"trailing bytes": {historyKey, append(good, 0)},
		"wrapped number": {KindModel.Key(), []byte("\x92\xcf\xff\xff\xff\xff\xff\xff\xff\xff\xc4\x00")},
		"another's key":  {KernelKey(tune.ID{1}), EncodeKernel(kernel)},
	}
	for name, entry := range cases {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := Validate(entry[0], entry[1])
		if runtime.ReadMemStats(&after); err == nil || after.TotalAlloc-before.TotalAlloc > 1<<20 {
			t.Errorf("%s: %v, after allocating %d bytes", name, err, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

// FuzzValidate demands that whatever passes can be merged, and passes again.
func FuzzValidate(f *testing.F) {
	random := rand.New(rand.NewPCG(5, 5))
	for _, kind := range kinds {
		for range 100 {
			key, value := bytes.Clone(kind.key), kind.value(random)
			target := pick(random, key, value, value)
			target[random.IntN(len(target))] = byte(random.Uint32())
			f.Add(key, value)
		}
	}
	f.Fuzz(func(t *testing.T, key, value []byte) {
		if Validate(key, value) != nil {
			return
		}
		sum, err := Combine(Add, key, value, value)
		if err == nil {
			err = Validate(key, sum)
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}
