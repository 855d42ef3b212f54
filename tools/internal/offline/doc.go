// Package offline tunes kernels ahead of time, for "tunedb tune" and "tunedb build".
//
// A [Job] is a kernel with its arguments, datasets, devices and [Space] of
// configurations; [ReadJobs] reads them from YAML and [WriteMisses] writes them
// for what production found unmeasured. A [Builder] runs one scenario of a job
// at a time: it lists the candidates, enters those that the database does not
// know in the order of a [Strategy], and races the contenders.
//
// The database is the only state. Every result is stored at once, so a build that
// is killed resumes by being run again.
package offline
