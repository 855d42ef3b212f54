// Package vllm reads vLLM's tables of winning Triton parameters.
package vllm

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/tunedb/tunedb/tunedb/format/internal/input"
	"github.com/tunedb/tunedb/tunedb/format/internal/intake"
	"github.com/tunedb/tunedb/tunedb/format/internal/jsonstream"
	"github.com/tunedb/tunedb/tunedb/tune"
)

var (
	deviceField = regexp.MustCompile(`,?device_name=([^,]*)`)
	extension   = regexp.MustCompile(`(?i)(\.json)?(\.gz|\.bz2)?$`)
	// SGLang keeps the tables of each version of Triton in a folder such as triton_3_4_0.
	versionFolder = regexp.MustCompile(`^triton_(\d+(?:_\d+)+)$`)
)

// Read delivers a file's winners to sink. The batch size is the dataset, so
// that an unlisted one is answered from its neighbours, as vLLM does.
func Read(file input.File, sink *intake.Sink) error {
	d, err := jsonstream.Open(file)
	if err != nil {
		return err
	}
	scenario := scenarioOf(file.Name)
	if version := tritonVersion(file); version != "" {
		sink.Libraries = "triton=" + version
	}
	return d.Document(func(key string) error {
		if d.PeekKind() != '{' { // such as "triton_version"
			return d.SkipValue()
		}
		batch, err := strconv.Atoi(key)
		if err != nil {
			return fmt.Errorf("%.40q is not a batch size", key)
		}
		m := tune.Measurement{Winner: true}
		if err := d.Decode(&m.Config); err != nil {
			return err
		}
		scenario.Dataset = tune.Grid(batch)
		if err := sink.Scenario(scenario); err != nil {
			return err
		}
		return sink.Add(m)
	})
}

// scenarioOf reads a file's name. All of it but the device names the kernel,
// since vLLM specializes one for each shape and type.
func scenarioOf(path string) tune.Scenario {
	var s tune.Scenario
	// SGLang's table for a layer's second product has _down after the last field, whichever that is.
	key, down := strings.CutSuffix(extension.ReplaceAllString(filepath.Base(path), ""), "_down")
	if match := deviceField.FindStringSubmatch(key); match != nil {
		s.Device.Name = strings.ReplaceAll(match[1], "_", " ")
	}
	if strings.HasPrefix(key, "E=") {
		s.Kernel.Name = "fused_moe:" + strings.ReplaceAll(deviceField.ReplaceAllString(key, ""), " ", "")
		if down {
			s.Kernel.Name += "_down"
		}
	}
	return s
}

// tritonVersion returns the version that a file or its folder names, if any.
func tritonVersion(file input.File) (version string) {
	path, _ := filepath.Abs(file.Name) // without a working directory, the folder is unknown
	if match := versionFolder.FindStringSubmatch(filepath.Base(filepath.Dir(path))); match != nil {
		version = strings.ReplaceAll(match[1], "_", ".")
	}
	jsonstream.LookAhead(file, map[string]any{"triton_version": &version})
	return version
}
