package main

import (
	"testing"

	"github.com/dgraph-io/badger/v4"
	"github.com/rogpeppe/go-internal/testscript"
)

// TestCommandsOnAHostsBadger gives its script "host open DIR" and "host close",
// which stand for an application with a Badger of its own.
func TestCommandsOnAHostsBadger(t *testing.T) {
	var host *badger.DB
	testscript.Run(t, testscript.Params{
		Dir: "testdata/badger",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"host": func(ts *testscript.TestScript, _ bool, args []string) {
			if args[0] == "close" {
				ts.Check(host.Close())
				return
			}
			var err error
			host, err = badger.Open(badger.DefaultOptions(ts.MkAbs(args[1])).WithLogger(nil))
			ts.Check(err)
		}},
	})
}
