#include "kernel.h"

#include "lock.h"
#include "program.h"
#include "wire.h"

static struct table kernels;

struct kernel *kernel_find(cl_kernel handle) {
    struct kernel *kernel = table_find(&kernels, handle);
    return kernel && kernel->function ? kernel : NULL;
}

/* Resets a handle's entry, since a new kernel may have the handle of one that was released. */
static struct kernel *renew(cl_kernel handle, uint64_t program, const char *name) {
    if (!handle || wire_task() == TASK_NONE)
        return NULL;
    pthread_mutex_lock(&state_lock);
    struct kernel *kernel = table_add(&kernels, handle, sizeof *kernel);
    if (kernel) {
        kernel->function = name ? function_named(program, name) : NULL;
        arguments_clear(&kernel->arguments);
        kernel->indirect = false;
    }
    pthread_mutex_unlock(&state_lock);
    return kernel;
}

cl_kernel CL_API_CALL hook_clCreateKernel(cl_program program, const char *name, cl_int *error) {
    cl_kernel handle = next.clCreateKernel(program, name, error);
    renew(handle, program_number(program), name);
    return handle;
}

cl_kernel CL_API_CALL hook_clCloneKernel(cl_kernel source, cl_int *error) {
    cl_kernel handle = next.clCloneKernel(source, error);
    const struct kernel *original = kernel_find(source);
    struct kernel *clone =
        original ? renew(handle, original->function->program, original->function->name) : renew(handle, 0, NULL);
    if (original && clone)
        clone->indirect = original->indirect;
    for (cl_uint i = 0; original && clone && i < original->arguments.count; i++) {
        const struct argument *argument = &original->arguments.at[i];
        bool has_bytes = argument->kind == ARGUMENT_BYTES || argument->kind == ARGUMENT_SVM;
        arguments_set(&clone->arguments, i, argument->kind, argument->size,
                      has_bytes ? argument_bytes(argument) : NULL);
    }
    return handle;
}

cl_int CL_API_CALL hook_clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *created,
                                                 cl_uint *count_ret) {
    cl_uint count = 0;
    cl_uint *counted = count_ret ? count_ret : created ? &count : NULL;
    cl_int status = next.clCreateKernelsInProgram(program, room, created, counted);
    for (cl_uint i = 0; status == CL_SUCCESS && created && i < *counted && i < room; i++) {
        char *name = QUERY_BYTES(next.clGetKernelInfo, created[i], CL_KERNEL_FUNCTION_NAME);
        renew(created[i], program_number(program), name);
        free(name);
    }
    return status;
}

cl_int CL_API_CALL hook_clSetKernelArg(cl_kernel handle, cl_uint index, size_t size, const void *value) {
    cl_int status = next.clSetKernelArg(handle, index, size, value);
    struct kernel *kernel = status == CL_SUCCESS ? kernel_find(handle) : NULL;
    if (kernel)
        arguments_set(&kernel->arguments, index, value ? ARGUMENT_BYTES : ARGUMENT_NULL, size, value);
    return status;
}

cl_int CL_API_CALL hook_clSetKernelArgSVMPointer(cl_kernel handle, cl_uint index, const void *pointer) {
    cl_int status = next.clSetKernelArgSVMPointer(handle, index, pointer);
    struct kernel *kernel = status == CL_SUCCESS ? kernel_find(handle) : NULL;
    if (kernel)
        arguments_set(&kernel->arguments, index, ARGUMENT_SVM, sizeof pointer, &pointer);
    return status;
}

cl_int CL_API_CALL hook_clSetKernelExecInfo(cl_kernel handle, cl_kernel_exec_info name, size_t size,
                                            const void *value) {
    struct kernel *kernel = kernel_find(handle);
    if (kernel)
        kernel->indirect = true;
    return next.clSetKernelExecInfo(handle, name, size, value);
}
