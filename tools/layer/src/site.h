/* Many programs make a kernel object for each launch, so a kernel is known by its
 * program's number and its name. That is a function, and a function on a device
 * is a site. Neither is ever freed.
 *
 * The caller of everything here holds state_lock. */
#ifndef TUNEDB_SITE_H
#define TUNEDB_SITE_H

#include "argument.h"
#include "queue.h"

struct offer;
struct rewrite;
struct scenario;

struct site {
    uint64_t device_id;
    uint64_t number; /* counts from 1 as sites are first launched, and is zero until then */
    uint64_t due;    /* the count of launches from which another may be timed */

    /* From tunedb's latest notice. */
    bool decided; /* there has been one */
    uint8_t flags, decisive_count;
    uint64_t spacing; /* the launches from one timing to the next, unless a lease says otherwise */

    /* From the driver. */
    bool bound;       /* it has local memory or requires its size, whatever its source seems to say */
    uint64_t largest; /* the most work-items in a group */

    /* These belong to scenario.c. */
    struct scenario *latest;
    struct offer *offers;

    struct site *next;
    struct decisive decisive[MAX_DECISIVE];
};

struct function {
    struct function *chain;
    struct site *sites;
    _Atomic(struct rewrite *) rewrites; /* these belong to rewrite.c */
    uint64_t program;
    char name[];
};

/* These return NULL where a limit or the memory has run out. */
struct function *function_named(uint64_t program, const char *name);
struct site *site_on(struct function *function, uint64_t device_id);

/* Tells tunedb of a site at its first launch, and reports whether the site has
 * its number. state_lock is dropped meanwhile. */
bool site_describe(struct site *site, const struct function *function, cl_kernel kernel, const struct queue *queue);

/* Returns the site of a launch, or NULL if that is to be left alone. */
static inline struct site *site_of(struct function *function, cl_kernel kernel, const struct queue *queue) {
    struct site *site = function->sites;
    if (!site || site->device_id != queue->known.id)
        site = site_on(function, queue->known.id);
    return site && (site->number || site_describe(site, function, kernel, queue)) ? site : NULL;
}

#endif
