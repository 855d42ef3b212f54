package measure

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tunedb/tunedb/opencl/clc"
)

// A sharing says whose memory an argument uses: that of another argument
// (same:NAME), or a part of a file's, which other arguments may overlap (part:START:BYTES@FILE.npy).
type sharing struct {
	name         string // of the argument or the file
	start, bytes int
	owner        int // indexes the plan's arguments, and then its pools
}

func parseSharing(f form, text string) (s sharing, err error) {
	if f == formSame {
		return sharing{name: text}, nil
	}
	region, path, _ := strings.Cut(text, "@")
	start, bytes, _ := strings.Cut(region, ":")
	var startErr error
	s.start, startErr = strconv.Atoi(strings.TrimSpace(start))
	s.bytes, err = strconv.Atoi(strings.TrimSpace(bytes))
	if s.name = strings.TrimSpace(path); startErr != nil || err != nil || s.start < 0 || s.bytes < 1 || s.name == "" {
		return s, errors.New("a sub-buffer is part:START:BYTES@FILE.npy")
	}
	return s, nil
}

// resolveSharing finds the owners of shared memory, and reads the files that have parts.
func (p *Plan) resolveSharing() error {
	for i := range p.args {
		a := &p.args[i]
		var err error
		switch a.form {
		case formSame:
			err = p.findOwner(a)
		case formPart:
			err = p.findPool(a)
		}
		if err != nil {
			return a.blame(err)
		}
	}
	return nil
}

func (p *Plan) findOwner(a *argument) error {
	a.shared.owner = slices.IndexFunc(p.args, func(other argument) bool { return other.Name == a.shared.name })
	if a.shared.owner < 0 || !p.args[a.shared.owner].hasMemory() || IsImage(p.args[a.shared.owner].Param) != IsImage(a.Param) {
		return fmt.Errorf("%.40q is no argument of its kind with memory of its own", a.shared.name)
	}
	if owner := &p.args[a.shared.owner]; !a.Const {
		owner.Const, owner.Space = false, a.Space
	}
	return nil
}

func (p *Plan) findPool(a *argument) error {
	i := slices.IndexFunc(p.pools, func(pool argument) bool { return pool.shared.name == a.shared.name })
	if i < 0 {
		// The pool takes the type of its first part, so that it is compared as numbers.
		pool := argument{Param: a.Param, element: a.element, form: formFile, shared: sharing{name: a.shared.name}}
		pool.Name, pool.Space, pool.Const = filepath.Base(a.shared.name), clc.Global, false
		var err error
		if pool.file, err = readNpy(a.shared.name, pool.element); err != nil {
			return err
		}
		i, p.pools = len(p.pools), append(p.pools, pool)
	}
	if size := len(p.pools[i].file); a.shared.bytes > size || a.shared.start > size-a.shared.bytes {
		return fmt.Errorf("it ends past the %d bytes of %s", size, a.shared.name)
	}
	a.shared.owner = len(p.args) + i
	return nil
}

// Overlaps reports whether two arguments may share memory.
func (p *Plan) Overlaps() bool {
	return slices.ContainsFunc(p.args, func(a argument) bool { return a.form == formSame || a.form == formPart })
}

// Anchor returns an argument's text with the path of its file, if it has one, taken from a directory.
func Anchor(text, dir string) string {
	head, path, hasFile := strings.Cut(text, "@")
	if path = strings.TrimSpace(path); !hasFile || path == "" || filepath.IsAbs(path) {
		return text
	}
	return head + "@" + filepath.Join(dir, path)
}
