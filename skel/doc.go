// Package skel runs data-parallel patterns, called skeletons, on GPUs and other
// OpenCL devices. You write the function for one element in OpenCL C. The package
// writes the kernel, and the tuning database chooses how it is launched.
//
// A [Runtime] holds the devices. A [Vector] or a [Matrix] holds elements, and
// moves them only when they are needed elsewhere, so a chain of skeletons stays
// on the device until you ask for its Values. The skeletons are [Map], [Zip],
// [Reduce], [Scan], [MapOverlap], [Stencil] with [Sequence], and [AllPairs].
//
// A runtime splits each call among its devices. With [Options].ChooseDevice it
// runs each on the one that is expected to be fastest, transfers included, and
// [Runtime.Explain] shows why.
//
// # Functions
//
// A function is an expression, in which the inputs are x and y and any extra
// arguments are a, b, c and so on:
//
//	a*x + y
//
// Or it is OpenCL C definitions, of which the last function is the one called:
//
//	float saxpy(float x, float y, float scale) { return scale*x + y; }
//
// An extra argument is a [Scalar], a Go int that fits an OpenCL int, or a
// container, which arrives whole as a __global const pointer. A float64 is a
// double, so write float32(2) where a float is meant. Functions are compiled at
// their first use, where a mistake is a [*FunctionError].
//
// # Results
//
// A skeleton writes into its first argument, which may also be an input. A zero
// Vector or Matrix takes the shape of the result; any other must have it already.
//
// Hazards:
//
//   - Calls return once their work is queued. A failure on the device is reported
//     by the next call that waits: Values, [Reduce.Apply], [Runtime.Wait] or
//     [Runtime.Close].
//   - Reduce and Scan keep the order of their operands but not their grouping, so
//     floating-point results vary by rounding from one call to the next.
//   - A function may be called more than once for an element, and must not write
//     to memory. Its indexes into extra containers are not checked.
//
// Skeletons and runtimes are safe for concurrent use, and so are containers once
// they have a shape.
package skel
