/* optimized SCENARIO: launches kernels that a rewrite makes much faster, and prints digests of their output.
 * "usual" is what is optimized; each other scenario breaks one of its conditions, or passes other kinds of argument. */
#include "setup.h"

enum { N = 4096, TERMS = 256, BYTES = N * sizeof(cl_uint) };

static const char *const source =
    "#include \"scale.h\"\n"
    /* The store in the loop and the division by an argument are what the rewrites remove. */
    "kernel void sums(global uint *out, global const uint *in, uint divisor, int terms, uint step) {\n"
    "  size_t i = get_global_id(0);\n"
    "  for (int k = 0; k < terms; k++) out[i] += (in[i] + k) / divisor * SCALE + step;\n"
    "}\n"
    "typedef struct { int add; float times; } settings;\n"
    "kernel void kinds(global uint *out, read_only image2d_t picture, sampler_t sampler, settings s, int2 shift,\n"
    "                  local uint *tile, global uint *low, global uint *high, global uint *none) {\n"
    "  size_t i = get_global_id(0) - get_global_offset(0), here = get_local_id(0);\n"
    "  tile[here] = read_imageui(picture, sampler, (int2)(i, 1) + shift).x * s.times + s.add + high[i] + (none == 0);\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  out[i] = tile[get_local_size(0) - 1 - here] + (low + 256 == high);\n"
    "}\n";

static cl_command_queue queue;
static cl_uint counting[2 * N];

#define SET(kernel, index, type, ...) CHECK(clSetKernelArg(kernel, index, sizeof(type), &(type){__VA_ARGS__}))

static cl_mem filled(cl_mem_flags flags, void *data, size_t bytes) {
    return clCreateBuffer(context, flags, bytes, data, NULL);
}

static cl_mem part(cl_mem parent, size_t start, size_t bytes) {
    return clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){start, bytes}, NULL);
}

static void sums(cl_program program, cl_mem out, cl_mem in, cl_uint divisor, size_t offset, size_t grid) {
    for (cl_uint step = 0; step < 3; step++) {
        cl_kernel kernel = kernel_on(program, "sums", out);
        SET(kernel, 1, cl_mem, in);
        SET(kernel, 2, cl_uint, divisor);
        SET(kernel, 3, cl_int, TERMS);
        SET(kernel, 4, cl_uint, step);
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &grid, (size_t[]){64}, 0, NULL, NULL));
        CHECK(clReleaseKernel(kernel));
    }
    printf("%u\n", digest(queue, out, N));
}

/* The launch waits for a user's event, so a capture that waited for the device would never end. */
static void kinds(cl_program program) {
    cl_mem out = zeros(N), parent = filled(CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_NO_ACCESS, counting, BYTES);
    cl_kernel kernel = kernel_on(program, "kinds", out);
    const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 32, .image_height = 4};
    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT32};
    struct settings {
        cl_int add;
        cl_float times;
    };
    SET(kernel, 1, cl_mem, clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, counting, NULL));
    SET(kernel, 2, cl_sampler, clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, NULL));
    SET(kernel, 3, struct settings, 7, 2.5f);
    SET(kernel, 4, cl_int2, {-3, 1});
    CHECK(clSetKernelArg(kernel, 5, 16 * sizeof(cl_uint), NULL));
    SET(kernel, 6, cl_mem, part(parent, 1024, 2048));
    SET(kernel, 7, cl_mem, part(parent, 2048, 2048));
    SET(kernel, 8, cl_mem, NULL);
    cl_event gate = clCreateUserEvent(context, NULL);
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, (size_t[]){5}, (size_t[]){64}, (size_t[]){16}, 1, &gate, NULL));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    cl_uint results[N];
    CHECK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof results, results, 0, NULL, NULL));
    for (size_t i = 0; i < 64; i++)
        printf("%u ", results[i]);
}

int main(int argc, char **argv) {
    start();
    queue = new_queue(devices[0], 0);
    for (cl_uint i = 0; i < 2 * N; i++)
        counting[i] = i;
    cl_program program = build(source, "-I include");
    cl_mem out = zeros(N), in = filled(CL_MEM_COPY_HOST_PTR, counting, 2 * BYTES);
    for (int i = 1; i < argc; i++) {
        if (!strcmp(argv[i], "usual"))
            sums(program, out, in, 7, 0, N);
        else if (!strcmp(argv[i], "apart"))
            sums(program, part(in, BYTES, BYTES), part(in, 0, BYTES), 7, 0, N);
        else if (!strcmp(argv[i], "same"))
            sums(program, in, in, 7, 0, N);
        else if (!strcmp(argv[i], "parts"))
            sums(program, part(in, 0, BYTES), in, 7, 0, N);
        else if (!strcmp(argv[i], "host"))
            sums(program, filled(CL_MEM_USE_HOST_PTR, counting, BYTES), filled(CL_MEM_USE_HOST_PTR, counting, BYTES), 7,
                 0, N);
        else if (!strcmp(argv[i], "scalar"))
            sums(program, out, in, 5, 0, N);
        else if (!strcmp(argv[i], "grid"))
            sums(program, out, in, 7, 0, N / 2);
        else if (!strcmp(argv[i], "offset"))
            sums(program, zeros(2 * N), in, 7, 64, N);
        else if (!strcmp(argv[i], "shrinking"))
            for (size_t grid = N - 64; grid >= N - 8 * 64; grid -= 64)
                sums(program, out, in, 7, 0, grid);
        else if (!strcmp(argv[i], "kinds"))
            kinds(program);
    }
    CHECK(clFinish(queue));
    return 0;
}
