/* The plans that `tunedb optimize` has stored. Each is built when the program
 * builds the original, so that no launch waits for a compiler, and each launch
 * is checked against its conditions. */
#ifndef TUNEDB_REWRITE_H
#define TUNEDB_REWRITE_H

#include "launch.h"

/* Builds the plans for a program's kernels. The program's own build may still be under way. */
void rewrite_build(cl_program program, uint64_t number, bool finished);

/* Enqueues a launch by the first plan whose conditions it meets, and reports
 * whether it did. If not, nothing was enqueued. */
bool rewrite_launch(const struct launch *l, const struct kernel *kernel, const struct queue *queue);

#endif
