package offline

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"go.yaml.in/yaml/v3"
)

const (
	maxJobsBytes = 16 << 20
	// maxJobsValues bounds memory: the YAML parser takes about 300 bytes for each value.
	maxJobsValues = 500_000
	// maxMappingKeys bounds time: the YAML decoder compares each key with every other.
	maxMappingKeys = 1000
)

// checkYAMLSize refuses a jobs file that would be slow or large to decode.
func checkYAMLSize(text []byte) error {
	if len(text) > maxJobsBytes {
		return fmt.Errorf("it is larger than %d MiB", maxJobsBytes>>20)
	}
	// Every value follows one of these, so they can be counted before anything is parsed.
	separators := 0
	for _, separator := range []string{"\n", ",", ":", "[", "{", "- ", "? "} {
		separators += bytes.Count(text, []byte(separator))
	}
	if separators > maxJobsValues {
		return fmt.Errorf("it has more than %d lines, commas, colons and brackets; split it", maxJobsValues)
	}
	left := maxJobsValues
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return errors.New(explainYAML(err, text))
		}
		if err := checkNode(&document, &left); err != nil {
			return err
		}
	}
}

// checkNode walks a value with its aliases expanded, and takes each part of it from left.
func checkNode(node *yaml.Node, left *int) error {
	if *left--; *left < 0 {
		return fmt.Errorf("line %d: with its aliases expanded it has more than %d values", node.Line, maxJobsValues)
	}
	if node.Kind == yaml.AliasNode {
		return checkNode(node.Alias, left)
	}
	if node.Kind == yaml.MappingNode {
		if len(node.Content) > 2*maxMappingKeys {
			return fmt.Errorf("line %d: a mapping has more than %d keys", node.Line, maxMappingKeys)
		}
		lines := map[string]int{}
		for pair := range slices.Chunk(node.Content, 2) {
			key := pair[0]
			if line, repeated := lines[key.Value]; repeated {
				return fmt.Errorf("line %d: key %.40q is already defined at line %d", key.Line, key.Value, line)
			}
			lines[key.Value] = key.Line
		}
	}
	for _, child := range node.Content {
		if err := checkNode(child, left); err != nil {
			return err
		}
	}
	return nil
}
