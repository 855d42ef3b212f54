package layer

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tunedb/tunedb/internal/clc/proof"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Programs past these limits are left alone.
const (
	maxPrograms  = 1 << 16
	maxTextBytes = 512 << 20
)

// Why a program has no source.
const (
	lackBinary = "it was loaded from a binary whose source was never seen"
	lackSource = "it was built without source"
	lackHeader = "a header changed while it was being built"
	lackSize   = "its source is too large"
	lackBuild  = "its build was not seen, or differs between devices"
)

// A program is the code of one build. It never changes.
type program struct {
	number uint64
	key    programKey
	code   tune.Kernel // the source, headers and options, with no name
	lack   string      // why it has no source, if it has none
	proof  func() *proof.Program

	directory string // where it was last built; guarded by the server's lock
}

type programKey [sha256.Size]byte

func keyOf(texts ...string) programKey {
	hash := sha256.New()
	for _, text := range texts {
		fmt.Fprintf(hash, "%d:%s", len(text), text)
	}
	return programKey(hash.Sum(nil))
}

func keyOfCode(code tune.Kernel) programKey {
	texts := []string{"source", code.Source, code.Options}
	for _, name := range slices.Sorted(maps.Keys(code.Headers)) {
		texts = append(texts, name, code.Headers[name])
	}
	return keyOf(texts...)
}

func (p *program) kernel(name string) tune.Kernel {
	k := p.code
	k.Name = name
	return k
}

// program returns the program with a number.
func (c *catalog) program(number uint64) *program {
	if p, known := numbered(c.programs, number); known {
		return p
	}
	return c.unknown
}

// addProgram reads askProgram up to its devices. The headers are read now,
// because the program may change or remove them once the build is over.
func (c *catalog) addProgram(m *message) build {
	origin, source, directory := c.program(m.word()), m.text(), m.text()
	var options []string
	for count := m.number(); count > 0 && m.err == nil; count-- {
		if text := m.text(); text != "" {
			options = append(options, text)
		}
	}
	code := tune.Kernel{Source: source, Options: strings.Join(options, " ")}
	return build{program: c.programOf(code, origin, directory), compiles: source != ""}
}

func (c *catalog) programOf(code tune.Kernel, origin *program, directory string) *program {
	switch {
	case code.Source != "":
		code.Headers = proof.Headers(code.Source, code.Options, directory)
		p := c.withSource(code)
		p.directory = directory
		return p
	case origin.lack == "":
		return origin // a binary holds the options that it was built with
	case origin != c.unknown:
		return c.insert(keyOf("binary", string(origin.key[:]), code.Options), code, origin.lack)
	}
	return c.withoutSource(code, lackSource)
}

func (c *catalog) withSource(code tune.Kernel) *program {
	if named := (&program{code: code}).kernel("any"); named.Validate() != nil {
		return c.withoutSource(code, lackSize)
	}
	return c.insert(keyOfCode(code), code, "")
}

// withoutSource returns a new program, since nothing shows that it equals another.
func (c *catalog) withoutSource(code tune.Kernel, lack string) *program {
	return c.insert(keyOf("unknown", strconv.Itoa(len(c.programs))), tune.Kernel{Options: code.Options}, lack)
}

func (c *catalog) insert(key programKey, code tune.Kernel, lack string) *program {
	if p := c.byKey[key]; p != nil {
		return p
	}
	if len(c.programs) == maxPrograms || c.textBytes > maxTextBytes {
		c.full = true
		return c.unknown
	}
	code.Source = c.intern(code.Source)
	for name, text := range code.Headers {
		code.Headers[name] = c.intern(text)
	}
	p := &program{number: uint64(len(c.programs) + 1), key: key, code: code, lack: lack}
	p.proof = sync.OnceValue(func() *proof.Program { return proof.NewProgram(code) })
	c.programs, c.byKey[key] = append(c.programs, p), p
	return p
}

func (c *catalog) intern(text string) string {
	if _, seen := c.texts[text]; !seen {
		c.texts[text] = text
		c.textBytes += len(text)
	}
	return c.texts[text]
}

// checkHeaders returns the program that was just built, or one without source if
// the driver may have read other headers.
func (c *catalog) checkHeaders(p *program) *program {
	if p.directory == "" || len(p.code.Headers) == 0 {
		return p
	}
	directory := p.directory
	p.directory = "" // a later build from its binary reads no headers
	if maps.Equal(p.code.Headers, proof.Headers(p.code.Source, p.code.Options, directory)) {
		return p
	}
	return c.withoutSource(p.code, lackHeader)
}

// programOfBinary returns the program whose build gave a binary, in this run or an earlier one.
func (c *catalog) programOfBinary(binary []byte) *program {
	key := programKey(sha256.Sum256(binary))
	if c.byKey[key] == nil {
		if code, found := c.cache.code(key); found {
			c.byKey[key] = c.withSource(code)
		}
	}
	return c.insert(key, tune.Kernel{}, lackBinary)
}

func (c *catalog) rememberBinary(p *program, binary []byte) {
	if key := programKey(sha256.Sum256(binary)); p.lack == "" && c.byKey[key] != p {
		c.byKey[key] = p
		c.cache.putCode(key, p.code)
	}
}
