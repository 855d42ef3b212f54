#include "scenario.h"

#include <string.h>

#include "lock.h"
#include "mail.h"

enum {
    BUCKET_BITS = 10,
    /* tunedb takes about a millisecond to answer, so a short kernel's scenario
     * is worth its attention only once it has been launched this often. */
    OFTEN = 16,
};

/* The places are used in turn, so that a new scenario seldom touches a new page. */
static struct scenario scenarios[MAX_SCENARIOS], *chains[1 << BUCKET_BITS];
static uint64_t numbered;

static struct scenario **chain_of(const struct site *site, const struct size *global, uint64_t buckets) {
    uint64_t hash = (uintptr_t)site + buckets;
    for (int i = 0; i < 3; i++)
        hash = mix(hash, global->extent[i]);
    return &chains[spread(hash, BUCKET_BITS)];
}

static struct scenario_counts *counts_of(uint64_t number) { return &mailbox->scenarios[number % MAX_SCENARIOS]; }

struct scenario *scenario_numbered(uint64_t number) {
    struct scenario *scenario = &scenarios[number % MAX_SCENARIOS];
    return number && scenario->number == number ? scenario : NULL;
}

static uint64_t hash_buckets(const struct site *site, const struct arguments *arguments) {
    uint64_t hash = 1;
    for (size_t i = 0; i < site->decisive_count; i++)
        hash = mix(hash, bucket_of(argument_number(arguments, site->decisive[i])));
    return hash;
}

uint64_t scenario_work(const struct site *site, const struct kernel *kernel) {
    uint64_t hash = site->decided;
    for (size_t i = 0; i < site->decisive_count; i++) {
        union {
            double number;
            uint64_t bits;
        } value = {argument_number(&kernel->arguments, site->decisive[i])};
        hash = mix(hash, value.bits);
    }
    return hash;
}

static void adopt(struct scenario *scenario, const struct lease *lease) {
    scenario->lease.local = lease->local;
    scenario->lease.order_count = lease->order_count;
    memcpy(scenario->lease.orders, lease->orders, lease->order_count * sizeof *lease->orders);
    scenario->next_order = 0;
    scenario->due = lease->order_count ? counts_of(scenario->number)->launches + lease->orders[0].after : UINT64_MAX;
}

static bool offer_fits(const struct offer *offer, const struct scenario *scenario, const struct arguments *arguments) {
    const struct site *site = scenario->site;
    bool fits =
        same_size(&offer->global, &scenario->global) && (offer->any_own || same_size(&offer->own, &scenario->own));
    for (size_t i = 0; fits && i < site->decisive_count; i++)
        fits = offer->buckets[i] == ANY_BUCKET ||
               offer->buckets[i] == bucket_of(argument_number(arguments, site->decisive[i]));
    return fits;
}

static void start(struct scenario *scenario, const struct arguments *arguments) {
    const struct offer *offer = scenario->site->offers;
    while (offer && !offer_fits(offer, scenario, arguments))
        offer = offer->next;
    scenario->answered = offer != NULL;
    adopt(scenario,
          offer ? &offer->lease : &(struct lease){scenario->own, 2, {{scenario->own, 0}, {scenario->own, 1}}});
}

static void unchain(const struct scenario *scenario) {
    struct scenario **link = chain_of(scenario->site, &scenario->global, scenario->buckets);
    while (*link != scenario)
        link = &(*link)->chain;
    *link = scenario->chain;
}

