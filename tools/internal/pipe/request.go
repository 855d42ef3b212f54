package pipe

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tools/internal/jsonkeys"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A request holds the fields of every operation.
type request struct {
	Op string `json:"op"`

	Device       tune.Device   `json:"device"`
	Kernel       tune.Kernel   `json:"kernel"`
	Candidates   []tune.Config `json:"candidates"`
	Params       []string      `json:"params"`
	Mode         lookup.Mode   `json:"mode"`
	Timer        tune.Timer    `json:"timer"`
	SwitchCostNS int64         `json:"switch_cost_ns"`
	LogMisses    bool          `json:"log_misses"`

	Site     int                `json:"site"`
	Dataset  json.RawMessage    `json:"dataset"`
	Tag      string             `json:"tag"`
	Types    []string           `json:"types"`
	Features map[string]float64 `json:"features"`
	Args     []json.RawMessage  `json:"args"`
	Own      *tune.Config       `json:"own"`

	Ticket  uint64   `json:"ticket"`
	TimeNS  *float64 `json:"time_ns"`
	Failure string   `json:"failure"`
}

func parse(line []byte, w *warner) (*request, error) {
	var r request
	unused, err := jsonkeys.Unmarshal(line, &r)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
		return nil, fmt.Errorf("field %q cannot be the %s that was sent", mistyped.Field, mistyped.Value)
	}
	if err != nil {
		return nil, fmt.Errorf("a request is one JSON object on one line: %w", err)
	}
	for _, key := range unused {
		w.warn(fmt.Sprintf("the key %.60q is not known, and is ignored", key))
	}
	if r.Op == "prepare" && r.Kernel.Source == "" && hasSource(line) {
		w.warn(fmt.Sprintf("the source of kernel %.60s is empty, so it is known by its name alone", r.Kernel.Name))
	}
	// Decoding has replaced the bad bytes. That does no harm to a comment in a source, but garbles what is stored.
	if !utf8.Valid(line) && strings.ContainsRune(fmt.Sprint(r.Device, r.Kernel.Name, r.Candidates, r.Tag, r.Types, r.Features, string(r.Dataset)), utf8.RuneError) {
		return nil, errors.New("a name in the request is not UTF-8")
	}
	return &r, nil
}

func hasSource(line []byte) bool {
	var r struct{ Kernel struct{ Source *string } }
	return json.Unmarshal(line, &r) == nil && r.Kernel.Source != nil
}

func (r *request) launch() (launch tune.Launch, err error) {
	if launch.Dataset, err = r.dataset(); err != nil {
		return launch, err
	}
	for i, raw := range r.Args {
		value := math.NaN() // which null leaves as it is
		if json.Unmarshal(raw, &value) != nil {
			return launch, fmt.Errorf("args holds numbers and null, and its entry %d is %.40s", i, raw)
		}
		launch.Args = append(launch.Args, value)
	}
	if r.Own != nil {
		if err := r.Own.Validate(); err != nil {
			return launch, fmt.Errorf("own: %w", err)
		}
		if !r.Own.IsLocal() {
			return launch, fmt.Errorf("own is a work-group size of local_x, local_y and local_z, and %.80s is not", r.Own)
		}
		launch.Own, launch.HasOwn = r.Own.Local()
	}
	return launch, nil
}

func (r *request) dataset() (tune.Dataset, error) {
	dataset, err := parseDataset(r.Dataset)
	if err != nil {
		return tune.Dataset{}, err
	}
	if r.Tag != "" {
		dataset = dataset.WithTag(r.Tag)
	}
	if len(r.Types)+len(r.Features) > 0 {
		dataset = dataset.WithTypes(r.Types...).WithFeatures(r.Features)
	}
	return dataset, dataset.Validate()
}

// parseDataset reads a list of extents, one extent, or text as --dataset takes it.
func parseDataset(raw json.RawMessage) (tune.Dataset, error) {
	if len(raw) == 0 {
		return tune.Dataset{}, nil
	}
	if text := ""; raw[0] == '"' && json.Unmarshal(raw, &text) == nil {
		return tune.ParseDataset(text)
	}
	var values []tune.Value
	if json.Unmarshal(raw, &values) != nil {
		values = []tune.Value{tune.ParseValue(string(raw))}
	}
	extents := make([]int, len(values))
	for i, value := range values {
		var whole bool
		if extents[i], whole = value.Int(); !whole || extents[i] < 0 {
			return tune.Dataset{}, fmt.Errorf("a dataset's extents are whole numbers from 0, and %.40s is not", value)
		}
	}
	return tune.Grid(extents...), nil
}
