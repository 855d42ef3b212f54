/* The OpenCL functions that the layer stands in for. Each is
 * X(return type, name, parameters, arguments), and has a hook_NAME. */
#ifndef TUNEDB_HOOKS_H
#define TUNEDB_HOOKS_H

typedef void(CL_CALLBACK *build_callback)(cl_program, void *);

/* Every clEnqueue function has these three. */
#define EVENT_PARAMS cl_uint wait_count, const cl_event *wait_list, cl_event *event
#define EVENT_ARGS wait_count, wait_list, event

/* clang-format off */
#define HOOKS(X) \
    X(cl_command_queue, clCreateCommandQueue, \
      (cl_context context, cl_device_id device, cl_command_queue_properties properties, cl_int *error), \
      (context, device, properties, error)) \
    X(cl_command_queue, clCreateCommandQueueWithProperties, \
      (cl_context context, cl_device_id device, const cl_queue_properties *properties, cl_int *error), \
      (context, device, properties, error)) \
    X(cl_int, clGetCommandQueueInfo, \
      (cl_command_queue queue, cl_command_queue_info name, size_t size, void *value, size_t *size_ret), \
      (queue, name, size, value, size_ret)) \
    X(cl_int, clSetCommandQueueProperty, \
      (cl_command_queue queue, cl_command_queue_properties properties, cl_bool enable, \
       cl_command_queue_properties *old_properties), \
      (queue, properties, enable, old_properties)) \
    X(cl_int, clRetainCommandQueue, \
      (cl_command_queue queue), \
      (queue)) \
    X(cl_int, clReleaseCommandQueue, \
      (cl_command_queue queue), \
      (queue)) \
    X(cl_program, clCreateProgramWithSource, \
      (cl_context context, cl_uint count, const char **strings, const size_t *lengths, cl_int *error), \
      (context, count, strings, lengths, error)) \
    X(cl_program, clCreateProgramWithBinary, \
      (cl_context context, cl_uint num_devices, const cl_device_id *device_list, const size_t *lengths, \
       const unsigned char **binaries, cl_int *binary_status, cl_int *error), \
      (context, num_devices, device_list, lengths, binaries, binary_status, error)) \
    X(cl_int, clGetProgramInfo, \
      (cl_program program, cl_program_info name, size_t size, void *value, size_t *size_ret), \
      (program, name, size, value, size_ret)) \
    X(cl_int, clBuildProgram, \
      (cl_program program, cl_uint num_devices, const cl_device_id *device_list, const char *options, \
       build_callback notify, void *user_data), \
      (program, num_devices, device_list, options, notify, user_data)) \
    X(cl_int, clCompileProgram, \
      (cl_program program, cl_uint num_devices, const cl_device_id *device_list, const char *options, \
       cl_uint num_input_headers, const cl_program *input_headers, const char **header_include_names, \
       build_callback notify, void *user_data), \
      (program, num_devices, device_list, options, num_input_headers, input_headers, header_include_names, \
       notify, user_data)) \
    X(cl_program, clLinkProgram, \
      (cl_context context, cl_uint num_devices, const cl_device_id *device_list, const char *options, \
       cl_uint num_input_programs, const cl_program *input_programs, build_callback notify, void *user_data, \
       cl_int *error), \
      (context, num_devices, device_list, options, num_input_programs, input_programs, notify, user_data, \
       error)) \
    X(cl_event, clCreateUserEvent, \
      (cl_context context, cl_int *error), \
      (context, error)) \
    X(cl_int, clRetainContext, \
      (cl_context context), \
      (context)) \
    X(cl_int, clReleaseContext, \
      (cl_context context), \
      (context)) \
    X(cl_int, clSetKernelExecInfo, \
      (cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void *value), \
      (kernel, name, size, value)) \
    X(cl_kernel, clCreateKernel, \
      (cl_program program, const char *kernel_name, cl_int *error), \
      (program, kernel_name, error)) \
    X(cl_int, clCreateKernelsInProgram, \
      (cl_program program, cl_uint num_kernels, cl_kernel *kernels, cl_uint *num_kernels_ret), \
      (program, num_kernels, kernels, num_kernels_ret)) \
    X(cl_kernel, clCloneKernel, \
      (cl_kernel source_kernel, cl_int *error), \
      (source_kernel, error)) \
    X(cl_int, clSetKernelArg, \
      (cl_kernel kernel, cl_uint index, size_t size, const void *value), \
      (kernel, index, size, value)) \
    X(cl_int, clSetKernelArgSVMPointer, \
      (cl_kernel kernel, cl_uint index, const void *pointer), \
      (kernel, index, pointer)) \
    X(cl_int, clEnqueueNDRangeKernel, \
      (cl_command_queue queue, cl_kernel kernel, cl_uint dims, const size_t *offset, const size_t *global, \
       const size_t *local, EVENT_PARAMS), \
      (queue, kernel, dims, offset, global, local, EVENT_ARGS)) \
    X(cl_int, clEnqueueTask, \
      (cl_command_queue queue, cl_kernel kernel, EVENT_PARAMS), \
      (queue, kernel, EVENT_ARGS)) \
    X(cl_int, clFinish, \
      (cl_command_queue queue), \
      (queue)) \
    X(cl_int, clWaitForEvents, \
      (cl_uint num_events, const cl_event *event_list), \
      (num_events, event_list)) \
    X(cl_int, clGetEventInfo, \
      (cl_event event, cl_event_info name, size_t size, void *value, size_t *size_ret), \
      (event, name, size, value, size_ret)) \
    X(cl_int, clGetEventProfilingInfo, \
      (cl_event event, cl_profiling_info name, size_t size, void *value, size_t *size_ret), \
      (event, name, size, value, size_ret)) \
    X(cl_int, clEnqueueReadBuffer, \
      (cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size, void *ptr, \
       EVENT_PARAMS), \
      (queue, buffer, blocking, offset, size, ptr, EVENT_ARGS)) \
    X(cl_int, clEnqueueWriteBuffer, \
      (cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size, const void *ptr, \
       EVENT_PARAMS), \
      (queue, buffer, blocking, offset, size, ptr, EVENT_ARGS)) \
    X(cl_int, clEnqueueCopyBuffer, \
      (cl_command_queue queue, cl_mem src_buffer, cl_mem dst_buffer, size_t src_offset, size_t dst_offset, \
       size_t size, EVENT_PARAMS), \
      (queue, src_buffer, dst_buffer, src_offset, dst_offset, size, EVENT_ARGS)) \
    X(cl_int, clEnqueueFillBuffer, \
      (cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size, size_t offset, \
       size_t size, EVENT_PARAMS), \
      (queue, buffer, pattern, pattern_size, offset, size, EVENT_ARGS)) \
    X(cl_int, clEnqueueReadBufferRect, \
      (cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *buffer_origin, \
       const size_t *host_origin, const size_t *region, size_t buffer_row_pitch, size_t buffer_slice_pitch, \
       size_t host_row_pitch, size_t host_slice_pitch, void *ptr, EVENT_PARAMS), \
      (queue, buffer, blocking, buffer_origin, host_origin, region, buffer_row_pitch, buffer_slice_pitch, \
       host_row_pitch, host_slice_pitch, ptr, EVENT_ARGS)) \
    X(cl_int, clEnqueueWriteBufferRect, \
      (cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *buffer_origin, \
       const size_t *host_origin, const size_t *region, size_t buffer_row_pitch, size_t buffer_slice_pitch, \
       size_t host_row_pitch, size_t host_slice_pitch, const void *ptr, EVENT_PARAMS), \
      (queue, buffer, blocking, buffer_origin, host_origin, region, buffer_row_pitch, buffer_slice_pitch, \
       host_row_pitch, host_slice_pitch, ptr, EVENT_ARGS)) \
    X(cl_int, clEnqueueCopyBufferRect, \
      (cl_command_queue queue, cl_mem src_buffer, cl_mem dst_buffer, const size_t *src_origin, \
       const size_t *dst_origin, const size_t *region, size_t src_row_pitch, size_t src_slice_pitch, \
       size_t dst_row_pitch, size_t dst_slice_pitch, EVENT_PARAMS), \
      (queue, src_buffer, dst_buffer, src_origin, dst_origin, region, src_row_pitch, src_slice_pitch, \
       dst_row_pitch, dst_slice_pitch, EVENT_ARGS)) \
    X(cl_int, clEnqueueReadImage, \
      (cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin, const size_t *region, \
       size_t row_pitch, size_t slice_pitch, void *ptr, EVENT_PARAMS), \
      (queue, image, blocking, origin, region, row_pitch, slice_pitch, ptr, EVENT_ARGS)) \
    X(cl_int, clEnqueueWriteImage, \
      (cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin, const size_t *region, \
       size_t input_row_pitch, size_t input_slice_pitch, const void *ptr, EVENT_PARAMS), \
      (queue, image, blocking, origin, region, input_row_pitch, input_slice_pitch, ptr, EVENT_ARGS)) \
    X(cl_int, clEnqueueCopyImage, \
      (cl_command_queue queue, cl_mem src_image, cl_mem dst_image, const size_t *src_origin, \
       const size_t *dst_origin, const size_t *region, EVENT_PARAMS), \
      (queue, src_image, dst_image, src_origin, dst_origin, region, EVENT_ARGS)) \
    X(cl_int, clEnqueueFillImage, \
      (cl_command_queue queue, cl_mem image, const void *fill_color, const size_t *origin, const size_t *region, \
       EVENT_PARAMS), \
      (queue, image, fill_color, origin, region, EVENT_ARGS)) \
    X(cl_int, clEnqueueCopyImageToBuffer, \
      (cl_command_queue queue, cl_mem src_image, cl_mem dst_buffer, const size_t *src_origin, \
       const size_t *region, size_t dst_offset, EVENT_PARAMS), \
      (queue, src_image, dst_buffer, src_origin, region, dst_offset, EVENT_ARGS)) \
    X(cl_int, clEnqueueCopyBufferToImage, \
      (cl_command_queue queue, cl_mem src_buffer, cl_mem dst_image, size_t src_offset, const size_t *dst_origin, \
       const size_t *region, EVENT_PARAMS), \
      (queue, src_buffer, dst_image, src_offset, dst_origin, region, EVENT_ARGS)) \
    X(void *, clEnqueueMapBuffer, \
      (cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags map_flags, size_t offset, \
       size_t size, EVENT_PARAMS, cl_int *error), \
      (queue, buffer, blocking, map_flags, offset, size, EVENT_ARGS, error)) \
    X(void *, clEnqueueMapImage, \
      (cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags map_flags, const size_t *origin, \
       const size_t *region, size_t *image_row_pitch, size_t *image_slice_pitch, EVENT_PARAMS, cl_int *error), \
      (queue, image, blocking, map_flags, origin, region, image_row_pitch, image_slice_pitch, EVENT_ARGS, \
       error)) \
    X(cl_int, clEnqueueUnmapMemObject, \
      (cl_command_queue queue, cl_mem memobj, void *mapped_ptr, EVENT_PARAMS), \
      (queue, memobj, mapped_ptr, EVENT_ARGS)) \
    X(cl_int, clEnqueueSVMMemcpy, \
      (cl_command_queue queue, cl_bool blocking, void *dst_ptr, const void *src_ptr, size_t size, EVENT_PARAMS), \
      (queue, blocking, dst_ptr, src_ptr, size, EVENT_ARGS)) \
    X(cl_int, clEnqueueSVMMemFill, \
      (cl_command_queue queue, void *svm_ptr, const void *pattern, size_t pattern_size, size_t size, \
       EVENT_PARAMS), \
      (queue, svm_ptr, pattern, pattern_size, size, EVENT_ARGS)) \
    X(cl_int, clEnqueueSVMMap, \
      (cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *svm_ptr, size_t size, EVENT_PARAMS), \
      (queue, blocking, flags, svm_ptr, size, EVENT_ARGS)) \
    X(cl_int, clEnqueueSVMUnmap, \
      (cl_command_queue queue, void *svm_ptr, EVENT_PARAMS), \
      (queue, svm_ptr, EVENT_ARGS))
/* clang-format on */

#endif