static __attribute__((noinline)) struct scenario *add(struct site *site, const struct kernel *kernel,
                                                      const struct size *global, const struct size *own,
                                                      uint64_t buckets) {
    uint64_t number = numbered + 1, *words = arguments_as_words(&kernel->arguments);
    struct scenario_counts *counts = counts_of(number);
    mail_begin(SAY_SCENARIO);
    /* The counts are those of the scenario whose place this one takes. */
    mail_words((const uint64_t[]){number, site->number, counts->launches, counts->resized}, 4);
    mail_size(*global);
    mail_size(*own);
    mail_words(words, words ? 2 * (size_t)kernel->arguments.count : 0);
    free(words);
    if (!mail_send()) {
        mailbox->sites[site->number].missed++;
        return NULL;
    }

    numbered = number;
    *counts = (struct scenario_counts){0};
    struct scenario *scenario = &scenarios[number % MAX_SCENARIOS], **chain = chain_of(site, global, buckets);
    if (number > MAX_SCENARIOS)
        unchain(scenario);
    *scenario = (struct scenario){site, *global, *own, buckets, number, .chain = *chain};
    start(scenario, &kernel->arguments);
    return *chain = scenario;
}

static bool is_for(const struct scenario *scenario, const struct site *site, const struct size *global,
                   const struct size *own, uint64_t buckets) {
    return scenario->site == site && scenario->buckets == buckets && same_size(&scenario->global, global) &&
           same_size(&scenario->own, own);
}

struct scenario *scenario_of(struct site *site, struct kernel *kernel, const struct size *global,
                             const struct size *own) {
    if (site->decisive_count > 0 && (kernel->arguments.changed || kernel->hashed_for != site)) {
        kernel->buckets = hash_buckets(site, &kernel->arguments);
        kernel->hashed_for = site;
        kernel->arguments.changed = false;
    }
    uint64_t buckets = site->decisive_count > 0 ? kernel->buckets : 0;
    struct scenario *scenario = site->latest;
    if (scenario && is_for(scenario, site, global, own, buckets))
        return scenario;
    scenario = *chain_of(site, global, buckets);
    while (scenario && !is_for(scenario, site, global, own, buckets))
        scenario = scenario->chain;
    return site->latest = scenario ? scenario : add(site, kernel, global, own, buckets);
}

static void take_order(struct scenario *scenario, uint64_t launches, struct size *local) {
    const struct lease *lease = &scenario->lease;
    *local = lease->orders[scenario->next_order++].local;
    scenario->orders_taken++;
    scenario->due =
        scenario->next_order < lease->order_count ? launches + lease->orders[scenario->next_order].after : UINT64_MAX;
}

bool scenario_launch(struct scenario *scenario, struct size *local) {
    const struct site *site = scenario->site;
    struct scenario_counts *counts = counts_of(scenario->number);
    uint64_t launches = ++counts->launches;
    bool ordered = launches > scenario->due && (scenario->leased || mailbox->sites[site->number].launches >= site->due);
    if (ordered)
        take_order(scenario, launches, local);
    else
        *local = scenario->lease.local;
    counts->resized += !same_size(local, &scenario->own);
    if (!scenario->noticed && launches >= (site->spacing <= OFTEN ? 2 : OFTEN))
        scenario->noticed = MAIL(SAY_RECURS, scenario->number);
    return ordered;
}

void scenario_follow(struct scenario *scenario, const struct lease *lease, uint64_t orders_known) {
    if (orders_known == scenario->orders_taken)
        adopt(scenario, lease);
    scenario->lease.local = lease->local;
    scenario->answered = scenario->leased = scenario->noticed = true;
}

void scenario_revert(struct scenario *scenario) {
    adopt(scenario, &(struct lease){.local = scenario->own});
    counts_of(scenario->number)->resized--;
}

void scenario_warm(void) {
    enum { FIRST_FEW = 32, PAGE = 4096 };
    for (size_t at = 0; at < FIRST_FEW * sizeof *scenarios; at += PAGE)
        __atomic_fetch_or((char *)scenarios + at, 0, __ATOMIC_RELAXED);
    for (size_t at = 0; at < sizeof chains; at += PAGE)
        __atomic_fetch_or((char *)chains + at, 0, __ATOMIC_RELAXED);
}

AFTER_FORK(forget_scenarios) {
    for (uint64_t number = 1; number <= numbered && number <= MAX_SCENARIOS; number++)
        scenarios[number % MAX_SCENARIOS].number = 0;
    if (numbered > 0)
        memset(chains, 0, sizeof chains);
    numbered = 0;
}
