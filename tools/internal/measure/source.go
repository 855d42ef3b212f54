package measure

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/internal/utf8text"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const maxSourceBytes = 16 << 20

// LaunchOfFile returns a launch that holds a file's kernel, with its headers. An
// empty name means the file's only kernel, or else the one named like the file.
func LaunchOfFile(path, name, options string) (Launch, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxSourceBytes {
		return Launch{}, fmt.Errorf("%s is larger than %d MiB", path, maxSourceBytes>>20)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return Launch{}, err
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return Launch{}, err
	}
	k := tune.Kernel{Name: name, Source: string(utf8text.Decode(text)), Options: options}
	if strings.Contains(k.Source, "\x00") {
		return Launch{}, fmt.Errorf("%s holds NUL bytes, so it is a binary, or UTF-16 without a byte-order mark", path)
	}
	k.Headers = clc.Headers(k.Source, options, dir)
	if k.Name == "" {
		if k.Name, err = onlyKernel(k, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))); err != nil {
			return Launch{}, fmt.Errorf("%s %w", path, err)
		}
	}
	return Launch{Kernel: k, Dir: dir}, k.Validate()
}

var kernelHead = regexp.MustCompile(`\b(?:__)?kernel\b[^;{]*?\bvoid\s+(\w+)\s*\(`)

func onlyKernel(k tune.Kernel, stem string) (string, error) {
	var names []string
	signatures, _ := clc.Signatures(k) // the driver's message for bad source is the one to show
	for _, signature := range signatures {
		names = append(names, signature.Name)
	}
	if len(names) == 0 {
		for _, match := range kernelHead.FindAllStringSubmatch(k.Source, -1) {
			names = append(names, match[1])
		}
	}
	switch {
	case len(names) == 1:
		return names[0], nil
	case slices.Contains(names, stem):
		return stem, nil
	case len(names) == 0:
		return "", errors.New("has no __kernel function")
	}
	return "", fmt.Errorf("has several kernels; name one of %s", strings.Join(names, ", "))
}
