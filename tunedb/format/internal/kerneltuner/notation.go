package kerneltuner

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/tunedb/format/internal/space"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// maxSpellings bounds a notation. Real parameters have tens of values.
const maxSpellings = 1 << 12

// A notation is what a cache says beyond its measurements, and Kernel Tuner
// demands back: the order of the parameters, and how Python spelt each value in a
// key. A configuration keeps neither, and takes 1.0 for 1.
type notation struct {
	Names []string `json:"names"`
	// Spellings hold a key's part by the parameter's name, "=" and the value's JSON.
	Spellings map[string]string `json:"spellings,omitempty"`

	seen map[tune.Param]bool
}

func spellingKey(name string, value tune.Value) string {
	text, _ := value.MarshalJSON() // never fails
	return name + "=" + string(text)
}

// note keeps the parts of an entry's key that are not spelt as their values would be.
func (n *notation) note(key string, values []tune.Value) {
	var parts []string
	for i, value := range values {
		param := tune.Param{Name: n.Names[i], Value: value}
		if n.seen[param] || len(n.seen) == maxSpellings {
			continue
		}
		if parts == nil {
			parts = splitKey(key)
		}
		if n.seen[param] = true; len(parts) == len(values) && parts[i] != spelling(value) && len(parts[i]) <= 2*len(spellingKey("", value))+32 {
			n.Spellings[spellingKey(param.Name, value)] = parts[i]
		}
	}
}

// encode returns nothing for a notation that an export would arrive at by itself.
func (n *notation) encode() []byte {
	if slices.IsSorted(n.Names) && len(n.Spellings) == 0 {
		return nil
	}
	data, _ := json.Marshal(n) // strings always encode
	return data
}

// notationOf returns the notation of a file that a space was imported from, in the order that was asked for, if any.
func notationOf(s *space.Space) notation {
	n := notation{Names: s.Names}
	for _, data := range s.Notations {
		var stored notation
		if json.Unmarshal(data, &stored) == nil && slices.Equal(slices.Sorted(slices.Values(stored.Names)), s.Names) {
			n = stored
			break
		}
	}
	if slices.Equal(slices.Sorted(slices.Values(s.Order)), s.Names) {
		n.Names = s.Order
	}
	return n
}

// spell returns a value as a part of a key, and as the JSON that Python reads back with the same type.
func (n *notation) spell(name string, value tune.Value) (part string, typed any) {
	part, kept := n.Spellings[spellingKey(name, value)]
	if !kept {
		return spelling(value), value
	}
	if _, isNumber := value.Float(); isNumber && tune.ParseValue(part) == value {
		return part, json.Number(strings.TrimSpace(part))
	}
	return part, value
}
