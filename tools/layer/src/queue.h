/* The program's command queues. */
#ifndef TUNEDB_QUEUE_H
#define TUNEDB_QUEUE_H

#include "device.h"
#include "table.h"

enum { MAX_QUEUE_PROPERTIES = 33 }; /* names and values, and the final zero */

struct command;

struct queue {
    struct entry entry;
    uint64_t number; /* counts from 1 */
    cl_device_id device;
    struct device known;    /* its id is zero if the queue is to be left alone */
    _Atomic int references; /* the program's; at zero, another queue may have the handle */
    bool timed;             /* its events have times */
    bool hidden;            /* the program did not ask for that, and must not see it */
    bool switched;          /* they have them only between calls of queue_time */

    /* CL_QUEUE_PROPERTIES_ARRAY as the program gave it, if the driver got another. */
    bool rewritten;
    cl_queue_properties properties[MAX_QUEUE_PROPERTIES];
    size_t property_count;

    /* These belong to pending.c. */
    struct command *first, *last;
    struct queue *next_waiting;
    bool waiting;
};

/* Returns what is known of a queue, or NULL if it is to be left alone. */
struct queue *queue_find(cl_command_queue handle);

/* Releases one of the program's references. */
cl_int queue_release(cl_command_queue handle);

/* Turns a switched queue's profiling on for one command, and off again. On
 * NVIDIA's driver, profiling doubles the cost of every launch that has an event. */
void queue_time(const struct queue *queue, bool on);

#endif
