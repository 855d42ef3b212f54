/* Transfers. A profile records them; when tuning, a blocking one is a moment at
 * which earlier launches have ended. */
#include <stdatomic.h>

#include "pending.h"
#include "wire.h"

struct transfer {
    cl_event *event; /* where the driver is to put the event */
    cl_event own;    /* holds it if the program wants none */
    uint64_t enqueued;
    struct queue *queue;
};

static void begin(struct transfer *t, cl_event *event) {
    *t = (struct transfer){.event = event};
    if (wire_task() != TASK_PROFILE)
        return;
    t->enqueued = host_time();
    if (!event)
        t->event = &t->own;
}

/* Reports whether the transfer was enqueued and belongs in a profile. */
static bool recorded(struct transfer *t, cl_command_queue queue, cl_int status) {
    if (!t->enqueued || status != CL_SUCCESS)
        return false;
    t->queue = queue_find(queue);
    return true;
}

static void record(const struct transfer *t, const char *name, uint64_t bytes) {
    struct command command = {.profiled = true, .name = name, .enqueued = t->enqueued, .bytes = bytes};
    pending_add(t->queue, &command, *t->event, t->event == &t->own);
}

static cl_int end(cl_int status, bool blocking) {
    if (blocking)
        pending_collect();
    return status;
}

static uint64_t volume(const size_t *region) { return (uint64_t)region[0] * region[1] * region[2]; }

static uint64_t image_bytes(cl_mem image, const size_t *region) {
    size_t element = 0;
    next.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof element, &element, NULL);
    return element * volume(region);
}

/* An unmap does not say how much it covers, so recent mappings are remembered.
 * One that has been pushed out counts as zero bytes. */
enum { MAPPINGS = 1021 };
static struct {
    const void *_Atomic address;
    _Atomic uint64_t bytes;
} mappings[MAPPINGS];

static uint64_t note_mapping(const void *address, uint64_t bytes) {
    size_t slot = (uintptr_t)address % MAPPINGS;
    mappings[slot].address = address;
    return mappings[slot].bytes = bytes;
}

static uint64_t mapped_bytes(const void *address) {
    size_t slot = (uintptr_t)address % MAPPINGS;
    return mappings[slot].address == address ? mappings[slot].bytes : 0;
}

cl_int CL_API_CALL hook_clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                                            size_t size, void *ptr, EVENT_PARAMS) {
    struct transfer t;
    begin(&t, event);
    cl_int status =
        next.clEnqueueReadBuffer(queue, buffer, blocking, offset, size, ptr, wait_count, wait_list, t.event);
    if (recorded(&t, queue, status))
        record(&t, "read buffer", size);
    return end(status, blocking);
}

cl_int CL_API_CALL hook_clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                                             size_t size, const void *ptr, EVENT_PARAMS) {
    struct transfer t;
    begin(&t, event);
    cl_int status =
        next.clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, ptr, wait_count, wait_list, t.event);
    if (recorded(&t, queue, status))
        record(&t, "write buffer", size);
    return end(status, blocking);
}

cl_int CL_API_CALL hook_clEnqueueCopyBuffer(cl_command_queue queue, cl_mem src_buffer, cl_mem dst_buffer,
                                            size_t src_offset, size_t dst_offset, size_t size, EVENT_PARAMS) {
    struct transfer t;
    begin(&t, event);
    cl_int status = next.clEnqueueCopyBuffer(queue, src_buffer, dst_buffer, src_offset, dst_offset, size, wait_count,
                                             wait_list, t.event);
    if (recorded(&t, queue, status))
        record(&t, "copy buffer", size);
    return end(status, false);
}

cl_int CL_API_CALL hook_clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                                            size_t pattern_size, size_t offset, size_t size, EVENT_PARAMS) {
    struct transfer t;
    begin(&t, event);
    cl_int status =
        next.clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size, wait_count, wait_list, t.event);
    if (recorded(&t, queue, status))
        record(&t, "fill buffer", size);
    return end(status, false);
}

cl_int CL_API_CALL hook_clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                                const size_t *buffer_origin, const size_t *host_origin,
                                                const size_t *region, size_t buffer_row_pitch,
                                                size_t buffer_slice_pitch, size_t host_row_pitch,
                                                size_t host_slice_pitch, void *ptr, EVENT_PARAMS) {
    struct transfer t;
    begin(&t, event);
    cl_int status = next.clEnqueueReadBufferRect(queue, buffer, blocking, buffer_origin, host_origin, region,
                                                 buffer_row_pitch, buffer_slice_pitch, host_row_pitch, host_slice_pitch,
                                                 ptr, wait_count, wait_list, t.event);
    if (recorded(&t, queue, status))
        record(&t, "read buffer", volume(region));
    return end(status, blocking);
}

