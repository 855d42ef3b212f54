// Package format reads and writes tuning files: this project's CSV, and those of
// Kernel Tuner, KTT, CLBlast, Kernel Launcher, PyTorch's TunableOp, vLLM and Triton.
//
// [Open] detects a file's [Format], packed with gzip or bzip2 or not, and reads it to its end, so
// a [File] is known to be sound before any of it reaches a database. Its Origin
// and Results are the arguments of DB.Import:
//
//	file, err := format.Open("cache.json.gz", format.Options{})
//	...
//	defer file.Close()
//	added, err := db.Import(file.Origin, file.Results())
//
// [Write] goes the other way, from DB.All.
//
// A file's own time becomes a measurement's Reported time, so that the winner
// is the one that its tool showed. Nothing is guessed: a file that names no
// device or kernel is an error until [Options] names them.
//
// Malformed input is an error that names the file and line. So is any bad row of
// our CSV, which its author can mend. In another tool's file, an entry whose time
// cannot be believed is skipped instead, and counted in the [Summary].
//
// Files of any size are read in bounded memory. The limits are 8 GiB of text,
// 16 MiB for one row or entry, JSON nested 64 deep, 20,000 cells in a row, and
// gzip that expands 100 times (bzip2 300).
package format
