/* What the layer and tunedb say to each other. tools/internal/layer/wire.go is
 * the other end, and lists each message's fields.
 *
 * A message is its type and its length in bytes, then 64-bit words in the
 * machine's order and texts, each a length and bytes. */
#ifndef TUNEDB_PROTOCOL_H
#define TUNEDB_PROTOCOL_H

enum { WIRE_VERSION = 4 };

enum message {
    /* Questions, which go over the socket and wait for a reply (wire.h). */
    ASK_HELLO = 1,
    ASK_DEVICE,
    ASK_PROGRAM,
    ASK_BUILT,
    ASK_BINARY,
    ASK_SAVED,
    ASK_ANSWER,
    ASK_ROOM,
    ASK_ROLES,
    ASK_CAPTURE,
    ASK_REWRITES,

    /* News, which goes by mail (mail.h). */
    SAY_KERNEL = 32,
    SAY_SCENARIO,
    SAY_RECURS,
    SAY_TIMING,
    SAY_COMMAND,
    SAY_BUILD,
    SAY_GOODBYE,
    SAY_REPEATED,

    /* Notices, which come by mail. */
    NOTICE_SITE = 64,
    NOTICE_OFFER,
    NOTICE_LEASE,
};

enum task {
    TASK_NONE,
    TASK_APPLY,  /* change sizes, and time nothing */
    TASK_TUNE,   /* change sizes, and time some launches */
    TASK_SEARCH, /* the same, and wait for an answer at every launch */
    TASK_PROFILE,
};

/* How a launch that tunedb wanted to hear of went. */
enum outcome { OUTCOME_TIMED, OUTCOME_REFUSED, OUTCOME_UNKNOWN };

/* The flags of NOTICE_SITE. */
enum { TUNE_NULL = 1, TUNE_GIVEN = 2, WAIT_IF_NEW = 4 };

/* How the bytes of an argument are read as a number. */
enum reading { READ_SIGNED, READ_UNSIGNED, READ_FLOAT };

/* What ASK_ROLES says of each parameter, and how ASK_CAPTURE tells of each argument. */
enum { ROLE_VALUE = 'v', ROLE_MEMORY = 'm', ROLE_SAMPLER = 's' };
enum { PASSED_UNKNOWN, PASSED_VALUE, PASSED_NULL, PASSED_MEMORY, PASSED_SAMPLER, PASSED_SHARED };

/* What a rewritten kernel may do to an argument's memory. */
enum { ACCESS_NONE, ACCESS_READS, ACCESS_WRITES };

enum {
    MAX_REWRITES = 1 << 12,  /* in one run */
    MAX_SITES = 1 << 16,     /* in one process */
    MAX_SCENARIOS = 1 << 12, /* at one time; a new one then takes the oldest one's place */
    MAX_DECISIVE = 32,       /* arguments that tell a kernel's scenarios apart */
    MAX_ORDERS = 6,          /* in one lease */
    ANY_BUCKET = 0xffff,
    /* Some drivers report a byte or two of local memory for a kernel that has none. */
    LEAST_LOCAL_MEM = 4,
};

#endif
