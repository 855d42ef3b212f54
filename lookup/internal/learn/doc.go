// Package learn decides, for one scenario, which candidate is the answer and
// which is worth a trial. It knows candidates only by their index.
//
// A [Learner] keeps the timings of the candidates that were run, each in an arm.
// A level is the logarithm of a time, so a difference of levels is a ratio of
// times. A Gaussian process joins the arms to a prior, so that each timing also
// says something of the candidates that were not run.
//
// A timing passes through these steps:
//
//   - work.go takes out what a period or a trend in the host's work explains.
//   - noise.go measures what is left, and drift.go notices a lasting change of speed.
//   - answer.go replaces the answer, on significant evidence only.
//   - trial.go picks a trial that should repay its cost, and search.go the most telling one.
//
// failure.go tells a candidate that fails from a device that does, and stored.go
// carries what was learnt from one process to the next.
//
// Only a failure allocates once a [Workspace] has been reserved, and nothing is
// safe for concurrent use.
package learn
