/* Launches: changed to tunedb's size when tuning, and recorded in a profile. */
#include "launch.h"

#include "capture.h"
#include "lock.h"
#include "mail.h"
#include "notice.h"
#include "pending.h"
#include "rewrite.h"
#include "scenario.h"
#include "wire.h"

enum {
    /* A program that never waits has its timings collected this often, in launches of a site. */
    COLLECT_EVERY = 64,
    /* A search holds back a program that enqueues far ahead, for this many launches of a site. */
    EAGER_LAUNCHES = 128,
};

static inline cl_int enqueue(const struct launch *l, const size_t *local, cl_event *event) {
    if (!l->global)
        return next.clEnqueueTask(l->queue, l->kernel, l->wait_count, l->wait_list, event);
    return next.clEnqueueNDRangeKernel(l->queue, l->kernel, l->dims, l->offset, l->global, local, l->wait_count,
                                       l->wait_list, event);
}

/* Enqueues a launch, and keeps the command until the launch ends. */
static cl_int enqueue_timed(const struct launch *l, const size_t *local, struct queue *queue,
                            const struct command *command) {
    cl_event own, *event = l->event ? l->event : &own;
    queue_time(queue, true);
    cl_int status = enqueue(l, local, event);
    queue_time(queue, false);
    if (status == CL_SUCCESS)
        pending_add(queue, command, *event, !l->event);
    return status;
}

static __attribute__((noinline)) cl_int profile(const struct launch *l, struct queue *queue, struct kernel *kernel) {
    pthread_mutex_lock(&state_lock);
    const struct site *site = site_of(kernel->function, l->kernel, queue);
    pthread_mutex_unlock(&state_lock);
    if (!site && wire_make_room()) {
        pthread_mutex_lock(&state_lock);
        site = site_of(kernel->function, l->kernel, queue);
        pthread_mutex_unlock(&state_lock);
    }
    if (!site)
        return enqueue(l, l->local, l->event);
    struct command command = {.profiled = true, .site = site->number, .global = grid_of(l), .local = own_size_of(l)};
    next.clGetKernelWorkGroupInfo(l->kernel, queue->device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof command.local_mem,
                                  &command.local_mem, NULL);
    command.arguments = arguments_as_words(&kernel->arguments);
    command.argument_words = command.arguments ? 2 * (size_t)kernel->arguments.count : 0;
    struct launch delayed = *l;
    cl_event saved = capture_launch(l, kernel, site);
    if (saved) {
        delayed.wait_count = 1;
        delayed.wait_list = &saved;
    }
    command.enqueued = host_time();
    cl_int status = enqueue_timed(&delayed, l->local, queue, &command);
    if (saved)
        next.clReleaseEvent(saved);
    free(command.arguments);
    return status;
}

/* Reports whether the driver is sure to accept the program's own size. Any other
 * launch goes as it came, so that the program gets the error that it would have. */
static bool is_legal(const struct launch *l, const struct site *site, const struct queue *queue) {
    uint64_t items = 1;
    for (cl_uint i = 0; i < l->dims; i++) {
        if (l->local[i] > queue->known.widest.extent[i] || l->global[i] % l->local[i] != 0)
            return false;
        items *= l->local[i];
    }
    return items <= site->largest;
}

/* Until tunedb has decided, launches are followed so that it learns of their scenarios. */
static bool is_followed(const struct launch *l, const struct site *site, const struct queue *queue) {
    unsigned needed = l->local ? TUNE_GIVEN : TUNE_NULL;
    return l->global && !site->bound && (!site->decided || site->flags & needed) &&
           (!l->local || is_legal(l, site, queue));
}

/* Waits for tunedb's decision on a site and, given a scenario, for its lease. state_lock is dropped meanwhile. */
static __attribute__((noinline)) void await_answer(const struct site *site, const struct scenario *scenario) {
    const uint64_t words[] = {site->number, scenario ? scenario->number : 0, scenario ? scenario->orders_taken : 0};
    pthread_mutex_unlock(&state_lock);
    pending_collect(); /* so that the answer rests on all that is known */
    wire_begin(ASK_ANSWER);
    wire_words(words, COUNT(words));
    wire_ask_word();
    pthread_mutex_lock(&state_lock);
    notice_read_all();
}

/* What to do with one launch. */
struct step {
    struct size local;
    uint64_t site, scenario, work;
    uint64_t launches; /* of the site, this one included */
    bool resized, reported;
};

