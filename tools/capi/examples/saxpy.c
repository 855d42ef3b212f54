/* Tunes the work-group size of a kernel while using it.
 *
 *     cc saxpy.c $(pkg-config --cflags --libs tunedb) -lOpenCL */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tunedb.h>

static const char *source = "kernel void saxpy(global float *y, float a, int n) {\n"
                            "    int i = get_global_id(0);\n"
                            "    if (i < n) y[i] += a * (i % 7);\n"
                            "}\n";

enum { ITEMS = 100005, STEPS = 50 };

static void cl(cl_int status) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "OpenCL error %d\n", status);
        exit(1);
    }
}

static void db(tunedb_status status) {
    if (status != TUNEDB_OK) {
        fprintf(stderr, "tunedb: %s\n", tunedb_last_error());
        exit(1);
    }
}

/* Launches the kernel once, with tunedb's size, and tells tunedb how that went. */
static void launch(cl_command_queue queue, cl_kernel kernel, tunedb_site *site, const tunedb_dataset *dataset) {
    const double args[] = {NAN, 2, ITEMS};
    const tunedb_launch known = {sizeof known, .args = args, .arg_count = 3};
    tunedb_choice choice = TUNEDB_INIT(tunedb_choice);
    cl_event event;
    for (;;) {
        db(tunedb_choose_for(site, dataset, &known, &choice));
        cl_int status =
            clEnqueueNDRangeKernel(queue, kernel, 1, NULL, choice.global, tunedb_local(&choice), 0, NULL, &event);
        if (!tunedb_local(&choice) || (status != CL_INVALID_WORK_GROUP_SIZE && status != CL_OUT_OF_RESOURCES)) {
            cl(status);
            break;
        }
        db(tunedb_record_failure(site, &choice, "refused"));
    }
    cl_ulong start, end;
    cl(clWaitForEvents(1, &event));
    cl(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    cl(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    cl(clReleaseEvent(event));
    db(tunedb_record(site, &choice, end - start));
}

int main(void) {
    static float y[ITEMS];
    const float a = 2;
    const cl_int n = ITEMS;
    cl_platform_id platform;
    cl_device_id device;
    cl(clGetPlatformIDs(1, &platform, NULL));
    cl(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    cl(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "saxpy", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof y, y, NULL);
    cl(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    cl(clSetKernelArg(kernel, 1, sizeof a, &a));
    cl(clSetKernelArg(kernel, 2, sizeof n, &n));

    tunedb_tuner *tuner;
    tunedb_site *site;
    tunedb_site_options options = TUNEDB_INIT(tunedb_site_options);
    options.padded = 1; /* the kernel checks its bounds */
    db(tunedb_open(NULL, &tuner));
    db(tunedb_prepare_cl(tuner, kernel, device, &options, &site));

    const size_t items = ITEMS;
    const tunedb_dataset dataset = tunedb_grid(1, &items);
    for (int step = 0; step < STEPS; step++)
        launch(queue, kernel, site, &dataset);

    tunedb_choice best = TUNEDB_INIT(tunedb_choice);
    db(tunedb_best(site, &dataset, &best));
    cl(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof y, y, 0, NULL, NULL));
    printf("last element %g; best %s (%s)\n", y[ITEMS - 1], best.config, best.source);
    db(tunedb_close(tuner));
    return 0;
}
