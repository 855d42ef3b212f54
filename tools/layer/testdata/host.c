/* host SCENARIO [LAUNCHES]: an OpenCL program that behaves in one of many ways.
 * What it prints must be the same with the layer as without. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "setup.h"

#include <CL/cl_icd.h>

static const char source[] =
    "kernel void bump(global uint *x) { size_t i = get_global_id(0); x[i] = x[i] * 3 + i; }\n"
    "kernel void by_lane(global uint *x) { x[get_global_id(0)] += get_local_id(0); }\n"
    "kernel void by_tile(global uint *x, local uint *t) {\n"
    "    t[get_local_id(0)] = get_global_id(0); barrier(CLK_LOCAL_MEM_FENCE); x[get_global_id(0)] += t[0]; }\n"
    "kernel void spin(global uint *x, int steps, int salt) {\n"
    "    uint v = x[get_global_id(0)];\n"
    "    for (int i = 0; i < steps; i++) v = v * v + salt;\n"
    "    x[get_global_id(0)] = v; }\n"
    "kernel void rebuilt(global uint *x) { x[get_group_id(0) * get_local_size(0) + get_local_id(0)]++; }\n"
    "kernel void counted(global uint *x) { atomic_add(x, get_global_id(0)); }\n";

/* Few sizes divide 2 * 61 items, so PoCL compiles few. */
static const size_t items = 122, own_size = 2;
static int launches = 40;
static cl_command_queue queue;
static cl_program program;
static cl_mem buffer;
static cl_kernel bump;

static void launch(cl_command_queue on, cl_kernel kernel, const size_t *local) {
    for (int i = 0; i < launches; i++)
        CHECK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &items, local, 0, NULL, NULL));
}

static void show(void) { printf("digest %08x\n", digest(queue, buffer, items)); }

static void loop(void) {
    launch(queue, bump, NULL);
    show();
}

/* One kernel in turn over two grids, and with a size of its own. */
static void grids(void) {
    const size_t flat[2] = {items, 1}, half = items / 2;
    for (int i = 0; i < launches; i++) {
        CHECK(clEnqueueNDRangeKernel(queue, bump, 1, NULL, &items, NULL, 0, NULL, NULL));
        CHECK(clEnqueueNDRangeKernel(queue, bump, 2, NULL, flat, (size_t[]){items, 1}, 0, NULL, NULL));
        CHECK(clEnqueueNDRangeKernel(queue, bump, 1, NULL, &half, NULL, 0, NULL, NULL));
    }
    show();
}

static void sized(void) {
    launch(queue, bump, &own_size);
    show();
}

static void shaped(void) {
    cl_kernel by_tile = kernel_on(program, "by_tile", buffer);
    CHECK(clSetKernelArg(by_tile, 1, items * sizeof(cl_uint), NULL));
    launch(queue, kernel_on(program, "by_lane", buffer), NULL);
    launch(queue, by_tile, NULL);
    show();
}

/* Kernels and programs of one name come and go, and so get each other's handles. */
static void reuse(void) {
    for (int round = 0; round < 6; round++) {
        cl_program version = build("kernel void k(global uint *x) { x[get_global_id(0)] += ID(0); }",
                                   round % 2 ? "-DID=get_local_id" : "-DID=get_global_id");
        cl_kernel kernel = kernel_on(version, "k", buffer);
        launch(queue, kernel, NULL);
        show();
        CHECK(clReleaseKernel(kernel));
        CHECK(clReleaseProgram(version));
    }
}

/* Programs are released as soon as their kernels are made. One kernel is never
 * launched. The context's count shows whether either program is left behind. */
static void dropped(void) {
    cl_kernel kernels[2];
    for (int i = 0; i < 2; i++) {
        cl_program brief = build("kernel void k(global uint *x) { x[get_global_id(0)]++; }", "");
        kernels[i] = kernel_on(brief, "k", buffer);
        CHECK(clReleaseProgram(brief));
        CHECK(clRetainKernel(kernels[i]));
        CHECK(clReleaseKernel(kernels[i]));
    }
    cl_uint before, after;
    CHECK(clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof before, &before, NULL));
    CHECK(clReleaseKernel(kernels[1]));
    CHECK(clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof after, &after, NULL));
    printf("%u references fewer\n", before - after);
    launch(queue, kernels[0], NULL);
    show();
}

