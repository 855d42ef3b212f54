package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
)

// An allowance covers the skips whose "PACKAGE.TEST: MESSAGE" its pattern matches.
type allowance struct {
	pattern *regexp.Regexp
	reason  string
}

type allowances []allowance

// readAllowances reads lines of "PATTERN # REASON". Those that begin with # are comments.
func readAllowances(file string) (all allowances, err error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	for i, line := range strings.Split(string(text), "\n") {
		pattern, reason, _ := strings.Cut(line, "#")
		if pattern, reason = strings.TrimSpace(pattern), strings.TrimSpace(reason); pattern == "" {
			continue
		}
		compiled, err := regexp.Compile(pattern)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", file, i+1, err)
		} else if reason == "" {
			return nil, fmt.Errorf("%s:%d: the skip has no reason; give one after a #", file, i+1)
		}
		all = append(all, allowance{compiled, reason})
	}
	return all, nil
}

// report counts the allowed skips by reason, names each other one, and returns the number of those.
func (all allowances) report(skips []skip, out io.Writer) (unexpected int) {
	counts := make([]int, len(all))
	for _, s := range skips {
		text := s.name + ": " + s.message
		if i := slices.IndexFunc(all, func(a allowance) bool { return a.pattern.MatchString(text) }); i >= 0 {
			counts[i]++
		} else {
			fmt.Fprintln(out, "SKIPPED", text)
			unexpected++
		}
	}
	for i, n := range counts {
		if n > 0 {
			fmt.Fprintf(out, "%d skipped, as allowed: %s\n", n, all[i].reason)
		}
	}
	return unexpected
}
