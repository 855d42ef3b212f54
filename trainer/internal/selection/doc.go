// Package selection fits a [model.Selector] to a [Table] of inputs by
// configurations.
//
// Every fit is cross-validated for free: each member of the ensemble leaves one
// part out, and its predictions for that part decide which features are kept,
// how networks and trees are blended, and how much a risk of failure weighs.
// They are rated by the time that their choices lose, never by how often they
// name the winner: confusing two variants that are as fast costs nothing.
package selection
