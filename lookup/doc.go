// Package lookup answers an application's question: with which work-group size,
// or other parameters, should this kernel run on this device and dataset?
//
// A [Tuner] is an open database. A [Site] is one kernel on one device, made by
// [Tuner.Prepare], which hashes, loads and allocates. [Site.Choose] returns a
// [Choice], and [Site.Record] takes its timing back. Those two do no I/O, do not
// wait for the database and allocate nothing once a dataset has been seen. All
// methods are safe for concurrent use.
//
// Choose cannot fail. It answers from the first [Source] that knows something:
// measurements, similar scenarios, a model, the limits. Every answer is checked
// against the limits given to Prepare. In mode [Learn] a few answers are trials,
// made on the application's own launches and only where they should repay their
// cost.
//
// The package takes plain structs and never calls a driver, so it works with any
// OpenCL binding. Users of this module's binding get one call that chooses,
// launches and records from package cltune.
//
// For inputs whose best code depends on their content, see [Func].
//
// # Inside
//
// A site has a target (the kernel, the device and what is legal), knowledge (what
// the database held for it) and a table of scenarios, one for each kind of launch.
// A scenario has a space of candidates and a learner, and publishes its answer in
// one word, which is all that a warm Choose reads. A planner gives it its prior
// and its next plan. Timings reach the database through the tuner's journal.
//
// # Hazards
//
//   - A kernel whose results depend on its work-group size must say which sizes
//     it allows, with [Candidates] or a required size.
//   - Set [tune.Kernel.Padded] only if the kernel checks its bounds.
//   - Timings reach the disk within about a second, and at [Tuner.Flush] and
//     [Tuner.Close]. A process that ends without either loses the latest.
//   - A kernel with more than 256 stored datasets is not loaded whole. The
//     first Choose for each dataset then reads a few blocks from a file. So does
//     the first Choose on a site that has slept, as idle ones do beyond 128 in use.
package lookup
