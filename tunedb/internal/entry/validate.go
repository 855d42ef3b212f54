package entry

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// MaxOriginSize bounds the name of an origin.
const MaxOriginSize = 256

var errMismatch = errors.New("a key does not match its descriptor")

// Validate reports what makes an entry one that this package would not write.
// Checksums show that a file is as it was written; this is for files that
// someone else wrote.
func Validate(key, value []byte) error {
	switch kind := KindOf(key); kind {
	case KindKernel:
		k, err := DecodeKernel(value)
		if err == nil && !bytes.Equal(key, KernelKey(k.ID())) {
			return errMismatch
		}
		return cmp.Or(err, k.Validate())
	case KindPair:
		p, err := DecodePair(value)
		return cmp.Or(err, validateDescription(key[1:], p.Description.Data))
	case KindHistory, KindPin, KindMiss:
		place, err := ParsePlace(key)
		if err != nil {
			return err
		}
		return validateAt(place, kind, key[len(place.Scenario):], value)
	case KindModel, KindModelVersion, KindReceipts, KindShared:
		if sharesHistory(key) {
			_, err := DecodeHistory(value)
			return err
		}
		_, err := DecodeRegister(value)
		return err
	case KindRetired:
		return nil
	default:
		return fmt.Errorf("a key is of the unknown kind %q", byte(kind))
	}
}

func validateAt(place Place, kind Kind, rest, value []byte) error {
	if err := place.Dataset.Validate(); err != nil {
		return err
	}
	if place.Dataset.Empty() || !bytes.Equal(place.DatasetPart(), DatasetPart(place.Dataset)) || kind != KindHistory && len(rest) > 0 {
		return errKey
	}
	switch kind {
	case KindPin:
		config, err := DecodePin(value)
		if err != nil || config.IsZero() {
			return err
		}
		return config.Validate()
	case KindMiss:
		r, err := DecodeRegister(value)
		return cmp.Or(err, validateDescription(place.Pair, r.Data))
	default:
		return validateHistory(rest, value)
	}
}

func validateHistory(rest, value []byte) error {
	config, timer, err := ParseConfigKey(rest)
	if err != nil {
		return err
	}
	history, err := DecodeHistory(value)
	if err != nil {
		return err
	}
	for i, s := range history {
		if len(s.Origin) > MaxOriginSize || history.index(s.Origin) != i || i > 0 && history[i-1].Compare(&s) < 0 {
			return errors.New("a history's origins are too long, repeated or out of order")
		}
		s.Config, s.Timer = config, timer
		if err := s.Validate(); err != nil {
			return err
		}
	}
	if len(history) == 0 {
		return errors.New("a history is empty")
	}
	return nil
}

func validateDescription(pair, description []byte) error {
	device, kernel, err := DecodeDescription(description)
	if err == nil && !bytes.Equal(pair, PairPart(device, kernel)) {
		return errMismatch
	}
	return cmp.Or(err, (&tune.Scenario{Device: device, Kernel: kernel}).Validate())
}
