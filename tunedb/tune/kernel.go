package tune

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/internal/utf8text"
)

// Limits on what a description may hold, far above real use.
const (
	maxText   = 4096     // bytes in a name, a tag or a parameter's value
	maxSource = 16 << 20 // bytes in a kernel's source and headers
)

// A Kernel describes one entry point of an OpenCL or CUDA program. Only Name is
// required, but predictions need Source.
type Kernel struct {
	Name    string            `json:"name"`
	Source  string            `json:"source,omitempty"`
	Headers map[string]string `json:"headers,omitempty"` // the text of each included file, by its name in the #include
	Options string            `json:"options,omitempty"` // the build options that are not being tuned

	// Digest stands in for Source, Headers and Options where those were left
	// out, as in a listing or a shared batch. Hosts leave it unset.
	Digest ID `json:"digest,omitzero"`

	// The rest decides what is legal, and is no part of the kernel's identity.

	Language Language `json:"language,omitempty"`

	MaxWorkGroupSize int   `json:"max_workgroup_size,omitempty"` // CL_KERNEL_WORK_GROUP_SIZE
	RequiredSize     Size  `json:"required_size,omitzero"`       // CL_KERNEL_COMPILE_WORK_GROUP_SIZE
	LocalMemBytes    int64 `json:"local_mem_bytes,omitempty"`    // local memory that does not depend on the size
	// Padded says that the kernel checks its bounds, so that the global size
	// may be rounded up to a multiple of the work-group size.
	Padded bool `json:"padded,omitempty"`
}

// ID returns the hash of the kernel's name, source, headers and options. Line
// endings, a byte-order mark and the directories of -I options do not count.
func (k Kernel) ID() ID {
	if k.Source == "" && !k.Digest.IsZero() {
		return k.Digest
	}
	parts := []string{k.Name, plainText(k.Source), strings.Join(fixedOptions(k.Options), " ")}
	for _, name := range slices.Sorted(maps.Keys(k.Headers)) {
		parts = append(parts, name, plainText(k.Headers[name]))
	}
	return hashOf(parts...)
}

// NameOnly reports whether nothing but its name identifies the kernel.
func (k Kernel) NameOnly() bool {
	return k.Source == "" && k.ID() == Kernel{Name: k.Name}.ID()
}

// WithoutSource returns the same kernel with Digest in place of its source,
// headers and options.
func (k Kernel) WithoutSource() Kernel {
	if !k.NameOnly() {
		k.Digest = k.ID()
	}
	k.Source, k.Headers, k.Options = "", nil, ""
	return k
}

// Validate reports what makes the description unusable.
func (k Kernel) Validate() error {
	size := len(k.Source) + len(k.Options)
	for name, text := range k.Headers {
		size += len(name) + len(text)
	}
	switch {
	case strings.TrimSpace(k.Name) == "":
		return errors.New("the kernel has no name")
	case len(k.Name) > maxText:
		return fmt.Errorf("the kernel's name is longer than %d bytes", maxText)
	case size > maxSource:
		return fmt.Errorf("the source of kernel %q is larger than %d MiB", k.Name, maxSource>>20)
	case k.MaxWorkGroupSize < 0 || k.LocalMemBytes < 0:
		return fmt.Errorf("kernel %q has a negative limit", k.Name)
	case slices.Min(k.RequiredSize[:]) < 0 || slices.Max(k.RequiredSize[:]) > MaxLocalExtent:
		return fmt.Errorf("kernel %q requires the impossible size %v", k.Name, k.RequiredSize[:])
	}
	return k.Language.validate()
}

func plainText(text string) string {
	return strings.ReplaceAll(utf8text.Decode(text), "\r\n", "\n")
}

// fixedOptions drops include directories, which differ between machines (the
// headers' text is hashed instead), and spells "-D X" as "-DX".
func fixedOptions(options string) []string {
	var fixed []string
	words := strings.Fields(options)
	for i := 0; i < len(words); i++ {
		word := words[i]
		if (word == "-I" || word == "-D" || word == "-U") && i+1 < len(words) {
			i++
			word += words[i]
		}
		if !strings.HasPrefix(word, "-I") {
			fixed = append(fixed, word)
			continue
		}
		for strings.Count(word, `"`)%2 == 1 && i+1 < len(words) {
			i++
			word += words[i]
		}
	}
	return fixed
}