static void include(void) {
    CHECK(chdir("sub"));
    launch(
        queue,
        kernel_on(build("#include \"id.h\"\nkernel void k(global uint *x) { x[get_global_id(0)] += ID(0); }", "-I inc"),
                  "k", buffer),
        NULL);
    show();
}

static void write_file(const char *name, const void *bytes, size_t size) {
    FILE *file = fopen(name, "w");
    CHECK(fwrite(bytes, size, 1, file) != 1 || fclose(file));
}

/* The header is another once the build is over. */
static void rewrites(void) {
    const char built[] = "#define ID get_local_id\n", later[] = "#define ID get_global_id\n";
    write_file("id.h", built, strlen(built));
    cl_program stale =
        build("#include \"id.h\"\nkernel void k(global uint *x) { x[get_global_id(0)] += ID(0); }", "-I .");
    write_file("id.h", later, strlen(later));
    launch(queue, kernel_on(stale, "k", buffer), NULL);
    show();
}

/* Loads the program from a file, which the first run writes. */
static void cached(void) {
    static unsigned char bytes[1 << 22];
    const unsigned char *binary = bytes;
    size_t size;
    FILE *file = fopen("cached.bin", "r");
    if (file) {
        size = fread(bytes, 1, sizeof bytes, file);
        program = clCreateProgramWithBinary(context, 1, devices, &size, &binary, NULL, NULL);
        CHECK(clBuildProgram(program, 0, NULL, "-DIGNORED", NULL, NULL));
    } else {
        CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
        CHECK(size > sizeof bytes || clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
        write_file("cached.bin", bytes, size);
    }
    launch(queue, kernel_on(program, "bump", buffer), NULL);
    launch(queue, kernel_on(program, "by_lane", buffer), NULL);
    cl_kernel by_tile = kernel_on(program, "by_tile", buffer);
    CHECK(clSetKernelArg(by_tile, 1, items * sizeof(cl_uint), NULL));
    launch(queue, by_tile, &own_size);
    show();
}

/* Kernels that rebuild the global id or use atomics, with a size of their own and without. */
static void proved(void) {
    for (int i = 0; i < 4; i++)
        launch(queue, kernel_on(program, i < 2 ? "rebuilt" : "counted", buffer), i % 2 ? &own_size : NULL);
    show();
}

/* One argument sets the work and takes two values. The other is new at each launch. */
static void spins(void) {
    cl_kernel spin = kernel_on(program, "spin", buffer);
    for (int i = 0; i < 2 * launches; i++) {
        CHECK(clSetKernelArg(spin, 1, sizeof(int), &(int){i < launches ? 40000 : 20}));
        CHECK(clSetKernelArg(spin, 2, sizeof(int), &(int){1 << i % 30}));
        CHECK(clEnqueueNDRangeKernel(queue, spin, 1, NULL, &items, NULL, 0, NULL, NULL));
        CHECK(clFinish(queue));
    }
    show();
}

/* Launches each of many grids once, on a kernel object of its own. */
static void ever_new(void) {
    cl_mem large = zeros((size_t)launches);
    for (size_t grid = 1; grid <= (size_t)launches; grid++) {
        cl_kernel fresh = kernel_on(program, "bump", large);
        CHECK(clEnqueueNDRangeKernel(queue, fresh, 1, NULL, &grid, &(size_t){1}, 0, NULL, NULL));
        CHECK(clFinish(queue));
        CHECK(clReleaseKernel(fresh));
    }
    printf("digest %08x\n", digest(queue, large, (size_t)launches));
}

/* The same, once the program's input has ended. */
static void later_new(void) {
    puts("built");
    while (getchar() != EOF)
        continue;
    ever_new();
}

static void describe_queue(cl_command_queue described) {
    cl_queue_properties list[8] = {0}, flags = 0;
    size_t size = 0;
    CHECK(clGetCommandQueueInfo(described, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
    cl_int status = clGetCommandQueueInfo(described, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size);
    printf("flags %lu, list %d %zu %lx %lx\n", flags, status, size, list[0], list[1]);
    cl_event event;
    CHECK(clEnqueueNDRangeKernel(described, bump, 1, NULL, &items, NULL, 0, NULL, &event));
    CHECK(clWaitForEvents(1, &event));
    cl_ulong time;
    cl_command_type type;
    cl_command_queue owner;
    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof owner, &owner, NULL));
    printf("type %x, own queue %d, times %d\n", type, owner == described,
           clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
    CHECK(clReleaseEvent(event));
}

static void queues(void) {
    const cl_queue_properties lists[][3] = {{0},
                                            {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE},
                                            {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE}};
    describe_queue(queue);
    describe_queue(new_queue(devices[0], CL_QUEUE_PROFILING_ENABLE));
    describe_queue(clCreateCommandQueueWithProperties(context, devices[0], NULL, NULL));
    for (int i = 0; i < 3; i++)
        describe_queue(clCreateCommandQueueWithProperties(context, devices[0], lists[i], NULL));
    show();
}

/* A queue that is made past the loader, as an extension's is, gets the handle of a released one. */
static void unseen_queue(void) {
    cl_command_queue released[16];
    for (int i = 0; i < 16; i++)
        released[i] = new_queue(devices[0], 0);
    for (int i = 0; i < 16; i++)
        CHECK(clReleaseCommandQueue(released[i]));
    cl_command_queue unseen =
        (*(cl_icd_dispatch **)context)->clCreateCommandQueue(context, devices[0], CL_QUEUE_PROFILING_ENABLE, NULL);
    describe_queue(unseen);
}

static void errors(void) {
    const size_t none = 0, odd = 7, cube[4] = {2, 2, 2, 2};
    cl_event event = NULL;
    cl_int status;
    printf("%d", clEnqueueNDRangeKernel(queue, clCreateKernel(program, "bump", NULL), 1, NULL, &items, NULL, 0, NULL,
                                        &event));
    printf(" %d", clEnqueueNDRangeKernel(NULL, bump, 1, NULL, &items, NULL, 0, NULL, &event));
    printf(" %d", clEnqueueNDRangeKernel(queue, bump, 0, NULL, &items, NULL, 0, NULL, &event));
    printf(" %d", clEnqueueNDRangeKernel(queue, bump, 4, NULL, cube, NULL, 0, NULL, &event));
    printf(" %d", clEnqueueNDRangeKernel(queue, bump, 1, NULL, &items, &odd, 0, NULL, &event));
    printf(" %d", clEnqueueNDRangeKernel(queue, bump, 1, NULL, &none, NULL, 0, NULL, NULL));
    printf(" %d", clEnqueueReadBuffer(queue, buffer, CL_TRUE, 1 << 20, 4, &status, 0, NULL, &event));
    int made = clCreateCommandQueue(context, devices[0], 1 << 20, &status) != NULL;
    printf(" %d %d, event %d\n", made, status, event != NULL);
    show();
}

/* Launches wait for something that the program does only after enqueueing them all. */
static void gated(void) {
    cl_event gate = clCreateUserEvent(context, NULL);
    CHECK(clEnqueueNDRangeKernel(queue, bump, 1, NULL, &items, NULL, 1, &gate, NULL));
    launch(queue, bump, NULL);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    show();
}

/* Each thread launches on a queue of its own, and on the one that all share. */
static void *work(void *result) {
    cl_command_queue own = new_queue(devices[0], 0);
    cl_mem mine = zeros(items);
    launch(own, kernel_on(program, "bump", mine), NULL);
    launch(queue, kernel_on(program, "bump", buffer), NULL);
    *(unsigned *)result = digest(own, mine, items);
    return NULL;
}

static void threads(void) {
    pthread_t workers[4];
    unsigned results[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&workers[i], NULL, work, &results[i]);
    for (int i = 0; i < 4; i++) {
        pthread_join(workers[i], NULL);
        printf("thread %08x\n", results[i]);
    }
    show();
}

/* One kernel object goes back and forth between the first device and the last. */
static void alternates(void) {
    cl_command_queue both[2] = {queue, new_queue(devices[device_count - 1], 0)};
    for (int i = 0; i < launches; i++) {
        CHECK(clEnqueueNDRangeKernel(both[i % 2], bump, 1, NULL, &items, NULL, 0, NULL, NULL));
        CHECK(clFinish(both[i % 2]));
    }
    show();
}

static void forks(void) {
    for (int round = 0; round < 3; round++) {
        launch(queue, bump, NULL);
        CHECK(clFinish(queue));
        int status;
        if (fork() == 0)
            exit(round);
        wait(&status);
        printf("child %d\n", WEXITSTATUS(status));
    }
    show();
}

/* As a daemon does, this closes every descriptor, and opens files in their place. */
static void closes(void) {
    loop();
    for (int fd = 3; fd < 256; fd++)
        close(fd);
    int file = open("taken", O_CREAT | O_WRONLY, 0600);
    for (int fd = file + 1; fd < 256; fd++)
        dup2(file, fd);
    loop();
    struct stat written;
    CHECK(fstat(file, &written));
    int open_ones = 0;
    for (int fd = file; fd < 256; fd++)
        open_ones += fcntl(fd, F_GETFD) >= 0;
    printf("%ld bytes written, %d open\n", written.st_size, open_ones);
}

static void transfers(void) {
    cl_uint data[64] = {7};
    const size_t origin[3] = {0}, region[3] = {16, 2, 1};
    cl_mem other = zeros(items);
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 256, data, 0, NULL, NULL));
    CHECK(clEnqueueFillBuffer(queue, other, data, 4, 0, 128, 0, NULL, NULL));
    CHECK(clEnqueueCopyBuffer(queue, other, buffer, 0, 64, 64, 0, NULL, NULL));
    CHECK(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, origin, origin, region, 0, 0, 0, 0, data, 0, NULL, NULL));
    cl_uint *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 48, 0, NULL, NULL, NULL);
    mapped[1] = 5;
    CHECK(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));
    cl_mem image = clCreateImage(context, 0, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8},
                                 &(cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D, 16, 2}, NULL, NULL);
    CHECK(clEnqueueWriteImage(queue, image, CL_TRUE, origin, region, 0, 0, data, 0, NULL, NULL));
    CHECK(clEnqueueTask(queue, bump, 0, NULL, NULL));
    show();
}

