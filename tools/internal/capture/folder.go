// Package capture keeps launches of real programs in folders that people can read and edit.
//
// A folder holds launch.yaml, the source with its headers, and a .npy file for
// each buffer and image; docs/optimize.md has the format. A [Recorder] is told of
// every launch of a program, decides which to save, and writes the folders.
// [Read] reads one back.
package capture

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/tunedb/tunedb/internal/utf8text"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	descriptionFile = "launch.yaml"
	// laterPrefix starts the folders, inside a launch's, of later launches of its kind.
	laterPrefix = "later-"
	// maxDescriptionBytes holds a thousand headers or arguments.
	maxDescriptionBytes = 128 << 10
	maxSourceBytes      = 16 << 20
	// A program's data is for its user's eyes only.
	privateFile, privateFolder = 0o600, 0o700
)

// A Launch is a saved launch, which stands for all of its kind in one run of a program.
type Launch struct {
	measure.Launch
	Folder, SourceFile string
	Device             string // the name of the one that it ran on
	Usage
	// Later holds other launches of its kind, with other scalars or another grid.
	Later []measure.Launch
}

// Usage says how a program used a kind of launch.
type Usage struct {
	Launches int
	Time     time.Duration // of them all on the device; zero if it is not known
	Varying  []string      // the scalar arguments that took more than one value
	// Smallest and Largest bound the extents of the grids, and Step divides them all.
	Smallest, Largest, Step tune.Size
	AnyOffset               bool
}

// A description is the shape of launch.yaml.
type description struct {
	Kernel  string            `yaml:"kernel"`
	Source  string            `yaml:"source"`
	Headers map[string]string `yaml:"headers,omitempty"`
	Options string            `yaml:"options,omitempty"`
	Device  string            `yaml:"device,omitempty"`
	Dataset size              `yaml:"dataset"`
	Local   size              `yaml:"local,omitempty"`
	Offset  size              `yaml:"offset,omitempty"`
	Padded  bool              `yaml:"padded,omitempty"`
	Args    arguments         `yaml:"args,omitempty"`
	Seen    struct {
		Launches  int           `yaml:"launches,omitempty"`
		Time      time.Duration `yaml:"time,omitempty"`
		Varying   []string      `yaml:"varying,omitempty,flow"`
		Smallest  size          `yaml:"smallest,omitempty"`
		Largest   size          `yaml:"largest,omitempty"`
		Step      size          `yaml:"step,omitempty"`
		AnyOffset bool          `yaml:"any_offset,omitempty"`
	} `yaml:"seen,omitempty"`
}

type size struct{ tune.Size }

func (s size) MarshalYAML() (any, error) {
	return &yaml.Node{Kind: yaml.ScalarNode, Value: s.String()}, nil
}

func (s *size) UnmarshalYAML(node *yaml.Node) (err error) {
	if s.Size, err = tune.ParseSize(node.Value); err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
	}
	return nil
}

// arguments are names and texts in turn, in the order of the kernel's parameters.
type arguments []string

func (a arguments) MarshalYAML() (any, error) {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, text := range a {
		node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: text})
	}
	return node, nil
}

func (a *arguments) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: args is a mapping of names to values", node.Line)
	}
	for i, child := range node.Content {
		if child.Kind != yaml.ScalarNode {
			return fmt.Errorf("line %d: an argument is one value, such as 3 or 1,2 or '@in.npy'", child.Line)
		}
		for earlier := 0; i%2 == 0 && earlier < i; earlier += 2 {
			if (*a)[earlier] == child.Value {
				return fmt.Errorf("line %d: argument %.40q is given twice", child.Line, child.Value)
			}
		}
		*a = append(*a, child.Value)
	}
	return nil
}

// IsFolder reports whether a path names a folder, and so a capture rather than a file.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Read reads the folder of one launch.
func Read(folder string) (*Launch, error) {
	l, err := readOne(folder)
	if errors.Is(err, errNoDescription) {
		if inside := foldersIn(folder, ""); len(inside) > 0 {
			return nil, fmt.Errorf("%s holds %d launches; name one, such as %s", folder, len(inside), inside[0])
		}
	}
	if err != nil {
		return nil, err
	}
	for _, inner := range foldersIn(folder, laterPrefix) {
		later, err := readOne(inner)
		if err != nil {
			return nil, err
		}
		later.Kernel = l.Kernel // which the user may have edited
		l.Later = append(l.Later, later.Launch)
	}
	return l, nil
}

// ReadAll reads the folder of one launch, or all that a folder holds.
func ReadAll(folder string) ([]*Launch, error) {
	folders := foldersIn(folder, "")
	if _, err := os.Stat(filepath.Join(folder, descriptionFile)); err == nil || len(folders) == 0 {
		folders = []string{folder}
	}
	launches := make([]*Launch, len(folders))
	for i := range folders {
		var err error
		if launches[i], err = Read(folders[i]); err != nil {
			return nil, err
		}
	}
	return launches, nil
}

