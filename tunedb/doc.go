// Package tunedb stores what is known about how fast kernels run: for each
// device, kernel, dataset and configuration, a bounded summary of timings and
// failures from each origin. It stores evidence and never winners; [tune.Rank]
// derives those. Applications use it through package lookup.
//
// By default a database is a directory that any number of processes share, with
// no server. It has three parts:
//
//   - The spool. Every write is one small file, made without a lock.
//   - The snapshot. Whoever gets the lock folds the spool into a few sorted
//     files. Reads combine both, lazily and without a lock.
//   - The mirror, a copy of the snapshot in Badger, from which [DB.Repair]
//     mends it. Only [DB.Fold] and the calls for upkeep open it, so Badger's
//     ways of ending a process are out of a host's reach.
//
// With [Options.Badger], the same entries lie in the host's own Badger instead.
// Every call works alike on both.
//
// Read-only bases, such as a bundle in go:embed, lie under the database.
// Merging is a semilattice: the same imports, backups and pulls give the same
// database in any order, any number of times.
//
// # Hazards
//
// A write survives a kill once it returns, but not always a loss of power,
// unless it goes to a Badger that syncs its writes.
// Network filesystems are not supported. Damage makes a scenario a miss, with a
// warning; [DB.Check] names the file. Linking this package links Badger, which
// imports expvar and so registers /debug/vars on [net/http.DefaultServeMux].
package tunedb
