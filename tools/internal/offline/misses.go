package offline

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const missesComment = `# Scenarios that hosts asked for and found unmeasured, the most frequent first.
# Scalars are the host's own, where it gave them. Unless --like gave the other args,
# they are guessed: check them before you run "tunedb build" on this file.
`

// MissesOptions say where to find what hosts do not log.
type MissesOptions struct {
	// Like is a jobs file. A kernel that it names gets its arguments, parameters and settings.
	Like string
	// Sources is a directory with NAME.cl for each kernel that is known by its name alone.
	Sources string
	// Skipped is told of each miss that no job can measure, and why.
	Skipped func(miss tunedb.Miss, reason string)
}

// WriteMisses writes a jobs file that measures the misses.
func WriteMisses(w io.Writer, misses []tunedb.Miss, o MissesOptions) (err error) {
	var templates []jobEntry
	if o.Like != "" {
		if templates, err = readTemplates(o.Like); err != nil {
			return err
		}
	}
	type key struct {
		device, kernel tune.ID
		padded         bool
		args           string
	}
	file, index := jobsFile{Jobs: []jobEntry{}}, map[key]int{}
	for _, miss := range misses {
		k := key{miss.Device.ID(), miss.Kernel.ID(), miss.Kernel.Padded, fmt.Sprint(miss.Args)}
		if miss.Dataset.Dims() == 0 {
			o.Skipped(miss, "its dataset has no extents to launch over")
			continue
		}
		if _, listed := index[k]; !listed {
			entry, err := entryOf(miss, templates, o.Sources)
			if err != nil {
				o.Skipped(miss, err.Error())
				continue
			}
			index[k], file.Jobs = len(file.Jobs), append(file.Jobs, entry)
		}
		file.Jobs[index[k]].Datasets = append(file.Jobs[index[k]].Datasets, datasetEntry{miss.Dataset})
	}
	if _, err := io.WriteString(w, missesComment); err != nil {
		return err
	}
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	if err := encoder.Encode(file); err != nil {
		return err
	}
	return encoder.Close()
}

// readTemplates returns a file's jobs, each with its kernel's name.
func readTemplates(path string) ([]jobEntry, error) {
	entries, err := readEntries(path)
	for i := 0; i < len(entries) && err == nil; i++ {
		launch, launchErr := entries[i].launch()
		if entries[i].Kernel = launch.Kernel.Name; launchErr != nil {
			err = fmt.Errorf("%s: job %d: %w", path, i+1, launchErr)
		}
	}
	return entries, err
}

// entryOf returns the job for a miss's kernel and device, without datasets.
func entryOf(miss tunedb.Miss, templates []jobEntry, sources string) (entry jobEntry, err error) {
	k := miss.Kernel
	at := slices.IndexFunc(templates, func(e jobEntry) bool { return e.Kernel == k.Name })
	if at >= 0 {
		entry = templates[at]
	}
	entry.Kernel, entry.Padded, entry.ByName = k.Name, k.Padded, k.NameOnly()
	entry.Devices, entry.Datasets = list[string]{miss.Device.Name}, nil
	switch {
	case k.Source != "": // the very text that the host ran, since any other is another kernel
		entry.Source, entry.Code, entry.Headers, entry.Options = "", k.Source, k.Headers, k.Options
	case !entry.ByName:
		return entry, errors.New("its source is not in this database")
	case at >= 0:
	case sources == "" || !filepath.IsLocal(k.Name):
		return entry, errors.New("its host gave no source, and none was supplied")
	default:
		if entry.Source, err = filepath.Abs(filepath.Join(sources, k.Name+".cl")); err != nil {
			return entry, err
		}
	}
	launch, err := entry.launch()
	if at < 0 && err == nil {
		entry.Args = guessArgs(launch.Kernel, miss.Dataset.Dims())
	}
	if len(miss.Args) > 0 && err == nil {
		entry.Args = withRealScalars(entry.Args, launch.Kernel, miss)
	}
	return entry, err
}

// maxGuessedElements keeps a guessed buffer within what any GPU holds.
const maxGuessedElements = 1 << 26

// withRealScalars returns args with the scalars that the host passed. One that is
// a pitch makes the buffers longer than the grid, so their lengths are guessed from it.
func withRealScalars(args map[string]string, k tune.Kernel, miss tunedb.Miss) map[string]string {
	given, extents := map[string]string{}, miss.Dataset.Extents()
	pitch, rows := 0.0, float64(slices.Max(extents[:]))
	for i, argument := range clc.AnalyzeLaunch(k, tune.Launch{Dataset: miss.Dataset, Args: miss.Args}).Arguments {
		if i >= len(miss.Args) || math.IsNaN(miss.Args[i]) {
			continue
		}
		given[argument.Name] = tune.Float(miss.Args[i]).String()
		if argument.Strides {
			pitch = max(pitch, miss.Args[i])
		}
		if argument.Work {
			rows = max(rows, miss.Args[i])
		}
	}
	all := map[string]string{}
	if count := int(min(pitch*rows, maxGuessedElements)); count > extents.Items() {
		for _, param := range paramsOf(k) {
			if param.Pointer && param.Space == clc.Global {
				all[param.Name] = fmt.Sprint("random:", count)
			}
		}
	}
	maps.Copy(all, args)
	maps.Copy(all, given)
	return all
}

func paramsOf(k tune.Kernel) []clc.Param {
	signatures, _ := clc.Signatures(k) // with none, build says which arguments it lacks
	if at := slices.IndexFunc(signatures, func(s clc.Signature) bool { return s.Name == k.Name }); at >= 0 {
		return signatures[at].Params
	}
	return nil
}

// usualMeanings gives the names that kernels commonly use for their grid's extents.
var usualMeanings = map[string][]string{
	"x":     {"w", "width", "cols", "columns", "nx", "size_x"},
	"y":     {"h", "height", "rows", "ny", "size_y"},
	"z":     {"d", "depth", "nz", "size_z"},
	"x*y*z": {"n", "size", "count", "len", "length", "num", "total"},
}

// guessArgs returns a value for each parameter that has no default.
func guessArgs(k tune.Kernel, dims int) map[string]string {
	args := map[string]string{}
	for _, param := range paramsOf(k) {
		if param.Space == clc.Local {
			args[param.Name] = guessTile(clc.Analyze(k).Features, dims)
		} else if !param.Pointer && param.ElemBytes > 0 { // images and samplers have defaults
			args[param.Name] = guessScalar(param, dims)
		}
	}
	return args
}

func guessScalar(param clc.Param, dims int) string {
	name := strings.ToLower(param.Name)
	if strings.Contains(param.Type, "int") || strings.Contains(param.Type, "long") {
		if name == "n" && dims > 1 { // the side of a square
			return "x"
		}
		for meaning, names := range usualMeanings {
			if slices.Contains(names, name) {
				return meaning
			}
		}
	}
	return "1"
}

func guessTile(features map[string]float64, dims int) string {
	var extents []string
	for _, axis := range []string{"x", "y", "z"}[:dims] {
		if halo := features["halo_"+axis]; halo > 0 {
			extents = append(extents, fmt.Sprintf("(local_%s+%.0f)", axis, halo))
		} else {
			extents = append(extents, "local_"+axis)
		}
	}
	return "local:" + strings.Join(extents, "*")
}
