#include "capture.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lock.h"
#include "mail.h"
#include "memory.h"
#include "wire.h"

/* What tunedb has said of a site's parameters. */
struct signature {
    struct entry entry;
    uint64_t site;
    char *roles;     /* NULL if its launches are not wanted */
    uint64_t latest; /* the hash of the launch that was last asked about */
};

static struct table signatures;

static const char *roles_of(const struct site *site) {
    pthread_mutex_lock(&state_lock);
    struct signature *signature = table_add(&signatures, site, sizeof *signature);
    const struct signature known = signature ? *signature : (struct signature){.site = site->number};
    pthread_mutex_unlock(&state_lock);
    if (known.site == site->number)
        return known.roles;
    wire_begin(ASK_ROLES);
    wire_word(site->number);
    struct reply reply = wire_ask_long();
    char *roles = reply_text(&reply);
    free(reply.bytes);
    pthread_mutex_lock(&state_lock);
    signature->site = site->number;
    signature->roles = roles;
    signature->latest = 0;
    pthread_mutex_unlock(&state_lock);
    return roles;
}

/* Tells of a launch by mail if it is just like the site's last, and reports whether it did. That spares the wait for a
 * reply. */
static bool tell_repeated(const struct launch *l, const struct arguments *arguments, const struct site *site) {
    const struct size sizes[] = {grid_of(l), own_size_of(l), size_of(l->dims, l->offset)};
    uint64_t hash = 1;
    for (size_t i = 0; i < COUNT(sizes); i++)
        for (size_t dim = 0; dim < COUNT(sizes[i].extent); dim++)
            hash = mix(hash, sizes[i].extent[dim]);
    for (size_t i = 0; i < arguments->count; i++) {
        const struct argument *argument = &arguments->at[i];
        const unsigned char *bytes = argument_bytes(argument);
        for (size_t at = 0; argument->kind == ARGUMENT_BYTES && at < argument->size; at++)
            hash = mix(hash, bytes[at]);
    }
    pthread_mutex_lock(&state_lock);
    struct signature *signature = table_find(&signatures, site);
    bool told = signature->latest == hash && MAIL(SAY_REPEATED, site->number);
    signature->latest = hash;
    pthread_mutex_unlock(&state_lock);
    return told;
}

/* An argument as ASK_CAPTURE tells of it. */
struct passed {
    uint64_t as;
    union {
        struct {
            uint64_t handle;
            struct region region;
            uint64_t order, channel, pixel_bytes;
            struct size extents;
        } memory;
        uint64_t sampler[3];
    };
};

static bool describe_memory(cl_mem memory, struct passed *passed) {
    passed->memory.handle = (uintptr_t)memory;
    if (!memory_locate(memory, &passed->memory.region))
        return false;
    uint64_t type = QUERY_NUMBER(cl_mem_object_type, next.clGetMemObjectInfo, memory, CL_MEM_TYPE);
    cl_image_format format;
    if (type == CL_MEM_OBJECT_BUFFER)
        return true;
    if (type == CL_MEM_OBJECT_PIPE || next.clGetImageInfo(memory, CL_IMAGE_FORMAT, sizeof format, &format, NULL))
        return false;
#define IMAGE_NUMBER(name) QUERY_NUMBER(size_t, next.clGetImageInfo, memory, name)
    passed->memory.order = format.image_channel_order;
    passed->memory.channel = format.image_channel_data_type;
    passed->memory.pixel_bytes = IMAGE_NUMBER(CL_IMAGE_ELEMENT_SIZE);
    uint64_t *extent = passed->memory.extents.extent;
    *extent++ = IMAGE_NUMBER(CL_IMAGE_WIDTH);
    if (type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY || type == CL_MEM_OBJECT_IMAGE3D)
        *extent++ = IMAGE_NUMBER(CL_IMAGE_HEIGHT);
    if (type == CL_MEM_OBJECT_IMAGE3D)
        *extent = IMAGE_NUMBER(CL_IMAGE_DEPTH);
    if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY)
        *extent = IMAGE_NUMBER(CL_IMAGE_ARRAY_SIZE);
#undef IMAGE_NUMBER
    return passed->memory.pixel_bytes > 0;
}

