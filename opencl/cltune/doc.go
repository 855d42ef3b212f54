// Package cltune launches OpenCL kernels with tuned work-group sizes.
//
// A [Queue] pairs an OpenCL queue with a tuner, and [Queue.Prepare] turns a
// kernel into a [Kernel]. [Kernel.Launch] then chooses a size, launches, and
// tries the next best if the driver refuses. It does not wait for the device:
// a launch's event is kept, and its time is recorded by a later call that finds
// it ended. Once a choice is settled, only a sample of launches is timed.
//
// A host that launches for itself, say because its candidates are different
// programs, hands its events to [Queue.Track].
//
// A [Mapper] chooses among devices, such as a CPU and a GPU, from the bytes that
// the host says a call must move.
//
// Hazards:
//
//   - Every launch runs once, on the host's own data, and its output is not
//     checked. A kernel that is right only for some sizes must list them, with
//     [lookup.Candidates] or reqd_work_group_size.
//   - Call [Queue.Finish] before closing the tuner, or the last timings are lost.
//   - Where the queue has no profiling, or the device's timer always says zero,
//     launches that are timed use the host's clock, and so do wait.
package cltune
