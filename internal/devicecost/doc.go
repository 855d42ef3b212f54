// Package devicecost estimates how long kernels, launches and transfers take on a
// device: first from its properties, then from whatever timings there are.
//
// The estimates only have to tell a CPU from a GPU, so the constants are those of
// a typical device of each type, and may be off by a factor of two or three.
package devicecost
