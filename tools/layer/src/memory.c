#include "memory.h"

#define MEMORY_INFO(memory, name, value) \
    (next.clGetMemObjectInfo(memory, name, sizeof value, &value, NULL) == CL_SUCCESS)

bool memory_locate(cl_mem memory, struct region *region) {
    size_t bytes, start = 0;
    cl_mem parent = NULL;
    cl_mem_flags flags;
    void *host = NULL;
    if (!MEMORY_INFO(memory, CL_MEM_SIZE, bytes) || !MEMORY_INFO(memory, CL_MEM_ASSOCIATED_MEMOBJECT, parent))
        return false;
    while (parent && parent != memory) {
        cl_mem_object_type type;
        size_t offset = 0;
        if (!MEMORY_INFO(memory, CL_MEM_TYPE, type) || !MEMORY_INFO(memory, CL_MEM_OFFSET, offset))
            return false;
        start += offset;
        memory = parent;
        /* An image's rows may lie apart, so it stands for all of the object that it was made from. */
        if (type != CL_MEM_OBJECT_BUFFER && !MEMORY_INFO(memory, CL_MEM_SIZE, bytes))
            return false;
        if (!MEMORY_INFO(memory, CL_MEM_ASSOCIATED_MEMOBJECT, parent))
            return false;
    }
    /* A buffer that was merely copied from the host's memory does not share it. */
    if (!MEMORY_INFO(memory, CL_MEM_FLAGS, flags) ||
        (flags & CL_MEM_USE_HOST_PTR && !MEMORY_INFO(memory, CL_MEM_HOST_PTR, host)))
        return false;
    *region = (struct region){host ? 0 : (uintptr_t)memory, (uintptr_t)host + start, bytes};
    return true;
}
