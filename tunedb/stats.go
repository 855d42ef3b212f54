package tunedb

import (
	"bytes"

	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/table"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Stats counts what a database and its bases hold, and the directory's files.
type Stats struct {
	Dir          string `json:"dir"`
	Engine       string `json:"engine"` // "directory" or "badger"
	Format       int    `json:"format"`
	Devices      int    `json:"devices"`
	Kernels      int    `json:"kernels"`
	Scenarios    int    `json:"scenarios"`
	Measurements int    `json:"measurements"`
	Failures     int    `json:"failures"` // of the measurements
	Timings      int    `json:"timings"`
	Origins      int    `json:"origins"`
	Pins         int    `json:"pins"`
	Misses       int    `json:"misses"`
	Models       int    `json:"models"`
	Spool        Usage  `json:"spool"`
	Snapshot     Usage  `json:"snapshot"`
	Record       Usage  `json:"record"` // what is in Badger
}

// Usage is the files of one part of a database.
type Usage struct {
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
}

// Bytes returns the size of all parts.
func (s *Stats) Bytes() int64 { return s.Spool.Bytes + s.Snapshot.Bytes + s.Record.Bytes }

// Stats reads the whole database.
func (db *DB) Stats() (Stats, error) {
	r, err := db.read()
	if err != nil {
		return Stats{}, err
	}
	defer r.close()
	s := Stats{Dir: db.dir, Format: table.Format}
	s.countResults(r)
	for scan := range r.scan(entry.KindPin.Key()) {
		if config, err := entry.DecodePin(scan.Value()); r.ok(err) && !config.IsZero() {
			s.Pins++
		}
	}
	for range r.misses() {
		s.Misses++
	}
	for scan := range r.scan(entry.KindModel.Key()) {
		if model, err := entry.DecodeRegister(scan.Value()); r.ok(err) && len(model.Data) > 0 && !bytes.HasPrefix(scan.Key(), entry.KindModel.Key([]byte(notationPrefix))) {
			s.Models++
		}
	}
	u := db.engine.Usage()
	s.Engine = u.Engine
	s.Spool, s.Snapshot, s.Record = Usage(u.Spool), Usage(u.Snapshot), Usage(u.Badger)
	return s, nil
}

func (s *Stats) countResults(r reader) {
	devices, kernels, origins := map[tune.ID]bool{}, map[tune.ID]bool{}, map[string]bool{}
	for part, p := range r.pairs(nil) {
		devices[p.Device.ID()], kernels[p.Kernel.ID()] = true, true
		for _, measurements := range r.results(part, nil) {
			s.Scenarios++
			s.Measurements += len(measurements)
			for _, m := range measurements {
				origins[m.Origin] = true
				if s.Timings += m.Timings(); m.Failure != "" {
					s.Failures++
				}
			}
		}
	}
	s.Devices, s.Kernels, s.Origins = len(devices), len(kernels), len(origins)
}
