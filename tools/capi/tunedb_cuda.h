/* Helpers for hosts that use CUDA's runtime. examples/turn.cu shows them in use. */
#ifndef TUNEDB_CUDA_H
#define TUNEDB_CUDA_H

#include <cuda_runtime.h>
#include <stdio.h>
#include <string.h>

#include "tunedb.h"

/* Compiles the code, and also keeps its text in a variable, for tunedb_kernel's source. */
#define TUNEDB_WITH_SOURCE(variable, ...) __VA_ARGS__ static const char variable[] = #__VA_ARGS__;

/* A device's description with the texts that it points to, so do not copy it. */
typedef struct tunedb_cuda_device {
    tunedb_device device;
    char name[256], driver[32];
} tunedb_cuda_device;

/* Describes the device with that number, as the Python package does. */
static inline cudaError_t tunedb_cuda_describe(int ordinal, tunedb_cuda_device *described) {
    struct cudaDeviceProp properties;
    int version;
    cudaError_t status = cudaGetDeviceProperties(&properties, ordinal);
    if (status != cudaSuccess || (status = cudaDriverGetVersion(&version)) != cudaSuccess)
        return status;
    memset(described, 0, sizeof *described);
    snprintf(described->name, sizeof described->name, "%s", properties.name);
    snprintf(described->driver, sizeof described->driver, "CUDA %d.%d", version / 1000, version % 1000 / 10);
    tunedb_device *device = &described->device;
    device->struct_size = sizeof *device;
    device->name = described->name;
    device->vendor = "NVIDIA Corporation";
    device->type = "gpu";
    device->driver = described->driver;
    device->compute_units = (size_t)properties.multiProcessorCount;
    device->local_mem_bytes = properties.sharedMemPerBlockOptin;
    device->max_workgroup_size = (size_t)properties.maxThreadsPerBlock;
    for (int axis = 0; axis < 3; axis++)
        device->max_item_sizes[axis] = (size_t)properties.maxThreadsDim[axis];
    return cudaSuccess;
}

/* Describes a __global__ function as it was compiled for the current device. */
static inline cudaError_t tunedb_cuda_kernel(const void *function, const char *name, const char *source,
                                             tunedb_kernel *kernel) {
    struct cudaFuncAttributes attributes;
    cudaError_t status = cudaFuncGetAttributes(&attributes, function);
    if (status != cudaSuccess)
        return status;
    memset(kernel, 0, sizeof *kernel);
    kernel->struct_size = sizeof *kernel;
    kernel->name = name;
    kernel->source = source;
    kernel->language = TUNEDB_LANGUAGE_CUDA;
    kernel->max_workgroup_size = (size_t)attributes.maxThreadsPerBlock;
    kernel->local_mem_bytes = attributes.sharedSizeBytes;
    return cudaSuccess;
}

/* These return a choice's block, and its grid in blocks. */
static inline dim3 tunedb_cuda_block(const tunedb_choice *choice) {
    unsigned sides[3];
    for (int axis = 0; axis < 3; axis++)
        sides[axis] = choice->local[axis] ? (unsigned)choice->local[axis] : 1;
    dim3 block = {sides[0], sides[1], sides[2]};
    return block;
}

static inline dim3 tunedb_cuda_grid(const tunedb_choice *choice) {
    unsigned blocks[3];
    for (int axis = 0; axis < 3; axis++) {
        size_t threads = choice->global[axis] ? choice->global[axis] : 1;
        blocks[axis] = (unsigned)(choice->local[axis] ? threads / choice->local[axis] : threads);
    }
    dim3 grid = {blocks[0], blocks[1], blocks[2]};
    return grid;
}

#endif
