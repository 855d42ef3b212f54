// Package browsertest tries the pages in Chromium, in a window of 1280 by 720.
//
// It is a module of its own, so that programs which import tunedb do not depend on
// a browser's driver. Its go.work takes all other requirements from the root module.
package browsertest