static void describe(const struct argument *argument, char role, bool indirect, struct passed *passed) {
    cl_mem memory = memory_of(argument);
    if (argument->kind == ARGUMENT_UNSET) {
        passed->as = PASSED_UNKNOWN;
    } else if (argument->kind == ARGUMENT_SVM || (indirect && role == ROLE_MEMORY)) {
        passed->as = PASSED_SHARED;
    } else if (argument->kind == ARGUMENT_NULL || (role == ROLE_MEMORY && !memory)) {
        passed->as = PASSED_NULL;
    } else if (role == ROLE_MEMORY) {
        passed->as = describe_memory(memory, passed) ? PASSED_MEMORY : PASSED_UNKNOWN;
    } else if (role == ROLE_SAMPLER && argument->size == sizeof(cl_sampler)) {
        static const cl_sampler_info names[] = {CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE,
                                                CL_SAMPLER_FILTER_MODE};
        passed->as = PASSED_SAMPLER;
        for (size_t i = 0; i < COUNT(names); i++)
            passed->sampler[i] =
                QUERY_NUMBER(cl_uint, next.clGetSamplerInfo, (cl_sampler)(uintptr_t)argument->word, names[i]);
    } else {
        passed->as = PASSED_VALUE;
    }
}

static struct reply ask(const struct launch *l, uint64_t site, const struct argument *arguments,
                        const struct passed *passed, size_t count) {
    wire_begin(ASK_CAPTURE);
    wire_word(site);
    wire_size(grid_of(l));
    wire_size(own_size_of(l));
    wire_size(size_of(l->dims, l->offset));
    for (size_t i = 0; i < count; i++) {
        wire_word(passed[i].as);
        if (passed[i].as == PASSED_VALUE)
            wire_bytes(argument_bytes(&arguments[i]), arguments[i].size);
        else if (passed[i].as == PASSED_NULL)
            wire_word(arguments[i].size);
        else if (passed[i].as == PASSED_MEMORY)
            wire_words(&passed[i].memory.handle, sizeof passed[i].memory / sizeof(uint64_t));
        else if (passed[i].as == PASSED_SAMPLER)
            wire_words(passed[i].sampler, COUNT(passed[i].sampler));
    }
    return wire_ask_long();
}

/* Once a program has a user event, any command may wait for something that the
 * program does later, so a capture must not wait for the device. */
static _Atomic bool has_user_events;

cl_event CL_API_CALL hook_clCreateUserEvent(cl_context context, cl_int *error) {
    has_user_events = true;
    return next.clCreateUserEvent(context, error);
}

static bool write_file(const char *path, const char *data, size_t bytes, size_t offset) {
    int file = path ? open(path, O_WRONLY | O_CLOEXEC) : -1;
    ssize_t written = 1;
    for (; file >= 0 && bytes > 0 && written > 0; bytes -= (size_t)written) {
        if ((written = pwrite(file, data, bytes, (off_t)offset)) < 0)
            break;
        data += written;
        offset += (size_t)written;
    }
    return file >= 0 && close(file) == 0 && bytes == 0;
}

/* A read that is not waited for goes straight into a mapped file, so it is saved however the process ends. */
struct mapping {
    char *start;
    size_t length;
};

static struct mapping *map_file(const char *path, size_t length) {
    int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (file < 0)
        return NULL;
    /* Without its blocks, a full disk would end the program with SIGBUS. */
    void *start = posix_fallocate(file, 0, (off_t)length) == 0
                      ? mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                      : MAP_FAILED;
    close(file);
    struct mapping *mapping = start != MAP_FAILED ? malloc(sizeof *mapping) : NULL;
    if (mapping)
        *mapping = (struct mapping){start, length};
    else if (start != MAP_FAILED)
        munmap(start, length);
    return mapping;
}

static void CL_CALLBACK unmap(cl_event event, cl_int status, void *data) {
    (void)event;
    (void)status;
    struct mapping *mapping = data;
    munmap(mapping->start, mapping->length);
    free(mapping);
}

/* The commands of one capture, each of which waits for the one before, or for the launch's own list. */
struct chain {
    const struct launch *launch;
    cl_context context;
    cl_event last;
};

#define AFTER(chain, event) \
    (chain)->last ? 1 : (chain)->launch->wait_count, (chain)->last ? &(chain)->last : (chain)->launch->wait_list, event

static bool extend(struct chain *chain, cl_int status, const cl_event *event) {
    if (status != CL_SUCCESS)
        return false;
    if (chain->last)
        next.clReleaseEvent(chain->last);
    chain->last = *event;
    return true;
}

/* Reads a buffer, or an image with the given region. */
static bool read_memory(struct chain *chain, cl_mem memory, const size_t *region, size_t bytes, cl_bool wait,
                        void *to) {
    cl_command_queue queue = chain->launch->queue;
    cl_event event;
    cl_int status =
        region ? next.clEnqueueReadImage(queue, memory, wait, (size_t[3]){0}, region, 0, 0, to, AFTER(chain, &event))
               : next.clEnqueueReadBuffer(queue, memory, wait, 0, bytes, to, AFTER(chain, &event));
    return extend(chain, status, &event);
}

