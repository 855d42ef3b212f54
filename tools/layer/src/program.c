#include "program.h"

#include <string.h>
#include <unistd.h>

#include "device.h"
#include "lock.h"
#include "mail.h"
#include "notice.h"
#include "rewrite.h"
#include "table.h"
#include "wire.h"

struct program {
    struct entry entry;
    _Atomic uint64_t number;
    /* tunedb's number for the build that made its binary, zero if that is unknown, or FROM_SOURCE. */
    _Atomic uint64_t origin;
};

#define FROM_SOURCE UINT64_MAX

static struct table programs;

uint64_t program_number(cl_program handle) {
    const struct program *program = table_find(&programs, handle);
    return program ? program->number : 0;
}

static struct program *entry_of(cl_program handle) {
    pthread_mutex_lock(&state_lock);
    struct program *program = handle ? table_add(&programs, handle, sizeof *program) : NULL;
    pthread_mutex_unlock(&state_lock);
    return program;
}

/* A new program may have the handle of one that was released. */
static cl_program renew(cl_program handle, uint64_t number, uint64_t origin) {
    struct program *program = entry_of(handle);
    if (program) {
        program->number = number;
        program->origin = origin;
    }
    return handle;
}

static void profile_build(const char *name, uint64_t start, bool succeeded) {
    uint64_t end = host_time();
    for (bool sent = wire_task() != TASK_PROFILE; !sent;) {
        pthread_mutex_lock(&state_lock);
        mail_begin(SAY_BUILD);
        mail_text(name);
        mail_words((const uint64_t[]){start, end, !succeeded}, 3);
        sent = mail_send();
        pthread_mutex_unlock(&state_lock);
        sent = sent || !wire_make_room();
    }
}

/* The variables through which drivers add to every build's options. */
static const char *const option_variables[] = {"POCL_EXTRA_BUILD_FLAGS", "AMD_OCL_BUILD_OPTIONS",
                                               "AMD_OCL_BUILD_OPTIONS_APPEND"};

/* The first of a build's devices; tunedb looks up what it has stored for these. */
struct targets {
    size_t count;
    uint64_t ids[16];
};

static uint64_t announce(const char *source, const char *options, uint64_t origin, const struct targets *targets) {
    char *directory = getcwd(NULL, 0);
    wire_begin(ASK_PROGRAM);
    wire_word(origin);
    wire_text(source);
    wire_text(directory);
    wire_word(1 + COUNT(option_variables));
    wire_text(options);
    for (size_t i = 0; i < COUNT(option_variables); i++)
        wire_text(getenv(option_variables[i]));
    wire_words(targets->ids, targets->count);
    free(directory);
    return wire_ask_word();
}

static bool is_among(cl_device_id device, cl_uint count, const cl_device_id *devices) {
    while (count > 0 && devices[count - 1] != device)
        count--;
    return count > 0;
}

/* Finds the devices of a build, and reports whether others keep an earlier build. */
static bool find_targets(cl_program handle, cl_uint count, const cl_device_id *devices, struct targets *targets) {
    cl_device_id *all = QUERY_BYTES(next.clGetProgramInfo, handle, CL_PROGRAM_DEVICES);
    uint64_t total = all ? QUERY_NUMBER(cl_uint, next.clGetProgramInfo, handle, CL_PROGRAM_NUM_DEVICES) : 0;
    bool others_built = false;
    for (size_t i = 0; i < total; i++) {
        cl_build_status status = CL_BUILD_NONE;
        if (devices && !is_among(all[i], count, devices))
            next.clGetProgramBuildInfo(handle, all[i], CL_PROGRAM_BUILD_STATUS, sizeof status, &status, NULL);
        else if (targets->count < COUNT(targets->ids))
            targets->ids[targets->count++] = device_describe(all[i]).id;
        others_built |= status == CL_BUILD_SUCCESS || status == CL_BUILD_IN_PROGRESS;
    }
    free(all);
    return others_built;
}

/* Returns the number of the build that is about to start. */
static uint64_t before_build(const struct program *program, cl_uint count, const cl_device_id *devices,
                             const char *options) {
    cl_program handle = (cl_program)program->entry.handle;
    struct targets targets = {0};
    bool others_built = find_targets(handle, count, devices, &targets);
    /* A driver may find a source inside a binary, but not the options that went with it. */
    uint64_t origin = program->origin;
    char *source = origin == FROM_SOURCE ? QUERY_BYTES(next.clGetProgramInfo, handle, CL_PROGRAM_SOURCE) : NULL;
    /* Programs of intermediate language are made unseen, so this one's entry may be a released program's. */
    size_t il_bytes = 0;
    if (origin && origin != FROM_SOURCE)
        next.clGetProgramInfo(handle, CL_PROGRAM_IL, 0, NULL, &il_bytes);
    uint64_t number = announce(source, options, origin == FROM_SOURCE || il_bytes > 1 ? 0 : origin, &targets);
    free(source);
    /* A kernel object has one number for all its devices. */
    return others_built && number != program->number ? 0 : number;
}

/* Returns the build's number, which changes if a header did meanwhile. tunedb
 * replies once its stored answers are in the mail, or are not worth more waiting. */
