/* Tells tunedb of a device, and gets back its id for it. */
#ifndef TUNEDB_DEVICE_H
#define TUNEDB_DEVICE_H

#include "layer.h"

struct device {
    uint64_t id;         /* zero if it is to be left alone */
    uint64_t switchable; /* its driver can turn a queue's profiling on and off */
    struct size widest;  /* the most work-items in each dimension of a group */
};

struct device device_describe(cl_device_id device);

#endif
