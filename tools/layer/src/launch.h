/* A launch, as the program asked for it. */
#ifndef TUNEDB_LAUNCH_H
#define TUNEDB_LAUNCH_H

#include "kernel.h"

/* The arguments of clEnqueueNDRangeKernel, or of clEnqueueTask where global is NULL. */
struct launch {
    cl_command_queue queue;
    cl_kernel kernel;
    cl_uint dims;
    const size_t *offset, *global, *local;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *event;
};

static inline struct size grid_of(const struct launch *l) {
    return l->global ? size_of(l->dims, l->global) : (struct size){{1}};
}

static inline struct size own_size_of(const struct launch *l) {
    return l->global ? size_of(l->dims, l->local) : grid_of(l);
}

#endif
