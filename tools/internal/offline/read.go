package offline

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tunedb/tunedb/internal/utf8text"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// ReadJobs reads a jobs file, or standard input for "-". Paths in it are relative to its directory.
func ReadJobs(path string) ([]Job, error) {
	entries, err := readEntries(path)
	if err != nil {
		return nil, err
	}
	jobs := make([]Job, len(entries))
	for i, entry := range entries {
		if jobs[i], err = entry.job(); err != nil {
			return nil, fmt.Errorf("%s: job %d: %w", path, i+1, err)
		}
	}
	return jobs, nil
}

var goTypeName = regexp.MustCompile(`(in type|into) [\w\[\]]*offline\.\S+`)

// explainYAML rewords the decoder's error for someone who knows the file and not our types.
func explainYAML(err error, text []byte) string {
	if _, wellFormed := errors.AsType[*yaml.TypeError](err); !wellFormed && bytes.Contains(text, []byte("\n\t")) {
		return err.Error() + " (YAML is indented with spaces, not tabs)"
	}
	return goTypeName.ReplaceAllString(err.Error(), "at this place of a jobs file")
}

// readEntries reads the jobs of every document in a file, with their paths made absolute.
func readEntries(path string) (entries []jobEntry, err error) {
	in := os.Stdin
	if path != "-" {
		if in, err = os.Open(path); err != nil {
			return nil, err
		}
		defer in.Close()
	}
	text, err := io.ReadAll(io.LimitReader(utf8text.NewReader(in), maxJobsBytes+1))
	if err != nil {
		return nil, err
	} else if err := checkYAMLSize(text); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	for found := false; ; {
		var file jobsFile
		switch err := decoder.Decode(&file); {
		case errors.Is(err, io.EOF) && found:
			return entries, nil
		case errors.Is(err, io.EOF):
			return nil, fmt.Errorf("%s has no list of jobs", path)
		case err != nil:
			return nil, fmt.Errorf("%s: %s", path, explainYAML(err, text))
		}
		found = found || file.Jobs != nil
		for _, entry := range file.Jobs {
			entry.anchor(dir)
			entries = append(entries, entry)
		}
	}
}

var includeOption = regexp.MustCompile(`(^|\s)-I\s*("[^"]*"|\S+)`)

// anchor makes the entry's paths absolute.
func (e *jobEntry) anchor(dir string) {
	absolute := func(path string) string {
		if path == "" || filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	e.Source, e.Reference.Source = absolute(e.Source), absolute(e.Reference.Source)
	for name, path := range e.Reference.Files {
		e.Reference.Files[name] = absolute(path)
	}
	for name, value := range e.Args {
		e.Args[name] = measure.Anchor(value, dir)
	}
	e.Options = includeOption.ReplaceAllStringFunc(e.Options, func(option string) string {
		return " " + measure.IncludeOption(absolute(strings.Trim(includeOption.FindStringSubmatch(option)[2], `"`)))
	})
}

func (e *jobEntry) job() (job Job, err error) {
	job = Job{
		ByName: e.ByName, Devices: e.Devices, Strategy: cmp.Or(Strategy(strings.ToLower(e.Strategy)), Exhaustive),
		Trials: e.Budget.Trials, Time: e.Budget.Time, Rounds: e.Rounds, Timeout: e.Timeout,
	}
	if len(e.Datasets) == 0 {
		return job, errors.New("it has no datasets")
	}
	if len(job.Devices) == 0 {
		job.Devices = []string{""}
	}
	for _, dataset := range e.Datasets {
		job.Datasets = append(job.Datasets, dataset.Dataset)
	}
	if job.Launch, err = e.launch(); err != nil {
		return job, err
	}
	if job.Space, err = e.space(); err != nil {
		return job, err
	}
	if job.Reference, err = e.reference(job); err != nil {
		return job, err
	}
	return job, job.Validate()
}

func (e *jobEntry) launch() (l measure.Launch, err error) {
	switch {
	case (e.Source == "") == (e.Code == ""):
		return l, errors.New("it needs either source, the path of a .cl file, or code")
	case e.Source != "" && len(e.Headers) > 0:
		return l, errors.New("headers go with code; those of a source are read from files")
	case e.Source != "":
		l, err = measure.LaunchOfFile(e.Source, e.Kernel, e.Options)
	default:
		l.Kernel = tune.Kernel{Name: e.Kernel, Source: e.Code, Headers: e.Headers, Options: e.Options}
		err = l.Kernel.Validate()
	}
	l.Kernel.Padded, l.Args, l.Global, l.Seed = e.Padded, e.Args, e.Global, e.Seed
	return l, err
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (e *jobEntry) space() (s Space, err error) {
	s.Parameters = map[string][]tune.Value{}
	for _, name := range slices.Sorted(maps.Keys(e.Parameters)) {
		switch {
		case !identifier.MatchString(name) || slices.Contains([]string{"x", "y", "z"}, name):
			return s, fmt.Errorf("parameter %.40q: a name is a C identifier other than x, y and z", name)
		case len(e.Parameters[name]) == 0:
			return s, fmt.Errorf("parameter %s has no values", name)
		case len(e.Local) > 0 && slices.Contains(localNames[:], name):
			return s, fmt.Errorf("both local and the parameter %s give the work-group size", name)
		}
		seen := map[valueEntry]bool{}
		for _, value := range e.Parameters[name] {
			if !seen[value] {
				seen[value], s.Parameters[name] = true, append(s.Parameters[name], value.Value)
			}
		}
	}
	if len(e.Local) > len(localNames) {
		return s, errors.New("local has at most three extents")
	}
	if s.AutoLocal = len(e.Local) == 1 && strings.EqualFold(e.Local[0], "auto"); !s.AutoLocal {
		if s.Local, err = parseAll(e.Local); err != nil {
			return s, fmt.Errorf("local: %w", err)
		}
	}
	if s.Constraints, err = parseAll(e.Constraints); err != nil {
		return s, fmt.Errorf("constraints: %w", err)
	}
	return s, nil
}

func parseAll(texts []string) (exprs []*measure.Expr, err error) {
	exprs = make([]*measure.Expr, len(texts))
	for i := 0; i < len(texts) && err == nil; i++ {
		exprs[i], err = measure.ParseExpr(texts[i])
	}
	return exprs, err
}

func (e *jobEntry) reference(job Job) (measure.Reference, error) {
	given := e.Reference
	ref := measure.Reference{Files: given.Files, Tolerance: given.Tolerance, Unchecked: given.Unchecked}
	otherKernel := given.Kernel != "" || given.Source != ""
	switch {
	case otherKernel && len(given.Files) > 0:
		return ref, errors.New("reference: give either a kernel or files")
	case given.Source != "":
		l, err := measure.LaunchOfFile(given.Source, given.Kernel, e.Options)
		if err != nil {
			return ref, fmt.Errorf("reference: %w", err)
		}
		ref.Kernel = &l
	case otherKernel:
		ref.Kernel = &measure.Launch{Kernel: job.Launch.Kernel, Dir: job.Launch.Dir}
		ref.Kernel.Kernel.Name = given.Kernel
	}
	if len(given.Config) == 0 {
		return ref, nil
	}
	var params []tune.Param
	for name, value := range given.Config {
		if _, known := job.Space.Parameters[name]; !known && !slices.Contains(localNames[:], name) {
			return ref, fmt.Errorf("reference: %.40q is no parameter", name)
		}
		params = append(params, tune.Param{Name: name, Value: value.Value})
	}
	ref.Panel = []tune.Config{tune.NewConfig(params...)}
	return ref, nil
}
