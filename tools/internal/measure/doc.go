// Package measure runs a kernel on data of its own, to find out which
// configurations are right and which is fastest.
//
// A [Launch] is what a command line or a jobs file says: a kernel, a grid, and
// arguments as text. A [Plan] is those arguments parsed against the kernel's
// parameters, and [Arguments] are a plan's values on a device. A [Bench] builds
// each configuration, launches it on fresh data and compares its output with
// that of a reference launch. A [Race] decides which configuration to launch
// next, and when enough is known.
//
// A kernel can crash or hang the process that launches it, so commands run
// their bench through package worker.
package measure
