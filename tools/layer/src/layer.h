/* What every part of the layer shares: the OpenCL types, the functions below
 * the layer, and the hooks that stand in for them. */
#ifndef TUNEDB_LAYER_H
#define TUNEDB_LAYER_H

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_layer.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "hooks.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define EXPORTED __attribute__((visibility("default")))

/* The next layer's functions, or the loader's. Set once, before any hook runs. */
extern cl_icd_dispatch next;

/* How the program's calls reach the hooks. The library may be both a layer and
 * preloaded; the way that comes first is taken, and the other passes through. */
enum route { ROUTE_NONE, ROUTE_LAYER, ROUTE_PRELOAD };

extern _Atomic enum route route_taken;

/* Takes a route with the functions below it, unless one is taken. Returns the
 * route that holds. */
enum route take_route(enum route route, const cl_icd_dispatch *below, size_t entries);

#define DECLARE_HOOK(type, name, params, args) type CL_API_CALL hook_##name params;
HOOKS(DECLARE_HOOK)
#undef DECLARE_HOOK

/* The extents of a grid or a work-group. Unused dimensions are zero. */
struct size {
    uint64_t extent[3];
};

/* Returns dims extents as a size, or the zero size for NULL. */
static inline struct size size_of(cl_uint dims, const size_t *extents) {
    struct size size = {{0}};
    for (cl_uint i = 0; extents && i < dims && i < 3; i++)
        size.extent[i] = extents[i];
    return size;
}

static inline bool same_size(const struct size *a, const struct size *b) {
    return a->extent[0] == b->extent[0] && a->extent[1] == b->extent[1] && a->extent[2] == b->extent[2];
}

/* Adds a word to a hash. */
static inline uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0xff51afd7ed558ccd);
    return hash ^ hash >> 32;
}

/* Hashes a key to the given number of bits. */
static inline size_t spread(uint64_t key, int bits) {
    return (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits));
}

/* Evaluates to a property of any length, to be freed, or to NULL. A zero byte is
 * added. The arguments are a clGet...Info function and all of its own up to the
 * property's name. */
#define QUERY_BYTES(query, ...) \
    __extension__({ \
        size_t size_ = 0; \
        void *bytes_ = query(__VA_ARGS__, 0, NULL, &size_) == CL_SUCCESS ? calloc(size_ + 1, 1) : NULL; \
        if (bytes_ && size_ > 0 && query(__VA_ARGS__, size_, bytes_, NULL) != CL_SUCCESS) { \
            free(bytes_); \
            bytes_ = NULL; \
        } \
        bytes_; \
    })

/* Evaluates to a numeric property, or to zero. */
#define QUERY_NUMBER(type, query, ...) \
    __extension__({ \
        type number_ = 0; \
        query(__VA_ARGS__, sizeof number_, &number_, NULL); \
        (uint64_t) number_; \
    })

/* Answers a clGet...Info query with the given bytes. */
cl_int answer_query(const void *answer, size_t length, size_t size, void *value, size_t *size_ret);

/* Returns CLOCK_MONOTONIC in nanoseconds. */
uint64_t host_time(void);

#endif
