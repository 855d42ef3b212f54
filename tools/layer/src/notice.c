#include "notice.h"

#include "mail.h"
#include "scenario.h"

static uint64_t take_count(uint64_t most) {
    uint64_t count = mail_take_word();
    return count < most ? count : most;
}

/* A notice names its site in full, because it may come before the first launch. */
static struct site *take_site(void) {
    uint64_t program = mail_take_word(), device_id = mail_take_word();
    char *name = mail_take_text();
    struct function *function = name ? function_named(program, name) : NULL;
    free(name);
    return function ? site_on(function, device_id) : NULL;
}

static void take_lease(struct lease *lease) {
    mail_take(&lease->local, sizeof lease->local);
    lease->order_count = take_count(MAX_ORDERS);
    mail_take(lease->orders, lease->order_count * sizeof *lease->orders);
}

static void read_site(void) {
    struct site *site = take_site();
    if (!site)
        return;
    site->decided = true;
    site->flags = (uint8_t)mail_take_word();
    uint64_t spacing = mail_take_word();
    if (site->due > 0)
        site->due += spacing - site->spacing;
    site->spacing = spacing;
    site->decisive_count = (uint8_t)take_count(MAX_DECISIVE);
    for (size_t i = 0; i < site->decisive_count; i++) {
        site->decisive[i].index = (uint16_t)mail_take_word();
        site->decisive[i].reading = (uint16_t)mail_take_word();
    }
}

static void read_offer(void) {
    struct site *site = take_site();
    struct offer *offer = site ? calloc(1, sizeof *offer) : NULL;
    if (!offer)
        return;
    mail_take(&offer->global, sizeof offer->global);
    for (size_t i = 0, count = take_count(MAX_DECISIVE); i < count; i++)
        offer->buckets[i] = (uint16_t)mail_take_word();
    offer->any_own = mail_take_word();
    mail_take(&offer->own, sizeof offer->own);
    take_lease(&offer->lease);
    offer->next = site->offers;
    site->offers = offer;
}

static void read_lease(void) {
    struct scenario *scenario = scenario_numbered(mail_take_word());
    uint64_t orders_known = mail_take_word();
    struct lease lease;
    take_lease(&lease);
    if (scenario)
        scenario_follow(scenario, &lease, orders_known);
}

void notice_read_all(void) {
    /* The first call comes at the end of a build, where time matters less. */
    static bool warm;
    if (!warm)
        scenario_warm();
    warm = true;
    while (mailbox && mail_has_come()) {
        switch (mail_receive()) {
        case NOTICE_SITE:
            read_site();
            break;
        case NOTICE_OFFER:
            read_offer();
            break;
        case NOTICE_LEASE:
            read_lease();
            break;
        default:
            break;
        }
        mail_discard();
    }
}
