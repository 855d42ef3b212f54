package demo

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// recording is written by TestRecord.
//
//go:embed recording.json.gz
var recording []byte

// A Replay stands in for a device, with timings that were taken on it for every legal size.
type Replay struct {
	Device  tune.Device            `json:"device"`
	Kernels map[string]recordedRun `json:"kernels"`
}

type recordedRun struct {
	MaxWorkGroupSize int                        `json:"max_workgroup_size"`
	Timings          map[string][]time.Duration `json:"timings_ns"` // by the size, as text
}

// NewReplay returns the recording that the program carries.
func NewReplay() (*Replay, error) {
	text, err := gzip.NewReader(bytes.NewReader(recording))
	if err != nil {
		return nil, err
	}
	var replay Replay
	return &replay, json.NewDecoder(text).Decode(&replay)
}

// Describe returns the device that was recorded.
func (r *Replay) Describe() tune.Device { return r.Device }

type replayStage struct {
	recordedRun
	site *lookup.Site
}

func (r *Replay) prepare(tuner *lookup.Tuner, k tune.Kernel) (stage, error) {
	run, recorded := r.Kernels[k.Name]
	if !recorded {
		return nil, fmt.Errorf("it was not recorded on %s", r.Device.Name)
	}
	k.MaxWorkGroupSize = run.MaxWorkGroupSize
	site, err := tuner.Prepare(r.Device, k)
	return &replayStage{run, site}, err
}

func (s *replayStage) frame() (lookup.Choice, error) {
	choice := s.site.Choose(Frame)
	elapsed, err := s.time(choice.Local())
	s.site.Record(choice, elapsed, err)
	return choice, nil
}

func (s *replayStage) time(local tune.Size) (time.Duration, error) {
	timings := s.Timings[local.String()]
	if len(timings) == 0 {
		return 0, tune.Refused
	}
	return timings[rand.IntN(len(timings))], nil
}

func (s *replayStage) close() {}
