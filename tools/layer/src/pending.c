#include "pending.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "lock.h"
#include "mail.h"
#include "wire.h"

/* A program that never waits has its commands collected this often. */
enum { COLLECT_EVERY = 256 };

enum { SHORTEST_NAP_NS = 20 * 1000, PATIENCE_NS = 1000 * 1000 * 1000 };

static _Atomic uint64_t pending_count;
/* The queues that have ever had a command, newest first. None is ever taken off. */
static struct queue *_Atomic waiting;

bool pending_report(const struct command *command, enum outcome outcome, uint64_t nanoseconds) {
    const uint64_t *local = command->local.extent;
    pthread_mutex_lock(&state_lock);
    bool sent = MAIL(SAY_TIMING, command->site, command->scenario, command->ordered, command->cold, outcome,
                     nanoseconds, command->work, local[0], local[1], local[2]);
    pthread_mutex_unlock(&state_lock);
    return sent;
}

static uint64_t device_time(cl_event event, cl_profiling_info name) {
    cl_ulong time = 0;
    next.clGetEventProfilingInfo(event, name, sizeof time, &time, NULL);
    return time;
}

static bool send_record(const struct command *command, const uint64_t *words, size_t count) {
    pthread_mutex_lock(&state_lock);
    mail_begin(SAY_COMMAND);
    mail_text(command->name);
    mail_words(words, count);
    mail_size(command->global);
    mail_size(command->local);
    mail_words(command->arguments, command->argument_words);
    bool sent = mail_send();
    pthread_mutex_unlock(&state_lock);
    return sent;
}

/* Reports a command, unless it is still to end or has to wait for room in the mail. */
static bool report(const struct command *command) {
    cl_int status = CL_INVALID_EVENT;
    next.clGetEventInfo(command->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    if (status > CL_COMPLETE)
        return false;
    uint64_t start = device_time(command->event, CL_PROFILING_COMMAND_START);
    uint64_t end = device_time(command->event, CL_PROFILING_COMMAND_END);
    if (!command->profiled) {
        /* A command also fails when one that it waited for did, so a failure says nothing of the size. */
        enum outcome outcome = status == CL_COMPLETE && end >= start ? OUTCOME_TIMED : OUTCOME_UNKNOWN;
        /* A timing that finds the mail full is kept for later, unless tunedb seems to have gone. */
        return pending_report(command, outcome, end - start) || pending_count > COLLECT_EVERY;
    }
    uint64_t queued = device_time(command->event, CL_PROFILING_COMMAND_QUEUED);
    const uint64_t words[] = {command->site, command->device_id,    command->queue, command->enqueued, queued, start,
                              end,           status != CL_COMPLETE, command->bytes, command->local_mem};
    while (!send_record(command, words, COUNT(words)) && wire_make_room())
        continue;
    return true;
}

/* Reports a queue's commands up to the first that is still to end, or with
 * last, all that have ended. The list is taken out meanwhile, because the driver
 * is not called under the lock. */
static void collect(struct queue *queue, bool last) {
    pthread_mutex_lock(&state_lock);
    struct command *first = queue->first, *tail = queue->last;
    queue->first = queue->last = NULL;
    pthread_mutex_unlock(&state_lock);

    while (first) {
        struct command *command = first;
        bool ended = report(command);
        if (!ended && !last)
            break;
        first = command->next;
        pending_count -= ended;
        /* At exit, the last reference would tear down what the program left standing. */
        if (!last)
            next.clReleaseEvent(command->event);
        free(command);
    }
    if (!first)
        return;

    pthread_mutex_lock(&state_lock);
    tail->next = queue->first;
    queue->first = first;
    if (!queue->last)
        queue->last = tail;
    pthread_mutex_unlock(&state_lock);
}

static void collect_all(bool last) {
    uint64_t start = host_time();
    for (struct queue *queue = waiting; queue; queue = queue->next_waiting)
        collect(queue, last);
    mail_spend(start);
}

void pending_collect(void) {
    if (pending_count > 0)
        collect_all(false);
}

static bool runs_ahead(const struct queue *queue) {
    pthread_mutex_lock(&state_lock);
    bool several = queue->first != queue->last;
    pthread_mutex_unlock(&state_lock);
    return several;
}

/* This polls, because the launch may be waiting for something that the program
 * has yet to do, such as completing a user event. After one such wait has run
 * out, there are no more. */
void pending_catch_up(struct queue *queue) {
    static atomic_bool given_up;
    uint64_t start = host_time();
    if (!given_up)
        next.clFlush((cl_command_queue)queue->entry.handle);
    while (!given_up && runs_ahead(queue)) {
        uint64_t waited = host_time() - start;
        if (waited > PATIENCE_NS)
            given_up = true;
        else
            nanosleep(&(struct timespec){.tv_nsec = SHORTEST_NAP_NS + (long)waited / 4}, NULL);
        pending_collect();
    }
}

/* Timings were sent as the program waited for its commands, so a process that
 * never gets here loses only those that it did not wait for. */
static void say_goodbye(void) {
    if (wire_state != TASK_PROFILE || !locks_are_free())
        return;
    collect_all(true);
    wire_make_room();
    pthread_mutex_lock(&state_lock);
    MAIL(SAY_GOODBYE, pending_count);
    pthread_mutex_unlock(&state_lock);
}

/* The driver started earlier, so its own handlers run after this one. */
static void watch_exit(void) { atexit(say_goodbye); }

void pending_add(struct queue *queue, const struct command *command, cl_event event, bool owned) {
    static pthread_once_t watching = PTHREAD_ONCE_INIT;
    static uint64_t added;
    if (command->profiled)
        pthread_once(&watching, watch_exit);
    size_t argument_bytes = command->argument_words * sizeof *command->arguments;
    struct command *copy = queue ? malloc(sizeof *copy + argument_bytes) : NULL;
    if (!copy) {
        if (owned)
            next.clReleaseEvent(event);
        return;
    }
    if (!owned)
        next.clRetainEvent(event);
    *copy = *command;
    copy->arguments = (uint64_t *)(copy + 1);
    if (argument_bytes > 0)
        memcpy(copy->arguments, command->arguments, argument_bytes);
    copy->queue = queue->number;
    copy->device_id = queue->known.id;
    copy->event = event;
    copy->next = NULL;

    pthread_mutex_lock(&state_lock);
    *(queue->last ? &queue->last->next : &queue->first) = copy;
    queue->last = copy;
    if (!queue->waiting) {
        queue->waiting = true;
        queue->next_waiting = waiting;
        waiting = queue;
    }
    pending_count++;
    bool due = ++added % COLLECT_EVERY == 0;
    pthread_mutex_unlock(&state_lock);
    if (due)
        pending_collect();
}

/* The parent reports these, and the driver may not work in the child. */
AFTER_FORK(forget_pending) {
    for (struct queue *queue = waiting; queue; queue = queue->next_waiting)
        queue->first = queue->last = NULL;
    pending_count = 0;
}
