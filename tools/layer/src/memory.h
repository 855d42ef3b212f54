/* Where the bytes of a buffer or an image lie, so that overlaps can be found. */
#ifndef TUNEDB_MEMORY_H
#define TUNEDB_MEMORY_H

#include "argument.h"

struct region {
    uint64_t space; /* the handle of the outermost object, or zero for the host's memory */
    uint64_t start, bytes;
};

/* Returns the handle in an argument that is a buffer or an image, or NULL. */
static inline cl_mem memory_of(const struct argument *argument) {
    return argument->kind == ARGUMENT_BYTES && argument->size == sizeof(cl_mem) ? (cl_mem)(uintptr_t)argument->word
                                                                                : NULL;
}

/* Reports whether the driver knows the object. */
bool memory_locate(cl_mem memory, struct region *region);

static inline bool regions_meet(const struct region *a, const struct region *b) {
    return a->space == b->space && a->start < b->start + b->bytes && b->start < a->start + a->bytes;
}

#endif
