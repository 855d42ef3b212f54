#include "rewrite.h"

#include <stdatomic.h>

#include "lock.h"
#include "mail.h"
#include "memory.h"
#include "wire.h"

/* What a plan asks of one argument. */
struct demand {
    uint64_t access;
    uint64_t size, word; /* of a constant; the size is zero for any other */
};

/* A plan, built for one device of one context. It is never freed, so launches need no lock to find it. */
struct rewrite {
    _Atomic(struct rewrite *) next; /* of its function */
    struct rewrite *chain;          /* of all */
    _Atomic(cl_context) context;    /* NULL while it is not built */
    cl_device_id device;
    uint64_t number;

    struct size smallest, largest, own, offset, group, span, stride;
    bool any_offset, distinct, tail, passes_grid;

    /* The kernel is NULL if only the size changes. All threads share it, and hold the lock while they use it. */
    cl_kernel kernel;
    pthread_mutex_t lock;

    size_t count;
    struct demand demands[];
};

static struct rewrite *all_rewrites; /* guarded by state_lock */

/* OpenCL promises that a kernel's arguments take 1024 bytes, and each takes at least one. */
enum { MOST_ARGUMENTS = 1024, MOST_MEMORIES = MOST_ARGUMENTS / sizeof(cl_mem) };

static struct rewrite *read_plan(struct reply *reply) {
    struct rewrite plan = {.number = reply_word(reply), .lock = PTHREAD_MUTEX_INITIALIZER};
    struct size *sizes[] = {&plan.smallest, &plan.largest, &plan.own,   &plan.offset,
                            &plan.group,    &plan.span,    &plan.stride};
    for (size_t i = 0; i < COUNT(sizes); i++)
        *sizes[i] = reply_size(reply);
    bool *flags[] = {&plan.any_offset, &plan.distinct, &plan.tail, &plan.passes_grid};
    for (size_t i = 0; i < COUNT(flags); i++)
        *flags[i] = reply_word(reply);
    plan.count = reply_word(reply);
    bool usable = plan.count <= MOST_ARGUMENTS && plan.number < MAX_REWRITES && plan.span.extent[2] > 0;
    struct rewrite *r = usable ? malloc(sizeof *r + plan.count * sizeof *r->demands) : NULL;
    if (r)
        *r = plan;
    for (size_t i = 0; r && i < r->count; i++) {
        r->demands[i].access = reply_word(reply);
        r->demands[i].size = reply_word(reply);
        r->demands[i].word = reply_word(reply);
    }
    return r;
}

static cl_kernel build_kernel(cl_context context, cl_device_id device, const char *source, const char *options,
                              const char *name) {
    cl_program program = next.clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (!program)
        return NULL;
    bool built = next.clBuildProgram(program, 1, &device, options, NULL, NULL) == CL_SUCCESS;
    cl_kernel kernel = built ? next.clCreateKernel(program, name, NULL) : NULL;
    next.clReleaseProgram(program);
    return kernel;
}

/* Returns a function's entry for a plan in a context, or with NULL one that is free. The caller holds state_lock. */
static struct rewrite *find(const struct function *function, const struct rewrite *plan, cl_context context) {
    struct rewrite *r = function->rewrites;
    while (r &&
           (r->number != plan->number || r->device != plan->device || r->context != context || (!context && r->kernel)))
        r = r->next;
    return r;
}

/* Adds a plan after a function's others, since tunedb sends the best first. It takes the plan over. */
static void add(struct function *function, struct rewrite *plan, cl_context context, cl_kernel kernel) {
    pthread_mutex_lock(&state_lock);
    struct rewrite *r = find(function, plan, NULL);
    if (r) {
        free(plan);
    } else {
        _Atomic(struct rewrite *) *end = &function->rewrites;
        while (*end)
            end = &(*end)->next;
        plan->chain = all_rewrites;
        *end = all_rewrites = r = plan;
    }
    r->kernel = kernel;
    r->context = context;
    pthread_mutex_unlock(&state_lock);
}

