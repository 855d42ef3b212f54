/* Saving launches, for `tunedb capture`. tunedb is asked before each launch, and
 * names the files that the arguments' memory is to be read into. */
#ifndef TUNEDB_CAPTURE_H
#define TUNEDB_CAPTURE_H

#include "launch.h"

/* Returns an event that the launch must wait for, in place of its own list, or
 * NULL if nothing is saved. The caller releases it. It waits for the device only
 * where the launch cannot depend on something that the program does later. */
cl_event capture_launch(const struct launch *l, const struct kernel *kernel, const struct site *site);

#endif
