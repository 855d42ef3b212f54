package cpp

import (
	"path"
	"slices"
	"strings"
)

// An Include is what an #include names.
type Include struct {
	Name   string
	Angled bool // it is written <name>
}

// Keys returns the names under which [Config.Include] is asked for the file, in
// order. A file beside the header that includes it goes by its path from there:
// "b.h" in "lib/a.h" is "lib/b.h".
func (i Include) Keys(from string) []string {
	beside := path.Join(path.Dir(from), i.Name)
	switch {
	case path.IsAbs(i.Name):
		return []string{i.Name}
	case i.Angled:
		return []string{path.Clean(i.Name), i.Name, beside}
	}
	return []string{beside, path.Clean(i.Name), i.Name}
}

// Includes lists the files named by text's #include lines, whatever conditions
// surround them, and reports whether a macro names any other.
func Includes(text string) (names []Include, computed bool) {
	if !strings.Contains(text, "include") {
		return nil, false
	}
	l := newLexer(text)
	for t := l.next(); t.Kind != EOF; {
		isDirective := t.first && t.Text == "#"
		var line []Token
		for t = l.next(); !t.first; t = l.next() {
			if isDirective {
				line = append(line, t)
			}
		}
		if len(line) > 1 && line[0].Text == "include" {
			if name, ok := includedName(line[1:]); ok {
				names = append(names, name)
			} else {
				computed = true
			}
		}
	}
	return names, computed
}

func includedName(tokens []Token) (include Include, ok bool) {
	text := Spell(tokens)
	if rest, ok := strings.CutPrefix(text, `"`); ok {
		include.Name, _, ok = strings.Cut(rest, `"`)
		return include, ok
	}
	if rest, ok := strings.CutPrefix(text, "<"); ok {
		include.Name, _, include.Angled = strings.Cut(rest, ">")
	}
	return include, include.Angled
}

func (p *preprocessor) includeFile(from *file, at Pos, tokens []Token) {
	include, ok := includedName(tokens)
	if !ok {
		tokens = p.expandAll(tokens)
		if include, ok = includedName(tokens); !ok {
			Fail(at, "#include names no file")
		}
		if slices.ContainsFunc(tokens, p.varies) || strings.Contains(include.Name, " ") {
			p.doubt(at, "a driver may make another name of %.100q", include.Name)
		}
	}
	if include.Angled && strings.Contains(include.Name, " ") || strings.Contains(include.Name, "??") || p.nesting > 0 {
		p.doubt(at, "drivers may differ on the #include of %.100q", include.Name)
	}
	if len(p.files) > maxIncludeDepth {
		Fail(at, "includes nest more than %d deep", maxIncludeDepth)
	}
	if p.request != nil {
		p.request(p.Files[from.index], include)
	}
	if p.include != nil {
		for _, key := range include.Keys(p.Files[from.index]) {
			if text, ok := p.include(key); ok {
				p.enterFile(at, key, text)
				return
			}
		}
	}
	p.doubt(at, "the included file %.100q was not found", include.Name)
	addOnce(&p.Missing, include.Name)
}

// RivalSuffix follows a file's name where [Config.Include] is asked for another
// file, of another text, that a driver may find under the same name.
const RivalSuffix = " (rival)"

func (p *preprocessor) enterFile(at Pos, key, text string) {
	if _, done := p.once[key]; done {
		return
	}
	p.Files = append(p.Files, key)
	p.open(text, int32(len(p.Files)-1), at.Line)
	if p.reading == nil {
		return
	}
	if _, ok := p.include(key + RivalSuffix); ok {
		p.doubt(at, "several files of different text are named %.100q, and drivers differ on which they include", key)
	}
	for other, seen := range p.once {
		if p.spend(at, 1); seen == p.files[len(p.files)-1].text {
			p.doubt(at, "%.100q has #pragma once, and may be the same file as %.100q", key, other)
		}
	}
}