/* Builds the next plan of a reply, and reports whether there was one. */
static bool build_next(struct reply *reply, uint64_t program, cl_context context, cl_device_id device) {
    char *name = reply_text(reply), *source = reply_text(reply), *options = reply_text(reply);
    struct rewrite *plan = name && source && options ? read_plan(reply) : NULL;
    bool found = plan != NULL;
    if (found) {
        plan->device = device;
        pthread_mutex_lock(&state_lock);
        struct function *function = function_named(program, name);
        bool wanted = function && !find(function, plan, context);
        pthread_mutex_unlock(&state_lock);
        uint64_t start = host_time();
        cl_kernel kernel = wanted && *source ? build_kernel(context, device, source, options, name) : NULL;
        mail_spend(start);
        if (wanted && (kernel || !*source))
            add(function, plan, context, kernel);
        else
            free(plan);
    }
    free(name);
    free(source);
    free(options);
    return found;
}

void rewrite_build(cl_program program, uint64_t number, bool finished) {
    cl_context context;
    if (!number || wire_task() == TASK_PROFILE ||
        next.clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof context, &context, NULL) != CL_SUCCESS)
        return;
    char *names = finished ? QUERY_BYTES(next.clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES) : NULL;
    cl_device_id *devices = QUERY_BYTES(next.clGetProgramInfo, program, CL_PROGRAM_DEVICES);
    uint64_t count = devices ? QUERY_NUMBER(cl_uint, next.clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES) : 0;
    for (size_t i = 0; i < count; i++) {
        cl_build_status status = CL_BUILD_NONE;
        next.clGetProgramBuildInfo(program, devices[i], CL_PROGRAM_BUILD_STATUS, sizeof status, &status, NULL);
        if (status != CL_BUILD_SUCCESS && status != CL_BUILD_IN_PROGRESS)
            continue;
        uint64_t device = device_describe(devices[i]).id;
        wire_begin(ASK_REWRITES);
        wire_word(number);
        wire_word(device);
        wire_text(names);
        struct reply reply = wire_ask_long();
        while (build_next(&reply, number, context, devices[i]))
            continue;
        free(reply.bytes);
    }
    free(devices);
    free(names);
}

/* Works out the plan's global size, and reports whether the launch's range meets the conditions. */
static bool fit_range(const struct rewrite *r, const struct launch *l, size_t *global) {
    const struct size grid = grid_of(l), own = own_size_of(l), offset = size_of(l->dims, l->offset);
    if (!same_size(&own, &r->own) || (!r->any_offset && !same_size(&offset, &r->offset)))
        return false;
    for (size_t i = 0; i < COUNT(grid.extent); i++) {
        uint64_t extent = grid.extent[i], group = r->group.extent[i] ? r->group.extent[i] : 1, span = r->span.extent[i];
        if (extent < r->smallest.extent[i] || extent > r->largest.extent[i])
            return false;
        /* A launch that the driver may refuse must get its error. */
        if (own.extent[i] && extent % own.extent[i] != 0)
            return false;
        uint64_t coarse = (extent + span - 1) / span * r->stride.extent[i];
        if (!r->tail && (extent % span != 0 || coarse % group != 0))
            return false;
        global[i] = (coarse + group - 1) / group * group;
    }
    return true;
}

static bool has_constants(const struct rewrite *r, const struct arguments *arguments) {
    if (arguments->count != r->count)
        return false;
    for (size_t i = 0; i < r->count; i++) {
        const struct argument *argument = &arguments->at[i];
        const struct demand *demand = &r->demands[i];
        if (argument->kind == ARGUMENT_UNSET || argument->kind == ARGUMENT_SVM)
            return false;
        if (demand->size &&
            (argument->kind != ARGUMENT_BYTES || argument->size != demand->size || argument->word != demand->word))
            return false;
    }
    return true;
}

/* Reports whether no memory that the kernel may write overlaps another argument's. */
static bool are_distinct(const struct rewrite *r, const struct arguments *arguments) {
    struct region regions[MOST_MEMORIES];
    bool written[MOST_MEMORIES];
    size_t count = 0;
    for (size_t i = 0; i < r->count; i++) {
        cl_mem memory = r->demands[i].access != ACCESS_NONE ? memory_of(&arguments->at[i]) : NULL;
        if (!memory)
            continue;
        if (count == MOST_MEMORIES || !memory_locate(memory, &regions[count]))
            return false;
        written[count] = r->demands[i].access == ACCESS_WRITES;
        for (size_t other = 0; other < count; other++)
            if ((written[count] || written[other]) && regions_meet(&regions[count], &regions[other]))
                return false;
        count++;
    }
    return true;
}

