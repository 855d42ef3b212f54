#include "device.h"

#include "lock.h"
#include "table.h"
#include "wire.h"

struct root_device {
    struct entry entry;
    struct device known;
};

/* Sub-devices are not remembered, because they can be released and their handles reused. */
static struct table roots;

static struct device ask_about(cl_device_id device) {
    /* What opencl.DescribeDevice reads. */
    static const cl_device_info names[] = {
        CL_DEVICE_NAME,
        CL_DEVICE_VENDOR,
        CL_DRIVER_VERSION,
        CL_DEVICE_VERSION,
        CL_DEVICE_TYPE,
        CL_DEVICE_MAX_COMPUTE_UNITS,
        CL_DEVICE_MAX_CLOCK_FREQUENCY,
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE,
        CL_DEVICE_GLOBAL_MEM_SIZE,
        CL_DEVICE_LOCAL_MEM_SIZE,
        CL_DEVICE_MAX_WORK_GROUP_SIZE,
        CL_DEVICE_MAX_WORK_ITEM_SIZES,
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT,
    };
    char values[COUNT(names)][512];
    size_t sizes[COUNT(names)];
    for (size_t i = 0; i < COUNT(names); i++)
        if (next.clGetDeviceInfo(device, names[i], sizeof values[i], values[i], &sizes[i]) != CL_SUCCESS)
            sizes[i] = 0;

    struct device known;
    wire_begin(ASK_DEVICE);
    for (size_t i = 0; i < COUNT(names); i++) {
        wire_word(names[i]);
        wire_bytes(values[i], sizes[i]);
    }
    wire_ask(&known, sizeof known);
    return known;
}

struct device device_describe(cl_device_id device) {
    if (wire_task() == TASK_NONE)
        return (struct device){0};
    pthread_mutex_lock(&state_lock);
    struct root_device *root = table_find(&roots, device);
    struct device known = root ? root->known : (struct device){0};
    pthread_mutex_unlock(&state_lock);
    if (known.id)
        return known;

    known = ask_about(device);
    if (known.id && !QUERY_NUMBER(uintptr_t, next.clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE)) {
        pthread_mutex_lock(&state_lock);
        if ((root = table_add(&roots, device, sizeof *root)))
            root->known = known;
        pthread_mutex_unlock(&state_lock);
    }
    return known;
}
