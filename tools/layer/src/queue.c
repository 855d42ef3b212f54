/* Queues get profiling turned on where launches are to be timed, and the
 * program sees them as it made them. */
#include "queue.h"

#include <string.h>

#include "lock.h"
#include "wire.h"

static struct table queues;

static bool set_profiling(cl_command_queue handle, bool on) {
    return next.clSetCommandQueueProperty &&
           next.clSetCommandQueueProperty(handle, CL_QUEUE_PROFILING_ENABLE, on, NULL) == CL_SUCCESS;
}

void queue_time(const struct queue *queue, bool on) {
    if (queue->switched)
        set_profiling((cl_command_queue)queue->entry.handle, on);
}

/* How a queue was made. */
struct making {
    cl_device_id device;
    struct device known;
    bool lacks_times; /* times are wanted, and the program did not ask for them */
    bool rewritten;   /* so the driver was asked for profiling */
    const cl_queue_properties *asked;
    size_t asked_count;
};

static struct making plan(cl_device_id device, cl_command_queue_properties flags) {
    bool lacks_times = wire_task() >= TASK_TUNE && !(flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE));
    return (struct making){device, device_describe(device), .lacks_times = lacks_times};
}

static bool needs_rewriting(const struct making *m) { return m->lacks_times && !m->known.switchable; }

/* Resets a handle's entry. */
static struct queue *remember(cl_command_queue handle, const struct making *m) {
    static uint64_t numbered;
    if (!handle)
        return NULL;
    bool turned_on = m->lacks_times && m->known.switchable && set_profiling(handle, true);
    cl_command_queue_properties flags = 0;
    next.clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL);
    bool switched = turned_on && wire_task() != TASK_PROFILE && set_profiling(handle, false);

    pthread_mutex_lock(&state_lock);
    struct queue *queue = table_add(&queues, handle, sizeof *queue);
    if (queue) {
        if (!queue->number || queue->device != m->device)
            queue->number = ++numbered;
        queue->device = m->device;
        queue->known = m->known;
        queue->references = 1;
        queue->timed = turned_on || flags & CL_QUEUE_PROFILING_ENABLE;
        queue->hidden = turned_on || m->rewritten;
        queue->switched = switched;
        queue->rewritten = m->rewritten;
        queue->property_count = m->rewritten ? m->asked_count : 0;
        if (queue->property_count > 0)
            memcpy(queue->properties, m->asked, m->asked_count * sizeof *m->asked);
    }
    pthread_mutex_unlock(&state_lock);
    return queue;
}

static struct queue *find_live(cl_command_queue handle) {
    struct queue *queue = table_find(&queues, handle);
    return queue && queue->references > 0 ? queue : NULL;
}

struct queue *queue_find(cl_command_queue handle) {
    struct queue *queue = find_live(handle);
    cl_device_id device;
    /* An extension may have made it. */
    if (!queue && handle &&
        next.clGetCommandQueueInfo(handle, CL_QUEUE_DEVICE, sizeof device, &device, NULL) == CL_SUCCESS)
        queue = remember(handle, &(struct making){.device = device, .known = device_describe(device)});
    return queue && queue->known.id ? queue : NULL;
}

static struct queue *if_hidden(cl_command_queue handle) {
    struct queue *queue = find_live(handle);
    return queue && queue->hidden ? queue : NULL;
}

cl_command_queue CL_API_CALL hook_clCreateCommandQueue(cl_context context, cl_device_id device,
                                                       cl_command_queue_properties properties, cl_int *error) {
    struct making m = plan(device, properties);
    cl_command_queue queue = NULL;
    if (needs_rewriting(&m))
        queue = next.clCreateCommandQueue(context, device, properties | CL_QUEUE_PROFILING_ENABLE, error);
    m.rewritten = queue != NULL;
    if (!queue)
        queue = next.clCreateCommandQueue(context, device, properties, error);
    remember(queue, &m);
    return queue;
}

