package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyAllowedSkipsPassWhenStrict(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"go.mod":    "module example\n",
		"allowed":   "# a comment\r\n\r\nneeds a GPU # CI has none\r\n",
		"no-reason": "needs a GPU\n",
		"a_test.go": `package a
import "testing"
func TestGPU(t *testing.T)   { t.Skip("it needs a GPU") }
func TestQuiet(t *testing.T) { t.Log("chatter") }
func TestDisk(t *testing.T)  { t.Run("full", func(t *testing.T) { t.Skip("cannot mount") }) }
func TestFails(t *testing.T) { t.Error("wrong sum") }`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	stdout := os.Stdout
	defer func() { os.Stdout = stdout }()
	for _, c := range []struct {
		tests, allowed string
		strict         bool
		printed, err   string
	}{
		{"GPU|Quiet", "allowed", true, "1 skipped, as allowed: CI has none", ""},
		{"Disk", "allowed", false, "SKIPPED example.TestDisk/full: a_test.go:5: cannot mount", ""},
		{"Disk", "allowed", true, "SKIPPED", "does not allow: 1"},
		{"Fails", "allowed", false, "wrong sum", "exit status 1"},
		{"GPU", "no-reason", true, "", "no-reason:1: the skip has no reason"},
	} {
		file, err := os.Create(filepath.Join(t.TempDir(), "out"))
		if err != nil {
			t.Fatal(err)
		}
		os.Stdout = file
		err = run(filepath.Join(dir, c.allowed), c.strict, dir, []string{"-vet=off", "-run", c.tests})
		file.Close()
		out, _ := os.ReadFile(file.Name())
		if (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) ||
			!strings.Contains(string(out), c.printed) || strings.Contains(string(out), "chatter") {
			t.Errorf("%+v: %v\n%s", c, err, out)
		}
	}
}
