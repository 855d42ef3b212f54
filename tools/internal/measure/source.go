package measure

import (
	"bytes"
	"errors"
	"fmt"
	"io"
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

// ErrEmptySource is the error for a source file that holds only white space.
var ErrEmptySource = errors.New("the source is empty")

// ReadSource returns the text of a kernel's file.
func ReadSource(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(utf8text.NewReader(file), maxSourceBytes+1))
	switch {
	case err != nil:
		return "", err
	case len(text) > maxSourceBytes:
		return "", fmt.Errorf("%s is larger than %d MiB", path, maxSourceBytes>>20)
	case bytes.IndexByte(text, 0) >= 0:
		return "", fmt.Errorf("%s holds NUL bytes, so it is a binary, or UTF-16 without a byte-order mark", path)
	case len(bytes.TrimSpace(text)) == 0:
		return "", fmt.Errorf("%s: %w", path, ErrEmptySource)
	}
	return string(text), nil
}

// LaunchOfFile returns a launch that holds a file's kernel, with its headers. An
// empty name means the file's only kernel, or else the one named like the file.
func LaunchOfFile(path, name, options string) (Launch, error) {
	source, err := ReadSource(path)
	if err != nil {
		return Launch{}, err
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return Launch{}, err
	}
	k := tune.Kernel{Name: name, Source: source, Options: options}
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