/* The caller holds state_lock. */
static inline void plan(const struct launch *l, enum task task, const struct queue *queue, struct kernel *kernel,
                        struct site *site, struct step *step) {
    if (task == TASK_SEARCH && !site->decided)
        await_answer(site, NULL);
    const struct size global = grid_of(l), own = own_size_of(l);
    struct scenario *scenario = is_followed(l, site, queue) ? scenario_of(site, kernel, &global, &own) : NULL;
    if (scenario && (task == TASK_SEARCH || (!scenario->answered && site->flags & WAIT_IF_NEW))) {
        scenario->answered = true;
        await_answer(site, scenario);
        scenario = scenario_of(site, kernel, &global, &own); /* another thread may have used its place */
    }
    step->site = site->number;
    step->launches = ++mailbox->sites[site->number].launches;
    if (scenario) {
        step->scenario = scenario->number;
        step->reported = scenario_launch(scenario, &step->local);
        step->resized = !same_size(&step->local, &own);
    } else {
        step->local = own;
        step->reported = task != TASK_APPLY && step->launches >= site->due;
    }
    if (step->reported) {
        /* The first launch's time misleads, so another may be timed soon. */
        site->due = step->launches == 1 ? 0 : step->launches + site->spacing;
        step->work = scenario_work(site, kernel);
    }
}

static struct command command_of(const struct step *step) {
    return (struct command){.site = step->site,
                            .scenario = step->scenario,
                            .ordered = step->reported,
                            .cold = step->launches == 1,
                            .local = step->local,
                            .work = step->work};
}

static __attribute__((noinline)) cl_int enqueue_reported(const struct launch *l, const size_t *local, enum task task,
                                                         struct queue *queue, const struct step *step) {
    const struct command command = command_of(step);
    if (!queue->timed || task == TASK_APPLY) {
        cl_int status = enqueue(l, local, l->event);
        if (status == CL_SUCCESS)
            pending_report(&command, OUTCOME_UNKNOWN, 0);
        return status;
    }
    cl_int status = enqueue_timed(l, local, queue, &command);
    if (status == CL_SUCCESS && task == TASK_SEARCH && step->scenario && step->launches < EAGER_LAUNCHES)
        pending_catch_up(queue);
    return status;
}

/* Nothing was enqueued. The program gets what its own size gives, and the chosen
 * one is to blame only if that works. */
static __attribute__((noinline)) cl_int fall_back(const struct launch *l, const struct step *step, cl_int status) {
    if (step->resized) {
        status = enqueue(l, l->local, l->event);
        pthread_mutex_lock(&state_lock);
        struct scenario *scenario = scenario_numbered(step->scenario);
        if (scenario)
            scenario_revert(scenario);
        pthread_mutex_unlock(&state_lock);
    }
    if (step->resized || step->reported) {
        const struct command command = command_of(step);
        pending_report(&command, step->resized && status == CL_SUCCESS ? OUTCOME_REFUSED : OUTCOME_UNKNOWN, 0);
    }
    return status;
}

static inline cl_int tune(const struct launch *l, enum task task, struct queue *queue, struct kernel *kernel) {
    struct step step = {0};
    pthread_mutex_lock(&state_lock);
    if (mail_has_come())
        notice_read_all();
    struct site *site = site_of(kernel->function, l->kernel, queue);
    if (site)
        plan(l, task, queue, kernel, site, &step);
    pthread_mutex_unlock(&state_lock);

    const size_t chosen[3] = {step.local.extent[0], step.local.extent[1], step.local.extent[2]};
    const size_t *local = !step.resized ? l->local : chosen[0] ? chosen : NULL;
    cl_int status = step.reported ? enqueue_reported(l, local, task, queue, &step) : enqueue(l, local, l->event);
    if (step.launches % COLLECT_EVERY == 0)
        pending_collect();
    return status == CL_SUCCESS ? status : fall_back(l, &step, status);
}

/* Every launch comes through here. */
static cl_int launch(const struct launch *l) {
    enum task task = wire_task();
    struct kernel *kernel = task != TASK_NONE ? kernel_find(l->kernel) : NULL;
    struct queue *queue = kernel ? queue_find(l->queue) : NULL;
    if (!queue)
        return enqueue(l, l->local, l->event);
    mail_note_core();
    if (kernel->function->rewrites && rewrite_launch(l, kernel, queue))
        return CL_SUCCESS;
    return task == TASK_PROFILE ? profile(l, queue, kernel) : tune(l, task, queue, kernel);
}

/* Reports whether the launch has work to do in one to three dimensions. The
 * others go to the driver as they came. */
static bool has_grid(cl_uint dims, const size_t *global, const size_t *local) {
    for (cl_uint i = 0; global && i < dims && i < 3; i++)
        if (global[i] == 0 || (local && local[i] == 0))
            return false;
    return global && dims >= 1 && dims <= 3;
}

cl_int CL_API_CALL hook_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dims,
                                               const size_t *offset, const size_t *global, const size_t *local,
                                               EVENT_PARAMS) {
    if (!has_grid(dims, global, local))
        return next.clEnqueueNDRangeKernel(queue, kernel, dims, offset, global, local, EVENT_ARGS);
    return launch(&(struct launch){queue, kernel, dims, offset, global, local, EVENT_ARGS});
}

cl_int CL_API_CALL hook_clEnqueueTask(cl_command_queue queue, cl_kernel kernel, EVENT_PARAMS) {
    return launch(&(struct launch){queue, kernel, 1, NULL, NULL, NULL, EVENT_ARGS});
}
