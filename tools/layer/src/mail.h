/* Memory shared with tunedb: a ring of messages each way, and the counts of
 * launches. Using it takes no system call and never waits, and what was written
 * outlives the process, however that ends. tunedb looks at it about once a
 * millisecond. tools/internal/layer/mailbox.go is the other end.
 *
 * The caller of everything here but mail_spend and mail_note_core holds state_lock. */
#ifndef TUNEDB_MAIL_H
#define TUNEDB_MAIL_H

#include <sched.h>
#include <stdatomic.h>

#include "layer.h"
#include "protocol.h"

enum { RING_BYTES = 128 << 10, CACHE_LINE = 64 };

/* The two positions count bytes from the start, and only grow. */
struct ring {
    _Alignas(CACHE_LINE) _Atomic uint64_t written;
    _Alignas(CACHE_LINE) _Atomic uint64_t read;
    _Alignas(CACHE_LINE) char bytes[RING_BYTES];
};

struct scenario_counts {
    uint64_t launches, resized;
};

struct site_counts {
    uint64_t launches;
    uint64_t missed; /* those that have no scenario because the mail was full */
};

struct mailbox {
    struct ring out, in;
    _Alignas(CACHE_LINE) _Atomic uint64_t spent_ns; /* of the program's time, outside the usual path of a launch */
    _Alignas(CACHE_LINE) _Atomic uint64_t core;     /* of the latest launch or question, plus one */
    _Alignas(CACHE_LINE) struct scenario_counts scenarios[MAX_SCENARIOS];
    _Atomic uint64_t rewrite_launches[MAX_REWRITES]; /* these need no lock */
    struct site_counts sites[MAX_SITES];             /* last, since mail_open brings in only the first of them */
};

/* It is set once the process has connected, and stays mapped from then on. */
extern struct mailbox *mailbox;

/* Maps the memory that tunedb has sent. */
bool mail_open(int descriptor);

/* A message is mail_begin, its fields and mail_send, which returns false and
 * sends nothing if the ring is full. */
void mail_begin(enum message type);
void mail_words(const uint64_t *words, size_t count);
void mail_word(uint64_t word);
void mail_size(struct size size);
void mail_text(const char *text); /* NULL is empty */
bool mail_send(void);

/* Sends a message that is only words. */
#define MAIL(type, ...) \
    (mail_begin(type), mail_words((const uint64_t[]){__VA_ARGS__}, COUNT(((const uint64_t[]){__VA_ARGS__}))), \
     mail_send())

static inline bool mail_has_come(void) { return mailbox->in.written != mailbox->in.read; }

/* Opens the next notice, and returns its type. Its fields are then taken in
 * order, and those past its end are zero. */
enum message mail_receive(void);
void mail_take(void *bytes, size_t length);
uint64_t mail_take_word(void);
char *mail_take_text(void); /* to be freed; NULL if there is no memory */
void mail_discard(void);

/* Adds the time since start to what the layer has cost the program. */
static inline void mail_spend(uint64_t start) {
    if (mailbox)
        mailbox->spent_ns += host_time() - start;
}

/* Tells tunedb which core to keep its own threads off. */
static inline void mail_note_core(void) {
    uint64_t core = (uint64_t)sched_getcpu() + 1;
    if (mailbox && mailbox->core != core)
        atomic_store_explicit(&mailbox->core, core, memory_order_relaxed);
}

#endif
