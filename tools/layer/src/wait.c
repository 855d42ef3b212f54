/* The calls by which a program learns that commands have ended. */
#include "pending.h"

cl_int CL_API_CALL hook_clFinish(cl_command_queue queue) {
    cl_int status = next.clFinish(queue);
    pending_collect();
    return status;
}

cl_int CL_API_CALL hook_clWaitForEvents(cl_uint count, const cl_event *events) {
    cl_int status = next.clWaitForEvents(count, events);
    pending_collect();
    return status;
}

cl_int CL_API_CALL hook_clGetEventInfo(cl_event event, cl_event_info name, size_t size, void *value, size_t *size_ret) {
    cl_int status = next.clGetEventInfo(event, name, size, value, size_ret);
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && status == CL_SUCCESS && value && *(cl_int *)value <= CL_COMPLETE)
        pending_collect();
    return status;
}

cl_int CL_API_CALL hook_clReleaseCommandQueue(cl_command_queue queue) {
    pending_collect();
    return queue_release(queue);
}