cl_int CL_API_CALL hook_clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                                 const size_t *buffer_origin, const size_t *host_origin,
                                                 const size_t *region, size_t buffer_row_pitch,
                                                 size_t buffer_slice_pitch, size_t host_row_pitch,
                                                 size_t host_slice_pitch, const void *ptr, EVENT_PARAMS) {
    struct transfer t;
    begin(&t, event);
    cl_int status = next.clEnqueueWriteBufferRect(queue, buffer, blocking, buffer_origin, host_origin, region,
                                                  buffer_row_pitch, buffer_slice_pitch, host_row_pitch,
                                                  host_slice_pitch, ptr, wait_count, wait_list, t.event);
    if (recorded(&t, queue, status))
        record(&t, "write buffer", volume(region));
    return end(status, blocking);
}

cl_int CL_API_CALL hook_clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem src_buffer, cl_mem dst_buffer,
                                                const size_t *src_origin, const size_t *dst_origin,
                                                const size_t *region, size_t src_row_pitch, size_t src_slice_pitch,
                                                size_t dst_row_pitch, size_t dst_slice_pitch, EVENT_PARAMS) {
    struct transfer t;
    begin(&t, event);
    cl_int status =
        next.clEnqueueCopyBufferRect(queue, src_buffer, dst_buffer, src_origin, dst_origin, region, src_row_pitch,
                                     src_slice_pitch, dst_row_pitch, dst_slice_pitch, wait_count, wait_list, t.event);
    if (recorded(&t, queue, status))
        record(&t, "copy buffer", volume(region));
    return end(status, false);
}

cl_int CL_API_CALL hook_clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                                           const size_t *region, size_t row_pitch, size_t slice_pitch, void *ptr,
                                           EVENT_PARAMS) {
    struct transfer t;
    begin(&t, event);
    cl_int status = next.clEnqueueReadImage(queue, image, blocking, origin, region, row_pitch, slice_pitch, ptr,
                                            wait_count, wait_list, t.event);
    if (recorded(&t, queue, status))
        record(&t, "read image", image_bytes(image, region));
    return end(status, blocking);
}

cl_int CL_API_CALL hook_clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                            const size_t *origin, const size_t *region, size_t input_row_pitch,
                                            size_t input_slice_pitch, const void *ptr, EVENT_PARAMS) {
    struct transfer t;
    begin(&t, event);
    cl_int status = next.clEnqueueWriteImage(queue, image, blocking, origin, region, input_row_pitch, input_slice_pitch,
                                             ptr, wait_count, wait_list, t.event);
    if (recorded(&t, queue, status))
        record(&t, "write image", image_bytes(image, region));
    return end(status, blocking);
}

cl_int CL_API_CALL hook_clEnqueueCopyImage(cl_command_queue queue, cl_mem src_image, cl_mem dst_image,
                                           const size_t *src_origin, const size_t *dst_origin, const size_t *region,
                                           EVENT_PARAMS) {
    struct transfer t;
    begin(&t, event);
    cl_int status = next.clEnqueueCopyImage(queue, src_image, dst_image, src_origin, dst_origin, region, wait_count,
                                            wait_list, t.event);
    if (recorded(&t, queue, status))
        record(&t, "copy image", image_bytes(src_image, region));
    return end(status, false);
}

cl_int CL_API_CALL hook_clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *fill_color,
                                           const size_t *origin, const size_t *region, EVENT_PARAMS) {
    struct transfer t;
    begin(&t, event);
    cl_int status = next.clEnqueueFillImage(queue, image, fill_color, origin, region, wait_count, wait_list, t.event);
    if (recorded(&t, queue, status))
        record(&t, "fill image", image_bytes(image, region));
    return end(status, false);
}

cl_int CL_API_CALL hook_clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem src_image, cl_mem dst_buffer,
                                                   const size_t *src_origin, const size_t *region, size_t dst_offset,
                                                   EVENT_PARAMS) {
    struct transfer t;
    begin(&t, event);
    cl_int status = next.clEnqueueCopyImageToBuffer(queue, src_image, dst_buffer, src_origin, region, dst_offset,
                                                    wait_count, wait_list, t.event);
    if (recorded(&t, queue, status))
        record(&t, "copy image", image_bytes(src_image, region));
    return end(status, false);
}

