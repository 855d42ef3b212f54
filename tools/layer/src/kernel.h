/* The kernel objects of the process: which function each is, and its arguments. */
#ifndef TUNEDB_KERNEL_H
#define TUNEDB_KERNEL_H

#include "argument.h"
#include "site.h"
#include "table.h"

struct kernel {
    struct entry entry;
    struct function *function; /* NULL if it is to be left alone */
    struct arguments arguments;
    bool indirect; /* it may reach memory that its arguments do not show */

    /* These belong to scenario.c. */
    const struct site *hashed_for;
    uint64_t buckets;
};

/* Returns what is known of a kernel, or NULL if it is to be left alone. It needs no lock. */
struct kernel *kernel_find(cl_kernel handle);

#endif
