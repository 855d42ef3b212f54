package version

import (
	"os"
	"strings"
	"testing"
)

func TestTheCopiesAreCurrent(t *testing.T) {
	for file, line := range map[string]string{
		"../../capi/tunedb.h":             `#define TUNEDB_VERSION "` + Number + `"`,
		"../../python/tunedb/_version.py": `__version__ = "` + Number + `"`,
	} {
		if text, err := os.ReadFile(file); err != nil || !strings.Contains(string(text), line) {
			t.Errorf("%s lacks %s; run `make version`: %v", file, line, err)
		}
	}
}