static void quits(void) {
    loop();
    _exit(3);
}

static void dies(void) {
    loop();
    raise(SIGKILL);
}

/* Works, waits for its input to end, and works again. */
static void pauses(void) {
    loop();
    while (getchar() != EOF)
        continue;
    loop();
}

int main(int argc, char **argv) {
#define SCENARIO(name) \
    { #name, name }
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        SCENARIO(loop),      SCENARIO(sized),        SCENARIO(shaped),     SCENARIO(reuse),     SCENARIO(include),
        SCENARIO(cached),    SCENARIO(rewrites),     SCENARIO(proved),     SCENARIO(spins),     SCENARIO(ever_new),
        SCENARIO(later_new), SCENARIO(unseen_queue), SCENARIO(queues),     SCENARIO(errors),    SCENARIO(gated),
        SCENARIO(threads),   SCENARIO(forks),        SCENARIO(closes),     SCENARIO(transfers), SCENARIO(quits),
        SCENARIO(dies),      SCENARIO(pauses),       SCENARIO(alternates), SCENARIO(grids),     SCENARIO(dropped),
    };
    if (argc > 2)
        launches = atoi(argv[2]);
    setvbuf(stdout, NULL, _IOLBF, 0);
    start();
    queue = new_queue(devices[0], 0);
    program = build(source, NULL);
    buffer = zeros(items);
    bump = kernel_on(program, "bump", buffer);
    for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            return 0;
        }
    }
    return 98;
}
