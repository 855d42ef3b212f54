/* A scenario is a site's launches that agree in the grid, the program's own size
 * and the buckets of the decisive arguments. It starts with the program's own
 * size, or with an offer that tunedb made from what it has stored, and follows
 * tunedb's leases as they come. Nothing here waits for one.
 *
 * The caller of everything here holds state_lock. */
#ifndef TUNEDB_SCENARIO_H
#define TUNEDB_SCENARIO_H

#include "kernel.h"

/* One launch to be timed, with a size of its own. */
struct order {
    struct size local;
    uint64_t after; /* the launches that come between the previous order and this one */
};

struct lease {
    struct size local; /* for all launches but the orders */
    uint64_t order_count;
    struct order orders[MAX_ORDERS];
};

/* A lease for a scenario that has yet to be launched. */
struct offer {
    struct size global;
    uint16_t buckets[MAX_DECISIVE]; /* ANY_BUCKET matches all */
    bool any_own;
    struct size own;
    struct lease lease;
    struct offer *next;
};

struct scenario {
    struct site *site;
    struct size global, own;
    uint64_t buckets; /* a hash of them */
    uint64_t number;  /* counts from 1 */
    uint64_t due;     /* the count of launches at which the next order is */
    uint32_t next_order, orders_taken;
    bool answered; /* it has had a lease, or an offer */
    bool leased;   /* it has had a lease, whose orders need not keep the site's spacing */
    bool noticed;  /* tunedb has been given cause to send one */
    struct lease lease;
    struct scenario *chain;
};

/* Returns a launch's scenario, and tells tunedb if it is new. Returns NULL if
 * the mail is full. */
struct scenario *scenario_of(struct site *site, struct kernel *kernel, const struct size *global,
                             const struct size *own);

/* Counts a launch, and sets its size. Reports whether tunedb wants to hear how it goes. */
bool scenario_launch(struct scenario *scenario, struct size *local);

/* Brings in the pages that the first launches will write, so that they take no fault. */
void scenario_warm(void);

/* Returns the scenario with a number, or NULL if a newer one has its place. */
struct scenario *scenario_numbered(uint64_t number);

/* Follows a lease that was planned after the outcomes of so many orders. If more
 * have been taken, its own are stale, and those outcomes will bring another. */
void scenario_follow(struct scenario *scenario, const struct lease *lease, uint64_t orders_known);

/* Goes back to the program's own size, after a launch with another has failed. */
void scenario_revert(struct scenario *scenario);

/* Returns a hash of the decisive arguments' exact values, or zero if it is not yet known which they are. */
uint64_t scenario_work(const struct site *site, const struct kernel *kernel);

#endif
