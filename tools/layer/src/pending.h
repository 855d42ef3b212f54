/* Commands whose times are wanted, from their enqueueing until they end.
 *
 * Times are collected on the program's own threads, whenever it has waited for
 * a command. Event callbacks would come later, from a driver's thread, and a
 * program that calls _exit after clFinish would lose them. */
#ifndef TUNEDB_PENDING_H
#define TUNEDB_PENDING_H

#include "protocol.h"
#include "queue.h"

struct command {
    bool profiled;
    uint64_t site; /* a launch's */
    struct size local;

    /* When tuning. */
    uint64_t scenario, work;
    bool cold;    /* it is its site's first launch, which the driver takes longer over */
    bool ordered; /* it was due to be timed, and is not just a launch that failed */

    /* For a profile. */
    const char *name; /* a transfer's */
    uint64_t enqueued, bytes, local_mem;
    struct size global;
    uint64_t *arguments;
    size_t argument_words;

    /* These belong to pending.c. */
    uint64_t queue, device_id;
    cl_event event;
    struct command *next;
};

/* Keeps a copy of a command until its event ends. With owned, the caller's
 * reference to the event is taken over. The queue may be NULL. */
void pending_add(struct queue *queue, const struct command *command, cl_event event, bool owned);

/* Sends the times of the commands that have ended. It costs one load if there are none. */
void pending_collect(void);

/* Waits until all but the newest of a queue's pending commands have ended. A
 * program that enqueues all its launches at once would otherwise be done asking
 * before the first timing came. The newest keeps the device busy meanwhile. */
void pending_catch_up(struct queue *queue);

/* Tells tunedb how a tuned launch went, and reports whether there was room in the mail. */
bool pending_report(const struct command *command, enum outcome outcome, uint64_t nanoseconds);

#endif
