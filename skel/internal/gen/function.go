package gen

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/tunedb/tunedb/internal/utf8text"
)

// maxFunctionBytes bounds a user's text, far above real use.
const maxFunctionBytes = 1 << 20

// A function is a user's text: an expression, or definitions of which the last
// function is the one to call.
type function struct {
	file string // what the compiler calls it
	text string
	name string // empty for an expression
	line int    // where the function or the expression starts
}

var (
	// inert matches comments, literals and directives, whose braces do not count.
	inert = regexp.MustCompile(`(?s)/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(?m:^)[ \t]*#(?:\\\n|[^\n])*`)
	// attribute matches a GNU attribute, which looks like a call.
	attribute  = regexp.MustCompile(`__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\)`)
	declarator = regexp.MustCompile(`([A-Za-z_]\w*)\s*\([^;=]*\)\s*$`)
	notNewline = regexp.MustCompile(`[^\n]`)
)

func parse(file, text string) (function, error) {
	if len(text) > maxFunctionBytes {
		return function{}, &Mistake{Line: 1, Message: fmt.Sprintf("the function is larger than %d MiB", maxFunctionBytes>>20)}
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(utf8text.Decode(text))
	f := function{file: file, text: text}
	blank := func(match string) string { return notNewline.ReplaceAllString(match, " ") }
	code := attribute.ReplaceAllStringFunc(inert.ReplaceAllStringFunc(text, blank), blank)
	lineOf := func(offset int) int { return 1 + strings.Count(code[:offset], "\n") }
	if i := strings.IndexByte(text, 0); i >= 0 {
		return f, f.mistake(1+strings.Count(text[:i], "\n"), "the function holds a NUL byte")
	}
	if strings.TrimSpace(code) == "" {
		return f, f.mistake(1, "the function is empty")
	}
	if !strings.ContainsAny(code, "{}") {
		f.line = lineOf(len(code) - len(strings.TrimLeft(code, " \t\n")))
		if i := strings.IndexByte(code, ';'); i >= 0 {
			return f, f.mistake(lineOf(i), "write an expression without a semicolon, or a whole function")
		}
		return f, nil
	}
	depth, start, opened := 0, 0, 0 // start is where the present declaration began
	for i, char := range code {
		switch {
		case char == '{' && depth == 0:
			if m := declarator.FindStringSubmatchIndex(code[start:i]); m != nil {
				f.name, f.line = code[start+m[2]:start+m[3]], lineOf(start+m[2])
			}
			depth, opened = 1, i
		case char == '{':
			depth++
		case char == '}' && depth == 0:
			return f, f.mistake(lineOf(i), "this brace closes nothing")
		case char == '}':
			depth, start = depth-1, i+1
		case char == ';':
			start = i + 1
		}
	}
	if depth > 0 {
		return f, f.mistake(lineOf(opened), "this brace is never closed")
	}
	if f.name == "" {
		return f, f.mistake(lineOf(opened), "the text is not an expression and defines no function")
	}
	return f, nil
}

// A param is a parameter of a wrapper.
type param struct{ typ, name string }

// wrapped returns the user's text, and a function of the given signature that calls it.
func (f function) wrapped(result, wrapper string, params []param) string {
	var declared, passed []string
	for _, p := range params {
		if f.name != "" {
			p.name = "skel_" + p.name // the user's function may have any name
		}
		declared, passed = append(declared, p.typ+" "+p.name), append(passed, p.name)
	}
	head := fmt.Sprintf("static SKEL_INLINE %s %s(%s)", result, wrapper, strings.Join(declared, ", "))
	text := fmt.Sprintf("#line 1 %q\n%s\n\n#line 1 %q\n", f.file, f.text, f.file+callSuffix)
	if f.name == "" {
		return fmt.Sprintf("%s { return (\n%s); }\n", head, text)
	}
	call := fmt.Sprintf("%s%s { return %s(%s); }\n", text, head, f.name, strings.Join(passed, ", "))
	if f.file == combineFile { // both of ZipReduce's functions may have one name
		return fmt.Sprintf("#define %[1]s skel_combine_%[1]s\n%[2]s", f.name, call)
	}
	return call
}