/* Copies a list of properties, and sets count to its length. Returns the flags in
 * the copy, which gets some if it had none, or NULL if the list is too long. */
static cl_queue_properties *copy_list(const cl_queue_properties *list, cl_queue_properties *copy, size_t *count) {
    size_t length = 0;
    cl_queue_properties *flags = NULL;
    for (; list && list[length]; length += 2) {
        if (length + 4 >= MAX_QUEUE_PROPERTIES)
            return NULL;
        copy[length] = list[length];
        copy[length + 1] = list[length + 1];
        if (list[length] == CL_QUEUE_PROPERTIES)
            flags = &copy[length + 1];
    }
    *count = list ? length + 1 : 0;
    if (flags)
        return flags;
    copy[length] = CL_QUEUE_PROPERTIES;
    return &copy[length + 1];
}

cl_command_queue CL_API_CALL hook_clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                                     const cl_queue_properties *properties,
                                                                     cl_int *error) {
    size_t count = 0;
    cl_queue_properties copy[MAX_QUEUE_PROPERTIES] = {0}, *flags = copy_list(properties, copy, &count);
    struct making m = plan(device, flags ? *flags : 0);
    m.asked = properties;
    m.asked_count = count;
    cl_command_queue queue = NULL;
    if (flags && needs_rewriting(&m)) {
        *flags |= CL_QUEUE_PROFILING_ENABLE;
        queue = next.clCreateCommandQueueWithProperties(context, device, copy, error);
    }
    m.rewritten = queue != NULL;
    if (!queue)
        queue = next.clCreateCommandQueueWithProperties(context, device, properties, error);
    remember(queue, &m);
    return queue;
}

cl_int CL_API_CALL hook_clGetCommandQueueInfo(cl_command_queue handle, cl_command_queue_info name, size_t size,
                                              void *value, size_t *size_ret) {
    const struct queue *queue = if_hidden(handle);
    size_t length;
    if (queue && queue->rewritten && name == CL_QUEUE_PROPERTIES_ARRAY &&
        next.clGetCommandQueueInfo(handle, name, 0, NULL, &length) == CL_SUCCESS)
        return answer_query(queue->properties, queue->property_count * sizeof *queue->properties, size, value,
                            size_ret);
    cl_int status = next.clGetCommandQueueInfo(handle, name, size, value, size_ret);
    if (queue && name == CL_QUEUE_PROPERTIES && status == CL_SUCCESS && value)
        *(cl_command_queue_properties *)value &= ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
    return status;
}

cl_int CL_API_CALL hook_clSetCommandQueueProperty(cl_command_queue handle, cl_command_queue_properties properties,
                                                  cl_bool enable, cl_command_queue_properties *old_properties) {
    cl_int status = next.clSetCommandQueueProperty(handle, properties, enable, old_properties);
    struct queue *queue = find_live(handle);
    if (!queue || status != CL_SUCCESS)
        return status;
    if (queue->hidden && old_properties)
        *old_properties &= ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
    if (properties & CL_QUEUE_PROFILING_ENABLE) {
        queue->hidden = queue->switched = false;
        queue->timed = enable;
    }
    return status;
}

cl_int CL_API_CALL hook_clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t size, void *value,
                                                size_t *size_ret) {
    cl_command_queue queue = NULL;
    if (event && next.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL) == CL_SUCCESS &&
        if_hidden(queue))
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    return next.clGetEventProfilingInfo(event, name, size, value, size_ret);
}

/* The driver's count cannot tell when the program is done with a queue, because
 * events hold references too. */
cl_int CL_API_CALL hook_clRetainCommandQueue(cl_command_queue handle) {
    struct queue *queue = find_live(handle);
    if (queue)
        queue->references++;
    return next.clRetainCommandQueue(handle);
}

cl_int queue_release(cl_command_queue handle) {
    struct queue *queue = find_live(handle);
    if (queue)
        queue->references--;
    return next.clReleaseCommandQueue(handle);
}