static bool read_into(struct chain *chain, cl_mem memory, const size_t *region, size_t bytes, const char *path,
                      size_t offset) {
    if (!has_user_events) {
        char *data = malloc(bytes);
        bool saved =
            data && read_memory(chain, memory, region, bytes, CL_TRUE, data) && write_file(path, data, bytes, offset);
        free(data);
        return saved;
    }
    struct mapping *mapping = map_file(path, offset + bytes);
    bool queued = mapping && read_memory(chain, memory, region, bytes, CL_FALSE, mapping->start + offset);
    if (queued)
        next.clSetEventCallback(chain->last, CL_COMPLETE, unmap, mapping); /* if that fails, the file stays mapped */
    else if (mapping)
        unmap(NULL, 0, mapping);
    return queued;
}

static bool save_memory(struct chain *chain, const struct passed *passed, const char *path, size_t offset) {
    cl_mem memory = (cl_mem)(uintptr_t)passed->memory.handle;
    size_t extents[3], bytes = passed->memory.pixel_bytes;
    for (size_t i = 0; i < COUNT(extents); i++)
        bytes *= extents[i] = passed->memory.extents.extent[i] ? passed->memory.extents.extent[i] : 1;
    const size_t *region = bytes ? extents : NULL;
    bytes = region ? bytes : passed->memory.region.bytes;
    uint64_t flags = QUERY_NUMBER(cl_mem_flags, next.clGetMemObjectInfo, memory, CL_MEM_FLAGS);
    if (!(flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)))
        return read_into(chain, memory, region, bytes, path, offset);

    cl_command_queue queue = chain->launch->queue;
    cl_mem copy = next.clCreateBuffer(chain->context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
    if (!copy)
        return false;
    cl_event event;
    cl_int status =
        region ? next.clEnqueueCopyImageToBuffer(queue, memory, copy, (size_t[3]){0}, region, 0, AFTER(chain, &event))
               : next.clEnqueueCopyBuffer(queue, memory, copy, 0, 0, bytes, AFTER(chain, &event));
    bool saved = extend(chain, status, &event) && read_into(chain, copy, NULL, bytes, path, offset);
    next.clReleaseMemObject(copy);
    return saved;
}

/* The device itself marks the files as whole, with one more read. A callback might come after the process has ended. */
static void mark_done(struct chain *chain, const char *path) {
    cl_mem mark = next.clCreateBuffer(chain->context, CL_MEM_COPY_HOST_PTR, 1, &(char){1}, NULL);
    if (mark) {
        read_into(chain, mark, NULL, 1, path, 0);
        next.clReleaseMemObject(mark);
    }
}

static cl_event save(const struct launch *l, struct reply *request, const struct passed *passed, size_t count) {
    struct chain chain = {.launch = l};
    next.clGetCommandQueueInfo(l->queue, CL_QUEUE_CONTEXT, sizeof chain.context, &chain.context, NULL);
    char *done = reply_text(request);
    bool saved = true;
    for (uint64_t left = reply_word(request); saved && left > 0; left--) {
        uint64_t index = reply_word(request), offset = reply_word(request);
        char *path = reply_text(request);
        saved = index < count && passed[index].as == PASSED_MEMORY && save_memory(&chain, &passed[index], path, offset);
        free(path);
    }
    if (saved)
        mark_done(&chain, done);
    free(done);
    return chain.last;
}

cl_event capture_launch(const struct launch *l, const struct kernel *kernel, const struct site *site) {
    const char *roles = roles_of(site);
    if (!roles || tell_repeated(l, &kernel->arguments, site))
        return NULL;
    int error = errno;
    /* With another number of arguments, the roles are not to be trusted. */
    size_t count = strlen(roles) == kernel->arguments.count ? kernel->arguments.count : 0;
    struct passed *passed = calloc(count + 1, sizeof *passed);
    if (!passed)
        return NULL;
    for (size_t i = 0; i < count; i++)
        describe(&kernel->arguments.at[i], roles[i], kernel->indirect, &passed[i]);
    struct reply request = ask(l, site->number, kernel->arguments.at, passed, count);
    cl_event saved = request.bytes ? save(l, &request, passed, count) : NULL;
    free(request.bytes);
    free(passed);
    errno = error;
    return saved;
}
