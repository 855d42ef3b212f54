// Package layer runs an unmodified program with the OpenCL layer of tools/layer
// inside it, and is the layer's other half.
//
// The layer is C and holds no policy. It describes programs over a Unix
// socket, and launches and their timings through shared memory. This package
// answers from the process that started the program, and a launch does not wait
// for that unless it is long enough to repay it. So the program gets no Go runtime, threads or signal
// handlers; it may fork; and whatever ends it, what it has sent is stored.
//
// [Run] serves one [Task] to the program and all its descendants: [Tuning] or
// [Profiling].
//
// server.go, process.go, mailbox.go and wire.go carry the messages. catalog.go and
// program.go know the devices and the code, and cache.go remembers programs
// between runs. tuning.go follows the launches: verdict.go says which may change,
// stored.go gets stored answers to the layer ahead of them, and plan.go says which
// size each gets and which are timed. gains.go and summary.go sum a run up.
package layer
