package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tunedb/tunedb/internal/natural"
	"github.com/tunedb/tunedb/internal/utf8text"
	"github.com/tunedb/tunedb/tools/internal/jsonkeys"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const maxDeviceFile = 1 << 20

// describedDevice returns the device that a --device flag describes without a
// driver's help: the one in a JSON file, or one known by its name alone.
func describedDevice(flag string) (tune.Device, error) {
	device := tune.Device{Name: flag}
	if !isDeviceFile(flag) {
		return device, device.Validate()
	}
	file, err := os.Open(flag)
	if err != nil {
		return tune.Device{}, fmt.Errorf("--device: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(utf8text.NewReader(io.LimitReader(file, maxDeviceFile)))
	var warnings []string
	if err == nil {
		device, warnings, err = parseDeviceFile(text)
	}
	if err != nil {
		return tune.Device{}, fmt.Errorf("%s does not describe one device, as an entry of `devices --json` does: %w", flag, err)
	}
	if _, warned := warnedDeviceFiles.LoadOrStore(flag, true); !warned {
		for _, warning := range warnings {
			fmt.Fprintf(os.Stderr, "warning: %s: %s\n", flag, warning)
		}
	}
	return device, nil
}

// warnedDeviceFiles holds the files that have been read, since a command may read one several times.
var warnedDeviceFiles sync.Map

// parseDeviceFile reads one device, or the default one of the list that devices --json prints.
func parseDeviceFile(text []byte) (device tune.Device, warnings []string, err error) {
	if !utf8.Valid(text) {
		return device, nil, errors.New("the text is not UTF-8")
	}
	var first json.RawMessage
	if err := json.NewDecoder(bytes.NewReader(text)).Decode(&first); err != nil {
		return device, nil, err
	}
	var entries []json.RawMessage
	if json.Unmarshal(first, &entries) != nil {
		entries = []json.RawMessage{first}
	}
	var chosen []listedDevice
	for _, entry := range entries {
		var listed listedDevice
		unused, err := jsonkeys.Unmarshal(entry, &listed)
		if err != nil {
			return device, nil, err
		}
		if listed.Default || len(entries) == 1 {
			if chosen = append(chosen, listed); len(unused) > 0 {
				warnings = append(warnings, fmt.Sprintf("these keys are not known, and are ignored: %.60q", unused))
			}
		}
	}
	if len(chosen) != 1 {
		return device, nil, fmt.Errorf("it lists %d devices, of which %d are marked as the default", len(entries), len(chosen))
	}
	if len(entries) > 1 {
		warnings = append(warnings, fmt.Sprintf("it lists %d devices, and the default one, %q, is used", len(entries), chosen[0].Name))
	}
	return chosen[0].Device, warnings, chosen[0].Validate()
}

// isDeviceFile tells a path from a name. Names can hold slashes, as "Radeon
// R9 290/390" does, and a stray file must not capture a name such as "cpu".
func isDeviceFile(flag string) bool {
	if strings.EqualFold(filepath.Ext(flag), ".json") {
		return true
	}
	info, err := os.Stat(flag)
	return err == nil && !info.IsDir() && filepath.Base(flag) != flag
}

// latestDevice picks among stored devices of one name. Imports have no age, so
// among them the highest version counts, of which it warns if it is asked to.
func latestDevice(pairs []tunedb.Pair, warn bool) tune.Device {
	latest := slices.MaxFunc(pairs, func(a, b tunedb.Pair) int {
		return cmp.Or(cmp.Compare(a.Updated, b.Updated), cmp.Compare(a.Device.ComputeUnits, b.Device.ComputeUnits),
			natural.Compare(a.Device.Driver, b.Device.Driver))
	})
	if warn && latest.Updated == 0 && slices.ContainsFunc(pairs, func(p tunedb.Pair) bool { return !p.Device.Matches(latest.Device) }) {
		fmt.Fprintf(os.Stderr, "warning: %s is stored with several drivers or libraries, and %q is used; a device file with \"driver\" picks another\n",
			latest.Device.Name, latest.Device.Driver)
	}
	return latest.Device
}
