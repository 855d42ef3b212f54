package clc

import "github.com/tunedb/tunedb/internal/clc/proof"

// Headers returns the text of the files that source includes, directly or not,
// for [tune.Kernel.Headers]. It looks beside the including file, then in dirs, in
// the working directory and in the directories of -I options. Files that it cannot
// read are left out. Call it when the program is built, since files may change.
//
// Every #include counts, whatever conditions surround it, because conditions
// may depend on the device. A file found beside the header that includes it is
// stored under its path from there: "b.h" in "lib/a.h" is "lib/b.h". Where drivers
// may choose between files of different text, the second is stored too, as "b.h (rival)".
func Headers(source, options string, dirs ...string) map[string]string {
	return proof.Headers(source, options, ".", dirs...)
}
