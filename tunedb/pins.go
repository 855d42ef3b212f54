package tunedb

import (
	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Pin fixes the answer for a scenario, whatever is measured. The zero Dataset
// stands for all datasets, and the zero Config takes a pin out, also one that a
// base holds.
func (db *DB) Pin(s tune.Scenario, c tune.Config) error {
	if !c.IsZero() {
		if err := c.Validate(); err != nil {
			return err
		}
	}
	return db.write(func(b *batch) error {
		if err := b.openPair(&s); err != nil {
			return err
		}
		key := entry.KindPin.Key(b.part, entry.DatasetPart(s.Dataset))
		config, err := c.MarshalBinary()
		b.Add(key, entry.Register{Rank: rankAbove(b.stored.register(key)), Data: config}.Encode())
		return err
	}, db.join)
}

// Pins returns the pins of a pair by dataset, or nil if it has none.
func (db *DB) Pins(p Pair) (pins map[tune.Dataset]tune.Config, err error) {
	r, err := db.read()
	if err != nil {
		return nil, err
	}
	defer r.close()
	for scan := range r.scan(entry.KindPin.Key(p.part())) {
		place, keyErr := entry.ParsePlace(scan.Key())
		if config, err := entry.DecodePin(scan.Value()); r.ok(keyErr) && r.ok(err) && !config.IsZero() {
			if pins == nil {
				pins = map[tune.Dataset]tune.Config{}
			}
			pins[place.Dataset] = config
		}
	}
	return pins, nil
}
