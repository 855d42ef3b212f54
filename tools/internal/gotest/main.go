// Gotest runs "go test" with its own arguments, and reports the tests that were
// skipped, which "go test" hides. With -strict, a skip is a failure unless the
// file of allowed skips covers it.
//
//	gotest -allowed FILE [-strict] [-dir MODULE] -- ARGUMENTS...
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
)

func main() {
	allowed := flag.String("allowed", "", "the `file` of allowed skips")
	strict := flag.Bool("strict", false, "fail if any other test is skipped")
	dir := flag.String("dir", ".", "the `directory` of the module to test")
	flag.Parse()
	if err := run(*allowed, *strict, *dir, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "gotest:", err)
		os.Exit(1)
	}
}

func run(allowedFile string, strict bool, dir string, args []string) error {
	allowed, err := readAllowances(allowedFile)
	if err != nil {
		return err
	}
	test := exec.Command("go", append([]string{"test", "-json"}, args...)...)
	test.Dir, test.Stderr = dir, os.Stderr
	events, err := test.StdoutPipe()
	if err != nil {
		return err
	}
	if err := test.Start(); err != nil {
		return err
	}
	skips, err := follow(events, os.Stdout)
	if err != nil {
		_ = test.Process.Kill() // it would wait for a reader
	}
	err = errors.Join(err, test.Wait())
	if n := allowed.report(skips, os.Stdout); n > 0 && strict {
		err = errors.Join(err, fmt.Errorf("skipped tests that %s does not allow: %d", allowedFile, n))
	}
	return err
}
