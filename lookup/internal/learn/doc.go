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
//   - work.go finds a period or a trend in the host's work, and compare.go takes it out.
//   - noise.go measures what is left, and drift.go notices a lasting change of speed.
//   - answer.go replaces the answer, on significant evidence only.
//   - trial.go picks a trial that should repay its cost within budget.go's bounds, and
//     search.go the most telling one.
//
// failure.go bans and retries candidates, outage.go tells when the device is to blame, and
// stored.go carries what was learnt from one process to the next.
//
// Only a failure allocates once a [Workspace] has been reserved, and nothing is
// safe for concurrent use.
package learn
