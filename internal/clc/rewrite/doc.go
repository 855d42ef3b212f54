// Package rewrite makes faster kernels that compute the same results.
//
// A [Kernel] is a parsed entry point, and knows which rewrites it allows. A
// [Rewrite] names some changes: restrict pointers, arguments as constants,
// unrolled loops and thread coarsening. [Kernel.Source] spells the changed
// kernel, preprocessed and with nothing but what it needs.
//
// A rewrite is right only for some launches. A [Plan] is a rewrite, a work-group
// size and the [Conditions] that a launch must meet; it is stored as an ordinary
// configuration, and holds no source. The package needs no driver, and compares
// no outputs: that is the work of whoever makes a plan.
package rewrite