static bool pass_arguments(const struct rewrite *r, const struct launch *l, const struct arguments *arguments) {
    for (cl_uint i = 0; i < arguments->count; i++) {
        const struct argument *argument = &arguments->at[i];
        const void *value = argument->kind == ARGUMENT_NULL ? NULL : argument_bytes(argument);
        if (next.clSetKernelArg(r->kernel, i, argument->size, value) != CL_SUCCESS)
            return false;
    }
    const struct size grid = grid_of(l);
    for (cl_uint i = 0; r->passes_grid && i < l->dims; i++)
        if (next.clSetKernelArg(r->kernel, arguments->count + i, sizeof(cl_ulong), &grid.extent[i]) != CL_SUCCESS)
            return false;
    return true;
}

static bool follow(struct rewrite *r, cl_context context, const struct launch *l, const struct arguments *arguments,
                   const size_t *global) {
    /* Waiting could deadlock: a driver may run the program's callbacks, which may launch, inside any call. */
    if (pthread_mutex_trylock(&r->lock) != 0)
        return false;
    const size_t group[3] = {r->group.extent[0], r->group.extent[1], r->group.extent[2]};
    bool launched =
        r->context == context && (!r->kernel || pass_arguments(r, l, arguments)) &&
        next.clEnqueueNDRangeKernel(l->queue, r->kernel ? r->kernel : l->kernel, l->dims, l->offset, global,
                                    group[0] ? group : NULL, l->wait_count, l->wait_list, l->event) == CL_SUCCESS;
    if (launched)
        mailbox->rewrite_launches[r->number]++;
    pthread_mutex_unlock(&r->lock);
    return launched;
}

bool rewrite_launch(const struct launch *l, const struct kernel *kernel, const struct queue *queue) {
    cl_context context;
    if (kernel->indirect || next.clGetKernelInfo(l->kernel, CL_KERNEL_CONTEXT, sizeof context, &context, NULL))
        return false;
    size_t global[3];
    for (struct rewrite *r = kernel->function->rewrites; r; r = r->next)
        if (r->context == context && r->device == queue->device && fit_range(r, l, global) &&
            has_constants(r, &kernel->arguments) && (!r->distinct || are_distinct(r, &kernel->arguments)))
            return follow(r, context, l, &kernel->arguments, global);
    return false;
}

/* A rewritten kernel keeps its context alive, so it is released with the program's
 * last reference. Drivers count their own references too; this counts the program's. */
struct context {
    struct entry entry;
    uint64_t retained; /* references besides the first */
};

static struct table contexts;

cl_int CL_API_CALL hook_clRetainContext(cl_context handle) {
    cl_int status = next.clRetainContext(handle);
    pthread_mutex_lock(&state_lock);
    struct context *context = status == CL_SUCCESS ? table_add(&contexts, handle, sizeof *context) : NULL;
    if (context)
        context->retained++;
    pthread_mutex_unlock(&state_lock);
    return status;
}

static void drop(struct rewrite *r) {
    pthread_mutex_lock(&r->lock);
    pthread_mutex_lock(&state_lock);
    cl_kernel kernel = r->kernel;
    r->context = NULL;
    r->kernel = NULL;
    pthread_mutex_unlock(&state_lock);
    pthread_mutex_unlock(&r->lock);
    if (kernel)
        next.clReleaseKernel(kernel);
}

cl_int CL_API_CALL hook_clReleaseContext(cl_context handle) {
    pthread_mutex_lock(&state_lock);
    struct context *context = table_find(&contexts, handle);
    bool is_last = !context || context->retained == 0;
    if (!is_last)
        context->retained--;
    struct rewrite *first = all_rewrites;
    pthread_mutex_unlock(&state_lock);
    for (struct rewrite *r = first; handle && is_last && r; r = r->chain)
        if (r->context == handle)
            drop(r);
    return next.clReleaseContext(handle);
}
