package cpp

import (
	"regexp"
	"strings"
)

// Options are the build options that concern the preprocessor.
type Options struct {
	IncludeDirs []string
	Directives  string   // -D and -U, as lines of #define and #undef
	Others      []string // the remaining options
}

// ParseOptions reads the options of clBuildProgram.
func ParseOptions(options string) Options {
	var o Options
	var directives strings.Builder
	words := splitQuoted(options)
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, `"`, "")
	}
	for i := 0; i < len(words); i++ {
		word := words[i]
		flag, value := word[:min(2, len(word))], word[min(2, len(word)):]
		if flag != "-I" && flag != "-D" && flag != "-U" {
			o.Others = append(o.Others, word)
			continue
		}
		if value == "" && i+1 < len(words) {
			i++
			value = words[i]
		}
		switch name, body, ok := strings.Cut(value, "="); {
		case flag == "-I":
			o.IncludeDirs = append(o.IncludeDirs, value)
		case flag == "-U":
			directives.WriteString("#undef " + value + "\n")
		case ok:
			directives.WriteString("#define " + name + " " + body + "\n")
		default:
			directives.WriteString("#define " + name + " 1\n")
		}
	}
	o.Directives = directives.String()
	return o
}

// splitQuoted splits at spaces outside double quotes, and keeps the quotes.
// Backslashes are ordinary, as in Windows paths.
func splitQuoted(text string) []string {
	quoted := false
	return strings.FieldsFunc(text, func(r rune) bool {
		quoted = quoted != (r == '"')
		return !quoted && strings.ContainsRune(" \t\n\v\f\r", r)
	})
}

// The options that all drivers read alike, or refuse.
var (
	// Drivers drop quotes, keep them or put spaces in their place, so quotes may
	// only enclose a whole definition or its whole value.
	plainDefinition = regexp.MustCompile(`^(-[DU][^"]*|-D[^"=]*="[^"]*"|-D"[^"]*"|"-D[^"]*")$`)
	// These are quotes of other kinds, comments, more than one line, or, to a
	// driver that ignores quotes, further options.
	oddInDefinition = regexp.MustCompile(`[^ -~\t]|['\\]|/\*|//|\s-(D|U|I|i[a-z]{3})`)
	plainDirectory  = regexp.MustCompile(`^(-I[^"']+|-I"[^"]+"|"-I[^"]+")$`)
	// These bear on warnings, speed or arithmetic.
	harmlessOption = regexp.MustCompile(`^-(w|g|O\w?|W[\w=-]+|cl-std=CL\d\.\d|cl-[a-z0-9A-Z-]+(=\d+)?|nv-[\w=-]+|fno-bin-\w+|ffast-math)$`)
)

// doubtfulOption returns the first option that is not known to mean to every
// driver what [ParseOptions] takes it to mean, or "".
func doubtfulOption(options string) string {
	words := splitQuoted(options)
	for i := 0; i < len(words); i++ {
		word := words[i]
		if (word == "-D" || word == "-U" || word == "-I") && i+1 < len(words) {
			i++
			word += words[i]
		}
		switch {
		case plainDefinition.MatchString(word) && !oddInDefinition.MatchString(word):
		case plainDirectory.MatchString(word) && !strings.Contains(word, " -") && word != "-I-" && !strings.HasSuffix(word, `\`):
		case harmlessOption.MatchString(word):
		default:
			return word
		}
	}
	return ""
}