// foldersIn lists the launches directly inside a folder whose names have a prefix.
func foldersIn(folder, prefix string) (folders []string) {
	entries, _ := os.ReadDir(folder) // one that cannot be read holds none
	for _, entry := range entries {
		inner := filepath.Join(folder, entry.Name())
		if _, err := os.Stat(filepath.Join(inner, descriptionFile)); err == nil && strings.HasPrefix(entry.Name(), prefix) {
			folders = append(folders, inner)
		}
	}
	return folders
}

var errNoDescription = errors.New("it has no " + descriptionFile + ", as `tunedb capture` writes")

func readOne(folder string) (*Launch, error) {
	path := filepath.Join(folder, descriptionFile)
	text, err := readText(path, maxDescriptionBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", folder, errNoDescription)
	} else if err != nil {
		return nil, err
	}
	var d description
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&d); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	l, err := d.launch(folder)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return l, nil
}

func readText(path string, limit int64) (string, error) {
	if info, err := os.Stat(path); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() || info.Size() > limit {
		return "", fmt.Errorf("%s is not a file of at most %d KiB", path, limit>>10)
	}
	text, err := os.ReadFile(path)
	return utf8text.Decode(string(text)), err
}

func pathIn(folder, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(folder, name)
}

func (d *description) launch(folder string) (l *Launch, err error) {
	grid := d.Dataset.Size
	if dataset := tune.Grid(grid.Slice()...); d.Source == "" || grid.IsZero() || dataset.Empty() || dataset.Validate() != nil {
		return nil, errors.New("it needs kernel, source, and a dataset of one to three extents above zero")
	}
	if max(d.Local.Dims(), d.Offset.Dims()) > grid.Dims() {
		return nil, errors.New("local and offset have at most as many extents as the dataset")
	}
	l = &Launch{Folder: folder, SourceFile: pathIn(folder, d.Source), Device: d.Device}
	if folder, err = filepath.Abs(folder); err != nil {
		return nil, err
	}
	l.HasOwn = true
	l.Grid, l.Own, l.Offset, l.Args = grid, d.Local.Size, d.Offset.Size, map[string]string{}
	for dim := 0; dim < grid.Dims() && !l.Own.IsZero(); dim++ {
		l.Own[dim] = max(l.Own[dim], 1)
	}
	for pair := range slices.Chunk(d.Args, 2) {
		l.Args[pair[0]] = measure.Anchor(pair[1], folder)
	}
	read := func(name string) string {
		text, readErr := readText(pathIn(folder, name), maxSourceBytes)
		err = cmp.Or(err, readErr)
		return text
	}
	l.Kernel = tune.Kernel{Name: d.Kernel, Source: read(d.Source), Options: d.Options, Padded: d.Padded}
	if len(d.Headers) > 0 {
		l.Kernel.Headers = map[string]string{}
	}
	for name, file := range d.Headers {
		l.Kernel.Headers[name] = read(file)
	}
	seen := d.Seen
	l.Usage = Usage{seen.Launches, seen.Time, seen.Varying, seen.Smallest.Size, seen.Largest.Size, seen.Step.Size, seen.AnyOffset}
	l.FitUsage()
	return l, cmp.Or(err, l.Kernel.Validate())
}

// Bytes returns the size of the files that the launch's arguments name.
func (l *Launch) Bytes() (total int64) {
	for _, text := range l.Args {
		_, path, _ := strings.Cut(text, "@")
		if info, err := os.Stat(path); err == nil {
			total += info.Size()
		}
	}
	return total
}

// FitUsage makes the launch stand for its own grid alone, unless that is among those that the program used.
func (l *Launch) FitUsage() {
	for dim, extent := range l.Grid {
		if extent < l.Smallest[dim] || extent > l.Largest[dim] || extent > 0 && (l.Step[dim] < 1 || extent%l.Step[dim] != 0) {
			l.Smallest, l.Largest, l.Step, l.Later = l.Grid, l.Grid, l.Grid, nil
		}
	}
	l.Launches = max(l.Launches, 1)
}

const descriptionComment = "# A launch that `tunedb capture` saved. tune, build and inspect take this folder, and you may edit it.\n"

// write saves a description with the kernel's source and headers.
func (d description) write(folder string, k tune.Kernel) error {
	d.Kernel, d.Source, d.Options, d.Headers = k.Name, "kernel.cl", k.Options, map[string]string{}
	files := map[string]string{d.Source: k.Source}
	for i, name := range slices.Sorted(maps.Keys(k.Headers)) {
		// A name such as "../a.h" cannot be a path here, so the description maps names to files.
		d.Headers[name] = fmt.Sprintf("header-%d-%s", i+1, filepath.Base(name))
		files[d.Headers[name]] = k.Headers[name]
	}
	text := bytes.NewBufferString(descriptionComment)
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	err := encoder.Encode(d)
	files[descriptionFile] = text.String()
	for name, text := range files {
		err = cmp.Or(err, os.WriteFile(filepath.Join(folder, name), []byte(text), privateFile))
	}
	return err
}

// FreePath returns stem+suffix, or if that exists, the first of stem-2, stem-3 and so on that does not.
func FreePath(stem, suffix string) string {
	path := stem + suffix
	for n := 2; ; n++ {
		if _, err := os.Lstat(path); err != nil {
			return path
		}
		path = fmt.Sprintf("%s-%d%s", stem, n, suffix)
	}
}