cl_int CL_API_CALL hook_clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem src_buffer, cl_mem dst_image,
                                                   size_t src_offset, const size_t *dst_origin, const size_t *region,
                                                   EVENT_PARAMS) {
    struct transfer t;
    begin(&t, event);
    cl_int status = next.clEnqueueCopyBufferToImage(queue, src_buffer, dst_image, src_offset, dst_origin, region,
                                                    wait_count, wait_list, t.event);
    if (recorded(&t, queue, status))
        record(&t, "copy image", image_bytes(dst_image, region));
    return end(status, false);
}

void *CL_API_CALL hook_clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                          cl_map_flags map_flags, size_t offset, size_t size, EVENT_PARAMS,
                                          cl_int *error) {
    struct transfer t;
    begin(&t, event);
    cl_int status;
    void *mapped = next.clEnqueueMapBuffer(queue, buffer, blocking, map_flags, offset, size, wait_count, wait_list,
                                           t.event, &status);
    if (recorded(&t, queue, status))
        record(&t, "map buffer", note_mapping(mapped, size));
    if (error)
        *error = status;
    end(status, blocking);
    return mapped;
}

void *CL_API_CALL hook_clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags map_flags,
                                         const size_t *origin, const size_t *region, size_t *image_row_pitch,
                                         size_t *image_slice_pitch, EVENT_PARAMS, cl_int *error) {
    struct transfer t;
    begin(&t, event);
    cl_int status;
    void *mapped = next.clEnqueueMapImage(queue, image, blocking, map_flags, origin, region, image_row_pitch,
                                          image_slice_pitch, wait_count, wait_list, t.event, &status);
    if (recorded(&t, queue, status))
        record(&t, "map image", note_mapping(mapped, image_bytes(image, region)));
    if (error)
        *error = status;
    end(status, blocking);
    return mapped;
}

cl_int CL_API_CALL hook_clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memobj, void *mapped_ptr, EVENT_PARAMS) {
    struct transfer t;
    begin(&t, event);
    cl_int status = next.clEnqueueUnmapMemObject(queue, memobj, mapped_ptr, wait_count, wait_list, t.event);
    if (recorded(&t, queue, status))
        record(&t, "unmap", mapped_bytes(mapped_ptr));
    return end(status, false);
}

cl_int CL_API_CALL hook_clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void *dst_ptr, const void *src_ptr,
                                           size_t size, EVENT_PARAMS) {
    struct transfer t;
    begin(&t, event);
    cl_int status = next.clEnqueueSVMMemcpy(queue, blocking, dst_ptr, src_ptr, size, wait_count, wait_list, t.event);
    if (recorded(&t, queue, status))
        record(&t, "copy SVM", size);
    return end(status, blocking);
}

cl_int CL_API_CALL hook_clEnqueueSVMMemFill(cl_command_queue queue, void *svm_ptr, const void *pattern,
                                            size_t pattern_size, size_t size, EVENT_PARAMS) {
    struct transfer t;
    begin(&t, event);
    cl_int status =
        next.clEnqueueSVMMemFill(queue, svm_ptr, pattern, pattern_size, size, wait_count, wait_list, t.event);
    if (recorded(&t, queue, status))
        record(&t, "fill SVM", size);
    return end(status, false);
}

cl_int CL_API_CALL hook_clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *svm_ptr,
                                        size_t size, EVENT_PARAMS) {
    struct transfer t;
    begin(&t, event);
    cl_int status = next.clEnqueueSVMMap(queue, blocking, flags, svm_ptr, size, wait_count, wait_list, t.event);
    if (recorded(&t, queue, status))
        record(&t, "map SVM", note_mapping(svm_ptr, size));
    return end(status, blocking);
}

cl_int CL_API_CALL hook_clEnqueueSVMUnmap(cl_command_queue queue, void *svm_ptr, EVENT_PARAMS) {
    struct transfer t;
    begin(&t, event);
    cl_int status = next.clEnqueueSVMUnmap(queue, svm_ptr, wait_count, wait_list, t.event);
    if (recorded(&t, queue, status))
        record(&t, "unmap", mapped_bytes(svm_ptr));
    return end(status, false);
}
