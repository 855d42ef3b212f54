package offline

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// These types are the shape of a jobs file; docs/tuning.md describes each field.

type jobsFile struct {
	Jobs []jobEntry `yaml:"jobs"`
}

type jobEntry struct {
	Kernel      string                      `yaml:"kernel,omitempty"`
	Source      string                      `yaml:"source,omitempty"`
	Options     string                      `yaml:"options,omitempty"`
	ByName      bool                        `yaml:"by_name,omitempty"`
	Padded      bool                        `yaml:"padded,omitempty"`
	Devices     list[string]                `yaml:"devices,omitempty,flow"`
	Datasets    list[datasetEntry]          `yaml:"datasets,flow"`
	Args        map[string]string           `yaml:"args,omitempty"`
	Parameters  map[string]list[valueEntry] `yaml:"parameters,omitempty,flow"`
	Local       list[string]                `yaml:"local,omitempty,flow"`
	Global      list[string]                `yaml:"global,omitempty,flow"`
	Constraints list[string]                `yaml:"constraints,omitempty"`
	Reference   referenceEntry              `yaml:"reference,omitempty"`
	Strategy    string                      `yaml:"strategy,omitempty"`
	Budget      budgetEntry                 `yaml:"budget,omitempty"`
	Rounds      int                         `yaml:"rounds,omitempty"`
	Timeout     time.Duration               `yaml:"timeout,omitempty"`
	Seed        uint64                      `yaml:"seed,omitempty"`
	Code        string                      `yaml:"code,omitempty"`
	Headers     map[string]string           `yaml:"headers,omitempty"`
}

type referenceEntry struct {
	Config    map[string]valueEntry `yaml:"config,omitempty,flow"`
	Kernel    string                `yaml:"kernel,omitempty"`
	Source    string                `yaml:"source,omitempty"`
	Files     map[string]string     `yaml:"files,omitempty"`
	Tolerance float64               `yaml:"tolerance,omitempty"`
	Unchecked list[string]          `yaml:"unchecked,omitempty,flow"`
}

type budgetEntry struct {
	Trials int           `yaml:"trials,omitempty"`
	Time   time.Duration `yaml:"time,omitempty"`
}

// A list may be written as its one element.
type list[T any] []T

func (l *list[T]) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.SequenceNode {
		return node.Decode((*[]T)(l))
	}
	*l = make(list[T], 1)
	return node.Decode(&(*l)[0])
}

// A valueEntry is a parameter's value.
type valueEntry struct{ tune.Value }

func (v *valueEntry) UnmarshalYAML(node *yaml.Node) error {
	var decoded any
	if node.Kind == yaml.ScalarNode {
		if err := node.Decode(&decoded); err != nil {
			return err
		}
	}
	switch value := decoded.(type) {
	case int:
		v.Value = tune.Int(value)
	case float64:
		v.Value = tune.Float(value)
	case bool:
		v.Value = tune.Bool(value)
	default:
		v.Value = tune.Text(node.Value)
	}
	// A value becomes part of one -D option, and drivers split options at spaces and quotes.
	if node.Kind != yaml.ScalarNode || node.Value == "" || strings.ContainsAny(node.Value, " \t\r\n\"'\\") {
		return fmt.Errorf("line %d: a parameter's value is a number, a boolean, or text without spaces and quotes", node.Line)
	}
	return nil
}

func (v valueEntry) MarshalYAML() (any, error) {
	text, _ := v.MarshalJSON() // never fails, and JSON is YAML
	var decoded any
	err := yaml.Unmarshal(text, &decoded)
	return decoded, err
}

// A datasetEntry is extents, or a mapping that adds the rest of a dataset.
type datasetEntry struct{ tune.Dataset }

type datasetFields struct {
	Size     string             `yaml:"size"`
	Tag      string             `yaml:"tag,omitempty"`
	Types    list[string]       `yaml:"types,omitempty"`
	Features map[string]float64 `yaml:"features,omitempty"`
}

func (d *datasetEntry) UnmarshalYAML(node *yaml.Node) error {
	fields := datasetFields{Size: node.Value}
	if node.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(node.Content, 2) {
			if key := pair[0]; !slices.Contains([]string{"size", "tag", "types", "features"}, key.Value) {
				return fmt.Errorf("line %d: a dataset has size, tag, types and features, not %.40q", key.Line, key.Value)
			}
		}
		if err := node.Decode(&fields); err != nil {
			return err
		}
	}
	grid, err := tune.ParseDataset(fields.Size)
	if err == nil && (grid.Dims() == 0 || grid.Empty()) {
		err = fmt.Errorf("dataset %.40q is not one to three extents above zero, such as 1920x1080", fields.Size)
	}
	if err == nil {
		d.Dataset = grid.WithTag(fields.Tag).WithTypes(fields.Types...).WithFeatures(fields.Features)
		err = d.Validate()
	}
	if err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
	}
	return nil
}

func (d datasetEntry) MarshalYAML() (any, error) {
	if d.Dataset == tune.Grid(d.Extents().Slice()...) {
		return d.Name(), nil
	}
	fields := datasetFields{Size: d.Name(), Tag: d.Tag(), Features: d.Features()}
	if d.Types() != "" {
		fields.Types = strings.Split(d.Types(), ",")
	}
	return fields, nil
}