static uint64_t after_build(cl_program handle, uint64_t number, bool finished) {
    char *names = finished ? QUERY_BYTES(next.clGetProgramInfo, handle, CL_PROGRAM_KERNEL_NAMES) : NULL;
    wire_begin(ASK_BUILT);
    wire_word(number);
    wire_text(names);
    free(names);
    number = wire_ask_word();
    pthread_mutex_lock(&state_lock);
    notice_read_all();
    pthread_mutex_unlock(&state_lock);
    rewrite_build(handle, number, finished);
    return number;
}

cl_int CL_API_CALL hook_clBuildProgram(cl_program handle, cl_uint device_count, const cl_device_id *devices,
                                       const char *options, build_callback notify, void *user_data) {
    struct program *program = wire_task() != TASK_NONE ? entry_of(handle) : NULL;
    if (!program)
        return next.clBuildProgram(handle, device_count, devices, options, notify, user_data);
    /* The number is set first, because the callback may make kernels. */
    uint64_t earlier = program->number, number = before_build(program, device_count, devices, options);
    program->number = number;
    uint64_t start = host_time();
    cl_int status = next.clBuildProgram(handle, device_count, devices, options, notify, user_data);
    profile_build("build program", start, status == CL_SUCCESS);
    if (status == CL_SUCCESS)
        program->number = after_build(handle, number, !notify);
    else if (status == CL_INVALID_OPERATION || status == CL_INVALID_VALUE || status == CL_INVALID_DEVICE)
        program->number = earlier; /* nothing was built */
    else if (number != earlier)
        program->number = 0; /* a driver may have kept the earlier build, for some devices or all */
    return status;
}

cl_int CL_API_CALL hook_clCompileProgram(cl_program program, cl_uint device_count, const cl_device_id *devices,
                                         const char *options, cl_uint header_count, const cl_program *headers,
                                         const char **header_names, build_callback notify, void *user_data) {
    struct program *compiled = entry_of(program);
    if (compiled)
        compiled->number = 0;
    uint64_t start = host_time();
    cl_int status = next.clCompileProgram(program, device_count, devices, options, header_count, headers, header_names,
                                          notify, user_data);
    profile_build("compile program", start, status == CL_SUCCESS);
    return status;
}

/* The linked program's handle is not known when its callback runs, so the
 * callback goes through here, and finds no number of a released program. */
struct link_callback {
    build_callback notify;
    void *user_data;
};

static void CL_CALLBACK after_link(cl_program program, void *data) {
    struct link_callback callback = *(struct link_callback *)data;
    free(data);
    callback.notify(renew(program, 0, 0), callback.user_data);
}

cl_program CL_API_CALL hook_clLinkProgram(cl_context context, cl_uint device_count, const cl_device_id *devices,
                                          const char *options, cl_uint input_count, const cl_program *inputs,
                                          build_callback notify, void *user_data, cl_int *error) {
    struct link_callback *callback = notify ? malloc(sizeof *callback) : NULL;
    if (callback)
        *callback = (struct link_callback){notify, user_data};
    uint64_t start = host_time();
    cl_int status;
    cl_program program = next.clLinkProgram(context, device_count, devices, options, input_count, inputs,
                                            callback ? after_link : notify, callback ? callback : user_data, &status);
    profile_build("link program", start, status == CL_SUCCESS);
    if (error)
        *error = status;
    return renew(program, program ? announce(NULL, options, 0, &(struct targets){0}) : 0, 0);
}

cl_program CL_API_CALL hook_clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                                      const size_t *lengths, cl_int *error) {
    return renew(next.clCreateProgramWithSource(context, count, strings, lengths, error), 0, FROM_SOURCE);
}

/* tunedb's limit on a message is 64 MiB. */
enum { LARGEST_BINARY = 60 << 20 };

static uint64_t tell_of_binary(enum message type, uint64_t number, const unsigned char *binary, size_t length) {
    if (!binary || length == 0 || length > LARGEST_BINARY)
        return 0;
    wire_begin(type);
    wire_word(number);
    wire_bytes(binary, length);
    return wire_ask_word();
}

cl_program CL_API_CALL hook_clCreateProgramWithBinary(cl_context context, cl_uint device_count,
                                                      const cl_device_id *devices, const size_t *lengths,
                                                      const unsigned char **binaries, cl_int *statuses, cl_int *error) {
    cl_program program =
        next.clCreateProgramWithBinary(context, device_count, devices, lengths, binaries, statuses, error);
    /* The binaries of all devices must come from one build. */
    uint64_t origin = 0;
    for (cl_uint i = 0; program && i < device_count && (i == 0 || origin); i++) {
        uint64_t number = tell_of_binary(ASK_BINARY, 0, binaries[i], lengths[i]);
        origin = i == 0 || number == origin ? number : 0;
    }
    return renew(program, origin, origin);
}

/* A program that fetches its binaries is about to cache them. */
cl_int CL_API_CALL hook_clGetProgramInfo(cl_program program, cl_program_info name, size_t size, void *value,
                                         size_t *size_ret) {
    cl_int status = next.clGetProgramInfo(program, name, size, value, size_ret);
    uint64_t number = name == CL_PROGRAM_BINARIES && value && status == CL_SUCCESS ? program_number(program) : 0;
    if (!number)
        return status;
    size_t *lengths = QUERY_BYTES(next.clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    uint64_t count = lengths ? QUERY_NUMBER(cl_uint, next.clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES) : 0;
    for (size_t i = 0; i < count && i < size / sizeof(void *); i++)
        tell_of_binary(ASK_SAVED, number, ((unsigned char **)value)[i], lengths[i]);
    free(lengths);
    return status;
}
